package judge_test

import (
	"testing"
	"time"

	"github.com/jetstream-exporter/jetstream-exporter/collector/judge"
	"github.com/jetstream-exporter/jetstream-exporter/collector/snapshot"
)

func TestWhenAStreamGoes(t *testing.T) {
	file := streamConfig{}
	restoredOn := func(version string, lasts time.Duration) func(*world) {
		return func(w *world) {
			w.watch(time.Minute)
			for _, n := range w.nodes {
				// Of several, the server that takes the backup keeps its time of creation.
				if n.version = version; n.streams[orders] != nil && (n != w.nodes[0] || len(n.streams[orders].Peers) == 0) {
					n.streams[orders].Created = w.time()
				}
			}
			w.watch(lasts)
			w.remove()
		}
	}
	tenantGone := func(account string) func(*world) {
		return func(w *world) {
			w.place(account+"/ORDERS", file, w.holding(1, 100))
			w.watch(3 * time.Second)
			w.restart()
			clear(w.nodes[0].streams)
		}
	}
	tell(t, []story{
		{"deleted", 1, seen(file, func(w *world) { w.remove() }), nil},
		{"gone just after a restore", 3, seen(file, restoredOn("2.12.15", 2*time.Second)), ids("stream_rewound")},
		{"a lone copy, gone just after a restore", 3, seen(streamConfig{Replicas: 1}, restoredOn("2.14.10", 2*time.Second)), ids("stream_rewound")},
		{"deleted a while after a restore", 3, seen(file, restoredOn("2.12.15", 15*time.Second)), nil},
		{"deleted just after a restore that the server would not undo", 3, seen(file, restoredOn("2.15.3", 2*time.Second)), nil},
		{"made, used and deleted within seconds", 3, seen(file, func(w *world) {
			w.remove()
			w.poll()
			w.remake(5)
			w.copyOn(1).Created = w.time().Add(time.Second)
			w.watch(2 * time.Second)
			w.remove()
		}), nil},
		{"deleted as an orphan once its standalone server had joined a cluster", 1, seen(file, func(w *world) {
			w.add("n2")
			w.add("n3")
			for _, n := range w.nodes {
				n.cluster, w.metaLeader, w.metaSize = "east", "n2", 3
			}
			w.restart()
			w.watch(30 * time.Second)
			w.remove()
		}), ids("stream_rewound")},
		{"deleted while the exporter was down", 3, seen(file, func(w *world) { w.remove(); w.restartExporter() }), nil},
		{"deleted while one replica restarted", 3, seen(file, func(w *world) { w.restart(w.nodes[0]); w.remove() }), nil},
		{"gone after a quorum restarted, while one stayed up", 3, seen(file, func(w *world) {
			w.restart(w.nodes[0], w.nodes[1])
			w.remove()
		}), ids("stream_rewound")},
		{"shown for an instant by a meta group that then forgets it", 3, seen(file, func(w *world) {
			w.restart()
			w.lead(orders, "")
			w.poll()
			w.remove()
		}), ids("stream_vanished")},
		{"gone after a restart", 1, seen(file, func(w *world) { w.restart(); w.remove() }), ids("stream_vanished")},
		{"gone after a boot that set the clock", 1, seen(file, func(w *world) {
			w.restart()
			w.nodes[0].started = w.now.Add(-time.Hour)
			w.remove()
		}), ids("stream_vanished")},
		{"gone with its account, which the config file no longer has", 1, tenantGone("TENANT"), ids("stream_rewound")},
		{"gone with an operator's account, which a wiped server has not loaded", 1,
			tenantGone("ACSU3Q6LTLBVLGAQUONAGXJHVNWGSKKAUA7IY5TB4Z7PLEKSR5O6JTGR"), ids("stream_vanished")},
		{"deleted just before a restart, by the advisory", 1, seen(file, func(w *world) {
			deleted := snapshot.Advisory{Kind: snapshot.StreamDeleted, Account: "APP", Stream: "ORDERS"}
			w.advisories = []judge.Advisories{{Source: w.nodes[0].address, Counts: map[snapshot.Advisory]uint64{deleted: 1}}}
			w.restart()
			w.remove()
		}), nil},
		{"missing from a server that boots slowly", 1, seen(file, func(w *world) {
			n := w.nodes[0]
			kept := n.streams
			w.restart()
			n.health, n.streams = snapshot.HealthNotReady, nil
			w.watch(time.Minute)
			n.health, n.streams = snapshot.HealthOK, kept
		}), nil},
		{"gone while the exporter was down", 1, seen(file, func(w *world) {
			w.restart()
			w.remove()
			w.restartExporter()
		}), ids("stream_rewound")},
		{"gone while the exporter was suspended", 1, seen(file, func(w *world) {
			w.now = w.now.Add(time.Minute)
			w.restart()
			w.remove()
		}), ids("stream_rewound")},
		{"gone after a long outage, some time after the exporter was suspended", 1, seen(file, func(w *world) {
			w.now = w.now.Add(time.Minute)
			w.poll()
			w.nodes[0].down = true
			w.watch(time.Minute)
			w.restart()
			w.remove()
		}), ids("stream_vanished")},
		{"a lone copy, gone while the rest of the cluster stayed up", 3, seen(streamConfig{Replicas: 1}, func(w *world) {
			w.restart(w.nodes[0])
			w.remove()
		}), ids("stream_rewound")},
		{"a lone copy that the meta group forgot, cleaned up by its server", 3, seen(streamConfig{Replicas: 1}, func(w *world) {
			w.restart()
			w.assign(false)
			w.watch(30 * time.Second)
			w.remove()
		}), ids("stream_vanished")},
		{"a lone copy that the meta group forgot, never cleaned up", 3, seen(streamConfig{Replicas: 1}, func(w *world) {
			w.restart()
			w.assign(false)
		}), ids("no_leader")},
		{"a lone copy that the meta group forgot, made again elsewhere", 3, seen(streamConfig{Replicas: 1}, func(w *world) {
			w.restart()
			w.assign(false)
			w.watch(5 * time.Second)
			w.place(orders, file, w.holding(1, 5), w.nodes[1])
			w.lead(orders, "n2")
			w.nodes[0].streams[orders].Leader, w.nodes[0].streams[orders].Peers, w.nodes[1].streams[orders].Peers = "n1", nil, nil
			w.watch(25 * time.Second)
			delete(w.nodes[0].streams, orders)
		}), ids("stream_reset")},
		{"a lone copy, deleted once the meta group had replayed it", 3, seen(streamConfig{Replicas: 1}, func(w *world) {
			w.restart()
			w.assign(false)
			w.watch(20 * time.Second)
			w.assign(true)
			w.poll()
			w.remove()
		}), nil},
		{"a memory stream", 1, seen(streamConfig{Memory: true}, func(w *world) { w.restart(); w.remove() }), ids("stream_rewound")},
		{"its server is down", 1, seen(file, func(w *world) { w.nodes[0].down = true }), nil},
	})
}

