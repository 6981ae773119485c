package judge_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jetstream-exporter/jetstream-exporter/collector/config"
	"github.com/jetstream-exporter/jetstream-exporter/collector/invariant"
	"github.com/jetstream-exporter/jetstream-exporter/collector/judge"
	"github.com/jetstream-exporter/jetstream-exporter/collector/ledger"
	"github.com/jetstream-exporter/jetstream-exporter/collector/probe"
	"github.com/jetstream-exporter/jetstream-exporter/collector/report"
	"github.com/jetstream-exporter/jetstream-exporter/collector/snapshot"
)

// world is a made-up NATS system with a clock of its own, for figures that real servers cannot be made to show.
type world struct {
	now    time.Time
	config *config.Config
	ledger *ledger.Ledger
	judge  *judge.Judge
	nodes  []*node
	// metaLeader is empty for none, and metaSize 0 for standalone servers.
	metaLeader string
	metaSize   uint64
	advisories []judge.Advisories
	// between runs between the read of consumers and the read of streams that follows it.
	between func()
	// streamsOnly has polls leave the consumers as they were last read.
	streamsOnly bool
	// aroundJudge wraps the judge's own work, for a benchmark to time.
	aroundJudge func(judge func())

	report *report.Report
	wants  map[ledger.Route]judge.Want
	found  []report.Finding
}

// node is one server of a world.
type node struct {
	name, address, cluster, domain, version string
	gateways                                []string
	runs                                    int
	started                                 time.Time
	skew                                    time.Duration
	down, disabled                          bool
	health                                  snapshot.HealthState
	storeError                              report.StoreReason
	// streams are by account and name, as "APP/ORDERS".
	streams   map[string]*snapshot.Stream
	consumers *snapshot.Snapshot
}

const orders = "APP/ORDERS"

// newWorld returns one standalone server, or a cluster of several.
func newWorld(servers int) *world {
	w := &world{
		now:    time.Date(2026, 6, 1, 12, 0, 0, 0, time.UTC),
		config: &config.Config{PollInterval: 15 * time.Second, Timeout: 10 * time.Second, KeepLosses: time.Hour, RetireAfter: 24 * time.Hour},
		ledger: ledger.New(),

		aroundJudge: func(judge func()) { judge() },
	}
	w.judge = judge.New(w.ledger)
	for i := range servers {
		n := w.add(fmt.Sprint("n", i+1))
		if servers > 1 {
			n.cluster, w.metaLeader, w.metaSize = "east", "n1", uint64(servers)
		}
	}
	return w
}

func (w *world) add(name string) *node {
	n := &node{
		name: name, address: fmt.Sprint("http://host", len(w.nodes)), started: w.now.Add(-24 * time.Hour),
		health: snapshot.HealthOK, streams: map[string]*snapshot.Stream{},
	}
	w.nodes = append(w.nodes, n)
	return n
}

func (w *world) time() snapshot.Time { return snapshot.TimeOf(w.now) }

// holding is the state of a stream with every message from first to last, the newest written just now.
func (w *world) holding(first, last uint64) snapshot.State {
	state := snapshot.State{First: first, Last: last, LastTime: w.time(), Subjects: 1}
	if state.Messages = state.Span(); state.Messages > 0 {
		state.FirstTime, state.Bytes = w.time().Add(-time.Millisecond), 100*state.Messages
	}
	return state
}

// place makes a stream on the first servers, led by the first of them.
func (w *world) place(key string, config snapshot.StreamConfig, state snapshot.State, on ...*node) {
	if len(on) == 0 {
		on = w.nodes[:max(config.Replicas, 1)]
	}
	config.Replicas = len(on)
	if config.Retention == "" {
		config.Retention = snapshot.Limits
	}
	_, name, _ := strings.Cut(key, "/")
	for _, n := range on {
		n.streams[key] = &snapshot.Stream{Name: name, Created: w.time().Add(-2 * time.Millisecond), State: state, Config: &config, Assigned: n.cluster != ""}
	}
	w.lead(key, on[0].name)
}

