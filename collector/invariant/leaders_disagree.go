package invariant

import "strings"

// LeadersDisagree checks that nothing has two leaders.
var LeadersDisagree = Invariant{
	ID: "leaders_disagree", Alert: "JetStreamLeadersDisagree",
	Violated: "Two servers each claim to lead one stream, one consumer, or (with no `stream` label) the meta group.",
	Exempt:   "A booting server, which names itself with no replica list. The moments after an election.",
	Blind:    "Servers that are not read, and so any rival through a plain account. Through the system account, the far side of a split cluster.",
	System: func(s *System) Result {
		var claimants []string
		for _, member := range s.Members {
			if member.Leads {
				claimants = append(claimants, member.Server)
			}
		}
		return rivalry("the meta group", claimants, len(s.Members) > 1)
	},
	Stream: func(s *Stream) Result {
		claimants := make([]string, 0, 1)
		allRead := len(s.Replicas) > 0
		for i := range s.Replicas {
			r := &s.Replicas[i]
			allRead = allRead && r.Stream != nil
			if r.Claims {
				claimants = append(claimants, r.Server)
			}
		}
		return rivalry("the stream", claimants, allRead)
	},
	Consumer: func(_ *Stream, c *Consumer) Result {
		switch {
		case c.Leaders > 1:
			return violated(Claim{Patience: HoldConsumers, Evidence: Evidence{Summary: say("%d servers each claim to lead the consumer", c.Leaders)}})
		case c.Consumer == nil || c.Since.Invisible:
			return unknown
		}
		return holds
	},
}

func rivalry(what string, claimants []string, rivalsInSight bool) Result {
	switch {
	case len(claimants) > 1:
		return violated(Claim{Patience: Hold, Evidence: Evidence{Summary: strings.Join(claimants, " and ") + " each claim to lead " + what}})
	case rivalsInSight:
		return holds
	}
	return unknown
}
