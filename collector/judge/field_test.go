package judge_test

import (
	"testing"
	"time"

	"github.com/jetstream-exporter/jetstream-exporter/collector/invariant"
	"github.com/jetstream-exporter/jetstream-exporter/collector/snapshot"
)

type streamConfig = snapshot.StreamConfig

// The figures come from public reports in the tracker of nats-io/nats-server, and one in that of numaproj/numaflow.
// What must be found is model-labelled, and the cases were not reproduced on real servers.
func TestFieldReports(t *testing.T) {
	tell(t, []story{
		{"numaflow 1883: a consumer far ahead", 3, func(w *world) {
			w.place(orders, streamConfig{Replicas: 3, MaxMessages: 100_000}, w.holding(226_498_356, 226_598_355))
			c := at(264_153_054)
			c.Delivered.Consumer = 221_160_045
			w.consume(c, durable)
		}, ids("consumer_ahead")},

		{"7693: store gone, never seen before", 1, func(w *world) {
			w.place(orders, streamConfig{}, snapshot.State{})
			w.consume(at(1844), durable)
		}, ids("consumer_ahead")},

		{"7693: store gone, seen before", 1, func(w *world) {
			w.place(orders, streamConfig{}, w.holding(1, 1844))
			w.consume(at(1844), durable)
			w.poll()
			w.restart()
			w.set(orders, snapshot.State{})
		}, ids("consumer_ahead", "stream_reset")},

		{"4875: the leader starts counting again", 3, func(w *world) {
			w.place(orders, streamConfig{Replicas: 3, Retention: snapshot.Interest}, w.holding(23_001, 23_000))
			w.consume(at(23_000), durable)
			w.watch(3 * time.Second)
			w.restart(w.nodes[0])
			leader := w.nodes[0].streams[orders]
			var last uint64
			w.watch(5*time.Second, func() { last += 10; leader.State = w.holding(last+1, last) })
		}, ids("consumer_ahead", "replica_diverged", "stream_reset")},

		{"8368: new messages get lower numbers", 3, func(w *world) {
			w.place(orders, streamConfig{Replicas: 3}, w.holding(1, 24_442))
			w.poll()
			w.restart()
			w.set(orders, w.holding(1, 19_126))
		}, ids("stream_reset")},

		{"4196: a purge is replayed in full on one server", 3, func(w *world) {
			w.place(orders, streamConfig{Replicas: 3}, w.holding(1, 20_000))
			w.poll()
			w.restart(w.nodes[0])
			w.lead(orders, "n2")
			w.nodes[0].streams[orders].State = w.holding(20_001, 20_000)
		}, ids("messages_vanished", "replica_diverged")},

		{"6888: the stream is gone after kills", 3, func(w *world) {
			w.place(orders, streamConfig{Replicas: 3}, w.holding(1, 50))
			w.poll()
			w.restart()
			w.remove()
		}, ids("stream_vanished")},

		{"2083: age empties the stream under a blocked consumer", 1, func(w *world) {
			w.place(orders, streamConfig{MaxAge: time.Minute}, w.holding(101, 100))
			w.now = w.now.Add(2 * time.Minute)
			w.consume(snapshot.Consumer{Delivered: snapshot.Position{Stream: 10, Consumer: 20}, AckPending: 10, Redelivered: 10},
				snapshot.ConsumerConfig{Durable: true, MaxAckPending: 10, AckWait: time.Second})
		}, ids("unread_evicted")},

		{"5608: more pending than exist", 1, func(w *world) {
			w.place(orders, streamConfig{}, w.holding(1, 5670))
			w.consume(snapshot.Consumer{Pending: 5803}, durable)
		}, ids("pending_miscounted")},

		{"3368: one server keeps old messages", 3, func(w *world) {
			w.place(orders, streamConfig{Replicas: 3, Retention: snapshot.Interest}, w.holding(1001, 1000))
			w.lead(orders, "n2")
			w.nodes[0].streams[orders].State = w.holding(370, 1000)
		}, ids("replica_diverged")},

		{"3192: a follower stops following", 5, func(w *world) {
			w.place(orders, streamConfig{Replicas: 3}, w.holding(574_579, 638_998))
			w.nodes[0].streams[orders].Peers[1] = snapshot.Peer{Name: "n3", Lag: 111_300, Active: 14*time.Hour + 38*time.Minute}
			delete(w.nodes[2].streams, orders)
		}, ids("replica_stuck")},

		{"6403: the meta group counts twice the servers", 5, func(w *world) {
			w.metaLeader, w.metaSize = "", 10
		}, ids("meta_peers_missing", "no_leader")},

		{"6290: a backlog with no client", 1, func(w *world) {
			w.place(orders, streamConfig{}, w.holding(16_000_000, 16_090_000))
			c := at(16_068_080)
			c.AckFloor.Stream, c.Pending = 16_057_495, 6
			w.consume(c, snapshot.ConsumerConfig{Durable: true, Filters: []string{"orders.eu"}})
		}, nil},

		{"8036: durables replay after a power cut", 1, func(w *world) {
			w.place(orders, streamConfig{}, w.holding(1, 9000))
			w.consume(at(9000), durable)
			w.poll()
			w.restart()
			c := at(1)
			c.Pending = 8999
			w.consume(c, durable)
		}, ids("consumer_rewound")},

		{"2873: an interest stream grows although all is acknowledged", 1, func(w *world) {
			last := uint64(4_136_841)
			w.place(orders, streamConfig{Retention: snapshot.Interest}, w.holding(4_000_000, last))
			w.watch(pastEveryHold, func() {
				last++
				w.set(orders, w.holding(4_000_000, last))
				c := at(last)
				c.Waiting = 5
				w.consume(c, snapshot.ConsumerConfig{Durable: true, Filters: []string{"orders.eu"}})
			})
		}, ids("acked_retained")},

		{"6206: a leaf is wiped under the hub's source", 1, func(w *world) {
			leaf := w.add("leaf")
			leaf.domain = "edge"
			w.place(orders, streamConfig{}, w.holding(1, 994), leaf)
			w.copy("APP/ALL", snapshot.Link{Name: "ORDERS", API: "$JS.edge.API"}, w.holding(1, 994))
			w.watch(3 * time.Second)
			w.restart(leaf)
			w.place(orders, streamConfig{}, w.holding(1, 79), leaf)
		}, ids("origin_reset", "stream_reset")},

		{"8630: a source across accounts stops but looks well", 1, func(w *world) {
			last := uint64(500)
			w.place("SHOP/ORDERS", streamConfig{}, w.holding(1, last))
			w.copy("APP/ALL", snapshot.Link{Name: "ORDERS", API: "shop.api", Seq: 500, Active: time.Second / 2}, w.holding(1, 500))
			w.watch(pastEveryHold, func() { last++; w.set("SHOP/ORDERS", w.holding(1, last)) })
		}, ids("mirror_stalled")},

		{"4998: a message that used up its deliveries stays", 1, func(w *world) {
			w.place(orders, streamConfig{Retention: snapshot.Interest}, w.holding(1, 1))
			w.consume(snapshot.Consumer{Delivered: snapshot.Position{Stream: 1, Consumer: 3}, Redelivered: 1, Waiting: 1},
				snapshot.ConsumerConfig{Durable: true, MaxDeliver: 3})
		}, nil},

		{"6874: single deliveries count as redelivered", 1, func(w *world) {
			w.place(orders, streamConfig{}, w.holding(1, 10))
			w.consume(snapshot.Consumer{Delivered: snapshot.Position{Stream: 10, Consumer: 10}, Redelivered: 10, AckPending: 10},
				snapshot.ConsumerConfig{Durable: true, MaxDeliver: 1, AckWait: time.Hour})
		}, nil},

		{"8140: a follower's pending count is stale", 3, func(w *world) {
			w.place(orders, streamConfig{Replicas: 3}, w.holding(1, 68_500))
			w.consume(at(68_500), durable)
			w.nodes[1].streams[orders].Consumers[0].Pending = 67_400
		}, nil},
	})
}

