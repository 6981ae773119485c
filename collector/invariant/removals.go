package invariant

import "github.com/jetstream-exporter/jetstream-exporter/collector/snapshot"

// Removals says how messages left a stream over several reads.
type Removals struct {
	// Holes is set if it had any, and NewHoles if it gained any.
	Holes, NewHoles bool
	// Evicting is the last stretch of sequences that left the front during those reads while the stream was at a limit.
	Evicting struct{ From, To uint64 }
}

// Observe adds the step from the stream's Mark, if it has one, to its Leader's state.
func (r Removals) Observe(s *Stream) Removals {
	var before uint64
	if s.Mark != nil {
		before = s.Mark.State.Holes()
	}
	now := s.Leader.State.Holes()
	r.Holes, r.NewHoles = r.Holes || before > 0 || now > 0, r.NewHoles || now > before
	if purged, removed := s.purgedTo(), s.Leader.State.Removed(); purged < removed {
		r.Evicting.From, r.Evicting.To = purged, removed
	}
	return r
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
