package judge_test

import (
	"testing"
	"time"

	"github.com/jetstream-exporter/jetstream-exporter/collector/snapshot"
)

func (w *world) copyOn(i int) *snapshot.Stream { return w.nodes[i].streams[orders] }

var bucket = streamConfig{MaxPerSubject: 1, AllowRollup: true, DenyDelete: true}

// busy publishes for longer than any hold, with each replica's state as shape leaves it. Then the replicas agree.
func busy(config streamConfig, shape func(replica int, state *snapshot.State)) func(*world) {
	return seen(config, func(w *world) {
		state := w.copyOn(0).State
		w.watch(pastEveryHold, func() {
			state.Last = max(state.Last, 20_000) + 10
			for i := range w.nodes {
				w.copyOn(i).State = state
				shape(i, &w.copyOn(i).State)
			}
		})
		w.set(orders, w.copyOn(0).State)
	})
}

func TestReplicas(t *testing.T) {
	file := streamConfig{}
	tell(t, []story{
		{"a hole in one replica of a busy stream", 3, seen(file, func(w *world) {
			last := uint64(100)
			w.watch(20*time.Second, func() {
				last += 100
				for i := range w.nodes {
					w.copyOn(i).State = w.holding(1, last-uint64(i))
				}
				w.copyOn(2).State.Messages -= 40
			})
			w.set(orders, w.holding(1, last))
		}), ids("replica_diverged")},
		{"keys missing from one replica of a busy bucket", 3, busy(bucket, func(i int, state *snapshot.State) {
			state.Last -= uint64(i)
			state.First, state.Messages = 2, []uint64{100, 100, 60}[i]
		}), ids("replica_diverged")},
		{"the same, while the leader now and then calls a follower not current", 3, func(w *world) {
			w.between = func() {
				w.copyOn(0).Peers[1].Current, w.copyOn(0).Peers[0].Current = w.now.Second()%7 != 0, w.now.Second()%7 != 3
			}
			busy(bucket, func(i int, state *snapshot.State) { state.First, state.Messages = 2, []uint64{100, 100, 60}[i] })(w)
		}, ids("replica_diverged")},
		{"a difference that only a few looks can check", 3, func(w *world) {
			w.between = func() { w.copyOn(0).Peers[1].Current = w.now.Second()%3 == 0 }
			busy(bucket, func(i int, state *snapshot.State) { state.First, state.Messages = 2, []uint64{100, 100, 101}[i] })(w)
		}, nil},
		{"a busy bucket whose replicas are read at different points", 3, busy(bucket, func(i int, state *snapshot.State) {
			state.Last -= uint64(i)
			state.First, state.Messages = state.Last/3, state.Last/2
		}), nil},
		{"a hole in one replica of a full stream that moves", 3, busy(streamConfig{MaxMessages: 10_000}, func(i int, state *snapshot.State) {
			state.First, state.Messages = state.Last-9999, 10_000
			state.First -= []uint64{0, 0, 40}[i]
		}), ids("replica_diverged")},
		{"one replica of a moving work queue keeps old messages", 3, busy(streamConfig{Retention: snapshot.WorkQueue}, func(i int, state *snapshot.State) {
			state.First, state.Messages = []uint64{state.Last + 1, state.Last + 1, 1}[i], []uint64{0, 0, 40}[i]
		}), ids("replica_diverged")},
		{"a follower of a busy stream is always some deletes behind", 3, busy(file, func(i int, state *snapshot.State) {
			state.Messages = 100 + []uint64{0, 0, 1}[i]
		}), nil},
		{"equal counts over different histories", 3, seen(streamConfig{Memory: true}, func(w *world) { w.copyOn(2).State.LastTime++ }), ids("replica_diverged")},
		{"one server's clock expires messages a minute early", 3, seen(streamConfig{MaxAge: time.Minute}, func(w *world) {
			w.nodes[2].skew = time.Minute
			w.copyOn(2).State.First, w.copyOn(2).State.Messages = 101, 0
			w.watch(time.Minute)
			w.set(orders, w.copyOn(2).State)
		}), nil},
		{"a follower that missed a purge and is not current", 3, seen(file, func(w *world) {
			w.copyOn(0).State, w.copyOn(1).State = w.holding(101, 100), w.holding(101, 100)
			w.copyOn(0).Peers[1].Current = false
		}), nil},
		{"a follower that catches up slowly", 3, seen(file, func(w *world) {
			var last uint64
			w.watch(99*time.Second, func() { last++; w.copyOn(2).State = w.holding(1, last) })
			w.copyOn(2).State = w.copyOn(0).State
		}), nil},
		{"a follower that stands still and is called current", 3, seen(file, func(w *world) {
			w.copyOn(0).State, w.copyOn(1).State = w.holding(1, 200), w.holding(1, 200)
		}), ids("replica_stuck")},
		{"a mirror that waits for its start sequence", 3, func(w *world) {
			w.place(orders, streamConfig{Replicas: 3, Origins: []snapshot.Origin{{Name: "LATER", Mirror: true, StartSeq: 5000}}}, snapshot.State{})
			w.copyOn(0).State = snapshot.State{First: 5000, Last: 4999}
			w.watch(pastEveryHold)
			w.lead(orders, "n3")
		}, nil},
		{"followers name a leader that has given up", 3, seen(file, func(w *world) { w.copyOn(0).Leader = "" }), ids("no_leader")},
		{"followers name a leader that is not read", 3, seen(file, func(w *world) { w.nodes = w.nodes[1:] }), nil},
		{"a follower that missed a delete, and is called current", 3, seen(file, func(w *world) {
			old := *w.copyOn(2)
			w.remake(10)
			w.copyOn(2).Created, w.copyOn(2).State = old.Created, old.State
		}), ids("replica_diverged")},
		{"a copy that is left over from a delete, on a server that is cut off", 3, seen(file, func(w *world) {
			old := *w.copyOn(2)
			w.remake(10)
			w.copyOn(2).Created, w.copyOn(2).State, w.copyOn(0).Peers[1].Current = old.Created, old.State, false
		}), nil},
		{"two leaders", 3, seen(file, func(w *world) { w.copyOn(2).Leader = "n3" }), ids("leaders_disagree")},
		{"no leader, and none for its consumer", 3, seen(file, func(w *world) { w.lead(orders, ""); w.consume(at(100), durable) }), ids("no_leader")},
		{"a server of the meta group is down", 3, func(w *world) { w.poll(); w.nodes[2].down = true }, ids("meta_peers_missing")},
		{"a server of the meta group is down, and the leader is not the first", 3, func(w *world) {
			w.metaLeader = "n2"
			w.poll()
			w.nodes[2].down = true
		}, ids("meta_peers_missing")},
		{"another history on a replica that is not current", 3, seen(file, func(w *world) {
			w.copyOn(2).State.LastTime++
			w.copyOn(0).Peers[1].Current = false
		}), ids("replica_diverged")},
		{"more messages than sequences", 1, seen(file, func(w *world) { w.copyOn(0).State.Messages = 101 }), ids("state_impossible")},
		{"drained, with first equal to last", 1, seen(file, func(w *world) { w.copyOn(0).State.First, w.copyOn(0).State.Messages = 100, 0 }), nil},
	})
}