func TestWhenShortLivedStreamsMeetARestart(t *testing.T) {
	// The account has a lasting stream, and makes ORDERS anew every few seconds.
	churning := func(times int, then func(*world)) func(*world) {
		return func(w *world) {
			w.place("APP/LASTING", streamConfig{Replicas: len(w.nodes)}, w.holding(1, 100))
			w.watch(time.Minute)
			for i := range times + 1 {
				if i%2 == 0 {
					w.remove()
					w.watch(2 * time.Second)
				}
				w.remake(5)
				w.watch(3 * time.Second)
			}
			then(w)
		}
	}
	deleted := func(w *world) { w.restart(); w.remove() }
	tell(t, []story{
		{"deleted", 1, churning(3, deleted), ids("stream_rewound")},
		{"deleted from a cluster", 3, churning(3, deleted), ids("stream_rewound")},
		{"made again", 1, churning(3, func(w *world) { w.restart(); w.remake(1) }), ids("stream_rewound")},
		{"two deletes are no routine", 1, churning(2, deleted), ids("stream_vanished")},
		{"gone at an age that none reached", 1, churning(3, func(w *world) { w.watch(time.Minute); deleted(w) }), ids("stream_vanished")},
		{"the lasting one is gone", 1, churning(3, func(w *world) { w.restart(); delete(w.nodes[0].streams, "APP/LASTING") }), ids("stream_vanished")},
		{"gone with all the others", 1, churning(3, func(w *world) {
			delete(w.nodes[0].streams, "APP/LASTING")
			w.poll()
			deleted(w)
		}), ids("stream_vanished")},
	})
}

func TestWhenAServerIsDowngraded(t *testing.T) {
	to := func(version string, then func(*world)) func(*world) {
		return func(w *world) {
			run := func(version string) {
				for _, n := range w.nodes {
					n.version = version
				}
			}
			run("2.12.15")
			seen(streamConfig{}, func(w *world) { run(version); w.restart(); then(w) })(w)
		}
	}
	blank := func(w *world) { w.set(orders, snapshot.State{}) }
	tell(t, []story{
		{"listed with no figures", 1, to("2.11.17", blank), ids("stream_rewound")},
		{"the origin of a mirror, through one more restart of server and exporter", 1, to("2.11.17", func(w *world) {
			w.copy("APP/COPY", snapshot.Link{Name: "ORDERS", Mirror: true}, w.holding(1, 100))
			blank(w)
			w.watch(time.Minute)
			w.restart()
			w.restartExporter()
		}), ids("stream_rewound")},
		{"listed with no figures to an exporter that restarted too", 1, to("2.11.17", func(w *world) { blank(w); w.restartExporter() }), ids("stream_rewound")},
		{"left out by a cluster", 3, to("2.11.17", (*world).remove), ids("stream_rewound")},
		{"left out by a cluster, to an exporter that restarted too", 3, to("2.11.17", func(w *world) { w.remove(); w.restartExporter() }), ids("stream_rewound")},
		{"lost by a cluster at a later restart", 3, to("2.11.17", func(w *world) { w.watch(time.Minute); w.restart(); w.remove() }), ids("stream_vanished")},
		{"gone from a standalone server", 1, to("2.11.17", (*world).remove), ids("stream_vanished")},
		{"its tail lost", 1, to("2.11.17", func(w *world) { w.cutTo(50) }), ids("stream_reset")},
		{"emptied by a version that sets nothing aside", 1, to("2.10.22", blank), ids("stream_reset")},
		{"emptied by an upgrade", 1, to("2.14.10", blank), ids("stream_reset")},
		{"emptied by a later restart", 1, to("2.11.17", func(w *world) { w.watch(time.Minute); w.restart(); blank(w) }), ids("stream_reset")},
	})
}

