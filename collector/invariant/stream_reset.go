package invariant

// StreamReset checks that a file stream's last sequence never falls.
var StreamReset = Invariant{
	ID: "stream_reset", Alert: "JetStreamStreamReset", Loss: true, NeedsHistory: true,
	Violated: "A file stream's last sequence fell and nothing legal explains it, the stream was made again after a restart " +
		"that it should have survived, or it stands at 0 with the time of a last message still set.",
	Exempt: "A delete and recreate while a server stayed up. A replicated mirror that held no message. Restores, memory streams and recreations while the exporter " +
		"was not running are `stream_rewound`. So are a stream that a downgraded server keeps offline, " +
		"and the recreation of a young one in an account that keeps deleting streams of its age.",
	Blind: "A write that is lost between two polls. A lost tail that publishers refill between two polls, " +
		"unless the oldest message that is left is a new one under an old sequence. A recreation or restore within one poll of a restart is taken for a loss. " +
		"Through a plain account, restarts in a cluster: there a fall that a restore could explain is `stream_rewound`.",
	Stream: func(s *Stream) Result {
		if s.Leader == nil {
			return unknown
		}
		if s.Mark != nil {
			if result := s.fall().asLoss(); result.Verdict != Holds {
				return result
			}
		}
		// A replica of several is emptied like this in order to catch up, so only a lone copy counts.
		if state := s.Leader.State; state.Last == 0 && state.LastTime > s.Leader.Created && !s.Config.Memory && s.Config.Replicas <= 1 {
			return violated(Claim{Patience: Reread, SelfEvident: true, Evidence: Evidence{
				Summary: say("The last sequence is 0, yet a message was stored at %s", state.LastTime),
				Server:  s.Leader.Server,
				Figures: stateFigures("", state),
			}})
		}
		if s.Mark == nil {
			return unknown
		}
		return holds
	},
}
