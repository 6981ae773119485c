package invariant

// ConsumerVanished checks that a durable consumer survives a restart.
var ConsumerVanished = Invariant{
	ID: "consumer_vanished", Alert: "JetStreamConsumerVanished", NeedsHistory: true,
	Violated: "A durable consumer on disk, with no inactivity threshold, did not come back from a restart.",
	Exempt:   "A consumer that went while a server stayed up, or whose stream counted one fewer before the restart.",
	Blind: "Restarts of a cluster, through a plain account. A consumer that its application makes again before the next read. " +
		"One that is deleted while the exporter is down is reported if the server restarted too.",
	Consumer: func(_ *Stream, c *Consumer) Result {
		switch {
		case !c.Absent && (c.Consumer == nil || c.Since.Invisible):
			return unknown
		case !c.Absent || c.Mark == nil || !c.Mark.Lasting || c.Since.Holders != Restarted || c.Since.Meta != Restarted:
			return holds
		}
		return violated(Claim{Event: true, Patience: Reread, Evidence: Evidence{
			Summary: say("The consumer did not come back from a restart; it had acknowledged up to sequence %d", c.Mark.AckFloor),
			Figures: []Figure{figure("last seen ack floor", c.Mark.AckFloor)},
		}})
	},
}
