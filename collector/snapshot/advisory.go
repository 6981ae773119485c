package snapshot

// Advisory is one event that a server announced.
type Advisory struct {
	Kind AdvisoryKind
	// Account, Stream and Consumer are empty where the event is not about one.
	Account, Stream, Consumer string
	// Server is set for OutOfStorage only.
	Server string
}

// AdvisoryKind is what an advisory announces.
type AdvisoryKind uint8

// The advisories that the exporter listens to.
const (
	MaxDeliveries AdvisoryKind = iota
	Terminated
	LeaderElected // of a consumer, a stream, or with neither the meta group
	QuorumLost
	OutOfStorage
	StreamDeleted
	StreamRestored
	ConsumerDeleted
)
