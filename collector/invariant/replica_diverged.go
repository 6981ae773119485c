package invariant

import (
	"time"

	"github.com/jetstream-exporter/jetstream-exporter/collector/snapshot"
)

// ReplicaDiverged checks that replicas hold the same messages.
var ReplicaDiverged = Invariant{
	ID: "replica_diverged", Alert: "JetStreamReplicaDiverged", Loss: true,
	Violated: "Replicas that their leader calls current disagree on content at the same last sequence, or keep different " +
		"holes or counts while both advance, or a follower stays ahead of its leader. `server` names the minority, and is empty without a majority.",
	Exempt: "Differences that still move, and expiry that one server's clock has not reached. Acknowledgements and TTLs " +
		"reach each replica on their own, so such streams get the hold of a consumer check. " +
		"A replica with TTLs is not judged short while it removes messages by a fast clock.",
	Blind: "Equal figures over different contents. Replicas on servers that are not read, and so all of them through a plain account. " +
		"An interest or work-queue stream for as long as it is too busy for its replicas to be read at the same sequence.",
	Replica: func(s *Stream, r *Replica) Result {
		if result := s.aheadOfLeader(r); result.Verdict == Violated {
			return result
		}
		found, verdict := s.contentOf(r)
		if verdict != Violated {
			return Result{Verdict: verdict, Rough: verdict == Holds && s.agreesRoughly(r)}
		}
		return violated(s.divergence(r, found))
	},
}

// expiryMargin is how late a replica may expire a message.
const expiryMargin = 10 * time.Second

// disagreement is a replica whose content is not the majority's.
type disagreement struct {
	other *Replica
	// outvoted is set when other is of a majority of all members.
	outvoted bool
}

// contentOf compares a replica with the others.
func (s *Stream) contentOf(r *Replica) (disagreement, Verdict) {
	allies, other := s.sidesOf(r)
	switch {
	case allies >= s.quorum():
		return disagreement{}, Holds
	case other == nil:
		return disagreement{}, Unknown
	}
	for i := range s.Replicas {
		rival := &s.Replicas[i]
		if s.compare(r, rival) == Violated {
			if theirs, _ := s.sidesOf(rival); theirs >= s.quorum() {
				return disagreement{other: rival, outvoted: true}, Violated
			}
		}
	}
	return disagreement{other: other}, Violated
}

// sidesOf counts the replicas that agree with r, itself included, and returns one that does not.
func (s *Stream) sidesOf(r *Replica) (allies int, other *Replica) {
	for i := range s.Replicas {
		switch s.compare(r, &s.Replicas[i]) {
		case Holds:
			allies++
		case Violated:
			other = &s.Replicas[i]
		}
	}
	return allies, other
}

// agreesRoughly reports whether r is of the majority only if the writes between two reads explain its count.
func (s *Stream) agreesRoughly(r *Replica) bool {
	if s.keepsAll() {
		return false // its holes were compared
	}
	var alike int
	for i := range s.Replicas {
		if other := &s.Replicas[i]; s.follows(other) && other.State.Messages == r.State.Messages {
			alike++
		}
	}
	return alike < s.quorum()
}

// compare says whether two replicas hold the same.
func (s *Stream) compare(a, b *Replica) Verdict {
	if !s.follows(a) || !s.follows(b) {
		return Unknown
	}
	x, y := a.State, b.State
	switch {
	case x.Last == y.Last && min(x.Messages, y.Messages) > 0 && x.Holes()+y.Holes() == 0 && min(x.LastTime, y.LastTime) != 0 && x.LastTime != y.LastTime:
		return Violated // two messages under one sequence, which no lag explains
	case !s.current(a) || !s.current(b):
		return Unknown
	case x.Last != y.Last:
		return s.compareMoving(a, b)
	case x.Messages != y.Messages || x.Messages > 0 && x.First != y.First:
		if s.expiring(a, b) || s.expiring(b, a) {
			return Unknown
		}
		return Violated
	}
	return Holds
}

// compareMoving compares the replicas of a busy stream, which are seldom read at the same sequence.
func (s *Stream) compareMoving(a, b *Replica) Verdict {
	x, y := a.State, b.State
	switch {
	case !s.removesInOrder() || !passed(a, b) || !passed(b, a):
		return Unknown
	case s.keepsAll() && x.First == y.First:
		if x.Holes() != y.Holes() {
			return Violated
		}
	case s.expiring(a, b) || s.expiring(b, a):
		return Unknown
	case apart(x.Messages, y.Messages) > apart(x.Last, y.Last):
		return Violated // more than the sequences between them can have added
	case s.keepsAll() && x.Holes() != y.Holes():
		return Unknown
	}
	return Holds
}

// follows reports whether a replica was read, and is of the leader's group. One with another time of creation is left
// over from a deleted stream, unless the leader vouches for it: a restore or a missed delete leaves a member like that.
func (s *Stream) follows(r *Replica) bool {
	return s.Leader != nil && r.Stream != nil && r.Follows && (r.Created == s.Leader.Created || s.current(r))
}

