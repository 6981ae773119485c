package judge_test

import (
	"math"
	"testing"
	"time"

	"github.com/jetstream-exporter/jetstream-exporter/collector/report"
	"github.com/jetstream-exporter/jetstream-exporter/collector/snapshot"
)

// seen starts a story with a stream of 100 messages that the exporter has read.
func seen(config streamConfig, then func(w *world)) func(*world) {
	return func(w *world) {
		if w.metaSize > 0 && config.Replicas == 0 {
			config.Replicas = 3
		}
		w.place(orders, config, w.holding(1, 100))
		w.watch(3 * time.Second)
		then(w)
	}
}

// scaledUp gives a lone copy two more, with its time of creation, and all three a new state.
func scaledUp(to func(w *world, held snapshot.State) snapshot.State) func(*world) {
	return seen(streamConfig{Replicas: 1}, func(w *world) {
		lone := *w.copyOn(0)
		w.place(orders, streamConfig{Replicas: 3}, to(w, lone.State))
		w.each(orders, func(s *snapshot.Stream) { s.Created = lone.Created })
		w.lead(orders, "n2")
	})
}

// cutTo leaves the messages up to last as they were.
func (w *world) cutTo(last uint64) {
	w.each(orders, func(s *snapshot.Stream) { s.State.Last, s.State.Messages = last, last })
}

func (w *world) punch(holes uint64) {
	w.each(orders, func(s *snapshot.Stream) { s.State.Messages -= holes })
}

func (w *world) trim(oldest uint64) {
	w.each(orders, func(s *snapshot.Stream) {
		s.State.First, s.State.Messages = s.State.First+oldest, s.State.Messages-oldest
	})
}

func (w *world) assign(known bool) {
	w.each(orders, func(s *snapshot.Stream) { s.Assigned = known })
}

func (w *world) remake(last uint64) {
	w.now = w.now.Add(10 * time.Millisecond)
	w.place(orders, streamConfig{Replicas: len(w.nodes)}, w.holding(1, last))
}

