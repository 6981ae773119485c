// Package snapshot holds plain types for what one server said at one time.
// Every source fills the same types. A snapshot is never changed once it is returned.
package snapshot

import "time"

// Snapshot is one complete reply. A reply that was cut short is an error, never a Snapshot.
//
// It is not atomic: a stream's state is read before its consumers', so a consumer can
// show a position that its stream reached only a moment later.
type Snapshot struct {
	Query Query // what was asked, or more if the source cannot ask for less
	// Began and Ended bracket the read on the exporter's clock. The poller sets them.
	Began, Ended time.Time

	Server Server
	// Health was asked before Accounts were read, so a server that is ready had finished booting by then.
	Health    Health
	JetStream JetStream
	Accounts  []Account
	// ShowsAssignments is set if a stream that is not Assigned is unknown to the meta group.
	ShowsAssignments bool

	// AccountView marks a read through one account's JetStream API. It shows each stream and
	// consumer as its leader reports it, wherever that is. Server then holds only the ID, Name,
	// Version, Cluster and Now of the server connected to, and JetStream only Domain and Clustered.
	AccountView bool
}

// NoMetaLeader is the error of a read that the JetStream API refused for that reason.
const NoMetaLeader = "the JetStream API is unavailable: the cluster has no meta leader"

// Query says how deep a read goes. Streams are always read, of every account.
type Query struct {
	// Config asks for stream configuration, and with Consumers for theirs too.
	Config    bool
	Consumers bool
	// Only, if not nil, limits Consumers to the accounts with these IDs.
	// Streams of other accounts may then be left out.
	Only []string
}

// Health is the answer of the form of /healthz that changes nothing.
type Health struct {
	State HealthState
	Error string // the server's own words
}

// HealthState classifies a /healthz answer.
type HealthState uint8

// The states of Health.
const (
	HealthUnknown HealthState = iota // the source cannot ask
	HealthOK
	HealthNotReady   // not accepting clients: booting, stopping or in lame duck mode
	HealthWriteError // the server admits a failed write
	HealthFailing    // any other complaint
)

// Account is one JetStream account, with the streams that this server hosts.
type Account struct {
	ID   string // the `account` label; a public key in operator mode
	Name string // for people; equals ID unless a JWT names the account

	Memory, Storage     uint64
	APITotal, APIErrors uint64
	// Limits are 0 where there is none or the source does not show it.
	MaxMemory, MaxStorage, MaxStreams, MaxConsumers uint64
	// Tiers is set where limits differ by replica count and the source shows them.
	Tiers []Tier

	Streams []Stream
	// Silent names streams that exist but whose leader did not answer. Only an AccountView has any.
	Silent []string
}

// Tier is an account's usage and limits for one replica count, such as "R3".
type Tier struct {
	Name                                   string
	Memory, Storage, MaxMemory, MaxStorage uint64
}