// current reports whether a replica has been sent all that its leader has.
func (s *Stream) current(r *Replica) bool { return r == s.Leader || r.Peer != nil && r.Peer.Current }

// removesInOrder reports whether all replicas remove a message at the same point of their log, expiry aside.
func (s *Stream) removesInOrder() bool {
	return s.Config.Retention == snapshot.Limits && !s.Config.SelfDeleting
}

// keepsAll reports whether holes come only from purges and deletes.
func (s *Stream) keepsAll() bool {
	return s.removesInOrder() && s.Config.MaxPerSubject == 0 && !s.Config.AllowRollup && !s.Config.Mirrors()
}

// passed reports whether a has come beyond where b was at the read before.
func passed(a, b *Replica) bool { return b.Previous != nil && a.State.Last > b.Previous.Last }

// expiring reports whether the oldest message of a, which b no longer has, is due to expire on either clock.
// A message's own TTL is not told, so there it is enough that b removes messages by a clock that is ahead.
func (s *Stream) expiring(a, b *Replica) bool {
	if s.Config.SelfDeleting && a.State.Messages > b.State.Messages && b.removing() && b.Now.Sub(a.Now) > time.Second {
		return true
	}
	return s.Config.MaxAge > 0 && a.State.Messages > 0 && a.State.First < b.State.First &&
		a.State.FirstTime.Add(s.Config.MaxAge) < max(a.Now, b.Now).Add(expiryMargin)
}

func (s *Stream) divergence(r *Replica, found disagreement) Claim {
	x, y := r.State, found.other.State
	lacks, otherLacks := x.Removed()+x.Holes(), y.Removed()+y.Holes()
	claim := Claim{
		Evidence: Evidence{
			Summary: say("Replicas differ: %s holds %d messages up to sequence %d, and %s holds %d up to %d",
				r.Server, x.Messages, x.Last, found.other.Server, y.Messages, y.Last),
			Size:    apart(lacks, otherLacks),
			Server:  r.Server,
			Figures: append(stateFigures(r.Server+" ", x), stateFigures(found.other.Server+" ", y)...),
		},
		Steady:   s.difference(x, y),
		Patience: Settle,
		Elusive:  r.removing() || found.other.removing(),
	}
	switch {
	case !s.removesInOrder():
		claim.Patience = HoldConsumers
	case claim.Elusive:
		// Two reads of a stream that keeps removing messages can differ alike a few times in a row.
	case s.Config.MaxPerSubject > 0 && lacks != otherLacks && claim.Size <= fewDeletes:
		// A replica that replays an earlier, lower limit drops a subject's oldest message, as the next write would have.
	case lacks == otherLacks || r.Restarted && lacks > otherLacks:
		// A replica that is slow to apply a removal has more than the others, never less.
		claim.Patience = Reread
	}
	if found.outvoted {
		claim.Blame = r.Server
	}
	return claim
}

// difference is what stays the same between two replicas that have diverged, while both take the same new messages.
func (s *Stream) difference(x, y snapshot.State) uint64 {
	switch {
	case s.keepsAll() && x.Holes() != y.Holes():
		return steady(x.Holes(), y.Holes())
	case x.Messages != y.Messages:
		return steady(x.Messages - y.Messages)
	}
	return steady(x.First, y.First, x.Holes(), y.Holes())
}

// removing reports whether messages left the replica since the read before.
func (r *Replica) removing() bool {
	return r.Previous != nil && r.State.Last-r.State.Messages != r.Previous.Last-r.Previous.Messages
}

// aheadOfLeader finds a follower that had more at the read before than its leader has now.
func (s *Stream) aheadOfLeader(r *Replica) Result {
	leader := s.Leader
	if !s.follows(r) || r.Previous == nil {
		return unknown
	}
	if min(r.State.Last, r.Previous.Last) <= leader.State.Last || s.unstarted(r.State) {
		return holds
	}
	drift := r.State.Last - leader.State.Last
	claim := Claim{Evidence: Evidence{
		Summary: say("The follower on %s is %d sequences ahead of its leader on %s", r.Server, drift, leader.Server),
		Size:    drift,
		Server:  r.Server,
		Figures: append(stateFigures(r.Server+" ", r.State), stateFigures(leader.Server+" ", leader.State)...),
	}}
	var ahead, level int
	for i := range s.Replicas {
		if other := &s.Replicas[i]; other.Stream != nil && other.State.Last > leader.State.Last {
			ahead++
		} else if other.Stream != nil {
			level++
		}
	}
	switch {
	case ahead >= s.quorum():
		claim.Blame = leader.Server
	case level >= s.quorum():
		claim.Blame = r.Server
	}
	return s.awaitLeader(claim, r.State.LastTime)
}
