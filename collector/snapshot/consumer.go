package snapshot

import "time"

// Consumer is one server's copy of a consumer.
type Consumer struct {
	Name    string
	Created Time // not an identity: restarts and updates move it
	// Config is nil unless the query asked for it. Consumers with equal configuration may share one.
	Config *ConsumerConfig
	// Leader is whom this server takes for the leader. It is empty for nobody, and on a standalone server.
	Leader string

	Delivered, AckFloor Position

	// Pending, Waiting and PushBound mean something only on the consumer's leader.
	Pending                          uint64
	AckPending, Redelivered, Waiting uint32
	PushBound, Paused                bool

	Peers uint8 // how many other replicas it lists
}

// Position is how far a consumer has come.
type Position struct {
	Stream   uint64 // sequence in the stream
	Consumer uint64 // count of deliveries, redeliveries included
	At       Time   // when it last moved; unset after a restart
}

// ConsumerConfig is the part of a consumer's configuration that checks and metrics use.
// Limits are 0 where there is none.
type ConsumerConfig struct {
	// Durable is false for an ephemeral consumer: one without a durable name.
	Durable           bool
	InactiveThreshold time.Duration
	Memory            bool
	Replicas          int // 0 follows the stream
	Push              bool

	Filters        []string
	LastPerSubject bool // the deliver policy skips all but each subject's newest message

	AckNone bool
	// AckWait is the longest wait before a redelivery: ack_wait, or the largest back-off step.
	AckWait                   time.Duration
	MaxDeliver, MaxAckPending uint64
	// Throttled is set where the server may hold back messages from a waiting client on purpose:
	// a rate limit, original replay, flow control or priority groups.
	Throttled bool

	// Metadata leaves out the server's own "_nats." keys.
	Metadata map[string]string
}
