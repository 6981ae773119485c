package judge_test

import (
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/jetstream-exporter/jetstream-exporter/collector/invariant"
	"github.com/jetstream-exporter/jetstream-exporter/collector/snapshot"
)

func behind(seq, pending uint64) snapshot.Consumer {
	c := at(seq)
	c.Pending = pending
	return c
}

func TestConsumers(t *testing.T) {
	file := streamConfig{}
	waiting := behind(50, 50)
	waiting.Waiting = 1
	with := func(c snapshot.Consumer, config snapshot.ConsumerConfig, then func(*world)) func(*world) {
		return seen(file, func(w *world) { w.consume(c, config); w.watch(2 * time.Second); then(w) })
	}
	// One new message a second is acknowledged, and an old one is delivered again every so many seconds.
	flowing := func(repeatEvery uint64) func(*world) {
		return func(w *world) {
			c := &w.copyOn(0).Consumers[0]
			c.AckPending, c.Redelivered = 1, 1
			w.watch(2*pastEveryHold, func() {
				c.Delivered.Stream, c.Delivered.Consumer, c.Delivered.At = c.Delivered.Stream+1, c.Delivered.Consumer+1, w.time()
				if w.cutTo(c.Delivered.Stream); c.Delivered.Stream%repeatEvery == 0 {
					c.Delivered.Consumer++
				}
			})
		}
	}
	nothing := func(*world) {}
	gone := func(w *world) { w.each(orders, func(s *snapshot.Stream) { s.Consumers = nil }) }
	backFirst := func(then func(*world)) func(*world) {
		return seen(streamConfig{Replicas: 1}, func(w *world) {
			w.consume(at(100), durable)
			w.watch(2 * time.Second)
			w.nodes[1].down, w.nodes[2].down = true, true
			w.restart(w.nodes[0])
			gone(w)
			w.watch(5 * time.Second)
			then(w)
		})
	}
	tell(t, []story{
		{"set to start in the future", 1, with(snapshot.Consumer{Delivered: snapshot.Position{Stream: 999}, AckFloor: snapshot.Position{Stream: 999}}, durable, nothing), nil},
		{"ahead, in replies that name no Raft group", 3, seen(file, func(w *world) { w.assign(false); w.consume(at(900), durable) }), ids("consumer_ahead")},
		{"ahead, in replies without configuration", 1, func(w *world) {
			w.place(orders, file, w.holding(1, 100))
			w.consume(at(900), durable)
			w.copyOn(0).Config, w.copyOn(0).Consumers[0].Config = nil, nil
			w.watch(5 * time.Second)
			w.restart()
			w.cutTo(50) // for all that is known, in memory
		}, ids("consumer_ahead")},
		{"torn in every reply", 1, seen(file, func(w *world) {
			last := uint64(100)
			w.between = func() { w.set(orders, w.holding(1, last)) }
			w.watch(time.Minute, func() { last += 5; w.consume(at(last), durable) })
		}), nil},
		{"a waiting client gets nothing", 1, with(waiting, durable, nothing), ids("consumer_stalled")},
		{"a waiting client of a rate-limited consumer", 1, with(waiting, snapshot.ConsumerConfig{Durable: true, Throttled: true}, nothing), nil},
		{"paused", 1, with(waiting, durable, func(w *world) { w.copyOn(0).Consumers[0].Paused = true }), nil},
		{"nothing pending with messages ahead", 1, with(at(50), durable, nothing), ids("pending_miscounted")},
		{"an ack floor past delivered", 1, with(behind(50, 50), durable, func(w *world) { w.copyOn(0).Consumers[0].AckFloor.Stream = 70 }), ids("state_impossible")},
		{"a poison message", 1, with(at(100), durable, func(w *world) {
			c := &w.copyOn(0).Consumers[0]
			c.AckPending, c.Redelivered = 1, 1
			w.watch(pastEveryHold, func() { c.Delivered.Consumer++; c.Delivered.At = w.time() })
		}), ids("ack_floor_stuck")},
		{"one message comes back at each ack wait while others flow", 1, with(at(100), durable, flowing(30)), ids("ack_floor_stuck")},
		{"one message waits out a long delay while others flow", 1, with(at(100), durable, flowing(3600)), nil},
		{"reset to an earlier sequence", 1, with(at(100), durable, func(w *world) {
			c := behind(20, 80)
			c.Delivered.Consumer = 0
			w.consume(c, durable)
		}), nil},
		{"made again across a restart", 1, with(at(100), durable, func(w *world) {
			w.restart()
			w.consume(behind(0, 100), durable)
			w.copyOn(0).Consumers[0].Created = w.time()
		}), nil},
		{"deleted", 1, with(at(100), durable, gone), nil},
		{"gone after a restart", 1, with(at(100), durable, func(w *world) { w.restart(); gone(w) }), ids("consumer_vanished")},
		{"forgotten by the meta group at a restart, and deleted as an orphan", 3, with(at(100), durable, func(w *world) {
			w.restart()
			w.each(orders, func(s *snapshot.Stream) { s.Consumers[0].Leader, s.Consumers[0].Peers = "", 0 })
			w.watch(30 * time.Second)
			gone(w)
		}), ids("consumer_vanished")},
		{"forgotten at a restart, and deleted once there is a meta leader", 3, with(at(100), durable, func(w *world) {
			w.restart()
			w.metaLeader = ""
			w.each(orders, func(s *snapshot.Stream) { s.Consumers[0].Leader, s.Consumers[0].Peers = "", 0 })
			w.watch(3 * time.Second)
			w.metaLeader = "n1"
			gone(w)
		}), ids("consumer_vanished")},
		{"gone from a lone copy whose server is the first to be back", 3, backFirst(func(w *world) { w.restart(w.nodes[1:]...) }), ids("consumer_vanished")},
		{"gone from a lone copy while the other servers were out of reach", 3, backFirst(func(w *world) {
			w.nodes[1].down, w.nodes[2].down = false, false
			w.watch(3 * time.Second)
			w.restart(w.nodes[1:]...)
		}), nil},
		{"deleted after a restart, while it had no leader", 3, with(at(100), durable, func(w *world) {
			w.restart()
			w.each(orders, func(s *snapshot.Stream) { s.Consumers[0].Leader = "" })
			w.watch(30 * time.Second)
			gone(w)
		}), nil},
		{"gone after a restart, with the exporter down", 1, with(at(100), durable, func(w *world) {
			w.restart()
			gone(w)
			w.restartExporter()
		}), ids("consumer_vanished")},
		{"in memory, and gone after a restart", 1, with(at(100), snapshot.ConsumerConfig{Durable: true, Memory: true}, func(w *world) {
			w.restart()
			gone(w)
		}), nil},
	})
}

