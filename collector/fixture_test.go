package collector

import (
	"time"

	"github.com/jetstream-exporter/jetstream-exporter/collector/config"
	"github.com/jetstream-exporter/jetstream-exporter/collector/invariant"
	"github.com/jetstream-exporter/jetstream-exporter/collector/report"
	"github.com/jetstream-exporter/jetstream-exporter/collector/snapshot"
)

const serverNow = snapshot.Time(1_700_000_000e9)

var (
	scrapeTime = time.Unix(1_700_000_001, 0)
	team       = []config.Label{{Name: "team", Value: "payments"}}
)

func ago(d time.Duration) snapshot.Time { return serverNow.Add(-d) }

// fullReport gives every family a series. Figures differ from each other, so that a swap shows.
func fullReport() *report.Report {
	now := scrapeTime.Add(-time.Second)
	event := func(a snapshot.Advisory, count uint64) report.AdvisoryCount {
		return report.AdvisoryCount{System: "east", Advisory: a, Count: count}
	}
	about := func(kind snapshot.AdvisoryKind, consumer string, count uint64) report.AdvisoryCount {
		a := event(snapshot.Advisory{Kind: kind, Account: "APP", Stream: "ORDERS", Consumer: consumer}, count)
		a.Labels = team
		return a
	}
	return &report.Report{
		Time:   now,
		Config: &config.Config{Series: config.Series{ConsumerDetail: true, Max: 5000}},
		Findings: []report.Finding{{
			Subject:  report.Subject{Invariant: invariant.ConsumerAhead.ID, System: "east", Account: "APP", Stream: "ORDERS", Consumer: "ahead"},
			Evidence: invariant.Evidence{Size: 700}, Labels: team, Since: now.Add(-time.Minute),
		}},
		Tallies: []report.Tally{{Invariant: &invariant.ConsumerAhead, Objects: [3]int{4, 1, 2}, Violations: 3}, {Invariant: &invariant.StreamReset}},
		Systems: []report.System{{Name: "alone"}, {Name: "east", MetaLed: true, Unwatched: 1, Meta: &snapshot.Meta{
			Leader: "n1", Size: 3, Quorum: 2, Peers: []snapshot.Peer{{Name: "n2", Offline: true, Lag: 7, Active: 90 * time.Second}},
		}}},
		Servers: []report.Server{
			{Name: "http://nats.example:8222", Error: "refused"},
			{System: "east", Name: "n1", Snapshot: fullSnapshot(), Restarts: 2, StreamLeaders: 3, ConsumerLeaders: 4, MemoryPromised: 3000, UnboundedMemoryStreams: 1},
			{System: "managed", Name: "APP", Snapshot: &snapshot.Snapshot{AccountView: true, Server: snapshot.Server{ID: "NB", Version: "2.10.22"}}},
		},
		Stores: []report.Store{{System: "east", Server: "n1", Probed: true, Free: 100, Size: 400, Errors: map[report.StoreReason]string{report.ReadOnly: "EROFS"}}},
		Accounts: []report.Account{{System: "east", StreamCount: 2, ConsumerCount: 5, ReplicaCount: 4, Account: snapshot.Account{
			ID: "APP", Name: "Shop", Memory: 10, Storage: 30, MaxMemory: 100, MaxStorage: 200, MaxStreams: 8, MaxConsumers: 9, APITotal: 70, APIErrors: 6,
			Tiers: []snapshot.Tier{{Name: "R3", Memory: 1, MaxMemory: 4, Storage: 3, MaxStorage: 6}},
		}}},
		Streams: []report.Stream{bucket(), orders()},
		Advisories: []report.AdvisoryCount{
			event(snapshot.Advisory{Kind: snapshot.LeaderElected}, 1),
			event(snapshot.Advisory{Kind: snapshot.OutOfStorage, Server: "n1"}, 2),
			about(snapshot.LeaderElected, "", 3), about(snapshot.QuorumLost, "", 4),
			about(snapshot.MaxDeliveries, "busy", 5), about(snapshot.Terminated, "busy", 6),
			about(snapshot.LeaderElected, "busy", 7), about(snapshot.QuorumLost, "busy", 8),
		},
		Polls: []report.Poll{{
			Target: "http://n1.example:8222", Errors: 3,
			Streams:   report.Reads{Total: 50, Succeeded: now, Took: 4 * time.Millisecond, Interval: 2 * time.Second},
			Consumers: report.Reads{Total: 6, Succeeded: now.Add(-9 * time.Second), Took: 8 * time.Second, Interval: 40 * time.Second, Paced: true},
		}},
		Ledger: report.Ledger{Corrupt: []string{"old"}, Saved: now.Add(-3 * time.Second), Size: 2048, Written: 9000},
	}
}

