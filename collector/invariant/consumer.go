package invariant

import (
	"slices"

	"github.com/jetstream-exporter/jetstream-exporter/collector/snapshot"
)

// Consumer is everything known about one consumer at one read.
// Its stream's Leader was read after it.
type Consumer struct {
	// Consumer is the leader's copy. It is nil while there is none.
	*snapshot.Consumer
	Server string
	Now    snapshot.Time
	// Config is nil until it has been read.
	Config *snapshot.ConsumerConfig
	// Before is the same server's copy of the stream, read just before the consumer.
	Before snapshot.State

	// Leaders counts the copies that claim to lead. Leaderless is set when none even names a leader.
	Leaders    int
	Leaderless bool
	// Absent is set when every server of the stream was read and none has it.
	Absent bool

	// Mark is the last read that was found in order, or nil at first sight.
	Mark  *ConsumerMark
	Since Since
}

// ConsumerMark is a consumer as its leader once showed it.
type ConsumerMark struct {
	Created              snapshot.Time
	Deliveries, AckFloor uint64
	// Reached, Pending, the stream's Last and Repeated are known only if Recent: taken by this run of the exporter.
	Reached, Pending, Last uint64
	// Repeated is the last read at which a delivery may have been a redelivery.
	Repeated snapshot.Time
	Recent   bool
	// Lasting is set for a consumer that must survive a restart.
	Lasting bool
}

// NewMark remembers the consumer as it is now.
func (c *Consumer) NewMark(s *Stream) ConsumerMark {
	reached := c.reached()
	if c.Mark != nil && c.Mark.Recent && c.Delivered.Consumer >= c.Mark.Deliveries {
		reached = max(reached, c.Mark.Reached) // a new leader may know less, and nothing is counted twice
	} else {
		reached = max(reached, c.neverDue(s))
	}
	return ConsumerMark{
		Created: c.Created, Deliveries: c.Delivered.Consumer, AckFloor: c.AckFloor.Stream,
		Reached: reached, Pending: c.Pending, Last: s.Leader.State.Last, Repeated: c.repeated(), Recent: c.Config != nil,
		Lasting: c.Config != nil && c.Config.Durable && c.Config.InactiveThreshold == 0 && !c.Config.Memory && !s.Config.Memory,
	}
}

// reached is the sequence up to which the consumer can get nothing new.
func (c *Consumer) reached() uint64 { return max(c.Delivered.Stream, c.Before.Removed()) }

// repeated carries Mark.Repeated over this read. A consumer that moved by one sequence for each delivery repeated none.
func (c *Consumer) repeated() snapshot.Time {
	if mark := c.Mark; mark != nil && mark.Recent && c.Delivered.Consumer-mark.Deliveries == c.reached()-mark.Reached {
		return mark.Repeated
	}
	return c.Now
}

// unfiltered reports whether every message of the stream is due to the consumer. A filter that repeats
// the stream's subjects is not enough: sources, transforms and earlier configurations leave others.
func (c *Consumer) unfiltered() bool {
	return c.Config != nil && !c.Config.LastPerSubject &&
		(len(c.Config.Filters) == 0 || slices.Contains(c.Config.Filters, ">"))
}
