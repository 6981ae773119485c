package judge

import (
	"slices"

	"github.com/jetstream-exporter/jetstream-exporter/collector/invariant"
	"github.com/jetstream-exporter/jetstream-exporter/collector/snapshot"
)

// describe puts what is known of the stream in the form that the checks take.
func (j *Judge) describe(s *stream, sys *system) *invariant.Stream {
	out := &j.subject
	*out = invariant.Stream{Config: s.config, Replicas: out.Replicas[:0], Silent: s.silent, Removals: s.consumers.removals}
	leaderAt := -1
	for i := range s.copies {
		r := &s.copies[i]
		if !r.server.answering() || r != s.leader && s.leader != nil && (r.server.AccountView || r.name() == s.leader.name()) {
			continue
		}
		if r == s.leader {
			leaderAt = len(out.Replicas)
		}
		info := r.server.latest().Server
		out.Replicas = append(out.Replicas, invariant.Replica{
			Server: r.name(), Stream: r.Stream, Previous: r.previous, Now: info.Now, Started: info.Start,
			Claims:    s.claims(r),
			Follows:   s.leader != nil && (r == s.leader || r.Leader == s.leader.Leader),
			Restarted: r.server.Restarted && r.server.Epoch > s.agreedEpoch,
		})
	}
	if leaderAt >= 0 {
		addPeers(out, s.leader)
		out.Leader, out.StoreError = &out.Replicas[leaderAt], s.leader.server.storeError
		out.CreatedMoves = s.leader.server.movesCreated
	}

	out.Absent = j.absent(s, sys) && !sys.confused
	out.AccountGone = out.Absent && s.anyHolder(sys, s.lostAccount)
	out.JustRestored = out.Absent && s.mayDropRestore(sys)
	out.Since = j.sinceMark(s, sys, out.Absent)
	out.SetAside = s.setAside() || out.Absent && s.leftOutByDowngrade(sys)
	if s.memory != nil {
		out.Mark = &s.memory.Mark
		out.ShortLived = out.Since.Holders == invariant.Restarted && s.shortLived(sys)
	}
	out.Suspected = s.suspicions.pendingEvent()
	out.ConsumerAhead, _ = s.consumers.ahead()
	if s.config == nil || sys.confused {
		out.Config, out.Leader, out.Replicas = &snapshot.StreamConfig{}, nil, out.Replicas[:0]
	}
	return out
}

// addPeers adds the leader's word on each follower, and the followers that were not read.
func addPeers(out *invariant.Stream, leader *replica) {
	for p := range leader.Peers {
		peer := &leader.Peers[p]
		i := slices.IndexFunc(out.Replicas, func(r invariant.Replica) bool { return r.Server == peer.Name })
		if i < 0 {
			i = len(out.Replicas)
			out.Replicas = append(out.Replicas, invariant.Replica{Server: peer.Name})
		}
		out.Replicas[i].Peer = peer
		if before := slices.IndexFunc(leader.previousPeers, func(p snapshot.Peer) bool { return p.Name == peer.Name }); before >= 0 {
			out.Replicas[i].PreviousLag = leader.previousPeers[before].Lag
		}
	}
}
