package invariant

// AckFloorStuck checks that redeliveries lead somewhere.
var AckFloorStuck = Invariant{
	ID: "ack_floor_stuck", Alert: "JetStreamAckFloorStuck",
	Violated: "The ack floor stands still while the same messages are delivered again and again.",
	Exempt: "Messages that have used up `max_deliver`. A consumer with no client, which redelivers nothing. " +
		"A message that waits out a delay of over two ack waits, unless the consumer meanwhile passes over messages that its filter does not match, " +
		"or the stream has had messages deleted or purged from its middle.",
	Blind: "A message that is only ever marked as in progress.",
	Consumer: func(s *Stream, c *Consumer) Result {
		// Before nats-server 2.11 a consumer goes on waiting for a message that was purged, and never delivers it again.
		removedByHand := s.Leader != nil && s.keepsAll() && s.Leader.State.Holes() > 0
		switch {
		case c.Consumer == nil || c.Config == nil || c.Mark == nil || s.Leader == nil:
			return unknown
		case c.Redelivered == 0 || c.AckPending == 0 || c.Config.MaxDeliver == 1 || c.Paused || c.AckFloor.Stream != c.Mark.AckFloor:
			return holds
		case c.Delivered.Consumer == c.Mark.Deliveries && c.Now.Sub(c.Delivered.At) > 2*c.Config.AckWait,
			c.Now.Sub(c.repeated()) > 2*c.Config.AckWait && !removedByHand:
			return holds
		}
		summary := say("The ack floor stays at %d behind %d messages that were delivered more than once", c.AckFloor.Stream, c.Redelivered)
		return violated(Claim{Evidence: c.against(s.Leader.State, summary, uint64(c.Redelivered)), Patience: HoldAckWaits, Steady: c.AckFloor.Stream})
	},
}
