// Package config turns flags and YAML into one validated value.
package config

import "time"

// Config is everything that decides what is read, checked and exported. It is never changed once loaded.
type Config struct {
	Sources []Source
	Stores  Stores

	// PollInterval is how often consumers are read.
	PollInterval time.Duration
	// Timeout bounds one read of one server, and one store probe.
	Timeout time.Duration
	// KeepLosses is how long a loss-class finding stays after its condition ends.
	KeepLosses time.Duration
	// RetireAfter is how long a discovered server may be gone before it is forgotten.
	RetireAfter time.Duration
	// Retired names servers that were taken out of service on purpose.
	Retired []string

	Shard   Shard
	Objects Objects
	Series  Series
}

// StreamInterval is how often streams, health and stores are read.
func (c *Config) StreamInterval() time.Duration { return min(2*time.Second, c.PollInterval) }

// Source is one way into a NATS system. Exactly one of Monitor and NATS is set.
type Source struct {
	// System is the configured value of the `system` label, or empty to derive it.
	System  string
	Monitor *Monitor
	NATS    *NATS
}

// Monitor is a monitoring port.
type Monitor struct {
	// URL is as the user wrote it, with any `dns+` prefix, password or path prefix.
	// A malformed one is a source that is down, not a reason to stop.
	URL      string
	User     string
	Password Secret
	TLS      TLS
}

// NATS is a client connection, to the system account or a plain one.
type NATS struct {
	// URL may list several servers, separated by commas. It may be empty if Context gives one.
	URL string
	// Context names a context of the nats CLI, or is the path of its file. Other fields override it.
	Context string

	User            string
	Password, Token Secret
	NKeyFile        string
	CredsFile       string
	TLS             TLS
	TLSFirst        bool
	InboxPrefix     string

	// Domain or APIPrefix says where a plain account's JetStream API is.
	Domain, APIPrefix string
	// Account is the `account` label of a plain account, for when the server will not tell.
	Account string
}

// TLS names PEM files. They are read again for each new connection, so they can be rotated.
type TLS struct {
	CAFile, CertFile, KeyFile string
	ServerName                string
}

// Stores says which stores are probed. With Auto off and no Paths, none is.
type Stores struct {
	Auto  bool
	Paths []StorePath
	// ProbeOnly makes this process a sidecar that exports nothing but its probes.
	ProbeOnly bool
}

// StorePath is a store on this machine. An empty Server means the only server that is watched.
type StorePath struct {
	Server, Path string
}

// Series says how much is exported. Checks cover everything regardless.
type Series struct {
	// Ephemerals gives ephemeral consumers series of their own.
	Ephemerals bool
	// ConsumerDetail adds the consumer families that are off by default.
	ConsumerDetail bool
	// Max caps the stream and consumer series of one scrape.
	Max int
}
