package healthy

import (
	"context"
	"fmt"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// everydayScenarios go on through step-downs, rolling restarts, upgrades and peer removals.
var everydayScenarios = []scenario{
	{
		// One /jsz reply reads the stream before its consumers, so a fast consumer seems to be past the end.
		name: "TORN_READS", everyday: true,
		setup: func(s *scene) {
			s.create(streamConfig{})
			s.durable(worker, consumerConfig{AckPolicy: jetstream.AckAllPolicy})
		},
		round: flood,
	},
	{
		name: "LIMITS", everyday: true,
		setup: func(s *scene) { s.open(streamConfig{MaxMsgs: 25}) },
		round: func(s *scene) {
			last := s.work(15)
			s.expect("a full stream", func(got state) bool { return got.Msgs == min(last, 25) })
		},
	},
	{
		name: "INTEREST", soundSince: "2.12", everyday: true,
		setup: func(s *scene) {
			s.open(streamConfig{Retention: jetstream.InterestPolicy})
			s.durable("picky", consumerConfig{FilterSubject: s.subject("b")})
		},
		round: func(s *scene) {
			last := s.publish("b", 3)
			s.work(5)
			s.drain("picky", last)
			s.holds(0)
		},
	},
	{
		name: "WORK_QUEUE", soundSince: "2.12", everyday: true,
		setup: func(s *scene) {
			s.create(streamConfig{Retention: jetstream.WorkQueuePolicy})
			s.durable(worker, consumerConfig{FilterSubject: s.subject("a")})
			s.durable("other", consumerConfig{FilterSubject: s.subject("b")})
		},
		round: func(s *scene) {
			last := s.publish("b", 3)
			s.work(5)
			s.drain("other", last)
			s.holds(0)
		},
	},
	{
		name: "BUCKET", everyday: true,
		setup: func(s *scene) {
			s.do(func(ctx context.Context) error {
				return discard(s.js().CreateKeyValue(ctx, jetstream.KeyValueConfig{Bucket: s.name, History: 2, Replicas: s.replicas}))
			})
		},
		round: churnKeys,
	},
}

// replication is everyday work too.
var replication = scenario{
	name: "REPLICATION", everyday: true,
	setup: func(s *scene) {
		s.create(streamConfig{})
		s.on("MIRROR").create(streamConfig{Mirror: &origin{Name: s.name}})
		s.on("SOURCE").create(streamConfig{Sources: []*origin{{Name: s.name}}})
	},
	round: func(s *scene) {
		last := s.publish("a", 5)
		s.on("MIRROR").reaches(last)
		s.on("SOURCE").expect("every message", func(got state) bool { return got.Msgs >= last })
	},
}

// flood publishes in bursts, with a consumer that is never more than a moment behind.
func flood(s *scene) {
	const bursts, burst = 8, 100
	var consuming jetstream.ConsumeContext
	s.await(func(ctx context.Context) error {
		consumer, err := s.js().Consumer(ctx, s.stream(), worker)
		if err == nil {
			consuming, err = consumer.Consume(func(message jetstream.Msg) { _ = message.Ack() }) // drain takes the rest
		}
		return err
	})
	for range bursts {
		for range burst {
			_ = s.js().Conn().Publish(s.subject("a"), nil) // fire and forget, as such publishers do
		}
		s.publish("a", 1)
		time.Sleep(20 * time.Millisecond)
	}
	consuming.Stop()
	s.work(1)
}

func churnKeys(s *scene) {
	var bucket jetstream.KeyValue
	s.await(func(ctx context.Context) (err error) { bucket, err = s.js().KeyValue(ctx, s.name); return err })
	for i := range 9 {
		s.do(func(ctx context.Context) error {
			return discard(bucket.PutString(ctx, fmt.Sprint("key", i%3), "value"))
		})
	}
	s.do(func(ctx context.Context) error { return bucket.Delete(ctx, "key1") })
	s.do(func(ctx context.Context) error { return bucket.Purge(ctx, "key2") })
	s.do(func(ctx context.Context) error { return bucket.PurgeDeletes(ctx, jetstream.DeleteMarkersOlderThan(-1)) })
	s.await(func(ctx context.Context) error {
		keys, err := bucket.Keys(ctx)
		if err == nil && len(keys) != 1 {
			err = fmt.Errorf("want one key, got %v", keys)
		}
		return err
	})
}
