package healthy

import (
	"context"
	"fmt"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

var rewound = []string{"stream_rewound"}

// outageScenarios come back from a restart of all servers with less than the exporter last saw.
var outageScenarios = []scenario{
	{
		name:         "EXPIRED_WHILE_DOWN",
		setup:        func(s *scene) { s.create(streamConfig{MaxAge: downtime}) },
		round:        func(s *scene) { s.publish("a", 3) },
		beforeOutage: func(s *scene) { s.publish("a", 10); s.linger() },
		afterOutage: func(s *scene) {
			s.expect("all expired", func(got state) bool { return got.Msgs == 0 && got.LastSeq > 10 && got.FirstSeq == got.LastSeq+1 })
		},
	},
	{
		name:         "PURGED_LAST",
		setup:        func(s *scene) { s.open(streamConfig{}) },
		round:        func(s *scene) { s.work(10) },
		beforeOutage: func(s *scene) { s.publish("a", 5); s.linger() },
		lastWords:    func(s *scene) { s.purge(""); s.holds(0) },
	},
	{
		name: "SUBJECT_PURGED_LAST", mayRaise: rewound,
		setup:        func(s *scene) { s.create(streamConfig{}); s.publish("a", 1) },
		beforeOutage: func(s *scene) { s.publish("b", 10); s.linger() },
		lastWords:    func(s *scene) { s.purge(fmt.Sprintf(`{"filter":%q}`, s.subject("b"))); s.holds(1) },
	},
	{
		// The subject stays, so the count of subjects gives no hint of the purge.
		name: "SUBJECT_TRIMMED_LAST", mayRaise: rewound,
		setup:        func(s *scene) { s.create(streamConfig{}); s.publish("a", 1) },
		beforeOutage: func(s *scene) { s.publish("b", 10); s.linger() },
		lastWords:    func(s *scene) { s.purge(fmt.Sprintf(`{"filter":%q,"keep":1}`, s.subject("b"))); s.holds(2) },
	},
	{
		name: "DELETED_LAST", mayRaise: rewound,
		setup:        func(s *scene) { s.create(streamConfig{}) },
		beforeOutage: func(s *scene) { s.publish("a", 5); s.linger() },
		lastWords: func(s *scene) {
			before := s.info().State
			s.deleteMessage(before.LastSeq)
			s.deleteMessage(before.LastSeq - 2)
			s.holds(before.Msgs - 2)
		},
	},
	{
		name: "LIMITED_LAST", since: "2.10", soundSince: "2.12", mayRaise: rewound,
		setup:        func(s *scene) { s.create(streamConfig{}); s.publish("a", 1) },
		beforeOutage: func(s *scene) { s.publish("b", 10); s.linger() },
		lastWords:    func(s *scene) { s.update(func(c *streamConfig) { c.MaxMsgsPerSubject = 1 }) },
		afterOutage: func(s *scene) {
			s.holds(2)
			s.update(func(c *streamConfig) { c.MaxMsgsPerSubject = -1 })
		},
	},
	{
		// An object's chunks are purged by subject, here without a new message.
		name: "OBJECT_DELETED_LAST", mayRaise: rewound,
		setup: func(s *scene) {
			s.do(func(ctx context.Context) error {
				return discard(s.js().CreateObjectStore(ctx, jetstream.ObjectStoreConfig{Bucket: s.name, Replicas: s.replicas}))
			})
		},
		beforeOutage: func(s *scene) {
			for _, name := range []string{"kept", "deleted"} {
				s.do(func(ctx context.Context) error {
					return discard(s.objects().PutBytes(ctx, name, make([]byte, 600_000)))
				})
			}
			s.linger()
		},
		lastWords: func(s *scene) { s.do(func(ctx context.Context) error { return s.objects().Delete(ctx, "deleted") }) },
		afterOutage: func(s *scene) {
			s.await(func(ctx context.Context) error { return discard(s.objects().GetBytes(ctx, "kept")) })
		},
	},
	{
		// After restart, update, restart, a standalone stream has a later time of creation.
		name: "UPDATED", soundSince: "2.12",
		setup: func(s *scene) {
			s.open(streamConfig{})
			s.on("DRAINED").open(streamConfig{Retention: jetstream.WorkQueuePolicy})
		},
		round: func(s *scene) {
			for _, stream := range []*scene{s, s.on("DRAINED")} {
				stream.update(func(c *streamConfig) { c.Description = fmt.Sprint("round ", s.rounds) })
				stream.durable(worker, consumerConfig{Description: fmt.Sprint("round ", s.rounds)})
				stream.work(3)
				stream.reaches(uint64(3 * s.rounds))
			}
		},
	},
	{
		name: "MEMORY", events: rewound,
		setup:        func(s *scene) { s.open(streamConfig{Storage: jetstream.MemoryStorage}) },
		round:        func(s *scene) { s.work(2) },
		beforeOutage: func(s *scene) { s.work(10); s.linger() },
		afterOutage: func(s *scene) {
			s.open(streamConfig{Storage: jetstream.MemoryStorage})
			s.reaches(0)
		},
	},
	{
		name:  "MEMORY_CONSUMER",
		setup: func(s *scene) { s.create(streamConfig{}) },
		round: func(s *scene) {
			s.durable(worker, consumerConfig{MemoryStorage: true})
			s.work(3)
		},
		afterOutage: func(s *scene) {
			s.durable(worker, consumerConfig{MemoryStorage: true})
			s.expectOf(worker, "a new start", func(c figures) bool { return c.Delivered.Consumer == 0 })
		},
	},
	{
		name:         "CONSUMER_TIMED_OUT",
		setup:        func(s *scene) { s.create(streamConfig{}); s.publish("a", 3) },
		beforeOutage: func(s *scene) { s.durable(worker, consumerConfig{InactiveThreshold: time.Second}); s.linger() },
		afterOutage: func(s *scene) {
			s.expect("no consumer", func(got state) bool { return got.Consumers == 0 })
		},
	},
}
