package invariant

// StateImpossible checks that one object's figures agree with each other.
var StateImpossible = Invariant{
	ID: "state_impossible", Alert: "JetStreamStateImpossible", Loss: true,
	Violated: "A leader's settled figures cannot all be true: a stream has more messages than sequences or a first sequence " +
		"beyond its end, or a consumer has acknowledged further than it delivered.",
	Exempt: "A drained stream, whose first sequence is its last plus one. An ack floor that a purge, a limit or a filter moved up. " +
		"A busy stream's miscount that the server puts right within 20 s.",
	Blind: "Figures that are wrong but agree.",
	Stream: func(s *Stream) Result {
		if s.Leader == nil {
			return unknown
		}
		state := s.Leader.State
		var summary string
		switch {
		case state.Messages > state.Span():
			summary = say("The stream counts %d messages in %d sequences", state.Messages, state.Span())
		case state.First > state.Last && state.First-state.Last > 1:
			summary = say("The first sequence, %d, is beyond the last, %d", state.First, state.Last)
		default:
			return holds
		}
		return violated(Claim{
			Evidence: Evidence{Summary: summary, Server: s.Leader.Server, Figures: stateFigures("", state)},
			Patience: Reread, Steady: steady(state.First, state.Last, state.Messages), Outlasts: true, SelfEvident: true,
		})
	},
	Consumer: func(s *Stream, c *Consumer) Result {
		if c.Consumer == nil || s.Leader == nil {
			return unknown
		}
		// The server may move the floor over what was removed, or over what a filter passed by.
		excused := s.Leader.State.Removed()
		if !c.unfiltered() || s.Leader.State.Holes() > 0 {
			excused = s.Leader.State.Last
		}
		floor := c.AckFloor.Stream
		if c.Delivered.Consumer == 0 || floor <= max(c.Delivered.Stream, excused) {
			return holds
		}
		summary := say("The ack floor, %d, is past the last delivered sequence, %d", floor, c.Delivered.Stream)
		return violated(Claim{
			Evidence: c.against(s.Leader.State, summary, floor-c.Delivered.Stream),
			Patience: Reread, Steady: steady(floor, c.Delivered.Stream),
		})
	},
}
