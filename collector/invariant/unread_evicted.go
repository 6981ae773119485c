package invariant

import "github.com/jetstream-exporter/jetstream-exporter/collector/snapshot"

// UnreadEvicted checks that limits remove nothing that a consumer is still due.
var UnreadEvicted = Invariant{
	ID: "unread_evicted", Alert: "JetStreamUnreadEvicted",
	Violated: "`max_msgs`, `max_bytes` or `max_age` removed messages before a consumer was handed them.",
	Exempt:   "Purges, deletes, rollups and per-subject limits. Messages that the consumer's filter does not match.",
	Blind: "The count is exact for an unfiltered consumer without redeliveries, on a stream without holes. Otherwise it is a lower " +
		"bound: a filtered consumer is judged by how its pending count falls, which misses messages that come and go between two reads.",
	Consumer: func(s *Stream, c *Consumer) Result {
		evicted, exact := Evicted(s, c)
		switch {
		case evicted > 0:
			summary := say("The stream's limits removed %d messages before the consumer got them", evicted)
			return violated(Claim{Evidence: c.against(s.Leader.State, summary, evicted), Event: true})
		case exact:
			return holds
		}
		return unknown
	},
}

// Evicted counts, as a lower bound, the messages that limits took from the consumer since its mark.
// It is exact if nothing else could have moved the consumer.
func Evicted(s *Stream, c *Consumer) (n uint64, exact bool) {
	if c.Consumer == nil || c.Config == nil || s.Leader == nil {
		return 0, false
	}
	config := s.Config
	if config.MaxMessages == 0 && config.MaxBytes == 0 && config.MaxAge == 0 {
		return 0, true
	}
	// At first sight only the gap in front of the consumer counts.
	mark := ConsumerMark{Reached: c.Delivered.Stream, Deliveries: c.Delivered.Consumer}
	if c.Mark != nil && c.Mark.Recent {
		mark = *c.Mark
	}
	from, to := max(mark.Reached, s.Removals.PurgedTo), min(c.reached(), s.Leader.State.Removed())
	if to <= from {
		return 0, true
	}
	if c.Delivered.Consumer < mark.Deliveries || config.MaxPerSubject > 0 || config.SelfDeleting {
		return 0, false
	}
	delivered := c.Delivered.Consumer - mark.Deliveries

	if c.unfiltered() && !s.Removals.Holes {
		// Every sequence that it passed was either delivered or taken.
		passed := c.reached() - from
		return min(passed-min(delivered, passed), to-from), true
	}
	if s.Removals.PurgedTo > mark.Reached || s.Removals.NewHoles && config.Retention == snapshot.Limits {
		return 0, false
	}
	left := delivered + c.Pending
	return min(mark.Pending-min(left, mark.Pending), to-from), false
}

// Removals sums up how messages left a stream over several reads.
type Removals struct {
	// PurgedTo is the highest sequence that left the front for a reason other than a limit.
	PurgedTo uint64
	// Holes is set if the stream had any, and NewHoles if it gained any.
	Holes, NewHoles bool
}

// Observe adds the step from the stream's Mark, if it has one, to its Leader's state.
func (r Removals) Observe(s *Stream) Removals {
	now := s.Leader.State
	var before snapshot.State
	if s.Mark != nil {
		before = s.Mark.State
	}
	r.Holes = r.Holes || now.Holes() > 0 || before.Holes() > 0
	r.NewHoles = r.NewHoles || now.Holes() > before.Holes()
	if now.Removed() > before.Removed() && !s.full() && !s.expired() {
		r.PurgedTo = now.Removed()
	}
	return r
}

// full reports whether the stream drops an old message for each new one.
func (s *Stream) full() bool {
	config, state := s.Config, s.Leader.State
	if config.DiscardNew || state.Messages == 0 {
		return false
	}
	slack := max(config.MaxBytes/20, 2*(state.Bytes/state.Messages))
	return state.Messages == config.MaxMessages || config.MaxBytes > 0 && state.Bytes <= config.MaxBytes && state.Bytes+slack >= config.MaxBytes
}

// expired reports whether age explains what left the front since Mark.
func (s *Stream) expired() bool {
	state := s.Leader.State
	if s.Config.MaxAge == 0 {
		return false
	}
	// The clock was read a moment before the state.
	cutoff := s.Leader.Now.Add(s.Config.MaxAge/20 - s.Config.MaxAge)
	switch {
	case state.Messages == 0:
		return state.LastTime <= cutoff
	case s.Mark == nil:
		return true
	case s.Mark.State.Messages == 0:
		return s.Mark.Seen <= cutoff
	case state.Removed() >= s.Mark.State.Last:
		return s.Mark.State.LastTime <= cutoff
	}
	return s.Mark.State.FirstTime <= cutoff
}
