package judge

import (
	"slices"

	"github.com/jetstream-exporter/jetstream-exporter/collector/invariant"
)

// Each server replays the meta group's log on its own, so after a restart they can disagree on whether a stream exists.

// orphaned reports whether the meta group does not know a cluster's copy: its server is booting, or will delete it.
func (r *replica) orphaned() bool {
	return r.server.latest().ShowsAssignments && !r.Assigned && len(r.Peers) == 0
}

// grouped reports whether the meta group knows the copy.
func (r *replica) grouped() bool {
	return len(r.Peers) > 0 || r.server.Clustered && !r.server.AccountView && !r.orphaned()
}

// watchAssignments notes which of the processes that started after the stream's mark still know it.
func (j *Judge) watchAssignments(s *stream) {
	s.knownIn = slices.DeleteFunc(s.knownIn, func(epoch uint64) bool { return epoch <= s.holdersEpoch })
	for i := range s.copies {
		// A meta group that replays its log can show for an instant a stream that it then forgets.
		if r := &s.copies[i]; r.grouped() && r.previous != nil {
			if s.lastKnown = j.Now; s.unknownTo(r.server) {
				s.knownIn = append(s.knownIn, r.server.Epoch)
			}
		}
	}
}

// unknownTo reports whether a server restarted after the stream's mark and has not been seen to know it since.
func (s *stream) unknownTo(sv *server) bool {
	return sv.Epoch > s.holdersEpoch && !slices.Contains(s.knownIn, sv.Epoch)
}

// sinceLastKnown is what happened to the servers of an absent stream. One that came
// back from a restart on most of them, though perhaps without a leader, went only later.
func (s *stream) sinceLastKnown(sys *system, sinceMark invariant.Since) invariant.Since {
	forgetful := 0
	for _, name := range s.holders {
		if sv := sys.servers[name]; sv != nil && s.unknownTo(sv) {
			forgetful++
		}
	}
	if len(s.knownIn) == 0 || forgetful > len(s.holders)/2 {
		return sinceMark
	}
	return sys.since(s.holders, slices.Max(s.knownIn))
}

// disowned reports whether a server came back without the stream, while others went on knowing it and had no leader.
func (j *Judge) disowned(s *stream, sys *system) bool {
	return s.anyHolder(sys, func(sv *server) bool {
		return !sv.AccountView && s.unknownTo(sv) && s.lastKnown.Sub(later(sv.runSeen, j.started)) > settleFor
	})
}

// deserted reports whether the leader's quorum is down or lacks the stream. It goes on claiming for 10 to 20 s.
func (s *stream) deserted() bool {
	left := len(s.leader.Peers) + 1
	for _, peer := range s.leader.Peers {
		sv := s.leader.server.system.servers[peer.Name]
		if sv != nil && !sv.AccountView && !slices.ContainsFunc(s.copies, func(r replica) bool { return r.server == sv && r.grouped() }) {
			left--
		}
	}
	return left <= (len(s.leader.Peers)+1)/2
}