func TestDriftIsExactAndPositiveOnlyWhenConfirmed(t *testing.T) {
	w := newWorld(1)
	w.place(orders, streamConfig{}, w.holding(math.MaxUint64-100, math.MaxUint64-1))
	w.consume(at(math.MaxUint64), durable)
	w.poll()
	if drift := w.report.Streams[0].Consumers[0].Drift; drift != 0 || w.verdicts(&invariant.ConsumerAhead)[invariant.Unknown] != 1 {
		t.Errorf("after one look: drift %v, verdicts %v", drift, w.verdicts(&invariant.ConsumerAhead))
	}
	w.watch(4 * time.Second)
	if drift := w.report.Streams[0].Consumers[0].Drift; drift != 1 || w.finding(t, "consumer_ahead").Evidence.Size != 1 {
		t.Errorf("drift %v, found %+v", drift, w.found)
	}
}

func TestEvictedCount(t *testing.T) {
	filtered := snapshot.ConsumerConfig{Durable: true, Filters: []string{"orders.eu"}}
	for name, c := range map[string]struct {
		config snapshot.ConsumerConfig
		then   func(w *world)
		want   uint64
	}{
		"idle":       {durable, func(w *world) { w.set(orders, w.holding(501, 600)); w.consume(behind(40, 100), durable) }, 460},
		"gap erased": {durable, func(w *world) { w.set(orders, w.holding(501, 600)); w.consume(pulled(600, 140), durable) }, 460},
		"kept up":    {durable, func(w *world) { w.set(orders, w.holding(501, 600)); w.consume(at(600), durable) }, 0},
		"purged":     {durable, func(w *world) { w.set(orders, w.holding(101, 100)); w.consume(pulled(100, 40), durable) }, 0},
		"deleted, then the exporter restarted": {durable, func(w *world) {
			w.set(orders, w.holding(61, 100))
			w.consume(behind(40, 40), durable)
			w.poll()
			w.restartExporter()
		}, 0},
		"skipped by a filtered mirror": {durable, func(w *world) {
			w.each(orders, func(s *snapshot.Stream) {
				s.Config.Origins = []snapshot.Origin{{Name: "ALL", Mirror: true, Filtered: true}}
			})
			w.set(orders, w.holding(501, 600))
			w.consume(pulled(600, 200), durable)
		}, 0},
		"filter missed": {filtered, func(w *world) {
			w.consume(behind(40, 30), filtered)
			w.poll()
			w.set(orders, w.holding(51, 150))
		}, 0},
		"filter hit, and new messages keep the count up": {filtered, func(w *world) {
			w.set(orders, w.holding(71, 170))
			w.consume(behind(40, 100), filtered)
		}, 30},
		"filter hit": {filtered, func(w *world) { w.set(orders, w.holding(501, 600)); w.consume(behind(40, 0), filtered) }, 60},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(1)
			w.place(orders, streamConfig{MaxMessages: 100}, w.holding(1, 100))
			w.consume(behind(40, 60), c.config)
			w.poll()
			c.then(w)
			w.watch(5 * time.Second)
			if got := w.report.Streams[0].Consumers[0].Evicted; got != c.want || (len(w.found) == 1) != (c.want > 0) {
				t.Errorf("evicted %d, want %d; found %+v", got, c.want, w.found)
			}
		})
	}
}

