package judge

import (
	"slices"
	"time"

	"golang.org/x/mod/semver"
)

// restoreStalls is when a cluster before nats-server 2.15 gives up on a restore that was abandoned.
// It then removes the stream of that name if it is younger than this, even one that a second restore completed.
const restoreStalls = 5 * time.Second

// watchForRestore notes when the leader's stream shows itself to come from a backup.
func (j *Judge) watchForRestore(s *stream) {
	leader := s.leader
	if leader == nil {
		return
	}
	// The server that takes a backup gives it its old time of creation, and its followers the present.
	madeLater := func(r replica) bool {
		return r.Leader == leader.Leader && r.Created > leader.Created && r.server.latest().Server.Now.Sub(r.Created) < restoreStalls
	}
	backAsItWas := s.buried && s.memory.Mark.Created == leader.Created
	if s.buried = false; backAsItWas || slices.ContainsFunc(s.copies, madeLater) {
		s.restored = j.Now
	}
}

// mayDropRestore reports whether the stream was last seen within moments of a restore, on a cluster that can undo one.
func (s *stream) mayDropRestore(sys *system) bool {
	return s.lastSeen.Sub(s.restored) < restoreStalls && slices.ContainsFunc(s.holders, func(name string) bool {
		sv := sys.servers[name]
		return sv != nil && sv.answering() && sv.Clustered && semver.Compare("v"+sv.latest().Server.Version, "v2.15.0") < 0
	})
}
