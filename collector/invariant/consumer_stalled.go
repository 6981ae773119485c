package invariant

// ConsumerStalled checks that a waiting client gets the work that is pending.
var ConsumerStalled = Invariant{
	ID: "consumer_stalled", Alert: "JetStreamConsumerStalled",
	Violated: "Messages are pending, a client is waiting and `max_ack_pending` has room, yet nothing is delivered.",
	Exempt:   "A paused consumer, and one with no client: that is a backlog, which has its own alert.",
	Blind:    "Consumers that the server may hold back on purpose: rate limit, original replay, flow control, priority groups.",
	Consumer: func(s *Stream, c *Consumer) Result {
		switch {
		case c.Consumer == nil || c.Config == nil || c.Mark == nil || s.Leader == nil:
			return unknown
		case c.Pending == 0 || c.Paused || c.Waiting == 0 && !c.PushBound || c.Delivered.Consumer != c.Mark.Deliveries,
			c.Config.MaxAckPending > 0 && uint64(c.AckPending) >= c.Config.MaxAckPending:
			return holds
		case c.Config.Throttled || c.reached() >= s.Leader.State.Last:
			return unknown
		}
		summary := say("%d messages are pending and a client is waiting, yet nothing is delivered", c.Pending)
		return violated(Claim{Evidence: c.against(s.Leader.State, summary, c.Pending), Patience: HoldConsumers, Steady: c.Delivered.Consumer})
	},
}