func TestWhenAStreamComesBackWithoutALeader(t *testing.T) {
	// Those that forget it list a copy of no group until they clean it up.
	forget := func(w *world, nodes ...*node) {
		w.lead(orders, "")
		for _, n := range nodes {
			copied := n.streams[orders]
			copied.Assigned, copied.Leader, copied.Peers = false, n.name, nil
		}
		w.watch(20 * time.Second)
		for _, n := range nodes {
			delete(n.streams, orders)
		}
		w.watch(5 * time.Second)
	}
	file := streamConfig{}
	tell(t, []story{
		{"all know it, and it is deleted", 3, seen(file, func(w *world) { w.restart(); forget(w); w.remove() }), nil},
		{"all know it, and it is deleted from one after another", 3, seen(file, func(w *world) {
			w.restart()
			forget(w)
			for _, n := range w.nodes {
				delete(n.streams, orders)
				w.poll()
			}
		}), nil},
		{"all know it, and it is deleted just after the exporter restarted", 3, seen(file, func(w *world) {
			w.restart()
			forget(w)
			w.restartExporter()
			w.watch(2 * time.Second)
			w.remove()
		}), nil},
		{"the last to boot is not seen to know it before it is deleted", 3, seen(file, func(w *world) {
			w.restart(w.nodes[:2]...)
			w.nodes[2].down = true
			forget(w)
			w.restart(w.nodes[2])
			w.remove()
		}), nil},
		{"two forget it, and the third follows them", 3, seen(file, func(w *world) {
			w.restart()
			forget(w, w.nodes[:2]...)
			w.remove()
		}), ids("stream_vanished")},
		{"two forget it, and the third does at its next restart", 3, seen(file, func(w *world) {
			w.restart()
			forget(w, w.nodes[:2]...)
			w.restart(w.nodes[2])
			w.watch(2 * time.Second)
			w.remove()
		}), ids("stream_vanished")},
		{"two forget it while the exporter is down", 3, seen(file, func(w *world) {
			w.restart()
			w.restartExporter()
			forget(w, w.nodes[:2]...)
			w.remove()
		}), ids("stream_rewound")},
		{"one restarts and forgets it, and those that stayed up follow", 3, seen(file, func(w *world) {
			w.restart(w.nodes[0])
			forget(w, w.nodes[0])
			w.remove()
		}), ids("stream_rewound")},
		{"deleted while one restarted, which cleans up its copy later", 3, seen(file, func(w *world) {
			w.restart(w.nodes[0])
			delete(w.nodes[1].streams, orders)
			delete(w.nodes[2].streams, orders)
			forget(w, w.nodes[0])
		}), nil},
	})
}

func TestWhenALeaderOutlivesItsFollowers(t *testing.T) {
	// A leader that has lost its quorum goes on claiming for 10 s or more.
	wipe := func(w *world, nodes ...*node) {
		w.restart(nodes...)
		for _, n := range nodes {
			clear(n.streams)
		}
		w.watch(3 * time.Second)
	}
	file := streamConfig{}
	tell(t, []story{
		{"all are wiped, the leader last", 3, seen(file, func(w *world) {
			wipe(w, w.nodes[1:]...)
			wipe(w, w.nodes[0])
		}), ids("stream_vanished")},
		{"all are wiped, the leader last, and the application makes it again", 3, seen(file, func(w *world) {
			wipe(w, w.nodes[1:]...)
			w.restart(w.nodes[0])
			w.remake(5)
		}), ids("stream_reset")},
		{"all are wiped one by one", 3, seen(file, func(w *world) {
			wipe(w, w.nodes[2])
			wipe(w, w.nodes[1])
			wipe(w, w.nodes[0])
		}), ids("stream_rewound")},
		{"the followers are wiped, and the leader follows their meta group", 3, seen(file, func(w *world) {
			wipe(w, w.nodes[1:]...)
			w.lead(orders, "")
			w.watch(5 * time.Second)
			w.remove()
		}), ids("stream_rewound")},
		{"the followers are wiped and catch up, and it is deleted", 3, seen(file, func(w *world) {
			wipe(w, w.nodes[1:]...)
			for _, n := range w.nodes[1:] {
				copied := *w.copyOn(0)
				n.streams[orders] = &copied
			}
			w.lead(orders, "n1")
			w.poll()
			w.remove()
		}), nil},
		{"made after restarts, and deleted before its followers are seen to have it", 3, func(w *world) {
			w.poll()
			w.restart()
			w.watch(time.Minute)
			w.remake(5)
			clear(w.nodes[1].streams)
			clear(w.nodes[2].streams)
			w.poll()
			w.remove()
		}, nil},
	})
}