func TestBlameNeedsAMajorityOfAllMembers(t *testing.T) {
	for blamed, happens := range map[string]func(w *world){
		"n3": func(w *world) { w.copyOn(2).State.Messages = 60 },
		"n1": func(w *world) { w.copyOn(0).State.Messages = 60 },
		"":   func(w *world) { w.copyOn(1).State.Messages, w.nodes[2].down = 60, true },
	} {
		w := newWorld(3)
		seen(streamConfig{}, happens)(w)
		w.watch(15 * time.Second)
		w.expect(t, "replica_diverged")
		if len(w.found) != 1 || w.found[0].Server != blamed || w.found[0].Evidence.Size != 40 {
			t.Errorf("want %q blamed for 40 messages, found %+v", blamed, w.found)
		}
	}
}

func TestADivergenceStandsWhileWritesCouldHideIt(t *testing.T) {
	w := newWorld(3)
	w.config.KeepLosses = time.Minute
	seen(bucket, func(w *world) { w.restart(w.nodes[2]); w.copyOn(2).State.Messages = 97 })(w)
	w.watch(time.Minute)
	w.expect(t, "messages_vanished", "replica_diverged")

	last := uint64(100)
	write := func() {
		last += 100
		for i := range w.nodes {
			w.copyOn(i).State.Last = last - uint64(5*i)
		}
	}
	w.watch(2*time.Minute, write)
	if len(w.report.Findings) != 2 {
		t.Fatalf("with three keys still missing: %+v", w.report.Findings)
	}
	w.copyOn(2).State.Messages = 100
	w.watch(2*time.Minute, write)
	if len(w.report.Findings) != 0 {
		t.Errorf("after the repair: %+v", w.report.Findings)
	}
}

