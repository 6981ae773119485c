package invariant

import (
	"slices"

	"github.com/jetstream-exporter/jetstream-exporter/collector/snapshot"
)

// System is what the members of one meta group say about it.
type System struct {
	// Members are those that answered.
	Members []Member
}

// Member is one server's view of the meta group.
type Member struct {
	Server string
	Leads  bool
	Meta   *snapshot.Meta
}

// Stream is everything known about one stream at one moment.
type Stream struct {
	Config *snapshot.StreamConfig
	// Replicas are the copies that were read, and those that only the leader tells of.
	Replicas []Replica
	// Leader points into Replicas. It is nil while none can be trusted to lead.
	Leader *Replica
	// Absent is set when no copy is left, and a server that had one is fit to say so.
	Absent bool
	// Silent is set when the stream exists but its leader does not answer the API.
	Silent bool

	// Mark is the last state that was found in order, or nil at first sight.
	Mark *Mark
	// Since is what happened to the servers after Mark.
	Since Since

	// StoreError is set when the leader's store is failing.
	StoreError bool
	// ConsumerAhead is set while a consumer is confirmed to be ahead.
	ConsumerAhead bool
	// Holes is about the time since the stream's consumers were last checked.
	Holes Holes
}

// Replica is one server's copy of a stream.
type Replica struct {
	Server string
	// Stream is nil if the server was not read.
	*snapshot.Stream
	// Previous is the state at the read before, if the same process gave it.
	Previous *snapshot.State
	// Peer is the leader's word on it.
	Peer *snapshot.Peer
	// PreviousLag is the lag that the leader gave at the read before.
	PreviousLag uint64
	// Now and Started are on the server's clock. Started is 0 if the source cannot tell.
	Now, Started snapshot.Time
	// Claims is set when it names itself leader and is not just booting.
	Claims bool
	// Follows is set when it names the stream's Leader, or is that leader.
	Follows bool
	// Restarted is set when its server restarted since all replicas last agreed.
	Restarted bool
}

// Mark is a stream as its leader once showed it.
type Mark struct {
	Created snapshot.Time
	State   snapshot.State
	// Seen is when, or earlier, on the leader's clock.
	Seen   snapshot.Time
	Memory bool
	// MaxPerSubject is the limit that was in force.
	MaxPerSubject uint64
	// PurgedTo is the highest sequence that left the front for a reason other than a limit.
	PurgedTo uint64
}

// NewMark remembers the stream as its Leader shows it now.
func (s *Stream) NewMark() Mark {
	leader := s.Leader
	mark := Mark{
		Created: leader.Created, State: leader.State, Seen: leader.Now,
		Memory: s.Config.Memory, MaxPerSubject: s.Config.MaxPerSubject, PurgedTo: s.purgedTo(),
	}
	mark.State.Consumers, mark.State.Bytes = 0, 0 // no check needs them
	return mark
}

// Continuity says whether the servers that held something kept running.
type Continuity uint8

// The kinds of Continuity.
const (
	// Unclear covers servers that do not answer, and sources that cannot see restarts.
	Unclear Continuity = iota
	// StayedUp means that one of them ran throughout, or that a delete or restore was seen.
	StayedUp
	// Restarted means that a quorum of them restarted, and none is known to have stayed up.
	Restarted
)

// Since is what happened to servers after a mark was taken.
type Since struct {
	Holders Continuity
	// AnyRestart is set when at least one holder restarted.
	AnyRestart bool
	// Meta is about all servers of the system: while one stays up, the list of streams and consumers is not lost.
	Meta Continuity
	// UnwatchedUntil ends the last time that the exporter was not looking, on the server's clock. It is 0 for none.
	UnwatchedUntil snapshot.Time
	// Invisible is set when the source cannot see restarts at all.
	Invisible bool
}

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
	// Reached and Pending are known only if Recent: taken by this run of the exporter.
	Reached, Pending uint64
	Recent           bool
	// Lasting is set for a consumer that must survive a restart.
	Lasting bool
}

// NewMark remembers the consumer as it is now.
func (c *Consumer) NewMark(s *Stream) ConsumerMark {
	reached := c.reached()
	if c.Mark != nil && c.Mark.Recent && c.Delivered.Consumer >= c.Mark.Deliveries {
		reached = max(reached, c.Mark.Reached) // a new leader may know less, and nothing is counted twice
	}
	return ConsumerMark{
		Created: c.Created, Deliveries: c.Delivered.Consumer, AckFloor: c.AckFloor.Stream,
		Reached: reached, Pending: c.Pending, Recent: c.Config != nil,
		Lasting: c.Config != nil && c.Config.Durable && c.Config.InactiveThreshold == 0 && !c.Config.Memory && !s.Config.Memory,
	}
}

// reached is the sequence up to which the consumer can get nothing new.
func (c *Consumer) reached() uint64 { return max(c.Delivered.Stream, c.Before.Removed()) }

// unfiltered reports whether every message of the stream is due to the consumer. A filter that repeats
// the stream's subjects is not enough: sources, transforms and earlier configurations leave others.
func (c *Consumer) unfiltered() bool {
	return c.Config != nil && !c.Config.LastPerSubject &&
		(len(c.Config.Filters) == 0 || slices.Contains(c.Config.Filters, ">"))
}

// quorum is the smallest majority of the stream's replicas.
func (s *Stream) quorum() int { return max(s.Config.Replicas, len(s.Replicas))/2 + 1 }
