package invariant

import (
	"strconv"

	"github.com/jetstream-exporter/jetstream-exporter/collector/snapshot"
)

// Verdict is a check's answer. Doubt is Unknown.
type Verdict uint8

// The verdicts.
const (
	Holds Verdict = iota
	Violated
	Unknown
)

func (v Verdict) String() string { return [...]string{"holds", "violated", "unknown"}[v] }

// Result is what one look at one object shows. A Violated result is only a suspicion
// until its Claim has lasted as long as it asks.
type Result struct {
	Verdict Verdict
	Claim   *Claim
}

var (
	holds   = Result{Verdict: Holds}
	unknown = Result{Verdict: Unknown}
)

func violated(claim Claim) Result { return Result{Verdict: Violated, Claim: &claim} }

// Claim is a suspected violation.
type Claim struct {
	Evidence
	// Blame is the `server` label: the replica at fault, if one can be named.
	Blame string
	// Patience says how long the claim must last.
	Patience Patience
	// Steady must not change while it does. A figure that moves is a server still at work.
	Steady uint64
	// Event marks something that happened once, rather than a state that lasts.
	Event bool
}

// Patience is how long a claim must last before it is a finding.
type Patience uint8

// The degrees of patience, shortest first.
const (
	// AtOnce is for what was worked out from several reads already.
	AtOnce Patience = iota
	// Reread takes reads that are made at once, over a second or two.
	Reread
	// Settle gives a server that may still be replaying its log some ten seconds.
	Settle
	// Hold takes a number of ordinary polls.
	Hold
	// HoldAckWaits is Hold, or a number of the consumer's ack waits if that is longer.
	HoldAckWaits
)

// Evidence is what a finding rests on.
type Evidence struct {
	// Summary is one sentence with the figures that matter.
	Summary string `json:"summary"`
	// Server is where the figures were read.
	Server  string   `json:"server,omitempty"`
	Figures []Figure `json:"figures,omitempty"`
}

// Figure is one value behind a finding. Sequences are decimal strings, so they stay exact in any JSON reader.
type Figure struct {
	Name string `json:"name"`
	// Before is empty where the finding needs no history.
	Before string `json:"before,omitempty"`
	After  string `json:"after"`
}

func decimal(n uint64) string { return strconv.FormatUint(n, 10) }

func figure(name string, n uint64) Figure { return Figure{Name: name, After: decimal(n)} }

func change(name string, before, after uint64) Figure {
	return Figure{Name: name, Before: decimal(before), After: decimal(after)}
}

func timeChange(name string, before, after snapshot.Time) Figure {
	return Figure{Name: name, Before: before.String(), After: after.String()}
}