// lead has every copy of a stream name one leader, or none.
func (w *world) lead(key, leader string) {
	for _, n := range w.nodes {
		if s := n.streams[key]; s != nil {
			s.Leader, s.Peers = leader, nil
			for _, peer := range w.nodes {
				if peer != n && peer.streams[key] != nil {
					s.Peers = append(s.Peers, snapshot.Peer{Name: peer.name, Current: n.name == leader && !peer.down})
				}
			}
		}
	}
}

// each changes every copy of a stream.
func (w *world) each(key string, change func(*snapshot.Stream)) {
	for _, n := range w.nodes {
		if s := n.streams[key]; s != nil {
			change(s)
		}
	}
}

func (w *world) set(key string, state snapshot.State) {
	w.each(key, func(s *snapshot.Stream) { s.State = state })
}

func (w *world) remove() {
	for _, n := range w.nodes {
		delete(n.streams, orders)
	}
}

var durable = snapshot.ConsumerConfig{Durable: true, AckWait: 30 * time.Second, MaxAckPending: 1000}

// at is a consumer that has been handed and has acknowledged everything up to a sequence.
func at(seq uint64) snapshot.Consumer {
	return snapshot.Consumer{Delivered: snapshot.Position{Stream: seq, Consumer: seq}, AckFloor: snapshot.Position{Stream: seq, Consumer: seq}}
}

// consume gives ORDERS one consumer, on every copy and with the stream's leader.
func (w *world) consume(c snapshot.Consumer, config snapshot.ConsumerConfig) {
	c.Name, c.Config = "worker", &config
	w.each(orders, func(s *snapshot.Stream) {
		if c.Created = s.Created; w.metaSize > 0 {
			c.Leader, c.Peers = s.Leader, uint8(len(s.Peers))
		}
		s.Consumers = []snapshot.Consumer{c}
	})
}

// restart stops and starts servers, all of them if none is named.
func (w *world) restart(nodes ...*node) {
	if len(nodes) == 0 {
		nodes = w.nodes
	}
	w.now = w.now.Add(100 * time.Millisecond)
	for _, n := range nodes {
		n.runs, n.started, n.down = n.runs+1, w.now, false
	}
	w.now = w.now.Add(100 * time.Millisecond)
}

// restartExporter goes on from the ledger alone.
func (w *world) restartExporter() { w.judge = judge.New(w.ledger) }

func (w *world) read(n *node) *snapshot.Snapshot {
	snap := &snapshot.Snapshot{
		Query: snapshot.Query{Config: true, Consumers: true},
		Began: w.now, Ended: w.now.Add(time.Millisecond),
		Server: snapshot.Server{
			ID: fmt.Sprintf("%p-%d", n, n.runs), Name: n.name, Version: n.version, Cluster: n.cluster, Gateways: n.gateways,
			Start: snapshot.TimeOf(n.started.Add(n.skew)), Now: w.time().Add(n.skew),
		},
		Health:    snapshot.Health{State: n.health, Error: "its words"},
		JetStream: snapshot.JetStream{Disabled: n.disabled, Clustered: n.cluster != "" && !n.disabled, Domain: n.domain},

		ShowsAssignments: true,
	}
	if n.name == "" {
		snap.Server.Name = snap.Server.ID
	}
	if n.disabled {
		return snap
	}
	if snap.JetStream.Clustered {
		snap.JetStream.Meta = snapshot.Meta{Leader: w.metaLeader, Size: w.metaSize}
		for _, peer := range w.nodes[:min(len(w.nodes), int(w.metaSize))] {
			if n.name == w.metaLeader && peer != n {
				snap.JetStream.Meta.Peers = append(snap.JetStream.Meta.Peers, snapshot.Peer{Name: peer.name, Offline: peer.down})
			}
		}
	}
	snap.Accounts = []snapshot.Account{{ID: "APP", Name: "APP"}}
	for _, key := range slices.Sorted(maps.Keys(n.streams)) {
		id, _, _ := strings.Cut(key, "/")
		if snap.Accounts[len(snap.Accounts)-1].ID != id {
			snap.Accounts = append(snap.Accounts, snapshot.Account{ID: id, Name: id})
		}
		s := *n.streams[key]
		s.Consumers, s.Peers, s.Links = slices.Clone(s.Consumers), slices.Clone(s.Peers), slices.Clone(s.Links)
		s.State.Consumers = uint64(len(s.Consumers))
		account := &snap.Accounts[len(snap.Accounts)-1]
		account.Streams = append(account.Streams, s)
	}
	return snap
}