// A 2.15.3 cluster showed these figures once, after a delete and a restore. No recipe brings them back.
func TestTwoReplicasKeepTheOldConsumerOfARestoredStream(t *testing.T) {
	w := newWorld(3)
	w.place(orders, streamConfig{Replicas: 3}, w.holding(1, 11))
	w.consume(at(15), durable)
	w.lead(orders, "n3")
	restored := w.copyOn(2)
	restored.Created = restored.Created.Add(539 * time.Millisecond)
	restored.Consumers[0].Delivered, restored.Consumers[0].AckFloor = at(10).Delivered, at(10).AckFloor
	w.watch(20 * time.Second)
	w.expect(t, "consumer_ahead")
}

// copy makes a mirror or source on the first server.
func (w *world) copy(key string, link snapshot.Link, state snapshot.State) *snapshot.Stream {
	w.place(key, streamConfig{Origins: []snapshot.Origin{{Name: link.Name, API: link.API, Mirror: link.Mirror, Filtered: link.Filter != ""}}}, state)
	copied := w.nodes[0].streams[key]
	copied.Links = []snapshot.Link{link}
	return copied
}

// A 2.10.22 interest stream counted two messages too many for seven seconds under traffic, and lost none.
func TestABusyStreamsMiscountPagesOnlyIfItLasts(t *testing.T) {
	for lasts, want := range map[time.Duration][]invariant.ID{7 * time.Second: nil, 25 * time.Second: ids("state_impossible")} {
		w := newWorld(1)
		state := w.holding(1463, 1467)
		state.Messages += 2
		w.place(orders, streamConfig{Retention: snapshot.Interest}, state)
		w.watch(lasts, func() { state.Last++; state.Messages++; w.set(orders, state) })
		w.set(orders, w.holding(state.Last+1, state.Last))
		w.watch(time.Minute)
		w.expect(t, want...)
	}
}

// A 2.11.17 follower came back from kill -9 with one message fewer, just after its per-subject limit was raised.
func TestAReplicaThatDropsAMessageOneWriteEarlyPagesOnlyIfThatLasts(t *testing.T) {
	for lasts, want := range map[time.Duration][]invariant.ID{3 * time.Second: nil, 10 * time.Second: ids("messages_vanished", "replica_diverged")} {
		w := newWorld(3)
		state := w.holding(33, 44)
		state.Messages, state.Subjects = 9, 3
		w.place(orders, streamConfig{Replicas: 3, MaxPerSubject: 3}, state)
		w.watch(3 * time.Second)
		w.restart(w.nodes[1])
		w.copyOn(1).State.Messages--
		w.watch(lasts)
		state.Last++
		w.set(orders, state)
		w.watch(time.Minute)
		w.expect(t, want...)
	}
}
