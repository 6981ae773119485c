package invariant

import (
	"github.com/jetstream-exporter/jetstream-exporter/collector/snapshot"
)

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
	claim := Claim{Evidence: s.sinceMark(summary, size), Event: true, Patience: Reread}
	if !s.scaledUpEmpty() {
		claim = *s.awaitLeader(claim, mark.State.LastTime).Claim
	}

	switch {
	case mark.Memory:
		return &setback{claim, excuseMemory}
	case s.SetAside:
		return &setback{claim, excuseDowngrade}
	case s.forgotSkipped():
		return &setback{claim, excuseSkipped}
	case s.Since.Holders == Restarted:
		// A busy stream passes its old mark in moments. A new message under an old number needs no second look.
		if wrote := leader.State.LastTime; wrote > leader.Started && s.writtenSinceMark(wrote) {
			claim.Patience = AtOnce
		}
	case s.mayBeRestored():
		claim.AfterConsumers = true
		return &setback{claim, excuseRestore}
	}
	if s.ConsumerAhead {
		claim.Patience = AtOnce // confirming that took as long
	}
	return &setback{claim: claim}
}

// forgotSkipped reports whether an interest stream may only have forgotten the sequences of messages that
// no consumer wanted. An empty one keeps them in memory, and nats-server 2.9 even through a clean stop.
func (s *Stream) forgotSkipped() bool {
	before, now := s.Mark.State, s.Leader.State
	return s.Config.Retention == snapshot.Interest && len(s.Replicas) == 1 && before.Messages == 0 && now.Last > 0 &&
		(before.Consumers == 0 || now.Messages == 0 && !s.ConsumerAhead)
}

// mayBeRestored reports whether an older backup explains a fall that no restart came with.
func (s *Stream) mayBeRestored() bool {
	state := s.Leader.State
	// As when a dead server's stream is placed on another: none of it is from before, and nobody saw it go.
	startedOver := s.Since.Holders != StayedUp && state.Messages > 0 && s.writtenSinceMark(state.FirstTime)
	return state.Last > 0 && !startedOver && !s.ConsumerAhead && !s.StoreError && !s.leaderFellAlone() && !s.keptStaleCopy() && !s.scaledUpEmpty()
}

// keptStaleCopy reports whether the stream was scaled down to a server that has been away, and the copies that went on were deleted.
func (s *Stream) keptStaleCopy() bool {
	return s.Since.Copies > 1 && len(s.Replicas) == 1 && s.Leader.Restarted && s.Leader.Created == s.Mark.Created
}

// scaledUpEmpty reports whether the new replicas of a lone copy began without it: their sequence 1 is newer than
// what it held. No restore or replay of a log gives that. A plain account cannot tell which copies are new.
func (s *Stream) scaledUpEmpty() bool {
	held, leader := oldestStamp(s.Mark.State), s.Leader
	return s.Since.Copies == 1 && len(s.Replicas) > 1 && leader.Started != 0 && leader.Created == s.Mark.Created && leader.Created != 0 &&
		leader.State.Messages > 0 && leader.State.First == 1 && held != 0 && leader.State.FirstTime > held
}

// remade reports whether this is a new stream under the old name.
func (s *Stream) remade() bool {
	mark, leader := s.Mark, s.Leader
	if leader.Created == mark.Created || leader.Created == 0 || mark.Created == 0 {
		return false
	}
	if s.Since.Holders != Restarted {
		// A restart that could not be seen may have moved it, though only to a time when the old stream was still there.
		// In a cluster that is the time of a request to make it that was sent twice.
		moved := mark.Created < leader.Created && leader.Created < mark.Seen && leader.State.Last >= mark.State.Last
		return s.Since.Holders == StayedUp || !moved
	}
	// A restart takes a restored stream's time of creation back to when the restore was asked for.
	if leader.Created < mark.Created {
		return mark.Created.Sub(leader.Created) > lastWords && leader.State.Last < mark.State.Last
	}
	return leader.Created > mark.Seen && (!s.CreatedMoves || !s.predated())
}

// predated reports whether the stream holds a message from before it was made.
func (s *Stream) predated() bool {
	oldest := oldestStamp(s.Leader.State)
	return oldest != 0 && oldest < s.Leader.Created && !s.Config.Mirrors()
}

// oldestStamp is the time of the first message, or of the last one that an empty stream had.
func oldestStamp(state snapshot.State) snapshot.Time {
	if state.Messages == 0 {
		return state.LastTime
	}
	return state.FirstTime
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
	// With none of its old messages left, only its numbering hints that the time of creation merely moved.
	mayHaveMoved := s.CreatedMoves && leader.State.Removed() >= mark.State.Last
	if madeBeforeRestart && (mayHaveMoved || leader.Created.Sub(mark.Seen).Abs() < lastWords) {
		return nil
	}

	summary := say("The stream was made again; it had reached sequence %d and is now at %d", mark.State.Last, leader.State.Last)
	found := &setback{claim: Claim{Evidence: s.sinceMark(summary, mark.State.Messages), Event: true, Patience: Reread}}
	switch {
	case mark.Memory:
		found.excuse = excuseMemory
	case since.Holders == Unclear || since.Meta == Unclear:
		found.excuse = excuseUnclear
	case madeBeforeRestart || leader.Created < since.UnwatchedUntil || mayHaveMoved && started == 0:
		found.excuse = excuseUnwatched
	case s.ShortLived:
		found.excuse = excuseTurnover
	}
	return found
}

// renumbered reports whether a sequence was written after it had been seen.
func (s *Stream) renumbered() bool {
	mark, leader := s.Mark, s.Leader
	// Leaders' clocks differ. Only a restart, or a lone copy that was just seen to fall, rules that out as the cause.
	sure := s.Since.Holders == Restarted && leader.Started != 0 || len(s.Replicas) == 1 && s.Suspected
	return s.scaledUpEmpty() || sure && leader.State.Messages > 0 && leader.State.First <= mark.State.Last &&
		leader.State.FirstTime > leader.Started && s.writtenSinceMark(leader.State.FirstTime)
}

// writtenSinceMark reports whether a message's timestamp shows that it is newer than the Mark.
// One from the future was given by a leader whose clock is fast, and shows nothing.
func (s *Stream) writtenSinceMark(stamp snapshot.Time) bool {
	mark := s.Mark
	return !s.Config.Mirrors() && stamp > max(mark.Seen, mark.State.FirstTime, mark.State.LastTime) && stamp.Sub(s.Leader.Now) < lastWords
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

// unstarted reports whether the state is that of an empty mirror, whose sequence means nothing until a message comes.
// Only its leader moves up to its start sequence, or past what its origin no longer has, and the next one does so anew.
func (s *Stream) unstarted(state snapshot.State) bool {
	return s.Config.Mirrors() && state.Messages == 0 && (s.Replicated() || state.Last < s.Config.Origins[0].StartSeq)
}

// Continues reports whether the leader's stream is the one that Mark was taken of, and has not fallen back.
func (s *Stream) Continues() bool {
	return !s.remade() && s.Leader.State.Last >= s.Mark.State.Last && !s.renumbered()
}
