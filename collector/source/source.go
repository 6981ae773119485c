// Package source reads NATS: through a monitoring port, the system account or a plain account.
// All three yield the same snapshot.
package source

import (
	"context"

	"github.com/jetstream-exporter/jetstream-exporter/collector/snapshot"
)

// Source is one configured way into a NATS system.
type Source interface {
	// Name identifies the source in labels, logs and the ledger. It is stable and holds no secret.
	Name() string
	// Targets lists what can be read now. It is called every few seconds, from one goroutine.
	// Within one run a server keeps its Target's Address.
	Targets(ctx context.Context) ([]Target, error)
	// Advisories returns how often each event was announced since the last call.
	Advisories() map[snapshot.Advisory]uint64
	Close()
}

// Target is one server, or one account's view of a system.
type Target interface {
	// Address stands in for the server's name where it has none or has not answered yet.
	// It survives a restart of the server and holds no secret.
	Address() string
	// Local reports whether the server is reached over loopback, so that its store may be on this machine.
	Local() bool
	// Read asks once. Reads of one Address never overlap. An error names its cause in words
	// that are the same each time it recurs, and holds no secret.
	Read(ctx context.Context, query snapshot.Query) (*snapshot.Snapshot, error)
}