func TestWhenTheLastSequenceFalls(t *testing.T) {
	file := streamConfig{}
	restoreAnew := func(w *world) {
		w.cutTo(50)
		w.each(orders, func(s *snapshot.Stream) { s.Created = w.time() })
	}
	tell(t, []story{
		{"recreated while the server stayed up", 1, seen(file, func(w *world) { w.remake(5) }), nil},
		{"recreated with the clock set back", 1, seen(file, func(w *world) {
			w.remake(5)
			w.each(orders, func(s *snapshot.Stream) { s.Created = s.Created.Add(-time.Hour) })
		}), nil},
		{"recreated just before a restart", 1, seen(file, func(w *world) { w.remake(5); w.restart() }), nil},
		{"deleted, then made again after a restart", 1, seen(file, func(w *world) {
			w.remove()
			w.poll()
			w.restart()
			w.remake(5)
		}), nil},
		{"recreated while one replica restarted", 3, seen(file, func(w *world) { w.restart(w.nodes[0]); w.remake(5) }), nil},
		{"restored", 1, seen(file, func(w *world) { w.cutTo(50) }), ids("stream_rewound")},
		{"restored, and restarted before that was confirmed", 1, seen(file, func(w *world) { w.cutTo(50); w.poll(); w.restart() }), ids("stream_rewound")},
		{"restored, and the exporter restarted too before that was confirmed", 1, seen(file, func(w *world) {
			w.cutTo(50)
			w.poll()
			w.restart()
			w.restartExporter()
		}), ids("stream_rewound")},
		{"restored, and later a tail lost", 1, seen(file, func(w *world) {
			w.cutTo(50)
			w.watch(6 * time.Second)
			w.restart()
			w.cutTo(30)
		}), ids("stream_reset", "stream_rewound")},
		{"restored under a new time of creation", 1, seen(file, restoreAnew), ids("stream_rewound")},
		{"restored under a new time of creation, and restarted, unwatched", 3, seen(file, func(w *world) {
			restoreAnew(w)
			w.restart()
			w.restartExporter()
		}), ids("stream_rewound")},
		{"tail lost after a restart took a restored stream's time of creation back", 1, seen(file, func(w *world) {
			w.restart()
			w.each(orders, func(s *snapshot.Stream) { s.Created = s.Created.Add(-time.Second) })
			w.cutTo(50)
		}), ids("stream_reset")},
		{"an interest stream forgets sequences that it never stored", 1, seen(streamConfig{Retention: snapshot.Interest}, func(w *world) {
			w.set(orders, w.holding(119, 118))
			w.poll()
			w.restart()
			w.set(orders, w.holding(116, 115))
			w.consume(at(115), durable)
		}), ids("stream_rewound")},
		{"an interest stream forgets sequences that no filter matched", 1, seen(streamConfig{Retention: snapshot.Interest}, func(w *world) {
			w.set(orders, w.holding(126, 125))
			w.consume(at(105), durable)
			w.poll()
			w.restart()
			w.set(orders, w.holding(106, 105))
		}), ids("stream_rewound")},
		{"a restore that fills the stream by fits and starts, its consumer already there", 1, func(w *world) {
			w.nodes[0].version = "2.15.3"
			backup := w.holding(1, 100)
			w.watch(time.Minute)
			w.place(orders, file, snapshot.State{})
			w.consume(at(100), durable)
			for w.watch(3 * time.Second); w.nodes[0].streams[orders].State.Last < 100; w.watch(4 * time.Second) {
				backup.Last = w.nodes[0].streams[orders].State.Last + 10
				backup.Messages = backup.Last
				w.set(orders, backup)
			}
		}, nil},
		{"a dead server's lone copy starts over on another", 3, seen(streamConfig{Replicas: 1}, func(w *world) {
			dead, heir := w.nodes[0], w.nodes[1]
			dead.down, w.metaLeader = true, heir.name
			w.watch(5 * time.Second)
			heir.streams, dead.streams = dead.streams, nil
			w.lead(orders, heir.name)
			w.set(orders, w.holding(1, 10))
			w.watch(5 * time.Second)
			w.restart(dead)
		}), ids("stream_reset")},
		{"scaled down onto a follower that was away", 3, seen(file, func(w *world) {
			w.nodes[2].down = true
			w.copyOn(0).State, w.copyOn(1).State = w.holding(1, 120), w.holding(1, 120)
			w.watch(3 * time.Second)
			w.restart(w.nodes[2])
			clear(w.nodes[0].streams)
			clear(w.nodes[1].streams)
			w.copyOn(2).Config = &streamConfig{Retention: snapshot.Limits, Replicas: 1}
			w.lead(orders, "n3")
		}), ids("stream_reset")},
		{"scaled up", 3, scaledUp(func(_ *world, held snapshot.State) snapshot.State { return held }), nil},
		{"scaled up onto empty replicas", 3, scaledUp(func(w *world, _ snapshot.State) snapshot.State { return w.holding(1, 3) }), ids("stream_reset")},
		{"scaled up onto empty replicas that pass its old end", 3, scaledUp(func(w *world, _ snapshot.State) snapshot.State {
			return w.holding(1, 300)
		}), ids("stream_reset")},
		{"restored to more replicas", 3, scaledUp(func(_ *world, held snapshot.State) snapshot.State {
			held.Last, held.Messages = 50, 50
			return held
		}), ids("stream_rewound")},
		{"started over after a quorum restarted, while one stayed up", 3, seen(file, func(w *world) {
			w.restart(w.nodes[0], w.nodes[1])
			w.set(orders, w.holding(1, 5))
		}), ids("stream_reset")},
		{"wiped and made again by a server with a new name", 1, seen(file, func(w *world) {
			w.restart()
			w.nodes[0].name = "another-container"
			w.remake(5)
		}), ids("stream_reset")},
		{"another server that has long been running answers at the address", 1, seen(file, func(w *world) {
			w.nodes[0].name, w.nodes[0].runs = "staging", 9
			w.remake(5)
		}), nil},
		{"recreated while its server was cut off, which still has the old consumer", 3, seen(streamConfig{Replicas: 1}, func(w *world) {
			w.consume(at(100), durable)
			old := w.nodes[0].streams[orders]
			w.remove()
			w.place(orders, file, w.holding(1, 5), w.nodes[1])
			w.poll()
			w.nodes[0].streams[orders] = old
			w.watch(20 * time.Second)
			delete(w.nodes[0].streams, orders)
		}), nil},
		{"deleted, and restored after a restart", 1, seen(file, func(w *world) {
			backup := w.nodes[0].streams[orders]
			w.remove()
			w.poll()
			w.restart()
			w.watch(5 * time.Second)
			w.nodes[0].streams[orders] = backup
			w.cutTo(50)
		}), ids("stream_rewound")},
		{"fell with a consumer ahead", 1, seen(file, func(w *world) { w.consume(at(100), durable); w.cutTo(50) }), ids("consumer_ahead", "stream_reset")},
		{"fell on a failing store", 1, seen(file, func(w *world) { w.nodes[0].storeError = report.ReadOnly; w.cutTo(50) }), ids("stream_reset")},
		{"fell to 0", 1, seen(file, func(w *world) { w.set(orders, snapshot.State{}) }), ids("stream_reset")},
		{"tail lost", 1, seen(file, func(w *world) { w.restart(); w.cutTo(50) }), ids("stream_reset")},
		{"tail lost while the exporter was down", 1, seen(file, func(w *world) { w.restart(); w.cutTo(50); w.restartExporter() }), ids("stream_reset")},
		{"tail lost after a restart moved the time of creation", 1, seen(file, func(w *world) {
			w.restart()
			moved := w.time()
			w.watch(3 * time.Second)
			w.restart()
			w.each(orders, func(s *snapshot.Stream) { s.Created = moved })
			w.cutTo(50)
		}), ids("stream_reset")},
		{"time of creation moved, unwatched, with nothing lost", 1, seen(file, func(w *world) {
			w.restart()
			w.each(orders, func(s *snapshot.Stream) { s.Created = w.time() })
			w.restart()
			w.restartExporter()
		}), nil},
		{"wiped and made again", 1, seen(file, func(w *world) { w.restart(); w.remake(5) }), ids("stream_reset")},
		{"wiped, made again and already past the old mark", 3, seen(file, func(w *world) { w.restart(); w.remake(500) }), ids("stream_reset")},
		{"emptied by a crash and already past the old mark", 3, seen(file, func(w *world) {
			w.restart()
			w.set(orders, w.holding(1, 500))
		}), ids("stream_reset")},
		{"seen below the old mark only once", 3, seen(file, func(w *world) {
			w.restart()
			w.set(orders, w.holding(1, 30))
			w.poll()
			w.set(orders, w.holding(400, 500))
		}), ids("stream_reset")},
		{"made again while the exporter was down", 1, seen(file, func(w *world) {
			w.restart()
			w.remake(5)
			w.now = w.now.Add(time.Second)
			w.restartExporter()
		}), ids("stream_rewound")},
		{"a memory stream after a restart", 3, seen(streamConfig{Memory: true}, func(w *world) {
			w.restart()
			w.set(orders, snapshot.State{})
		}), ids("stream_rewound")},
		{"a limit uncovers a message from a leader whose clock was fast", 3, seen(file, func(w *world) {
			w.restart()
			w.trim(1)
			w.each(orders, func(s *snapshot.Stream) { s.State.FirstTime, s.Config.MaxMessages = w.time().Add(time.Hour), 99 })
		}), nil},
		{"a new leader that replays its log slowly", 3, seen(file, func(w *world) {
			w.restart()
			var last uint64
			w.watch(50*time.Second, func() { last += 2; w.cutTo(last) })
			w.cutTo(100)
		}), nil},
		{"a booting server that names itself leader", 3, seen(file, func(w *world) {
			w.restart(w.nodes[2])
			booting := w.nodes[2].streams[orders]
			booting.Leader, booting.Peers, booting.State = "n3", nil, snapshot.State{}
			w.watch(20 * time.Second)
			booting.State = w.nodes[0].streams[orders].State
			w.lead(orders, "n1")
		}), nil},
		{"a deposed leader that still claims", 3, seen(file, func(w *world) {
			w.lead(orders, "n2")
			deposed := w.nodes[0].streams[orders]
			deposed.Leader = "n1"
			w.nodes[1].streams[orders].State, w.nodes[2].streams[orders].State = w.holding(1, 200), w.holding(1, 200)
			w.poll()
			w.nodes[1].down = true
			w.watch(20 * time.Second)
			w.nodes[1].down = false
			w.set(orders, w.holding(1, 200))
			w.lead(orders, "n2")
		}), nil},
		{"at 0 with the time of a last message, never seen before", 1, func(w *world) {
			w.place(orders, file, snapshot.State{LastTime: w.time()})
		}, ids("stream_reset")},
		{"one lower at the top of uint64", 1, func(w *world) {
			w.place(orders, file, w.holding(math.MaxUint64-10, math.MaxUint64))
			w.poll()
			w.restart()
			w.each(orders, func(s *snapshot.Stream) { s.State.Last--; s.State.Messages-- })
		}, ids("stream_reset")},
	})
}

