package invariant

import (
	"github.com/jetstream-exporter/jetstream-exporter/collector/snapshot"
)

// Mark is a stream as its leader once showed it.
type Mark struct {
	Created snapshot.Time
	State   snapshot.State
	// Seen is when, or earlier, on the leader's clock.
	Seen   snapshot.Time
	Memory bool
	// Rules are those that were in force.
	Rules Rules
	// PurgedTo is the highest sequence that left the front for a reason other than a limit.
	PurgedTo uint64
	// Deletes is set once the stream was seen to gain holes with no restart.
	Deletes bool
}

// Rules is what a stream's configuration says of how messages may leave it.
type Rules struct {
	MaxPerSubject uint64
	// Limited is set if the oldest may go, and Consumed if any may: by acknowledgement, TTL or schedule.
	Limited, Consumed     bool
	DenyDelete, DenyPurge bool
}

func rulesOf(config *snapshot.StreamConfig) Rules {
	return Rules{
		MaxPerSubject: config.MaxPerSubject, DenyDelete: config.DenyDelete, DenyPurge: config.DenyPurge,
		Limited:  limited(config),
		Consumed: config.Retention != snapshot.Limits || config.SelfDeleting,
	}
}

// limited reports whether a count, size or age removes the stream's oldest messages.
func limited(config *snapshot.StreamConfig) bool {
	return config.MaxMessages > 0 || config.MaxBytes > 0 || config.MaxAge > 0
}

// NewMark remembers the stream as its Leader shows it now.
func (s *Stream) NewMark() Mark {
	leader := s.Leader
	mark := Mark{
		Created: leader.Created, State: leader.State, Seen: leader.Now,
		Memory: s.Config.Memory, Rules: rulesOf(s.Config), PurgedTo: s.purgedTo(),
	}
	if before := s.Mark; before != nil {
		mark.Deletes = before.Deletes || !s.Since.AnyRestart && leader.State.Holes() > before.State.Holes()
	}
	// No check needs more of these, and each change is a write.
	mark.State.Consumers, mark.State.Bytes = min(leader.State.Consumers, 1), 0
	return mark
}