func TestAConsumerThatStartsOnALaggingReplicaMissesNothing(t *testing.T) {
	w := newWorld(1)
	w.place(orders, streamConfig{MaxMessages: 10}, w.holding(105, 114))
	w.watch(3 * time.Second)
	caughtUp, start := w.copyOn(0).State, pulled(102, 0)
	start.Pending = 10
	w.consume(start, durable)
	w.copyOn(0).Consumers[0].Created = w.time()
	w.copyOn(0).State.First, w.copyOn(0).State.Last = 103, 112
	w.between = func() { w.set(orders, caughtUp) }
	w.watch(5 * time.Second)
	w.expect(t)

	w.between = nil
	w.set(orders, w.holding(108, 117))
	w.watch(5 * time.Second)
	if got := w.report.Streams[0].Consumers[0].Evicted; got != 3 {
		t.Errorf("three more messages evicted %d", got)
	}
}

func TestEvictedCountOfAWorkQueue(t *testing.T) {
	for name, c := range map[string]struct {
		// first is the stream's first sequence at each read of streams alone, once 600 are published.
		first           []uint64
		handedOut, want uint64
	}{
		"one is acknowledged after the last eviction": {[]uint64{502}, 1, 500},
		"the worker drains what is left":              {[]uint64{501, 601}, 100, 400},
		"the operator purges what is left":            {[]uint64{501, 601}, 0, 500},
		"the worker keeps up":                         {[]uint64{501, 601}, 600, 0},
		"purged":                                      {[]uint64{601}, 0, 0},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(1)
			w.place(orders, streamConfig{Retention: snapshot.WorkQueue, MaxMessages: 100}, w.holding(1, 100))
			w.consume(behind(0, 100), durable)
			w.poll()
			w.streamsOnly = true
			for _, first := range c.first {
				w.set(orders, w.holding(first, 600))
				w.poll()
			}
			w.streamsOnly = false
			consumer := pulled(w.copyOn(0).State.Removed(), c.handedOut)
			consumer.Pending = w.copyOn(0).State.Messages
			w.consume(consumer, durable)
			w.watch(5 * time.Second)
			if got := w.report.Streams[0].Consumers[0].Evicted; got != c.want {
				t.Errorf("evicted %d, want %d", got, c.want)
			}
		})
	}
}

