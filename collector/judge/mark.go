package judge

import (
	"slices"

	"github.com/jetstream-exporter/jetstream-exporter/collector/invariant"
	"github.com/jetstream-exporter/jetstream-exporter/collector/ledger"
)

// moveMark makes the leader's state the one that later reads are measured against.
func (j *Judge) moveMark(s *stream, subject *invariant.Stream) {
	snap := s.leader.server.latest()
	if s.memory == nil {
		s.memory, s.agreedEpoch = &ledger.Stream{}, j.ledger.Epoch
	} else if !subject.Continues() {
		if subject.Since.Holders == invariant.StayedUp && s.leader.Created > s.memory.Mark.Seen && !s.intent.After(s.markRead.began) {
			j.noteTurnover(s) // deleted and made again between two reads
		}
		// What was known of the consumers belongs to a history that is no more.
		s.memory.Links, subject.Mark = nil, nil
		j.restartConsumers(s)
		for i := range s.copies {
			j.want(s.copies[i].server, Want{Consumers: true})
		}
	}
	s.consumers.removals = s.consumers.removals.Observe(subject)
	subject.Removals = s.consumers.removals

	memory, mark := s.memory, subject.NewMark()
	holders := holdersOf(s, memory.Holders)
	epoch := j.epochOf(s, memory.Epoch)
	memory.Mark.Seen = mark.Seen // a later time alone is not worth a write
	intent := s.intent.After(snap.Began)
	if mark != memory.Mark || intent != memory.Intent || memory.Epoch != epoch || !slices.Equal(holders, memory.Holders) || j.ledger.Streams[s.key] == nil {
		memory.Mark, memory.Epoch, memory.Holders, memory.Intent = mark, epoch, holders, intent
		j.ledger.Streams[s.key] = memory
		j.ledger.StreamChanged(s.key)
	}
	s.holders, s.holdersEpoch, s.markRead = holders, epoch, readTimes{snap.Began, snap.Ended}
	subject.Mark = &memory.Mark
}

// noteIntent remembers that the stream was deleted or restored on purpose. It goes to disk
// at once: without it, the next exporter would find a fall across a restart.
func (j *Judge) noteIntent(s *stream) {
	if s.intent = j.Now; j.ledger.Streams[s.key] != nil && !s.memory.Intent {
		s.memory.Intent = true
		j.ledger.StreamChanged(s.key)
		j.ledger.Hurry()
	}
}

// epochOf dates a leader's read. It says nothing of a restart that was only seen after it began,
// nor of the restarts that cost it its quorum.
func (j *Judge) epochOf(s *stream, before uint64) uint64 {
	leader, restart := s.leader, s.leader.server.system.lastRestart
	if restart != nil && restart != leader.server && restart.runSeen.After(leader.read) || before > 0 && s.deserted() {
		return max(before, leader.server.Epoch)
	}
	return j.ledger.Epoch
}

// holdersOf lists the servers that have a copy. It returns known itself if they are the same.
func holdersOf(s *stream, known []string) []string {
	names := make([]string, 0, 8)
	switch {
	case s.leader == nil:
		for i := range s.copies {
			names = append(names, s.copies[i].server.Name)
		}
	case s.leader.server.AccountView:
		names = append(names, s.leader.server.Name)
	default:
		names = append(names, s.leader.server.Name)
		for _, peer := range s.leader.Peers {
			names = append(names, peer.Name)
		}
	}
	if slices.Sort(names); slices.Equal(names, known) {
		return known
	}
	return slices.Clone(names)
}