func TestAnEmptyMirrorWhoseLeaderSkipsAheadAlone(t *testing.T) {
	w := newWorld(3)
	w.place(orders, streamConfig{Replicas: 3, Origins: []snapshot.Origin{{Name: "PURGED", Mirror: true}}}, snapshot.State{})
	skipped := snapshot.State{First: 101, Last: 100}
	w.nodes[0].streams[orders].State = skipped
	w.copy("APP/COPY", snapshot.Link{Name: "ORDERS", Mirror: true}, skipped)
	w.watch(pastEveryHold)
	w.restart()
	w.lead(orders, "n2")
	w.watch(pastEveryHold)
	w.expect(t)
}

func TestMirrorsAndSources(t *testing.T) {
	file := streamConfig{}
	copied := func(link snapshot.Link, then func(*world, *snapshot.Stream)) func(*world) {
		return seen(file, func(w *world) {
			link.Name = "ORDERS"
			s := w.copy("APP/COPY", link, w.holding(1, 100))
			w.watch(3 * time.Second)
			then(w, s)
		})
	}
	oneOfTwo := func(w *world, s *snapshot.Stream) {
		s.Config.Origins = append(s.Config.Origins, snapshot.Origin{Name: "TWIN"})
		w.cutTo(500)
	}
	tell(t, []story{
		{"a mirror's origin is recreated", 1, copied(snapshot.Link{Mirror: true}, func(w *world, _ *snapshot.Stream) { w.remake(10) }), ids("origin_reset")},
		{"a source's origin is recreated", 1, copied(snapshot.Link{}, func(w *world, _ *snapshot.Stream) { w.remake(10) }), ids("origin_reset")},
		{"a source starts over when it reconnects", 1, copied(snapshot.Link{Seq: 100}, func(w *world, s *snapshot.Stream) {
			w.remake(10)
			w.watch(40*time.Second, func() { s.Links[0].Active = time.Second / 2 })
			s.Links[0].Seq = 0
			w.watch(5 * time.Second)
			s.Links[0], s.State = snapshot.Link{Name: "ORDERS", Seq: 10}, w.holding(1, 110)
		}), nil},
		{"a source's origin loses its tail", 1, copied(snapshot.Link{Seq: 100}, func(w *world, _ *snapshot.Stream) {
			w.restart()
			w.cutTo(50)
		}), ids("origin_reset", "stream_reset")},
		{"the origin of a mirror across accounts is recreated", 1, func(w *world) {
			w.place("SHOP/ORDERS", file, w.holding(1, 100))
			w.copy("APP/COPY", snapshot.Link{Name: "ORDERS", API: "$JS.SHOP.API", Mirror: true}, w.holding(1, 100))
			w.watch(3 * time.Second)
			w.place("SHOP/ORDERS", file, w.holding(1, 10))
		}, ids("origin_reset")},
		{"another account has a shorter stream of the origin's name", 1, func(w *world) {
			w.place("SHOP/ORDERS", file, w.holding(1, 10))
			w.copy("APP/COPY", snapshot.Link{Name: "ORDERS", API: "elsewhere.api", Mirror: true}, w.holding(1, 100))
		}, nil},
		{"a busy mirror that is read after its origin", 1, copied(snapshot.Link{Mirror: true}, func(w *world, s *snapshot.Stream) {
			last := uint64(100)
			w.watch(time.Minute, func() { last += 50; w.set(orders, w.holding(1, last)); s.State = w.holding(1, last+3) })
			w.set(orders, s.State)
		}), nil},
		{"one source of two brings only duplicates", 1, copied(snapshot.Link{Seq: 100, Active: time.Second}, oneOfTwo), nil},
		{"one source of two is out of touch", 1, copied(snapshot.Link{Seq: 100, Active: time.Minute}, oneOfTwo), ids("mirror_stalled")},
		{"one source of two is refused", 1, copied(snapshot.Link{Seq: 100, Active: time.Second, Lag: 400}, oneOfTwo), ids("mirror_stalled")},
		{"a filtered source with nothing to copy", 1, copied(snapshot.Link{Filter: "orders.eu"}, func(w *world, _ *snapshot.Stream) { w.cutTo(500) }), nil},
		{"a mirror whose origin expired what it lacks", 1, copied(snapshot.Link{Mirror: true}, func(w *world, _ *snapshot.Stream) {
			w.set(orders, w.holding(201, 200))
		}), nil},
		{"a mirror that stands still", 1, copied(snapshot.Link{Mirror: true}, func(w *world, _ *snapshot.Stream) { w.cutTo(500) }), ids("mirror_stalled")},
		{"a source that reports an error", 1, copied(snapshot.Link{Error: "stream not found"}, func(*world, *snapshot.Stream) {}), ids("mirror_stalled")},
	})
}

