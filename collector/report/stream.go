package report

import (
	"github.com/jetstream-exporter/jetstream-exporter/collector/config"
	"github.com/jetstream-exporter/jetstream-exporter/collector/snapshot"
)

// Account is one account of one system.
type Account struct {
	System string
	// Account has no Streams. Its usage covers the whole system.
	snapshot.Account
	StreamCount, ConsumerCount, ReplicaCount int
}

// Stream is one stream, whatever its replicas.
type Stream struct {
	System, Account, Name string
	Treatment             *config.Treatment
	Config                *snapshot.StreamConfig
	Created               snapshot.Time
	// Now is the clock of the server that State comes from.
	Now snapshot.Time
	// State is the leader's. Without a leader in sight it is the most advanced replica's, and Leader is empty.
	State  snapshot.State
	Leader string

	// Replicas includes the leader. It is empty for a stream with a single copy.
	Replicas []Replica
	Links    []snapshot.Link

	// Consumers leaves out ephemerals, unless they are asked for, and consumers whose configuration
	// is not read yet. Reports share the slice until consumers are read again.
	Consumers []Consumer
	// ConsumersNow is a server's clock when they were read.
	ConsumersNow snapshot.Time
	// ConsumerCount counts all of them, and Ephemerals those that are ephemeral.
	ConsumerCount, Ephemerals int
}

// Replica is one copy of a stream.
type Replica struct {
	Server string
	// State is the replica's own word. It is nil if its server is not read.
	State *snapshot.State
	// Peer is the leader's word on a follower. It is nil for the leader, and while there is none.
	Peer *snapshot.Peer
}

// Consumer is one consumer, whatever its replicas.
type Consumer struct {
	// Consumer is the leader's copy, or else the most advanced one. Its own Config may be nil: use the one below.
	*snapshot.Consumer
	Config    *snapshot.ConsumerConfig
	Treatment *config.Treatment
	// Led says that the copy is a leader's. Pending, Waiting and PushBound mean nothing otherwise.
	Led bool
	// Drift is the delivered stream sequence minus the stream's last. It is above 0 only when truly ahead.
	Drift float64
	// Evicted counts messages that limits removed before this consumer was handed them.
	Evicted uint64
}
