package invariant

import (
	"math"

	"github.com/jetstream-exporter/jetstream-exporter/collector/snapshot"
)

// AckedRetained checks that acknowledged messages leave a stream that keeps them only until then.
var AckedRetained = Invariant{
	ID: "acked_retained", Alert: "JetStreamAckedRetained",
	Violated: "An interest or work-queue stream keeps a message that every consumer is done with.",
	Exempt:   "Streams with a consumer that sets `max_deliver`: a message that uses it up stays. Work-queue messages that no filter matches.",
	Blind:    "Streams that a mirror or source reads, and those with a consumer that is not in sight.",
	Consumers: func(s *Stream, consumers []Consumer) Result {
		if s.Config.Retention == snapshot.Limits {
			return holds
		}
		if s.Leader == nil || len(consumers) == 0 || uint64(len(consumers)) < s.Leader.State.Consumers {
			return unknown
		}
		done, covered := uint64(math.MaxUint64), s.Config.Retention == snapshot.Interest
		for i := range consumers {
			c := &consumers[i]
			if c.Consumer == nil || c.Config == nil || c.Config.MaxDeliver > 0 {
				return unknown
			}
			covered = covered || c.unfiltered()
			if c.Pending == 0 && c.AckPending == 0 {
				done = min(done, c.Before.Last)
			} else {
				done = min(done, c.AckFloor.Stream)
			}
		}
		state := s.Leader.State
		switch {
		case state.Messages == 0 || state.First > done:
			return holds
		case !covered:
			return unknown
		}
		return violated(Claim{Patience: HoldConsumers, Steady: state.First, Evidence: Evidence{
			Summary: say("The stream still holds sequence %d, though every consumer is done up to %d", state.First, done),
			Server:  s.Leader.Server,
			Figures: append(stateFigures("", state), figure("acknowledged by all up to", done)),
		}})
	},
}