func TestWhenMessagesGoAcrossARestart(t *testing.T) {
	file := streamConfig{}
	subjects := func(w *world, n uint64) { w.each(orders, func(s *snapshot.Stream) { s.State.Subjects = n }) }
	roomy := streamConfig{MaxAge: time.Hour, MaxMessages: 1000, MaxBytes: 1 << 30}
	lockedRoomy := streamConfig{MaxAge: time.Hour, DenyDelete: true, DenyPurge: true}
	written := func(w *world, keysLeft uint64) {
		subjects(w, 100)
		w.poll()
		w.restart()
		w.cutTo(500)
		w.punch(500 - keysLeft)
		subjects(w, keysLeft)
	}
	tell(t, []story{
		{"a hole", 1, seen(file, func(w *world) { w.restart(); w.punch(50) }), ids("messages_vanished")},
		{"a hole, and more published", 1, seen(file, func(w *world) {
			w.restart()
			w.cutTo(400)
			w.punch(50)
		}), ids("messages_vanished")},
		{"deletes with no restart", 1, seen(file, func(w *world) { w.punch(50) }), nil},
		{"a purge", 1, seen(file, func(w *world) { w.set(orders, w.holding(101, 100)); w.restart() }), nil},
		{"emptied though purges and deletes are denied", 1, seen(streamConfig{DenyDelete: true, DenyPurge: true}, func(w *world) {
			w.set(orders, w.holding(101, 100))
			w.restart()
		}), ids("messages_vanished")},
		{"a hole with no restart, though purges and deletes are denied", 1, seen(streamConfig{DenyDelete: true, DenyPurge: true}, func(w *world) {
			w.punch(50)
		}), ids("messages_vanished")},
		{"trimmed by a limit that was set for a moment, as purges and deletes are denied", 1, seen(streamConfig{DenyDelete: true, DenyPurge: true}, func(w *world) {
			w.trim(40)
		}), ids("stream_rewound")},
		{"trimmed like that, and restarted before it was confirmed", 1, seen(streamConfig{DenyDelete: true, DenyPurge: true}, func(w *world) {
			w.trim(40)
			w.poll()
			w.restart()
		}), ids("stream_rewound")},
		{"purged and sealed, unwatched", 1, seen(file, func(w *world) {
			w.set(orders, w.holding(101, 100))
			w.each(orders, func(s *snapshot.Stream) {
				s.Config = &streamConfig{Retention: snapshot.Limits, Replicas: 1, DenyDelete: true, DenyPurge: true}
			})
			w.restart()
			w.restartExporter()
		}), nil},
		{"the oldest are gone", 1, seen(file, func(w *world) { w.restart(); w.trim(40) }), ids("stream_rewound")},
		{"the oldest are gone, under a limit", 1, seen(streamConfig{MaxAge: time.Second}, func(w *world) { w.restart(); w.trim(40) }), nil},
		{"the oldest are gone, far from every limit", 1, seen(roomy, func(w *world) { w.restart(); w.trim(40) }), ids("stream_rewound")},
		{"the oldest are gone from a locked stream whose limit may have been lower", 1, seen(lockedRoomy, func(w *world) {
			w.restart()
			w.trim(40)
		}), ids("stream_rewound")},
		{"the oldest expire during a long outage", 1, seen(roomy, func(w *world) { w.now = w.now.Add(time.Hour); w.restart(); w.trim(40) }), nil},
		{"the oldest make room after a restart", 1, seen(roomy, func(w *world) { w.restart(); w.cutTo(1040); w.trim(40) }), nil},
		{"keys are gone from a bucket that is written to", 1, seen(bucket, func(w *world) { written(w, 60) }), ids("stream_rewound")},
		{"all keys are left in a bucket that is written to", 1, seen(bucket, func(w *world) { written(w, 100) }), nil},
		{"one delete", 1, seen(file, func(w *world) { w.punch(1); w.restart() }), ids("stream_rewound")},
		{"a purged subject", 1, seen(file, func(w *world) {
			subjects(w, 2)
			w.poll()
			subjects(w, 1)
			w.punch(50)
			w.restart()
		}), ids("stream_rewound")},
		{"purged messages come back with their holes", 1, seen(file, func(w *world) {
			w.set(orders, w.holding(91, 100))
			w.poll()
			w.restart()
			w.each(orders, func(s *snapshot.Stream) { s.State.First, s.State.FirstTime, s.State.Messages = 1, s.Created, 80 })
		}), nil},
		{"a hole while the exporter was down", 1, seen(file, func(w *world) { w.restart(); w.punch(50); w.restartExporter() }), ids("stream_rewound")},
		{"keys overwritten", 1, seen(streamConfig{MaxPerSubject: 1}, func(w *world) { w.cutTo(150); w.punch(50); w.restart() }), nil},
		{"acknowledged", 1, seen(streamConfig{Retention: snapshot.WorkQueue}, func(w *world) { w.punch(50); w.restart() }), nil},
	})
}

func TestRoutineDeletesBeforeARestartAreNoLoss(t *testing.T) {
	w := newWorld(1)
	w.place(orders, streamConfig{}, w.holding(1, 10000))
	w.watch(time.Minute, func() { w.punch(5) })
	w.punch(5)
	w.restart()
	w.watch(time.Minute, func() { w.punch(5) })
	w.expect(t, "stream_rewound")
}

func TestAFallSeenOnceWithoutARestartIsReported(t *testing.T) {
	w := newWorld(1)
	w.place(orders, streamConfig{}, w.holding(1, 100))
	w.watch(5 * time.Second)
	w.set(orders, w.holding(1, 30))
	w.poll()
	w.now = w.now.Add(time.Second)
	w.cutTo(130)
	w.watch(time.Minute)
	w.expect(t, "stream_rewound")
}
