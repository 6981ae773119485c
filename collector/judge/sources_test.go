package judge_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/jetstream-exporter/jetstream-exporter/collector/invariant"
	"github.com/jetstream-exporter/jetstream-exporter/collector/judge"
	"github.com/jetstream-exporter/jetstream-exporter/collector/ledger"
	"github.com/jetstream-exporter/jetstream-exporter/collector/snapshot"
)

// via reads a server through a source at an address.
func (w *world) via(n *node, source, address string) judge.Reading {
	r := judge.Reading{Route: ledger.Route{Source: source, Address: address}, Error: "refused"}
	if !n.down {
		r.Consumers, r.Error = w.read(n), ""
		r.Consumers.Began, r.Consumers.Ended = w.now.Add(-3*time.Millisecond), w.now.Add(-2*time.Millisecond)
		r.Latest = w.read(n)
	}
	return r
}

func (w *world) direct(n *node) judge.Reading { return w.via(n, n.address, n.address) }

// account reads a server as a plain account would.
func (w *world) account(n *node) judge.Reading {
	r := w.via(n, "acct", "nats://acct")
	for _, s := range []*snapshot.Snapshot{r.Latest, r.Consumers} {
		if s != nil {
			s.AccountView, s.Server.Start, s.Health, s.JetStream.Meta = true, 0, snapshot.Health{}, snapshot.Meta{}
			s.ShowsAssignments = false
		}
	}
	return r
}

// rounds judges readings of the caller's making, once a second.
func (w *world) rounds(n int, readings func() []judge.Reading) {
	for range n {
		rs := readings()
		w.now = w.now.Add(5 * time.Millisecond)
		out := w.judge.Judge(judge.Round{Now: w.now, Config: w.config, Probe: w.probe, Readings: rs})
		w.report, w.found = out.Report, append(w.found, out.New...)
		w.now = w.now.Add(time.Second)
	}
}

func TestAServerWithTwoSourcesKeepsItsHistoryAtANewAddress(t *testing.T) {
	w := newWorld(1)
	n, ip := w.nodes[0], "http://ip1"
	both := func() []judge.Reading {
		return []judge.Reading{w.via(n, "dns+http://nats", ip), w.via(n, "nats://nats", "n1")}
	}
	w.place(orders, streamConfig{}, w.holding(1, 100))
	w.rounds(5, both)
	n.down = true
	w.rounds(5, both)
	w.restart()
	ip = "http://ip2"
	w.cutTo(50)
	w.rounds(120, both)
	w.expectServers(t, "n1 n1")
	w.expect(t, "stream_reset")
}

func TestATimeOfCreationMovedByARestartThatAPlainAccountCannotSee(t *testing.T) {
	w := newWorld(1)
	n := w.nodes[0]
	n.version, n.domain = "2.12.15", "edge"
	read := func() []judge.Reading { return []judge.Reading{w.account(n)} }
	w.place(orders, streamConfig{Retention: snapshot.WorkQueue}, snapshot.State{First: 101, Last: 100})
	w.rounds(5, read)
	w.restart()
	moved := w.time()
	w.rounds(5, read)
	w.restart()
	n.streams[orders].Created = moved
	w.rounds(30, read)
	w.expect(t)
}

func TestATwinNeverTakesARestartingServersPlace(t *testing.T) {
	w := newWorld(3)
	w.place(orders, streamConfig{Replicas: 3}, w.holding(1, 100))
	for _, name := range []string{"n1", "n2", "n3"} {
		w.add(name).cluster = "east"
	}
	w.watch(10 * time.Second)
	for _, n := range w.nodes[:3] {
		n.down = true
		w.watch(5 * time.Second)
		w.restart(n)
		w.watch(20 * time.Second)
	}
	w.watch(time.Minute)
	w.rounds(60, func() (rs []judge.Reading) {
		for _, n := range w.nodes { // as in the poller, each read begins a moment after the one before
			rs = append(rs, w.direct(n))
			w.now = w.now.Add(time.Microsecond)
		}
		return rs
	})
	w.expect(t)
}

