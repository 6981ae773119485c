package invariant

// ConsumerRewound checks that acknowledgements are not forgotten.
var ConsumerRewound = Invariant{
	ID: "consumer_rewound", Alert: "JetStreamConsumerRewound", NeedsHistory: true,
	Violated: "A durable consumer's ack floor fell, so messages that were acknowledged are delivered again.",
	Exempt:   "A consumer that was reset, made again or restored. A floor that falls over messages that are gone anyway.",
	Blind:    "A consumer that regains its old floor between two reads.",
	Consumer: func(s *Stream, c *Consumer) Result {
		if c.Consumer == nil || c.Mark == nil || s.Leader == nil {
			return unknown
		}
		before, now := min(c.Mark.AckFloor, s.Leader.State.Last), max(c.AckFloor.Stream, s.Leader.State.Removed())
		// A floor that was set by a reset or a start sequence stands for no acknowledgement.
		if now >= before || !c.Mark.Lasting || c.Mark.Deliveries == 0 {
			return holds
		}
		// A reset starts the count of deliveries again. So does lost state, but that takes a restart.
		if c.Delivered.Consumer < c.Mark.Deliveries && !c.Since.AnyRestart {
			return holds
		}
		// The floor of a consumer with nothing to do says only how far the server has looked.
		skips := !c.unfiltered() || s.Leader.State.Holes() > 0
		if c.Pending == 0 && c.AckPending == 0 && (skips || c.Delivered.Stream >= before) {
			return holds
		}
		summary := say("The ack floor fell from %d to %d, so acknowledged messages are delivered again", c.Mark.AckFloor, now)
		evidence := c.against(s.Leader.State, summary, before-now)
		evidence.Figures[2] = change("ack floor", c.Mark.AckFloor, c.AckFloor.Stream)
		return violated(Claim{Evidence: evidence, Event: true, Patience: Reread})
	},
}
