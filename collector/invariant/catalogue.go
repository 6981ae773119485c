// Package invariant holds what JetStream guarantees, as pure checks: no clock, network or disk.
// Each check is one file, named after its ID.
package invariant

import (
	"slices"
	"time"
)

// ID names an invariant. It is the `invariant` label and the key in the config file.
type ID string

// Invariant is one guarantee, with the functions that check it at each level where it applies.
type Invariant struct {
	ID ID
	// Alert names the rule and its runbook.
	Alert string
	// Loss marks the loss class: critical, and kept after the condition ends.
	Loss bool
	// NeedsHistory marks a check that one look cannot show to hold.
	NeedsHistory bool
	// Violated, Exempt and Blind are the reference text: what is checked, what is not
	// counted against it, and what it cannot see.
	Violated, Exempt, Blind string

	System   func(*System) Result
	Stream   func(*Stream) Result
	Replica  func(*Stream, *Replica) Result
	Link     func(*Stream, *Link) Result
	Consumer func(*Stream, *Consumer) Result
	// Consumers checks a stream against all its consumers at once.
	Consumers func(*Stream, []Consumer) Result
}

// Catalogue lists every invariant, the loss class first.
var Catalogue = []*Invariant{
	&ConsumerAhead, &StreamReset, &MessagesVanished, &StreamVanished, &ReplicaDiverged, &StateImpossible, &OriginReset,
	&StreamRewound, &ConsumerVanished, &UnreadEvicted, &ConsumerStalled, &PendingMiscounted, &AckFloorStuck,
	&ConsumerRewound, &AckedRetained, &ReplicaStuck, &LeadersDisagree, &NoLeader, &MirrorStalled, &MetaPeersMissing,
}

// Lookup returns the invariant with that ID, or nil.
func Lookup(id ID) *Invariant {
	if i := slices.IndexFunc(Catalogue, func(inv *Invariant) bool { return inv.ID == id }); i >= 0 {
		return Catalogue[i]
	}
	return nil
}

// Options are one object's departures from the defaults.
type Options struct {
	// Off lists checks that are not run.
	Off []ID
	// Hold replaces how long a condition must last before a check counts it. It never applies to the loss class.
	Hold map[ID]time.Duration
}
