package invariant

import "github.com/jetstream-exporter/jetstream-exporter/collector/snapshot"

// UnreadEvicted checks that limits remove nothing that a consumer is still due.
var UnreadEvicted = Invariant{
	ID: "unread_evicted", Alert: "JetStreamUnreadEvicted",
	Violated: "`max_msgs`, `max_bytes` or `max_age` removed messages before a consumer was handed them.",
	Exempt:   "Purges, deletes, rollups and per-subject limits. Messages that the consumer's filter does not match.",
	Blind: "The count is exact for an unfiltered consumer without redeliveries, on a stream with limits retention, no holes, no purges " +
		"and no message above a twentieth of `max_bytes`. Otherwise it is a lower bound: a filtered consumer is judged by what becomes " +
		"of its pending messages, which misses those that come and go between two reads.",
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
	if c.Consumer == nil || c.Config == nil || s.Leader == nil || s.Mark == nil {
		return 0, false
	}
	config := s.Config
	if !limited(config) {
		return 0, true
	}
	// A new replicated consumer stands at 0, with nothing pending, until its leader has chosen where it starts.
	if state := s.Leader.State; c.Delivered.Stream == 0 && c.Pending == 0 && state.Messages > 0 && c.Created > state.FirstTime {
		return 0, false
	}
	// At first sight only the gap in front of the consumer counts.
	mark := ConsumerMark{Reached: c.Delivered.Stream, Deliveries: c.Delivered.Consumer}
	if c.Mark != nil && c.Mark.Recent {
		mark = *c.Mark
	}
	from, to := max(mark.Reached, s.Mark.PurgedTo), min(c.reached(), s.Leader.State.Removed())
	// Acknowledgements or a purge may have moved the front since the limits last did.
	run := s.Holes.Evicting
	earlier := less(min(to, run.To), max(mark.Reached, run.From))
	if to <= from && earlier == 0 {
		return 0, true
	}
	if c.Delivered.Consumer < mark.Deliveries || config.MaxPerSubject > 0 || config.SelfDeleting {
		return 0, false
	}
	delivered := c.Delivered.Consumer - mark.Deliveries

	// A filtered mirror skips sequences, and a small one need never show the holes.
	skips := s.Holes.Any || s.copying() && config.Origins[0].Filtered
	if c.unfiltered() && !skips {
		// Every sequence that it passed was either delivered or taken.
		passed := less(c.reached(), from)
		return max(min(less(passed, delivered), less(to, from)), less(earlier, delivered)), true
	}
	if s.Mark.PurgedTo > mark.Reached || s.Holes.New && config.Retention == snapshot.Limits {
		return 0, false
	}
	// New messages keep the pending count up, but no more of the old ones are left than their sequences.
	left := delivered + min(c.Pending, less(mark.Last, c.reached()))
	return min(less(mark.Pending, left), less(to, from)), false
}

// less is a - b, or 0.
func less(a, b uint64) uint64 { return a - min(a, b) }

// Holes says whether a stream had any over several reads, and whether it gained any.
type Holes struct {
	Any, New bool
	// Evicting is the last stretch of sequences that left the front during those reads while the stream was at a limit.
	Evicting struct{ From, To uint64 }
}

// Observe adds the step from the stream's Mark, if it has one, to its Leader's state.
func (h Holes) Observe(s *Stream) Holes {
	var before uint64
	if s.Mark != nil {
		before = s.Mark.State.Holes()
	}
	now := s.Leader.State.Holes()
	h.Any, h.New = h.Any || before > 0 || now > 0, h.New || now > before
	if purged, removed := s.purgedTo(), s.Leader.State.Removed(); purged < removed {
		h.Evicting.From, h.Evicting.To = purged, removed
	}
	return h
}

// purgedTo carries Mark.PurgedTo over the same step.
func (s *Stream) purgedTo() uint64 {
	var before Mark
	if s.Mark != nil {
		before = *s.Mark
	}
	if removed := s.Leader.State.Removed(); removed > before.State.Removed() && !s.full() && !s.expired() {
		return removed
	}
	return before.PurgedTo
}

// full reports whether the stream drops an old message for each new one.
func (s *Stream) full() bool {
	config, state := s.Config, s.Leader.State
	if config.DiscardNew || state.Messages == 0 {
		return false
	}
	slack := max(config.MaxBytes/20, 2*(state.Bytes/state.Messages))
	var acknowledged uint64 // since the last new message
	if config.Retention != snapshot.Limits {
		acknowledged = config.MaxMessages/20 + 1
	}
	return state.Messages <= config.MaxMessages && config.MaxMessages-state.Messages <= acknowledged ||
		config.MaxBytes > 0 && state.Bytes <= config.MaxBytes && state.Bytes+slack >= config.MaxBytes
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
		return s.Leader.Created <= cutoff
	case s.Mark.State.Messages == 0:
		return s.Mark.Seen <= cutoff
	case state.Removed() >= s.Mark.State.Last:
		return s.Mark.State.LastTime <= cutoff
	}
	return s.Mark.State.FirstTime <= cutoff
}