func TestClustersOfOneNameStayApartWhileAServerIsDown(t *testing.T) {
	w := newWorld(3)
	w.place(orders, streamConfig{Replicas: 3}, w.holding(1, 100))
	w.consume(at(100), durable)
	w.watch(5 * time.Second)
	b := newWorld(3)
	b.now, b.metaLeader = w.now, "m1"
	for i, n := range b.nodes {
		n.name, n.address = fmt.Sprint("m", i+1), fmt.Sprint("http://other", i)
	}
	b.place(orders, streamConfig{Replicas: 3}, b.holding(1, 5))
	w.nodes[2].down = true
	all := func() (rs []judge.Reading) {
		b.now = w.now
		for _, n := range w.nodes {
			rs = append(rs, w.direct(n))
		}
		for _, n := range b.nodes {
			rs = append(rs, b.direct(n))
		}
		return rs
	}
	w.rounds(30, all)
	if len(w.report.Systems) != 2 {
		t.Errorf("systems are %+v", w.report.Systems)
	}
	w.expect(t)
}

func TestAConfiguredNameDoesNotMergeAHubAndItsLeaf(t *testing.T) {
	w := newWorld(1)
	hub, leaf := w.nodes[0], w.add("leaf")
	hub.domain, leaf.domain = "hub", "leaf"
	w.place(orders, streamConfig{}, w.holding(1, 100), hub)
	w.consume(at(100), durable)
	w.now = w.now.Add(time.Second)
	leaf.streams[orders] = &snapshot.Stream{Name: "ORDERS", Created: w.time(), State: w.holding(1, 5), Config: hub.streams[orders].Config}
	w.rounds(30, func() []judge.Reading {
		rs := []judge.Reading{w.via(hub, "nats://hub", "n1"), w.via(leaf, "nats://hub", "leaf")}
		rs[0].System, rs[1].System = "prod", "prod"
		return rs
	})
	w.expect(t)
}

func TestDeletedConsumersAreForgottenWithServersUnwatched(t *testing.T) {
	w := newWorld(3)
	w.place(orders, streamConfig{Replicas: 3}, w.holding(1, 100))
	one := func() []judge.Reading { return []judge.Reading{w.direct(w.nodes[0])} }
	w.consume(at(150), durable)
	w.rounds(30, one)
	for i := range 500 {
		w.consume(at(100), durable)
		w.each(orders, func(s *snapshot.Stream) { s.Consumers[0].Name = fmt.Sprint("job", i) })
		w.rounds(1, one)
	}
	w.each(orders, func(s *snapshot.Stream) { s.Consumers = nil })
	w.rounds(3*3600, one)
	for _, s := range w.ledger.Streams {
		if len(s.Consumers.Marks) > 0 || len(w.report.Findings) > 0 {
			t.Errorf("3 h after all were deleted: %d marks, %d findings latched", len(s.Consumers.Marks), len(w.report.Findings))
		}
	}
}

func TestALeadersOldReadDoesNotHideARestart(t *testing.T) {
	w := newWorld(3)
	w.place(orders, streamConfig{Replicas: 3}, w.holding(1, 100))
	w.watch(5 * time.Second)
	var old judge.Reading
	w.rounds(1, func() []judge.Reading {
		old = w.direct(w.nodes[0])
		return []judge.Reading{old, w.direct(w.nodes[1]), w.direct(w.nodes[2])}
	})
	w.restart()
	w.remove()
	w.rounds(1, func() []judge.Reading { return []judge.Reading{old, w.direct(w.nodes[1]), w.direct(w.nodes[2])} })
	w.watch(time.Minute)
	w.expect(t, "stream_vanished")
}

