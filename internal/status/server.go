package status

import (
	"slices"
	"time"

	"github.com/jetstream-exporter/jetstream-exporter/collector/report"
	"github.com/jetstream-exporter/jetstream-exporter/collector/snapshot"
)

// System is one JetStream.
type System struct {
	Name       string `json:"name"`
	MetaLeader string `json:"meta_leader,omitempty"`
	// Unwatched counts members that no source reads.
	Unwatched int `json:"unwatched_servers"`
}

// Server is one server, or one plain account's view of a system.
type Server struct {
	System  string `json:"system"`
	Name    string `json:"name"`
	Address string `json:"address"`
	// Error is why the server is down, or empty.
	Error   string    `json:"error,omitempty"`
	Version string    `json:"version,omitempty"`
	Started time.Time `json:"started,omitzero"`
	// Health is "ok", or the server's complaint. It is empty where the source cannot ask.
	Health      string `json:"health,omitempty"`
	AccountView bool   `json:"account_view,omitzero"`
	Restarts    uint64 `json:"restarts"`
}

const healthOK = "ok"

// Unhealthy reports whether the server complains when asked for /healthz.
func (s Server) Unhealthy() bool { return s.Health != "" && s.Health != healthOK }

// Store is one server's JetStream store.
type Store struct {
	System string `json:"system"`
	Server string `json:"server"`
	Path   string `json:"path,omitempty"`
	Probed bool   `json:"probed"`
	// BlindSpot says why it is not probed.
	BlindSpot string       `json:"blind_spot,omitempty"`
	Errors    []StoreError `json:"errors"`
	FreeBytes uint64       `json:"free_bytes,omitzero"`
	SizeBytes uint64       `json:"size_bytes,omitzero"`
}

// StoreError is one way in which a store fails.
type StoreError struct {
	Reason report.StoreReason `json:"reason"`
	Alert  string             `json:"alert"`
	Detail string             `json:"detail"`
}

// Poll is how reading one target goes.
type Poll struct {
	Target        string    `json:"target"`
	Error         string    `json:"error,omitempty"`
	StreamsRead   time.Time `json:"streams_read,omitzero"`
	ConsumersRead time.Time `json:"consumers_read,omitzero"`
	// Paced is set while the target is read less often than configured, because it answers slowly.
	Paced bool `json:"paced,omitzero"`
}

func systemOf(s *report.System) System {
	system := System{Name: s.Name, Unwatched: s.Unwatched}
	if s.Meta != nil {
		system.MetaLeader = s.Meta.Leader
	}
	return system
}

func serverOf(s *report.Server) Server {
	server := Server{System: s.System, Name: s.Name, Address: s.Address, Error: s.Error, Restarts: s.Restarts}
	if seen := s.Snapshot; seen != nil {
		server.Version, server.Started, server.AccountView = seen.Server.Version, timeOf(seen.Server.Start), seen.AccountView
		if server.Health = seen.Health.Error; seen.Health.State == snapshot.HealthOK {
			server.Health = healthOK
		}
	}
	return server
}

func storeOf(s *report.Store) Store {
	store := Store{System: s.System, Server: s.Server, Path: s.Path, Probed: s.Probed, BlindSpot: s.BlindSpot, FreeBytes: s.Free, SizeBytes: s.Size}
	for _, reason := range report.StoreReasons {
		if detail, applies := s.Errors[reason]; applies {
			alert := "JetStreamStoreError"
			if reason == report.ReadOnly {
				alert = "JetStreamStoreReadOnly"
			}
			store.Errors = append(store.Errors, StoreError{reason, alert, detail})
		}
	}
	return store
}

func pollOf(p *report.Poll) Poll {
	return Poll{p.Target, p.Error, p.Streams.Succeeded.UTC(), p.Consumers.Succeeded.UTC(), p.Streams.Paced || p.Consumers.Paced}
}

func timeOf(t snapshot.Time) time.Time {
	if t == 0 {
		return time.Time{}
	}
	return time.Unix(0, int64(t)).UTC()
}

// Down lists the servers that cannot be read, or whose consumers cannot.
// A shard that reports no servers has its polls stand in.
func (s *Summary) Down() []Server {
	servers := slices.Clone(s.Servers)
	for _, poll := range s.Polls {
		if len(s.Servers) == 0 {
			servers = append(servers, Server{Name: poll.Target, Address: poll.Target, Error: poll.Error})
		} else if poll.Error != "" {
			// A server that is up has answered for its streams.
			if i := slices.IndexFunc(servers, func(server Server) bool { return server.Address == poll.Target && server.Error == "" }); i >= 0 {
				servers[i].Error = "its consumers: " + poll.Error
			}
		}
	}
	return filter(servers, func(server Server) bool { return server.Error != "" })
}

// Unhealthy lists the servers that fail their own health check.
func (s *Summary) Unhealthy() []Server { return filter(s.Servers, Server.Unhealthy) }

// FailingStores lists the stores that have an error.
func (s *Summary) FailingStores() []Store {
	return filter(s.Stores, func(store Store) bool { return len(store.Errors) > 0 })
}

// StoreOf returns the server's store, or nil.
func (s *Summary) StoreOf(server Server) *Store {
	if i := slices.IndexFunc(s.Stores, func(store Store) bool { return store.System == server.System && store.Server == server.Name }); i >= 0 {
		return &s.Stores[i]
	}
	return nil
}

// BlindSpots says, in a sentence each, where a fault would go unseen.
func (s *Summary) BlindSpots() (spots []string) {
	var reasons []string
	unprobed := map[string][]string{}
	for _, store := range s.Stores {
		if !store.Probed {
			if unprobed[store.BlindSpot] == nil {
				reasons = append(reasons, store.BlindSpot)
			}
			unprobed[store.BlindSpot] = append(unprobed[store.BlindSpot], store.Server)
		}
	}
	for _, reason := range reasons {
		spots = append(spots, "No store probe for "+someOf(unprobed[reason])+": "+reason)
	}
	for _, system := range s.Systems {
		if system.Unwatched > 0 {
			spots = append(spots, "No source reads "+Count(system.Unwatched, "server")+" of system "+system.Name)
		}
	}
	for _, server := range s.Servers {
		if server.AccountView {
			spots = append(spots, server.Name+" is read through a plain account, which shows neither followers' contents nor other accounts")
		}
	}
	if s.Totals.Unguarded > 0 {
		spots = append(spots, "A loss-class check is switched off for "+Count(s.Totals.Unguarded, "object"))
	}
	return spots
}
