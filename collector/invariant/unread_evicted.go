package invariant

import "github.com/jetstream-exporter/jetstream-exporter/collector/snapshot"

// UnreadEvicted checks that limits remove nothing that a consumer is still due.
var UnreadEvicted = Invariant{
	ID: "unread_evicted", Alert: "JetStreamUnreadEvicted",
	Violated: "`max_msgs`, `max_bytes` or `max_age` removed messages before a consumer was handed them.",
	Exempt:   "Purges, deletes, rollups and per-subject limits. Messages that the consumer's filter does not match, or that went before it was made.",
	Blind: "The count is exact for an unfiltered consumer without redeliveries, on a stream with limits retention, no holes, no purges " +
		"and no message above a twentieth of `max_bytes`. Otherwise it is a lower bound: a filtered consumer is judged by what becomes " +
		"of its pending messages, which misses those that come and go between two reads. A purge that leaves a stream within a twentieth " +
		"of a limit, or that publishers refill between two reads, can be counted too. " +
		"With per-message TTLs, schedules or a per-subject limit, only a stream that is full and has no holes is judged.",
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
	mark := ConsumerMark{Reached: max(c.Delivered.Stream, c.neverDue(s)), Deliveries: c.Delivered.Consumer}
	if c.Mark != nil && c.Mark.Recent {
		mark = *c.Mark
	}
	from, to := max(mark.Reached, s.Mark.PurgedTo), min(c.reached(), s.Leader.State.Removed())
	if config.Retention != snapshot.Limits && config.MaxBytes == 0 && config.MaxAge == 0 {
		// Such a stream counts as full a little under max_msgs, which only takes a message that has that many after it.
		to = min(to, minus(s.Leader.State.Last, config.MaxMessages))
	}
	// Acknowledgements or a purge may have moved the front since the limits last did.
	run := s.Removals.Evicting
	earlier := minus(min(to, run.To), max(mark.Reached, run.From))
	if to <= from && earlier == 0 {
		return 0, true
	}
	// TTLs and per-subject limits move the front too, but seldom keep a stream full and without a hole.
	otherCause := (config.MaxPerSubject > 0 || config.SelfDeleting) && (!s.full() || s.Removals.Holes)
	if c.Delivered.Consumer < mark.Deliveries || otherCause {
		return 0, false
	}
	delivered := c.Delivered.Consumer - mark.Deliveries

	// A filtered mirror skips sequences, and a small one need never show the holes.
	skips := s.Removals.Holes || s.Config.Mirrors() && config.Origins[0].Filtered
	if c.unfiltered() && !skips {
		// Every sequence that it passed was either delivered or taken.
		passed := minus(c.reached(), from)
		return max(min(minus(passed, delivered), minus(to, from)), minus(earlier, delivered)), true
	}
	if s.Mark.PurgedTo > mark.Reached || s.Removals.NewHoles && config.Retention == snapshot.Limits {
		return 0, false
	}
	// New messages keep the pending count up, but no more of the old ones are left than their sequences.
	left := delivered + min(c.Pending, minus(mark.Last, c.reached()))
	return min(minus(mark.Pending, left), minus(to, from)), false
}

// neverDue is the sequence up to which a full stream had dropped its messages before the consumer
// was made, if that is known. A consumer that starts on a replica that lags can stand below it.
func (c *Consumer) neverDue(s *Stream) uint64 {
	if state := s.Leader.State; c.Created > state.LastTime && s.full() {
		return state.Removed()
	}
	return 0
}
