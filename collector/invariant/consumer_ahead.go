package invariant

// ConsumerAhead checks that a consumer is never past the end of its stream.
var ConsumerAhead = Invariant{
	ID: "consumer_ahead", Alert: "JetStreamConsumerAhead", Loss: true,
	Violated: "A consumer that has delivered is past the last sequence in a later read of its stream's leader. " +
		"It skips every new message until the stream catches up.",
	Exempt: "A consumer that has delivered nothing since it was made or reset: it may be set to start in the future.",
	Blind:  "A consumer that the stream passes again between two reads of consumers. `stream_reset` covers that case.",
	Consumer: func(s *Stream, c *Consumer) Result {
		if c.Consumer == nil || s.Leader == nil {
			return unknown
		}
		last := s.Leader.State.Last
		if c.Delivered.Stream <= last || c.Delivered.Consumer == 0 {
			return holds
		}
		drift := c.Delivered.Stream - last
		summary := say("The consumer is %d ahead of its stream (at %d against %d) and skips new messages", drift, c.Delivered.Stream, last)
		claim := Claim{Evidence: c.against(s.Leader.State, summary, drift), Steady: c.Delivered.Stream, SelfEvident: !c.mayBeTorn(s.Leader, drift)}
		return s.awaitLeader(claim, c.Delivered.At)
	},
}

// A reply reads a stream before its consumers. These bound how far a consumer can get in between.
const (
	alwaysTorn = 100
	neverTorn  = 1_000_000
)

// mayBeTorn reports whether the drift could come from reading the leader before the consumer.
func (c *Consumer) mayBeTorn(leader *Replica, drift uint64) bool {
	sameReply := c.Server == leader.Server
	switch {
	case sameReply && drift > neverTorn:
		return false
	case c.Delivered.At != 0 && c.Delivered.At >= leader.Now, !sameReply && c.Now > leader.Now:
		return true
	}
	return drift <= alwaysTorn && leader.State.Last > 0
}
