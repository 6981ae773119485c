package healthy

import (
	"context"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/jetstream-exporter/jetstream-exporter/test/healthy/rig"
)

// consumerScenarios put consumers where they seem to be ahead, stuck or robbed.
var consumerScenarios = []scenario{
	{
		name: "FUTURE_START",
		setup: func(s *scene) {
			s.open(streamConfig{})
			s.work(3)
			tomorrow := time.Now().Add(24 * time.Hour)
			s.durable("by_sequence", consumerConfig{DeliverPolicy: jetstream.DeliverByStartSequencePolicy, OptStartSeq: 5_000_000})
			s.durable("by_time", consumerConfig{DeliverPolicy: jetstream.DeliverByStartTimePolicy, OptStartTime: &tomorrow})
		},
		round: func(s *scene) {
			s.work(3)
			s.purge(`{"keep":2}`)
			s.expectOf("by_sequence", "no delivery", func(c figures) bool { return c.Delivered.Consumer == 0 })
		},
	},
	{
		name: "RESET", since: "2.14",
		setup: func(s *scene) { s.open(streamConfig{}) },
		round: func(s *scene) {
			s.reset(1)
			last := s.work(5)
			s.linger()
			to := []uint64{last - 3, last + 1000}[s.rounds%2]
			s.reset(to)
			s.expectOf(worker, "the new position", func(c figures) bool { return c.Delivered.Stream == to-1 })
		},
	},
	{
		// Each consumer is new to a stream that has long dropped its first messages.
		name:  "LATE_JOINER",
		setup: func(s *scene) { s.create(streamConfig{MaxMsgs: 10}); s.publish("a", 30) },
		round: func(s *scene) {
			last := s.publish("a", 12)
			for name, config := range map[string]consumerConfig{
				"all":         {},
				"from_one":    {DeliverPolicy: jetstream.DeliverByStartSequencePolicy, OptStartSeq: 1},
				"last":        {DeliverPolicy: jetstream.DeliverLastPolicy},
				"per_subject": {DeliverPolicy: jetstream.DeliverLastPerSubjectPolicy, FilterSubject: s.subject(">")},
			} {
				s.durable(name, config)
				s.expectOf(name, "a backlog", func(c figures) bool { return c.NumPending > 0 })
			}
			s.linger()
			for _, name := range []string{"all", "from_one", "last", "per_subject"} {
				s.drain(name, last)
				s.deleteConsumer(name)
			}
		},
	},
	{
		name:  "CONSUMER_REMADE",
		setup: func(s *scene) { s.open(streamConfig{}); s.work(20) },
		round: func(s *scene) {
			s.work(3)
			s.linger()
			s.deleteConsumer(worker)
			s.durable(worker, consumerConfig{})
			s.expectOf(worker, "a new start", func(c figures) bool { return c.AckFloor.Stream == 0 && c.NumPending > 20 })
		},
	},
	{
		// Limits drop only what the filter leaves out.
		name: "FILTERED",
		setup: func(s *scene) {
			s.create(streamConfig{MaxMsgs: 5})
			s.durable(worker, consumerConfig{FilterSubject: s.subject("a")})
			s.durable("unmatched", consumerConfig{FilterSubject: s.subject("never")})
		},
		round: func(s *scene) {
			s.work(3)
			s.publish("b", 10)
			s.holds(5)
			s.expectOf("unmatched", "no delivery", func(c figures) bool { return c.Delivered.Consumer == 0 })
		},
	},
	{
		name: "FILTER_CHANGED", since: "2.10",
		setup: func(s *scene) { s.open(streamConfig{}) },
		round: func(s *scene) {
			s.publish("b", 3)
			s.publish("a", 3)
			s.drain(worker, 0)
			filter := []string{"a", "b", ">"}[s.rounds%3]
			s.durable(worker, consumerConfig{FilterSubject: s.subject(filter)})
			s.expectOf(worker, "the new filter", func(c figures) bool { return c.Config.FilterSubject == s.subject(filter) })
		},
	},
	{
		name: "MAX_DELIVER", soundSince: "2.12",
		setup: func(s *scene) {
			s.create(streamConfig{Retention: jetstream.WorkQueuePolicy})
			s.durable(worker, consumerConfig{MaxDeliver: 2, FilterSubject: s.subject("a")})
			s.publish("unclaimed", 1)
		},
		round: func(s *scene) {
			s.consumeUntil(worker, "deliveries used up", drainedTo(s.publish("a", 2)), jetstream.Msg.Nak)
			s.work(2)
			s.holds(uint64(1 + 2*s.rounds))
		},
	},
	{
		name: "ACK_STYLES", soundSince: "2.12",
		setup: func(s *scene) {
			s.open(streamConfig{Retention: jetstream.InterestPolicy})
			s.durable("none", consumerConfig{AckPolicy: jetstream.AckNonePolicy})
			s.durable("all", consumerConfig{AckPolicy: jetstream.AckAllPolicy})
		},
		round: func(s *scene) {
			last := s.publish("a", 5)
			s.consumeUntil("none", "nothing left", drainedTo(last), ignore)
			s.drain("all", last)
			s.consumeUntil(worker, "nothing left", drainedTo(last), jetstream.Msg.Term)
			s.holds(0)
		},
	},
	{
		// One consumer has no client, and the other's is busy with all that it may hold.
		name: "BACKLOG",
		setup: func(s *scene) {
			s.create(streamConfig{})
			s.durable("idle", consumerConfig{})
			s.durable("busy", consumerConfig{MaxAckPending: 2, AckWait: time.Hour})
		},
		round: func(s *scene) {
			last := s.publish("a", 5)
			s.consumeUntil("busy", "no room", func(c figures) bool { return c.NumAckPending == 2 }, ignore)
			s.keepWaiting("busy")
			s.expectOf("idle", "a backlog", func(c figures) bool { return c.NumPending == last })
		},
	},
	{
		name: "PAUSED", since: "2.11",
		setup: func(s *scene) {
			s.open(streamConfig{})
			s.work(3)
			s.do(func(ctx context.Context) error {
				return discard(s.js().PauseConsumer(ctx, s.stream(), worker, time.Now().Add(time.Hour)))
			})
		},
		round: func(s *scene) {
			s.publish("a", 3)
			s.keepWaiting(worker)
			s.expectOf(worker, "a paused backlog", func(c figures) bool { return c.Paused && c.NumPending > 0 })
		},
	},
	{
		name:  "EPHEMERALS",
		setup: func(s *scene) { s.create(streamConfig{MaxMsgs: 100}) },
		round: func(s *scene) {
			last := s.publish("a", 5)
			name := fmt.Sprint("brief", s.rounds)
			s.do(func(ctx context.Context) error {
				return discard(s.js().CreateConsumer(ctx, s.stream(), consumerConfig{Name: name, InactiveThreshold: 3 * time.Second}))
			})
			s.drain(name, last)
			s.durable(name+"_durable", consumerConfig{InactiveThreshold: time.Second})
		},
	},
	{
		// The consumer's one copy is on a server that may neither lead the stream nor be level with it.
		name: "SINGLE_CONSUMER", clustered: true,
		setup: func(s *scene) { s.create(streamConfig{}); s.durable(worker, consumerConfig{Replicas: 1}) },
		round: func(s *scene) { s.work(10) },
	},
}