func TestAServerStaysDownWhenAnotherTakesItsAddress(t *testing.T) {
	w := newWorld(3)
	a, b, c := w.nodes[0], w.nodes[1], w.nodes[2]
	w.rounds(3, func() []judge.Reading {
		return []judge.Reading{w.via(a, "dns", "ip1"), w.via(b, "dns", "ip2"), w.via(c, "dns", "ip3")}
	})
	c.down = true
	w.restart(b)
	w.rounds(5, func() []judge.Reading { return []judge.Reading{w.via(a, "dns", "ip1"), w.via(b, "dns", "ip3")} })
	w.expectServers(t, "east n1", "east n2", "east n3 down")
}

func TestTwoSourcesListAReplicaOnce(t *testing.T) {
	w := newWorld(3)
	w.place(orders, streamConfig{Replicas: 3}, w.holding(1, 100))
	step := func() {}
	all := func() []judge.Reading {
		rs := []judge.Reading{w.direct(w.nodes[0]), w.direct(w.nodes[1]), w.direct(w.nodes[2])}
		step()
		return append(rs, w.account(w.nodes[0]))
	}
	w.rounds(3, all)
	w.lead(orders, "")
	step = func() { w.lead(orders, "n1") }
	w.rounds(1, all)
	var names []string
	for _, r := range w.report.Streams[0].Replicas {
		names = append(names, r.Server)
	}
	if len(names) != 3 {
		t.Errorf("replicas %v", names)
	}
}

func TestAPlainAccountIsToldOfNoMetaLeader(t *testing.T) {
	for refusal, want := range map[string][]invariant.ID{snapshot.NoMetaLeader: ids("no_leader"), "refused": nil} {
		w := newWorld(3)
		w.place(orders, streamConfig{Replicas: 3}, w.holding(1, 100))
		w.rounds(5, func() []judge.Reading { return []judge.Reading{w.account(w.nodes[0])} })
		w.rounds(60, func() []judge.Reading {
			return []judge.Reading{{Route: w.account(w.nodes[0]).Route, Error: refusal}}
		})
		w.expect(t, want...)
	}
}

func TestAnOriginIsNotMistaken(t *testing.T) {
	mirror := func(w *world, on *node, api string) {
		w.now = w.now.Add(time.Second)
		w.place("APP/COPY", streamConfig{Origins: []snapshot.Origin{{Name: "ORDERS", API: api, Mirror: true}}}, w.holding(1, 1000), on)
		w.each("APP/COPY", func(s *snapshot.Stream) { s.Links = []snapshot.Link{{Name: "ORDERS", API: api, Mirror: true}} })
		w.watch(10 * time.Second)
	}
	tell(t, []story{
		{"for its namesake in another hub of the same domain, while it is down", 1, func(w *world) {
			prod, staging, leaf := w.nodes[0], w.add("staging"), w.add("leaf")
			prod.domain, staging.domain, leaf.domain = "hub", "hub", "edge"
			w.place(orders, streamConfig{}, w.holding(1, 1000), prod)
			w.place(orders, streamConfig{}, w.holding(1, 7), staging)
			mirror(w, leaf, "$JS.hub.API")
			prod.down = true
			w.watch(5 * time.Second)
			w.restart(prod)
		}, nil},
		{"for reset, while its new leader replays its log", 3, func(w *world) {
			w.place(orders, streamConfig{Replicas: 3}, w.holding(1, 1000))
			mirror(w, w.nodes[0], "")
			w.lead(orders, "n2")
			behind := &w.nodes[1].streams[orders].State
			behind.Last, behind.Messages = 900, 900
			w.watch(4 * time.Second)
			behind.Last, behind.Messages = 1000, 1000
		}, nil},
	})
}

