// Package statustest makes reports for testing what displays them.
package statustest

import (
	"fmt"
	"time"

	"github.com/jetstream-exporter/jetstream-exporter/collector/config"
	"github.com/jetstream-exporter/jetstream-exporter/collector/invariant"
	"github.com/jetstream-exporter/jetstream-exporter/collector/report"
	"github.com/jetstream-exporter/jetstream-exporter/collector/snapshot"
)

// Hostile is text that a page, a URL, a shell and a terminal would each act on.
const Hostile = "<script>alert(1)</script>\"'{{.}}&a=#$(id)`id`注文\x1b[2J\u009b\u202e\nCRITICAL"

// Healthy has one server, and one stream with this many consumers. Every name starts with prefix.
func Healthy(prefix string, consumers int) *report.Report {
	system, server := prefix+"main", prefix+"n1"
	treatment := &config.Treatment{Labels: []config.Label{{Name: "team", Value: prefix + "payments"}}}
	stream := report.Stream{
		System: system, Account: prefix + "APP", Name: prefix + "ORDERS", Leader: server, Treatment: treatment,
		State: snapshot.State{First: 1, Last: 300, Messages: 300, Bytes: 30_000}, ConsumerCount: consumers,
	}
	stream.Replicas = []report.Replica{{Server: server, State: &stream.State}, {Server: prefix + "n2", Peer: &snapshot.Peer{Offline: true}}}
	stream.Links = []snapshot.Link{{Name: prefix + "ORIGIN", Lag: 2, Error: prefix + "link error"}}
	for i := range consumers {
		stream.Consumers = append(stream.Consumers, report.Consumer{Led: true, Treatment: treatment, Drift: -100, Consumer: &snapshot.Consumer{
			Name: fmt.Sprintf("%sworker-%06d", prefix, i), Delivered: snapshot.Position{Stream: 200}, Pending: 100,
		}})
	}
	r := &report.Report{
		Time:     time.Now(),
		Systems:  []report.System{{Name: system}},
		Servers:  []report.Server{{System: system, Name: server, Address: prefix + "n1:8222", Snapshot: &snapshot.Snapshot{Health: snapshot.Health{State: snapshot.HealthOK}}}},
		Stores:   []report.Store{{System: system, Server: server, Path: prefix + "/data", Probed: true}},
		Accounts: []report.Account{{System: system}},
		Streams:  []report.Stream{stream},
		Polls:    []report.Poll{{Target: prefix + "n1:8222"}},
	}
	for _, inv := range invariant.Catalogue {
		r.Tallies = append(r.Tallies, report.Tally{Invariant: inv, Objects: [3]int{invariant.Holds: 1}})
	}
	return r
}

// Finding is a finding on a consumer of the report's stream.
func Finding(r *report.Report, id invariant.ID, consumer int, size uint64) report.Finding {
	stream := &r.Streams[0]
	c := &stream.Consumers[consumer]
	return report.Finding{
		Subject: report.Subject{Invariant: id, System: stream.System, Account: stream.Account, Stream: stream.Name, Consumer: c.Name},
		Labels:  c.Treatment.Labels, Since: r.Time,
		Evidence: invariant.Evidence{Summary: "Seen on " + stream.Leader, Size: size, Server: stream.Leader, Figures: []invariant.Figure{
			{Name: "last sequence", Before: "18446744073709551615", After: "300"},
			{Name: stream.Leader + " messages", After: fmt.Sprint(size)},
		}},
	}
}

// Troubled has one of everything that can be wrong.
func Troubled(prefix string) *report.Report {
	r := Healthy(prefix, 2)
	r.Findings = []report.Finding{Finding(r, "consumer_ahead", 0, 5), Finding(r, "consumer_ahead", 1, 37_554_699)}
	r.Findings[0].Server = prefix + "n1"
	r.Suspicions = []report.Finding{Finding(r, "consumer_stalled", 0, 1)}
	r.Ended = []report.Finding{Finding(r, "unread_evicted", 0, 1)}
	r.Ended[0].Until = r.Time
	r.Systems[0].Unwatched = 1
	r.Servers = append(r.Servers, report.Server{System: prefix + "main", Name: prefix + "n2", Error: prefix + "connection refused"})
	r.Stores[0].Errors = map[report.StoreReason]string{report.ReadOnly: prefix + "read-only file system", report.WriteError: prefix + "write error"}
	r.Stores = append(r.Stores, report.Store{System: prefix + "main", Server: prefix + "n2", BlindSpot: prefix + "it is on another machine"})
	r.Streams[0].Consumers[0].Treatment = &config.Treatment{
		Thresholds: []config.Threshold{{Figure: config.Pending, Limit: 10}}, Ignored: []string{prefix + "key: not understood"},
	}
	r.Tallies[1].Objects[invariant.Unknown] = 1200
	r.Polls[0].Consumers.Paced = true
	r.Ledger = report.Ledger{Unwritable: prefix + "disk full", Corrupt: []string{prefix + "ledger.corrupt"}}
	return r
}