func ignore(jetstream.Msg) error { return nil }

func (s *scene) deleteConsumer(name string) {
	s.t.Helper()
	s.do(func(ctx context.Context) error {
		return rig.Ignore(s.js().DeleteConsumer(ctx, s.stream(), name), jetstream.ErrConsumerNotFound)
	})
}

func (s *scene) reset(seq uint64) {
	s.t.Helper()
	s.do(func(ctx context.Context) error {
		return s.stage.client.API(ctx, "CONSUMER.RESET."+s.stream()+"."+worker, fmt.Sprintf(`{"seq":%d}`, seq))
	})
}

// keepWaiting leaves a pull request open, as a client with nothing to do does.
func (s *scene) keepWaiting(consumer string) {
	s.t.Helper()
	conn, inbox := s.js().Conn(), nats.NewInbox()
	s.do(func(context.Context) error { return discard(conn.Subscribe(inbox, func(*nats.Msg) {})) })
	s.expectOf(consumer, "a waiting client", func(c figures) bool {
		if c.NumWaiting == 0 {
			_ = conn.PublishRequest("$JS.API.CONSUMER.MSG.NEXT."+s.stream()+"."+consumer, inbox, []byte("1")) // sent again until it shows
		}
		return c.NumWaiting > 0
	})
}
