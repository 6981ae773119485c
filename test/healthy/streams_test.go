package healthy

import (
	"context"
	"fmt"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/jetstream-exporter/jetstream-exporter/test/healthy/rig"
)

// streamScenarios remove messages, or whole streams, on purpose.
var streamScenarios = []scenario{
	{
		name:  "NEVER_USED",
		setup: func(s *scene) { s.open(streamConfig{}) },
		round: func(s *scene) { s.purge(""); s.reaches(0) },
	},
	{
		name: "FIRST_SEQ", since: "2.10",
		setup: func(s *scene) {
			s.open(streamConfig{FirstSeq: 100_000, MaxMsgs: 5})
			s.on("UNUSED").open(streamConfig{FirstSeq: 1000})
		},
		round: func(s *scene) { s.reaches(s.work(3)); s.on("UNUSED").reaches(999) },
	},
	{
		// The idle consumer loses its backlog each time, but to no limit.
		name: "PURGE",
		setup: func(s *scene) {
			s.open(streamConfig{MaxMsgs: 1000, MaxAge: time.Hour})
			s.durable("idle", consumerConfig{})
		},
		round: func(s *scene) {
			s.publish("b", 5)
			last := s.work(5)
			s.purge(fmt.Sprintf(`{"seq":%d}`, last-7))
			s.holds(8)
			s.purge(`{"keep":6}`)
			s.holds(6)
			s.linger()
			s.purge("")
			s.holds(0)
			s.expectOf("idle", "no backlog", drainedTo(0))
		},
	},
	{
		name:  "PURGE_SUBJECT",
		setup: func(s *scene) { s.open(streamConfig{}) },
		round: func(s *scene) {
			s.work(2)
			s.publish("b", 5)
			s.purge(fmt.Sprintf(`{"filter":%q}`, s.subject("b")))
			s.holds(uint64(2 * s.rounds))
		},
	},
	{
		// With its newest message gone, a stream's last sequence is that of no message.
		name:  "DELETE_MESSAGE",
		setup: func(s *scene) { s.open(streamConfig{}) },
		round: func(s *scene) {
			last := s.work(6)
			for _, seq := range []uint64{last, last - 3, s.info().State.FirstSeq} {
				s.deleteMessage(seq)
			}
			s.holds(uint64(3 * s.rounds))
		},
	},
	{
		name:  "ROLLUP",
		setup: func(s *scene) { s.open(streamConfig{AllowRollup: true}) },
		round: func(s *scene) {
			s.publish("a", 4)
			s.publish("b", 1, jetstream.MsgRollup, jetstream.MsgRollupAll)
			s.holds(1)
			s.work(4)
			s.publish("a", 1, jetstream.MsgRollup, jetstream.MsgRollupSubject)
			s.holds(2)
		},
	},
	{
		name: "PER_SUBJECT",
		setup: func(s *scene) {
			s.create(streamConfig{MaxMsgsPerSubject: 2, MaxMsgs: 1000})
			s.durable("idle", consumerConfig{})
			s.publish("old", 1)
		},
		round: func(s *scene) { s.publish("a", 5); s.publish("b", 5); s.holds(5) },
	},
	{
		name:  "MAX_BYTES",
		setup: func(s *scene) { s.open(streamConfig{MaxBytes: 1000}) },
		round: func(s *scene) {
			for range 3 {
				s.work(5)
			}
			s.expect("old messages dropped", func(got state) bool { return got.FirstSeq > 1 && got.Bytes <= 1000 })
		},
	},
	{
		name:  "LIMITS_CHANGED",
		setup: func(s *scene) { s.open(streamConfig{}) },
		round: func(s *scene) {
			s.work(8)
			s.update(func(c *streamConfig) { c.MaxMsgs = 3 })
			s.holds(3)
			s.linger()
			s.update(func(c *streamConfig) { c.MaxMsgs = -1 })
		},
	},
	{
		name: "DISCARD_NEW",
		setup: func(s *scene) {
			s.open(streamConfig{MaxMsgs: 5, Discard: jetstream.DiscardNew})
			s.work(5)
		},
		round: func(s *scene) {
			if rig.Ask(func(ctx context.Context) error { return discard(s.js().Publish(ctx, s.subject("a"), nil)) }) == nil {
				s.t.Fatal("a full stream took a message")
			}
			s.holds(5)
		},
	},
	{
		// A limit that is set for a moment is the only way to clear such a stream out.
		name: "LOCKED_TRIMMED", mayRaise: rewound,
		setup: func(s *scene) { s.create(streamConfig{DenyDelete: true, DenyPurge: true}) },
		round: func(s *scene) {
			s.publish("a", 5)
			s.linger()
			s.update(func(c *streamConfig) { c.MaxMsgs = 2 })
			s.holds(2)
			s.update(func(c *streamConfig) { c.MaxMsgs = -1 })
		},
	},
	{
		name: "SEALED",
		setup: func(s *scene) {
			s.open(streamConfig{})
			s.deleteMessage(s.work(5) - 1)
			s.update(func(c *streamConfig) { c.Sealed = true })
		},
		round: func(s *scene) { s.holds(4) },
	},
	{
		// Without a consumer it takes sequences and stores nothing. nats-server 2.9 forgets those at a restart.
		name: "NO_INTEREST", soundSince: "2.12", mayRaise: rewound,
		setup: func(s *scene) { s.create(streamConfig{Retention: jetstream.InterestPolicy}) },
		round: func(s *scene) {
			s.durable("leaving", consumerConfig{})
			// The other two servers are enough to answer, and the stream's leader skips messages until it has the consumer too.
			s.expect("the consumer", func(got state) bool { return got.Consumers > 0 })
			s.publish("a", 3)
			s.holds(3)
			s.linger()
			s.deleteConsumer("leaving")
			s.reaches(s.publish("a", 3))
			s.holds(0)
		},
	},
	{
		name: "RETENTION_CHANGED", soundSince: "2.12", since: "2.10",
		setup: func(s *scene) { s.open(streamConfig{}) },
		round: func(s *scene) {
			s.work(5)
			s.update(func(c *streamConfig) { c.Retention = jetstream.InterestPolicy })
			s.work(1)
			s.holds(0)
			s.update(func(c *streamConfig) { c.Retention = jetstream.LimitsPolicy })
		},
	},
	{
		name: "MESSAGE_TTL", since: "2.11",
		setup: func(s *scene) {
			s.create(streamConfig{AllowMsgTTL: true})
			s.publish("kept", 1)
		},
		round:     func(s *scene) { s.publish("a", 5, jetstream.MsgTTLHeader, "1s"); s.holds(1) },
		lastWords: func(s *scene) { s.publish("a", 5, jetstream.MsgTTLHeader, "1s") },
	},
	{
		name: "OBJECTS",
		setup: func(s *scene) {
			s.do(func(ctx context.Context) error {
				return discard(s.js().CreateObjectStore(ctx, jetstream.ObjectStoreConfig{Bucket: s.name, Replicas: s.replicas}))
			})
		},
		round: func(s *scene) {
			store := s.objects()
			for _, name := range []string{"replaced", "deleted"} {
				s.do(func(ctx context.Context) error { return discard(store.PutBytes(ctx, name, make([]byte, 300_000))) })
			}
			s.do(func(ctx context.Context) error { return store.Delete(ctx, "deleted") })
			s.await(func(ctx context.Context) error { return discard(store.GetBytes(ctx, "replaced")) })
		},
	},
	{
		// Each life of the stream ends lower or higher than the one before, usually with no poll in between.
		name:  "RECREATED",
		setup: func(s *scene) { s.open(streamConfig{}); s.work(30) },
		round: func(s *scene) {
			count := []int{12, 8, 0, 20, 4}[s.rounds%5]
			s.delete()
			s.open(streamConfig{Retention: jetstream.RetentionPolicy(s.rounds % 3)})
			s.work(count)
			s.reaches(uint64(count))
		},
	},
	{
		name:  "DELETED",
		setup: func(s *scene) { s.create(streamConfig{}); s.on("0").open(streamConfig{}) },
		round: func(s *scene) {
			next := s.on(fmt.Sprint(s.rounds))
			next.open(streamConfig{})
			next.work(3)
			s.on(fmt.Sprint(s.rounds - 1)).delete()
		},
	},
	{
		// A cluster drops a restore that follows a failed attempt, and can keep the old consumer on some replicas.
		name: "RESTORED", soundSince: noVersionYet,
		setup: func(s *scene) {
			s.create(streamConfig{})
			for range 4 {
				last := s.publish("a", 5)
				s.durable(worker, consumerConfig{})
				s.drain(worker, last)
				s.do(func(ctx context.Context) error {
					backup, err := s.stage.client.Backup(ctx, s.stream())
					if err == nil {
						s.backups = append(s.backups, backup)
					}
					return err
				})
			}
			s.publish("a", 5)
		},
		round: func(s *scene) {
			if older := len(s.backups) - s.rounds; older >= 0 {
				s.do(func(ctx context.Context) error { return s.stage.client.Restore(ctx, s.backups[older]) })
				s.reaches(uint64(5 * (older + 1)))
				s.events = rewound
				s.durable(worker, consumerConfig{})
			}
			s.work(1)
		},
	},
	{
		name: "SCALED", clustered: true, soundSince: "2.12",
		setup: func(s *scene) { s.open(streamConfig{}); s.deleteMessage(s.work(20) - 5) },
		round: func(s *scene) {
			replicas := []int{3, 1, 2}[s.rounds%3]
			s.update(func(c *streamConfig) { c.Replicas = replicas })
			s.holds(s.work(3) - 1)
			s.await(func(ctx context.Context) error {
				info, err := s.stage.client.Info(ctx, s.stream())
				if err == nil && len(info.Cluster.Replicas) != replicas-1 {
					err = fmt.Errorf("want %d replicas, got %+v", replicas, info.Cluster)
				}
				return err
			})
		},
	},
	{
		name: "SINGLE_COPY", clustered: true,
		setup: func(s *scene) { s.open(streamConfig{Replicas: 1}) },
		round: func(s *scene) { s.holds(s.work(5)) },
	},
}

func (s *scene) objects() (store jetstream.ObjectStore) {
	s.await(func(ctx context.Context) (err error) { store, err = s.js().ObjectStore(ctx, s.name); return err })
	return store
}
