package report

import (
	"github.com/jetstream-exporter/jetstream-exporter/collector/snapshot"
)

// System is one JetStream: a standalone server, or all that share a meta group.
type System struct {
	Name string
	// Meta is the meta leader's view, or some member's while there is no leader.
	// It is nil for a standalone server, and where the source cannot see it.
	Meta *snapshot.Meta
	// MetaLed says that Meta is the leader's own.
	MetaLed bool
	// Unwatched counts members of the meta group that no source reads.
	Unwatched int
}

// Server is one server, or one plain account's view of a system.
type Server struct {
	// System is empty for a target that never answered, unless it is configured.
	System string
	// Name is the address until the server's name is known, and where it has none.
	Name    string
	Address string
	// Error is why the server is down, or empty.
	Error string
	// Snapshot is nil while it is down. Its Accounts are left out.
	Snapshot *snapshot.Snapshot
	// Restarts counts the restarts that were seen.
	Restarts uint64

	StreamLeaders, ConsumerLeaders int
	// MemoryPromised sums max_bytes over the server's memory streams. UnboundedMemoryStreams have none.
	MemoryPromised         uint64
	UnboundedMemoryStreams int
}

// Up reports whether the server answered its last read.
func (s Server) Up() bool { return s.Snapshot != nil }

// Store is one server's JetStream store. There is one for each server that runs JetStream or is probed.
type Store struct {
	System, Server string
	// Path is the folder that is probed, if any.
	Path string
	// Probed is false for a blind spot, and BlindSpot then says why.
	Probed    bool
	BlindSpot string
	// Errors maps each reason that applies now to the words of the probe or the server.
	Errors map[StoreReason]string
	// Free and Size are the file system's bytes, where it is probed.
	Free, Size uint64
}

// StoreReason is the `reason` label of a store error.
type StoreReason string

// The probe finds the first six reasons. The server admits the last two.
const (
	ReadOnly          StoreReason = "read_only"
	NoSpace           StoreReason = "no_space"
	Permission        StoreReason = "permission"
	IOError           StoreReason = "io_error"
	Hung              StoreReason = "hung"
	Missing           StoreReason = "missing"
	WriteError        StoreReason = "write_error"
	JetStreamDisabled StoreReason = "jetstream_disabled"
)

// StoreReasons lists every reason.
var StoreReasons = []StoreReason{ReadOnly, NoSpace, Permission, IOError, Hung, Missing, WriteError, JetStreamDisabled}
