package invariant

// PendingMiscounted checks a consumer's pending count against its stream.
var PendingMiscounted = Invariant{
	ID: "pending_miscounted", Alert: "JetStreamPendingMiscounted",
	Violated: "The consumer's leader counts more pending messages than the stream holds, or none while unread messages lie ahead.",
	Exempt:   "A follower's count, which means nothing.",
	Blind:    "A count that is wrong but possible. A filtered consumer that counts too few.",
	Consumer: func(s *Stream, c *Consumer) Result {
		if c.Consumer == nil || s.Leader == nil || s.Leader.State.Last < c.Before.Last {
			return unknown
		}
		before, after := c.Before, s.Leader.State
		var summary string
		claim := Claim{Patience: HoldConsumers}
		// The consumer was read between the two states.
		if most := before.Messages + (after.Last - before.Last); c.Pending > most {
			claim.Size = c.Pending - most
			summary = say("The consumer counts %d pending messages in a stream of %d", c.Pending, after.Messages)
		} else if ahead := minus(before.Last, max(c.Delivered.Stream, after.Removed())); c.Pending == 0 && ahead > after.Holes() && c.unfiltered() {
			claim.Size, claim.Steady = ahead-after.Holes(), c.Delivered.Stream
			summary = say("The consumer counts nothing pending, with %d unread messages ahead of it", claim.Size)
		} else {
			return holds
		}
		claim.Evidence = c.against(after, summary, claim.Size)
		return violated(claim)
	},
}
