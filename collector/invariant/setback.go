package invariant

import (
	"time"
)

// A setback is a stream that fell back, went, or lost messages. It is a loss
// unless something legal may explain it, and then it is a stream_rewound.
type setback struct {
	claim Claim
	// excuse is what may explain it. It is empty for a loss.
	excuse string
}

// The legal explanations of a setback.
const (
	excuseMemory    = "it is a memory stream"
	excuseRestore   = "an older backup may have been restored"
	excuseUnwatched = "it may have been changed on purpose while the exporter was not looking"
	excuseDeleted   = "it may have been deleted while its server was down"
	excuseAccount   = "the server's configuration no longer gives its account JetStream"
	excuseDiscarded = "it may have been deleted, but a cluster also drops a restore that closely follows an abandoned one"
	excuseUnclear   = "the exporter cannot tell whether a restart of its servers is the cause"
	excuseLastWords = "a purge or delete just before the restart may explain it"
	excuseTurnover  = "its account keeps deleting streams of its age, and may have done so around the restart"
	excuseDowngrade = "a downgraded server keeps a stream offline if it uses newer features"
	excuseTrimmed   = "a limit that was set for a moment may explain it"
	excuseSkipped   = "no consumer wanted those messages, so they may never have been stored"
)

// lastWords is how long before a restart a change can go unseen.
const lastWords = 5 * time.Second

// asLoss is the verdict of the loss-class check that owns the setback.
func (b *setback) asLoss() Result {
	switch {
	case b == nil:
		return holds
	case b.excuse != "":
		return unknown
	}
	return violated(b.claim)
}