func TestAnOriginThatReplaysItsLogIsNotReset(t *testing.T) {
	w := newWorld(3)
	w.place(orders, streamConfig{Replicas: 3}, w.holding(1, 100))
	w.place("APP/COPY", streamConfig{Origins: []snapshot.Origin{{Name: "ORDERS", Mirror: true}}}, w.holding(1, 100), w.nodes[1])
	w.each("APP/COPY", func(s *snapshot.Stream) { s.Links = []snapshot.Link{{Name: "ORDERS", Mirror: true}} })
	w.watch(5 * time.Second)
	w.restart()
	last := uint64(50)
	w.watch(5*time.Second, func() { last += 9; w.cutTo(last) })
	w.cutTo(100)
	w.watch(time.Minute)
	w.expect(t)
}

func TestTTLsOnAReplicaWhoseClockIsFast(t *testing.T) {
	// One message a second lives for 100 s.
	beating := func(config streamConfig, skew time.Duration) func(*world) {
		return seen(config, func(w *world) {
			w.nodes[2].skew = skew
			last := uint64(100)
			beat := func(early uint64) func() {
				return func() {
					last++
					state := w.holding(last-99, last)
					state.FirstTime = w.time().Add(-99 * time.Second)
					w.set(orders, state)
					fast := &w.copyOn(2).State
					fast.First, fast.Messages = fast.First+early, fast.Messages-early
				}
			}
			w.watch(pastEveryHold, beat(3))
			beat(0)()
		})
	}
	tell(t, []story{
		{"max_age", 3, beating(streamConfig{MaxAge: 100 * time.Second}, 3*time.Second), nil},
		{"TTLs", 3, beating(streamConfig{SelfDeleting: true}, 3*time.Second), nil},
		{"TTLs, and clocks that agree", 3, beating(streamConfig{SelfDeleting: true}, 0), ids("replica_diverged")},
	})
}