func fullSnapshot() *snapshot.Snapshot {
	return &snapshot.Snapshot{
		Health: snapshot.Health{State: snapshot.HealthOK},
		Server: snapshot.Server{
			ID: "NA", Name: "n1", Version: "2.15.3", Cluster: "east", Gateways: []string{"west"},
			Start: ago(time.Hour), Now: serverNow, ConfigLoaded: ago(time.Minute), CertificateExpiry: ago(-24 * time.Hour),
			Memory: 1500, MemoryLimit: 2000, CPUPercent: 150, Cores: 8, MaxProcs: 4,
			Connections: 10, TotalConnections: 11, MaxConnections: 50, Subscriptions: 12, MaxSubscriptions: 13,
			Routes: 14, Remotes: 2, Leafnodes: 15, MaxPayload: 16, MaxPending: 17,
			Traffic:       snapshot.Traffic{InMessages: 18, InBytes: 19, OutMessages: 20, OutBytes: 21},
			ClientTraffic: snapshot.Traffic{InMessages: 22, InBytes: 23, OutMessages: 24, OutBytes: 25},
			SlowConsumers: 26, StaleConnections: 27, StalledClients: 28, PinnedAccountFailures: 29,
			SlowConsumersBy:    snapshot.ByConnectionKind{Clients: 30, Routes: 31, Gateways: 32, Leafs: 33},
			StaleConnectionsBy: snapshot.ByConnectionKind{Clients: 34, Routes: 35, Gateways: 36, Leafs: 37},
			DiskWaits:          snapshot.DiskWaits{Waiters: 38, Waits: 39, Total: 40 * time.Second, Longest: 41 * time.Millisecond},
			HTTPRequests:       map[string]uint64{"/varz": 42, "/jsz": 43},
		},
		JetStream: snapshot.JetStream{
			Clustered: true, Domain: "hub", SyncInterval: 2 * time.Minute,
			Memory: 400, Storage: 500, ReservedMemory: 600, ReservedStorage: 700, MaxMemory: 4000, MaxStorage: 1000,
			Accounts: 51, Streams: 52, Consumers: 53, Messages: 54, Bytes: 55, HAAssets: 56,
			APILevel: 4, APITotal: 57, APIErrors: 58, APIInflight: 59, MaxHAAssets: 80, MaxAckPending: 61, DefaultMaxConsumers: 1000,
			Meta: snapshot.Meta{
				Pending: 62, PendingRequests: 63, PendingInfos: 64, SnapshotPendingEntries: 65, SnapshotPendingBytes: 66,
				SnapshotAt: ago(67 * time.Second), SnapshotTook: 68 * time.Millisecond,
			},
		},
	}
}

func bucket() report.Stream {
	return report.Stream{
		System: "east", Account: "APP", Name: "KV_flags", Leader: "n1", Now: serverNow, Treatment: &config.Treatment{},
		Config: &snapshot.StreamConfig{Retention: snapshot.Limits, Memory: true, Replicas: 1, MaxMessages: 5, MaxPerSubject: 1, DiscardNew: true},
		State:  snapshot.State{Messages: 5, Bytes: 300, First: 2, Last: 9, Subjects: 5},
	}
}

func orders() report.Stream {
	state := snapshot.State{Messages: 100, Bytes: 6000, First: 201, Last: 300, Subjects: 7, FirstTime: ago(100 * time.Second), LastTime: ago(time.Second)}
	treatment := &config.Treatment{Labels: team}
	pull := &snapshot.ConsumerConfig{Durable: true, AckWait: 30 * time.Second, MaxDeliver: 5, MaxAckPending: 1000}
	return report.Stream{
		System: "east", Account: "APP", Name: "ORDERS", Leader: "n1", Now: serverNow, ConsumersNow: serverNow, Created: ago(48 * time.Hour), Treatment: treatment,
		Config: &snapshot.StreamConfig{Retention: snapshot.Limits, Replicas: 3, MaxMessages: 100, MaxBytes: 60_000, MaxAge: time.Hour, MaxConsumers: 10},
		State:  state, ConsumerCount: 5, Ephemerals: 1,
		Replicas: []report.Replica{
			{Server: "n1", State: &state},
			{Server: "n2", Peer: &snapshot.Peer{Offline: true, Lag: 40, Active: 90 * time.Second}},
			{Server: "n3", State: &snapshot.State{Messages: 98, Last: 298}, Peer: &snapshot.Peer{Current: true, Active: time.Millisecond}},
		},
		Links: []snapshot.Link{
			{Name: "EU", API: "$JS.eu.API", Filter: "orders.>", Lag: 12, Active: 2 * time.Second},
			{Name: "US", Active: -1, Error: "stream not found"},
		},
		Consumers: []report.Consumer{
			{Consumer: &snapshot.Consumer{Name: "abandoned", Pending: 80}, Led: true, Drift: -300, Evicted: 200,
				Treatment: &config.Treatment{Labels: team, Checks: invariant.Options{Off: []invariant.ID{invariant.UnreadEvicted.ID}}},
				Config:    &snapshot.ConsumerConfig{Durable: true, Push: true, MaxAckPending: 50}},
			{Consumer: &snapshot.Consumer{Name: "ahead", Paused: true, Delivered: snapshot.Position{Stream: 1000}}, Config: pull, Treatment: treatment, Drift: 700},
			{Config: pull, Led: true, Drift: -10,
				Treatment: &config.Treatment{Labels: team, Thresholds: []config.Threshold{{Figure: config.Pending, Limit: 5}}},
				Consumer: &snapshot.Consumer{
					Name: "busy", Leader: "n3", Created: ago(47 * time.Hour), Pending: 10, AckPending: 4, Redelivered: 3, Waiting: 2,
					Delivered: snapshot.Position{Stream: 290, Consumer: 295, At: ago(2 * time.Second)},
					AckFloor:  snapshot.Position{Stream: 286, Consumer: 288, At: ago(3 * time.Second)},
				}},
		},
	}
}
