package invariant

import "slices"

// NoLeader checks that everything has a leader.
var NoLeader = Invariant{
	ID: "no_leader", Alert: "JetStreamNoLeader",
	Violated: "No server knows a leader for a stream, a consumer, or (with no `stream` label) the meta group. A stream's leader that followers name, but that itself knows none, does not count.",
	Exempt:   "An election. The consumers of a stream that has no leader itself.",
	Blind:    "An object whose servers are all down: those are reported as down. Through a plain account, streams and consumers while the meta group has no leader.",
	System: func(s *System) Result {
		for _, member := range s.Members {
			if member.Meta.Leader != "" {
				return holds
			}
		}
		summary := say("None of the %d servers that answer knows a meta leader", len(s.Members))
		switch {
		case len(s.Members) > 0:
		case s.APIServes:
			return holds
		case s.APILeaderless:
			summary = "The JetStream API says that there is no meta leader"
		default:
			return unknown
		}
		return violated(Claim{Patience: Hold, Evidence: Evidence{Summary: summary + ", so streams and consumers cannot be made or moved"}})
	},
	Stream: func(s *Stream) Result {
		if s.Leader != nil {
			return holds
		}
		if len(s.Replicas) == 0 && !s.Silent {
			return unknown
		}
		for i := range s.Replicas {
			// A booting server names itself, with no replica list.
			if r := &s.Replicas[i]; r.Claims || r.Stream != nil && r.Leader != "" && r.Leader != r.Server && !s.steppedDown(r.Leader) {
				return unknown
			}
		}
		return violated(Claim{Patience: Hold, Evidence: Evidence{Summary: "The stream has no leader, so it takes no messages"}})
	},
	Consumer: func(s *Stream, c *Consumer) Result {
		switch {
		case c.Consumer != nil:
			return holds
		case !c.Leaderless || s.Leader == nil:
			return unknown
		}
		return violated(Claim{Patience: HoldConsumers, Evidence: Evidence{Summary: "The consumer has no leader, so it delivers nothing"}})
	},
}

// steppedDown reports whether a server that others take for the leader knows of none itself.
func (s *Stream) steppedDown(server string) bool {
	return slices.ContainsFunc(s.Replicas, func(r Replica) bool { return r.Server == server && r.Stream != nil && r.Leader == "" })
}
