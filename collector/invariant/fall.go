package invariant

import (
	"time"

	"github.com/jetstream-exporter/jetstream-exporter/collector/snapshot"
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
	excuseUnclear   = "the exporter cannot tell whether its servers restarted"
	excuseLastWords = "a purge or delete just before the restart may explain it"
	excuseSkipped   = "with no consumer it had stored nothing under those sequences"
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

// fall finds a stream that is numbering its messages again from lower down.
// It needs a Mark and a Leader.
func (s *Stream) fall() *setback {
	mark, leader := s.Mark, s.Leader
	switch {
	case mark.State.Last == 0 || s.unstarted(mark.State):
		return nil
	case s.remade():
		return s.remaking()
	case leader.State.Last >= mark.State.Last && !s.renumbered():
		return nil
	}

	summary := say("The last sequence fell from %d to %d", mark.State.Last, leader.State.Last)
	size := mark.State.Last - leader.State.Last
	if leader.State.Last >= mark.State.Last {
		summary = say("Sequence %d was written anew, though the stream had reached %d", leader.State.First, mark.State.Last)
		size = mark.State.Last - leader.State.First + 1
	}
	claim := *s.awaitLeader(Claim{Evidence: s.sinceMark(summary, size), Event: true}, mark.State.LastTime).Claim

	switch {
	case mark.Memory:
		return &setback{claim, excuseMemory}
	case s.Config.Retention == snapshot.Interest && mark.State.Messages == 0 && leader.State.Last > 0 && len(s.Replicas) == 1 && mark.State.Consumers == 0:
		return &setback{claim, excuseSkipped} // nats-server 2.9 forgets them even at a clean stop
	case s.Since.Holders == Restarted:
		// A busy stream passes its old mark in moments. A new message under an old number needs no second look.
		if wrote := leader.State.LastTime; wrote > max(mark.State.LastTime, mark.Seen, leader.Started) && !s.copying() {
			claim.Patience = AtOnce
		}
	case leader.State.Last > 0 && !s.ConsumerAhead && !s.StoreError && !s.leaderFellAlone():
		claim.AfterConsumers = true
		return &setback{claim, excuseRestore}
	}
	if s.ConsumerAhead {
		claim.Patience = AtOnce // confirming that took as long
	}
	return &setback{claim: claim}
}

// remade reports whether this is a new stream under the old name.
func (s *Stream) remade() bool {
	mark, leader := s.Mark, s.Leader
	if leader.Created == mark.Created || leader.Created == 0 || mark.Created == 0 {
		return false
	}
	if s.Since.Holders != Restarted {
		return true
	}
	// A restart takes a restored stream's time of creation back to when the restore was asked for.
	if leader.Created < mark.Created {
		return mark.Created.Sub(leader.Created) > lastWords && leader.State.Last < mark.State.Last
	}
	return leader.Created > mark.Seen && (!s.CreatedMoves || !s.predated())
}

// predated reports whether the stream holds a message from before it was made.
func (s *Stream) predated() bool {
	state := s.Leader.State
	oldest := state.FirstTime
	if state.Messages == 0 {
		oldest = state.LastTime
	}
	return oldest != 0 && oldest < s.Leader.Created && !s.copying()
}

// remaking tells a delete and recreate from an application that made a lost stream again.
func (s *Stream) remaking() *setback {
	mark, leader, since := s.Mark, s.Leader, s.Since
	// Some servers give a restored stream a new time of creation. A new stream has no older messages.
	if s.predated() && leader.State.Last < mark.State.Last {
		summary := say("The last sequence fell from %d to %d", mark.State.Last, leader.State.Last)
		return &setback{*s.awaitLeader(Claim{Evidence: s.sinceMark(summary, mark.State.Last-leader.State.Last), Event: true}, 0).Claim, excuseRestore}
	}
	if s.predated() || since.Holders == StayedUp || since.Meta == StayedUp {
		return nil
	}
	started := leader.Started
	for i := range s.Replicas {
		if r := &s.Replicas[i]; r.Stream != nil {
			started = min(started, r.Started)
		}
	}
	madeBeforeRestart := leader.Created < started
	if madeBeforeRestart && leader.Created.Sub(mark.Seen).Abs() < lastWords {
		return nil
	}

	summary := say("The stream was made again; it had reached sequence %d and is now at %d", mark.State.Last, leader.State.Last)
	found := &setback{claim: Claim{Evidence: s.sinceMark(summary, mark.State.Messages), Event: true, Patience: Reread}}
	switch {
	case mark.Memory:
		found.excuse = excuseMemory
	case since.Holders == Unclear || since.Meta == Unclear:
		found.excuse = excuseUnclear
	case madeBeforeRestart || leader.Created < since.UnwatchedUntil:
		found.excuse = excuseUnwatched
	}
	return found
}

// renumbered reports whether a sequence was written after it had been seen.
func (s *Stream) renumbered() bool {
	mark, leader := s.Mark, s.Leader
	// Leaders' clocks differ. Only a restart, or a lone copy that was just seen to fall, rules that out as the cause.
	sure := s.Since.Holders == Restarted && leader.Started != 0 || len(s.Replicas) == 1 && s.Suspected
	return sure && !s.copying() &&
		leader.State.Messages > 0 && leader.State.First <= mark.State.Last &&
		leader.State.FirstTime > max(leader.Started, mark.Seen, mark.State.FirstTime, mark.State.LastTime)
}

// leaderFellAlone reports whether a follower still has what the leader lost. A restore resets them all.
func (s *Stream) leaderFellAlone() bool {
	for i := range s.Replicas {
		if r := &s.Replicas[i]; r != s.Leader && s.follows(r) && r.State.Last >= s.Mark.State.Last {
			return true
		}
	}
	return false
}

// copying reports whether the stream is a mirror, whose sequences and timestamps are its origin's.
func (s *Stream) copying() bool { return len(s.Config.Origins) > 0 && s.Config.Origins[0].Mirror }

// unstarted reports whether the state is that of a mirror that waits for its start sequence.
// Each replica then stands at 0 or just before that sequence, as it happens.
func (s *Stream) unstarted(state snapshot.State) bool {
	return s.copying() && state.Messages == 0 && state.Last < s.Config.Origins[0].StartSeq
}

// Continues reports whether the leader's stream is the one that Mark was taken of, and has not fallen back.
func (s *Stream) Continues() bool {
	return !s.remade() && s.Leader.State.Last >= s.Mark.State.Last && !s.renumbered()
}
