package judge

import (
	"slices"
	"time"
)

// restoreStalls is when a cluster before nats-server 2.15 gives up on a restore that was abandoned.
// It then removes the stream of that name if it is younger than this, even one that a second restore completed.
const restoreStalls = 5 * time.Second

// watchForRestore notes when a copy was just made, yet holds old messages that no origin gave it.
func (j *Judge) watchForRestore(s *stream) {
	fromBackup := func(r replica) bool {
		return r.server.latest().Server.Now.Sub(r.Created) < restoreStalls && r.State.Messages > 0 && r.Created.Sub(r.State.FirstTime) > restoreStalls
	}
	if slices.ContainsFunc(s.copies, fromBackup) && s.config != nil && len(s.config.Origins) == 0 {
		s.restored = j.Now
	}
}

// mayDropRestore reports whether the stream was last seen within moments of a restore, on a cluster that can undo one.
func (s *stream) mayDropRestore(sys *system) bool {
	return !s.restored.IsZero() && s.lastSeen.Sub(s.restored) < restoreStalls && s.anyHolder(sys, func(sv *server) bool {
		return sv.answering() && sv.Clustered && sv.latest().Server.OlderThan("2.15.0")
	})
}