// poll reads consumers, then streams, and judges them.
func (w *world) poll() {
	round := judge.Round{Config: w.config, Probe: w.probe, Advisories: w.advisories}
	for _, n := range w.nodes {
		reading := judge.Reading{Route: ledger.Route{Source: n.address, Address: n.address}, Error: "connection refused"}
		if !n.down {
			if !w.streamsOnly {
				n.consumers = w.read(n)
			}
			reading.Consumers, reading.Error = n.consumers, ""
		}
		round.Readings = append(round.Readings, reading)
	}
	w.now = w.now.Add(2 * time.Millisecond)
	if w.between != nil {
		w.between()
	}
	for i, n := range w.nodes {
		if !n.down {
			round.Readings[i].Latest = w.read(n)
		}
	}
	w.now = w.now.Add(2 * time.Millisecond)
	round.Now = w.now
	var outcome judge.Outcome
	w.aroundJudge(func() { outcome = w.judge.Judge(round) })
	w.report, w.wants, w.found, w.advisories = outcome.Report, outcome.Wants, append(w.found, outcome.New...), nil
	w.now = w.now.Add(time.Millisecond)
}

func (w *world) probe(_ *config.Config, sites []probe.Site) (stores []report.Store) {
	for _, site := range sites {
		store := report.Store{System: site.System, Server: site.Server}
		if i := slices.IndexFunc(w.nodes, func(n *node) bool { return n.name == site.Server }); i >= 0 && w.nodes[i].storeError != "" {
			store.Probed, store.Errors = true, map[report.StoreReason]string{w.nodes[i].storeError: "its words"}
		}
		stores = append(stores, store)
	}
	return stores
}

// watch polls once a second for a while, calling meanwhile before each poll.
func (w *world) watch(d time.Duration, meanwhile ...func()) {
	for end := w.now.Add(d); w.now.Before(end); w.now = w.now.Add(time.Second) {
		for _, step := range meanwhile {
			step()
		}
		w.poll()
	}
}

// pastEveryHold is long enough for any check to count.
const pastEveryHold = 5 * time.Minute

// expect fails unless exactly these invariants were ever found violated.
func (w *world) expect(t *testing.T, want ...invariant.ID) {
	t.Helper()
	var got []invariant.ID
	for _, finding := range w.found {
		got = append(got, finding.Invariant)
	}
	slices.Sort(got)
	if slices.Sort(want); !slices.Equal(slices.Compact(got), want) {
		t.Fatalf("want %v, found %+v", want, w.found)
	}
}

func (w *world) finding(t *testing.T, id invariant.ID) report.Finding {
	t.Helper()
	i := slices.IndexFunc(w.found, func(f report.Finding) bool { return f.Invariant == id })
	if i < 0 {
		t.Fatalf("no %s among %+v", id, w.found)
	}
	return w.found[i]
}

func (w *world) verdicts(check *invariant.Invariant) [3]int {
	return w.report.Tallies[slices.Index(invariant.Catalogue, check)].Objects
}

// story is a table row: what happens, and every invariant that must be found violated by the end.
type story struct {
	name    string
	servers int
	happens func(w *world)
	want    []invariant.ID
}

func ids(want ...invariant.ID) []invariant.ID { return want }

func tell(t *testing.T, stories []story) {
	for _, s := range stories {
		t.Run(s.name, func(t *testing.T) {
			w := newWorld(s.servers)
			s.happens(w)
			w.watch(pastEveryHold)
			w.expect(t, s.want...)
		})
	}
}
