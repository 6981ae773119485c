package snapshot

import (
	"time"

	"golang.org/x/mod/semver"
)

// Server is what /varz says.
type Server struct {
	ID      string // new at every start
	Name    string // equals ID on an unnamed server
	Version string
	Cluster string
	// Gateways names the clusters that this server is configured to reach.
	Gateways []string

	Start, Now, ConfigLoaded Time
	CertificateExpiry        Time

	Memory, MemoryLimit uint64 // resident bytes, and GOMEMLIMIT or 0
	CPUPercent          float64
	Cores, MaxProcs     uint64

	Connections, TotalConnections, MaxConnections uint64
	Subscriptions, MaxSubscriptions               uint64
	Routes, Remotes, Leafnodes                    uint64
	MaxPayload, MaxPending                        uint64

	Traffic, ClientTraffic Traffic

	SlowConsumers, StaleConnections, StalledClients uint64
	SlowConsumersBy, StaleConnectionsBy             ByConnectionKind
	PinnedAccountFailures                           uint64
	DiskWaits                                       DiskWaits
	// HTTPRequests counts monitoring requests by path.
	HTTPRequests map[string]uint64
}

// OlderThan reports whether the server's version comes before another, such as "2.11.5". One that makes no sense does.
func (s *Server) OlderThan(version string) bool {
	return semver.Compare("v"+s.Version, "v"+version) < 0
}

// Traffic counts messages and bytes since the server started.
type Traffic struct {
	InMessages, InBytes, OutMessages, OutBytes uint64
}

// ByConnectionKind splits a count by what was connected.
type ByConnectionKind struct {
	Clients, Routes, Gateways, Leafs uint64
}

// DiskWaits tells how long work queued for the server's limited disk slots.
type DiskWaits struct {
	Waiters, Waits uint64
	Total, Longest time.Duration
}

// JetStream is the top of /jsz.
type JetStream struct {
	Disabled  bool // also true for a moment while booting or stopping
	Clustered bool
	Domain    string
	StoreDir  string // ends in /jetstream

	Memory, Storage                 uint64
	ReservedMemory, ReservedStorage uint64
	MaxMemory, MaxStorage           uint64
	SyncInterval                    time.Duration

	Accounts, Streams, Consumers, Messages, Bytes uint64
	HAAssets                                      uint64
	APILevel, APITotal, APIErrors, APIInflight    uint64
	// MaxHAAssets, MaxAckPending and DefaultMaxConsumers are server-wide limits, 0 where there is none.
	MaxHAAssets, MaxAckPending, DefaultMaxConsumers uint64

	Meta Meta // zero unless Clustered
}

// Meta is the meta group as this server sees it.
type Meta struct {
	Leader string
	Size   uint64
	Quorum uint64 // 0 before nats-server 2.15
	// Peers are the other members. Only the leader's list means anything.
	Peers []Peer

	Pending, PendingRequests, PendingInfos uint64

	SnapshotPendingEntries, SnapshotPendingBytes uint64
	SnapshotAt                                   Time
	SnapshotTook                                 time.Duration
}