func TestAPurgeOfAFewFromANearlyFullWorkQueueEvictsNothing(t *testing.T) {
	for _, filters := range [][]string{nil, {"orders.eu"}} {
		w, worker := newWorld(1), snapshot.ConsumerConfig{Durable: true, Filters: filters}
		w.place(orders, streamConfig{Retention: snapshot.WorkQueue, MaxMessages: 1000}, w.holding(5001, 5990))
		w.consume(behind(5000, 990), worker)
		w.watch(3 * time.Second)
		w.trim(30)
		w.consume(behind(5000, 960), worker)
		w.watch(3 * time.Second)
		w.expect(t)
	}
}

// pulled is a consumer that got to a sequence with fewer deliveries than that.
func pulled(seq, deliveries uint64) snapshot.Consumer {
	c := at(seq)
	c.Delivered.Consumer = deliveries
	return c
}

// BenchmarkChecks times one cycle at 100,000 busy consumers: lining up, every check, the marks and the report.
func BenchmarkChecks(b *testing.B) {
	w := newWorld(1)
	for s := range 1000 {
		key := fmt.Sprint("APP/S", s)
		w.place(key, streamConfig{MaxMessages: 1 << 40}, w.holding(1, 1<<30))
		for c := range 100 {
			consumer := behind(1, 1<<30-1)
			consumer.Name, consumer.Config, consumer.Waiting = fmt.Sprint("worker-", c), &durable, 1
			w.nodes[0].streams[key].Consumers = append(w.nodes[0].streams[key].Consumers, consumer)
		}
	}
	w.poll()
	w.aroundJudge = func(judge func()) { b.StartTimer(); judge(); b.StopTimer() }
	b.ReportAllocs()
	b.ResetTimer()
	b.StopTimer()
	for range b.N {
		for _, s := range w.nodes[0].streams {
			for i := range s.Consumers {
				c := &s.Consumers[i]
				c.Delivered.Stream, c.Delivered.Consumer, c.Pending = c.Delivered.Stream+1, c.Delivered.Consumer+1, c.Pending-1
			}
		}
		w.poll()
	}
	if held := w.verdicts(&invariant.ConsumerAhead)[invariant.Holds]; held != 100_000 {
		b.Fatalf("%d consumers were checked", held)
	}
}

func TestEvictionBesideOtherRemovals(t *testing.T) {
	overrun := func(config streamConfig) func(*world) {
		return seen(config, func(w *world) {
			w.consume(behind(40, 60), durable)
			w.poll()
			w.set(orders, w.holding(501, 600))
			w.consume(behind(40, 100), durable)
		})
	}
	tell(t, []story{
		{"max_msgs, where TTLs are allowed", 1, overrun(streamConfig{MaxMessages: 100, SelfDeleting: true}), ids("unread_evicted")},
		{"max_bytes, far from a per-subject limit", 1, overrun(streamConfig{MaxBytes: 10_000, MaxPerSubject: 1e6}), ids("unread_evicted")},
		{"TTLs, far from max_msgs", 1, overrun(streamConfig{MaxMessages: 1000, SelfDeleting: true}), nil},
		{"a per-subject limit, far from max_msgs", 1, overrun(streamConfig{MaxMessages: 1000, MaxPerSubject: 100}), nil},
	})
}
