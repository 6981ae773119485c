package invariant

// StreamRewound reports the setbacks that the loss class leaves in doubt.
var StreamRewound = Invariant{
	ID: "stream_rewound", Alert: "JetStreamStreamRewound", NeedsHistory: true,
	Violated: "A stream fell back, went or lost messages, and something legal may explain it: a restore, memory storage, " +
		"or a change that the exporter had no chance to see. Also a stream that goes within 5 s of its restore, which a cluster before nats-server 2.15 can undo.",
	Exempt: "A delete, purge or recreation while a server of the stream stayed up.",
	Blind:  "A restore of a backup that reaches the same last sequence.",
	Stream: func(s *Stream) Result {
		var found *setback
		switch {
		case s.Absent:
			found = s.disappearance()
		case s.Leader == nil || s.Mark == nil:
			return unknown
		default:
			if found = s.fall(); found == nil {
				found = s.newHoles()
			}
		}
		if found == nil || found.excuse == "" {
			return holds
		}
		found.claim.Summary += "; " + found.excuse
		return violated(found.claim)
	},
}