func TestAStreamOnAServerThatIsNoLongerReadDidNotGo(t *testing.T) {
	w := newWorld(3)
	w.place(orders, streamConfig{Replicas: 1}, w.holding(1, 100))
	for _, behind := range w.nodes[:2] {
		w.rounds(120, func() []judge.Reading { return []judge.Reading{w.via(behind, "http://balancer", "http://balancer")} })
	}
	w.expect(t)
}

// A restart, an update and a restart, all between two reads, in which every old message expires.
func TestAMovedTimeOfCreationIsNoLoss(t *testing.T) {
	for _, plainAccount := range []bool{false, true} {
		w := newWorld(1)
		read, want := w.direct, ids()
		if plainAccount { // which cannot see that the time is from before the server started
			read, want = w.account, ids("stream_rewound")
		}
		w.place(orders, streamConfig{MaxAge: time.Second}, w.holding(80, 100))
		w.rounds(5, func() []judge.Reading { return []judge.Reading{read(w.nodes[0])} })
		w.now = w.now.Add(10 * time.Second)
		w.each(orders, func(s *snapshot.Stream) { s.Created = w.time() })
		w.restart()
		w.set(orders, w.holding(110, 120))
		w.rounds(10, func() []judge.Reading { return []judge.Reading{read(w.nodes[0])} })
		w.expect(t, want...)
	}
}

func TestAClustersRestartMovesTheTimeOfCreationToThatOfARepeatedRequest(t *testing.T) {
	w := newWorld(3)
	w.place(orders, streamConfig{Replicas: 3}, w.holding(1, 15))
	view := func() []judge.Reading { return []judge.Reading{w.account(w.nodes[0])} }
	w.rounds(10, view)
	w.each(orders, func(s *snapshot.Stream) { s.State = w.holding(16, 30) })
	w.rounds(60, view)
	w.restart()
	w.each(orders, func(s *snapshot.Stream) { s.Created = s.Created.Add(3500 * time.Millisecond) })
	w.rounds(60, view)
	w.expect(t)
}

func TestWhenAMirrorsOriginIsFilledAgain(t *testing.T) {
	refilled := func(upTo uint64) func(*world) {
		return seen(streamConfig{}, func(w *world) {
			w.nodes[0].version = "2.15.3"
			backup := w.copyOn(0).State
			w.copy("APP/COPY", snapshot.Link{Name: "ORDERS", Mirror: true}, backup)
			w.watch(time.Minute)
			w.remove()
			w.watch(15 * time.Minute)
			w.place(orders, streamConfig{}, snapshot.State{})
			for w.watch(3 * time.Second); w.copyOn(0).State.Last < upTo; w.watch(4 * time.Second) {
				backup.Last = w.copyOn(0).State.Last + 10
				backup.Messages = backup.Last
				w.set(orders, backup)
			}
		})
	}
	tell(t, []story{
		{"by fits and starts, from a whole backup", 1, refilled(100), nil},
		{"from an older backup", 1, refilled(50), ids("origin_reset")},
	})
}

func TestASourceIsNotBehindAnOriginThatWasReadLate(t *testing.T) {
	w := newWorld(3)
	origin, holder := w.nodes[0], w.nodes[1]
	w.place(orders, streamConfig{}, w.holding(1, 64), origin)
	w.place("APP/COPY", streamConfig{Origins: []snapshot.Origin{{Name: "ORDERS"}}}, w.holding(1, 64), holder)
	holder.streams["APP/COPY"].Links = []snapshot.Link{{Name: "ORDERS", Active: time.Second}}
	w.watch(5 * time.Second)

	old := w.direct(origin)
	w.set(orders, w.holding(1, 65))
	w.set("APP/COPY", w.holding(1, 65))
	w.rounds(3, func() []judge.Reading { return []judge.Reading{old, w.direct(holder), w.direct(w.nodes[2])} })
	w.watch(pastEveryHold)
	w.expect(t)

	w.set(orders, w.holding(1, 66))
	w.watch(pastEveryHold)
	w.expect(t, "mirror_stalled")
}
