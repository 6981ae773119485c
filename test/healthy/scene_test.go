package healthy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/nats-io/nuid"

	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab"
	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab/labtest"
	"github.com/jetstream-exporter/jetstream-exporter/test/healthy/rig"
)

// A scenario is one kind of legal work. Each of its parts proves from the server's figures that the work was done.
type scenario struct {
	// name is also that of its stream. Its other streams are NAME-SOMETHING.
	name string
	// since is the first version of nats-server that can do it.
	since     string
	clustered bool
	// soundSince is the first version whose clusters do it without a fault of their own. Older ones keep or drop
	// acknowledged messages on single replicas, or lose a stream just restored or scaled up; the chaos run covers those.
	soundSince string
	// everyday work goes on while servers restart. The rest waits until they are back.
	everyday bool

	setup func(*scene)
	// round is played many times, one of them while the exporter is down.
	round func(*scene)
	// Around an outage of all servers. It follows lastWords at once.
	beforeOutage, lastWords, afterOutage func(*scene)

	// events must be raised. Those of mayRaise depend on the server, or on whether a poll falls between lastWords and the outage.
	events, mayRaise []string
}

// A scene is a scenario at work on one of its streams. Its methods end the subtest on an error.
type scene struct {
	scenario
	t        *testing.T
	stage    *stage
	replicas int
	suffix   string
	rounds   int
	backups  []*natslab.Backup
}

type (
	streamConfig   = jetstream.StreamConfig
	consumerConfig = jetstream.ConsumerConfig
	state          = jetstream.StreamState
	figures        = *jetstream.ConsumerInfo
)

func (s *scene) play(part func(*scene)) {
	if part != nil {
		part(s)
	}
}

func (s *scene) playRound() {
	s.rounds++
	s.play(s.round)
}

// on turns to another of the scenario's streams.
func (s *scene) on(suffix string) *scene {
	other := *s
	other.suffix = "-" + suffix
	return &other
}

func (s *scene) stream() string             { return s.name + s.suffix }
func (s *scene) subject(tail string) string { return s.stream() + "." + tail }
func (s *scene) js() jetstream.JetStream    { return s.stage.client.JS }

// do repeats an operation until the server accepts it.
func (s *scene) do(operation func(context.Context) error) {
	s.t.Helper()
	labtest.Must(s.t, s.stage.client.Do(operation))
}

// await repeats a question until it gets the right answer.
func (s *scene) await(question func(context.Context) error) {
	s.t.Helper()
	labtest.Must(s.t, natslab.Eventually(natslab.Patience, func() error { return rig.Ask(question) }))
}

// linger gives the exporter a chance to see a state in passing.
func (s *scene) linger() { time.Sleep(2 * rig.PollInterval) }

func (s *scene) create(config streamConfig) {
	s.t.Helper()
	config.Name, config.Replicas = s.stream(), cmp.Or(config.Replicas, s.replicas)
	if config.Mirror == nil {
		config.Subjects = []string{s.subject(">")}
	}
	s.do(func(ctx context.Context) error { return discard(s.js().CreateStream(ctx, config)) })
}

func (s *scene) update(change func(*streamConfig)) {
	s.t.Helper()
	config := s.info().Config
	change(&config)
	s.do(func(ctx context.Context) error { return discard(s.js().UpdateStream(ctx, config)) })
}

func (s *scene) delete() {
	s.t.Helper()
	s.do(func(ctx context.Context) error { return s.stage.client.DeleteStream(ctx, s.stream()) })
}

func (s *scene) purge(request string) {
	s.t.Helper()
	s.do(func(ctx context.Context) error { return s.stage.client.API(ctx, "STREAM.PURGE."+s.stream(), request) })
}

func (s *scene) deleteMessage(seq uint64) {
	s.t.Helper()
	const sequenceNotFound, deleteFailed = 10043, 10057
	labtest.Must(s.t, s.stage.client.DoUnrepeatable(func(ctx context.Context) error {
		return s.stage.client.API(ctx, "STREAM.MSG.DELETE."+s.stream(), fmt.Sprintf(`{"seq":%d,"no_erase":%t}`, seq, seq%2 == 0))
	}, sequenceNotFound, deleteFailed))
}

func (s *scene) info() (info *jetstream.StreamInfo) {
	s.t.Helper()
	s.await(func(ctx context.Context) (err error) { info, err = s.stage.client.Info(ctx, s.stream()); return err })
	return info
}

// expect waits until the stream's state is as described.
func (s *scene) expect(what string, is func(state) bool) {
	s.t.Helper()
	s.await(func(ctx context.Context) error {
		info, err := s.stage.client.Info(ctx, s.stream())
		if err == nil && !is(info.State) {
			err = fmt.Errorf("stream %s: want %s, got %+v", s.stream(), what, info.State)
		}
		return err
	})
}

func (s *scene) holds(messages uint64) {
	s.t.Helper()
	s.expect(fmt.Sprint(messages, " messages"), func(got state) bool { return got.Msgs == messages })
}

func (s *scene) reaches(last uint64) {
	s.t.Helper()
	s.expect(fmt.Sprint("last sequence ", last), func(got state) bool { return got.LastSeq == last })
}

// publish has count messages acknowledged, and returns the last sequence. Headers come as names and values.
func (s *scene) publish(tail string, count int, headers ...string) (last uint64) {
	s.t.Helper()
	for range count {
		message := nats.NewMsg(s.subject(tail))
		message.Data = []byte("payload")
		message.Header.Set(jetstream.MsgIDHeader, nuid.Next()) // makes a repeat harmless
		for i := 0; i < len(headers); i += 2 {
			message.Header.Set(headers[i], headers[i+1])
		}
		s.do(func(ctx context.Context) error {
			ack, err := s.js().PublishMsg(ctx, message)
			if err == nil {
				last = ack.Sequence
			}
			return err
		})
	}
	return last
}

// durable makes or updates a consumer.
func (s *scene) durable(name string, config consumerConfig) {
	s.t.Helper()
	config.Durable, config.AckWait = name, cmp.Or(config.AckWait, 2*time.Second)
	s.do(func(ctx context.Context) error {
		return discard(s.js().CreateOrUpdateConsumer(ctx, s.stream(), config))
	})
}

// worker is the name of a scenario's usual consumer.
const worker = "worker"

// open makes the stream and its worker.
func (s *scene) open(config streamConfig) {
	s.t.Helper()
	s.create(config)
	s.durable(worker, consumerConfig{})
}

// work publishes, and has the worker acknowledge everything.
func (s *scene) work(count int) (last uint64) {
	s.t.Helper()
	last = s.publish("a", count)
	s.drain(worker, last)
	return last
}

// expectOf waits until a consumer's figures are as described.
func (s *scene) expectOf(consumer, what string, are func(figures) bool) {
	s.t.Helper()
	s.consumeUntil(consumer, what, are, nil)
}

// drain acknowledges messages until the consumer has had the sequence last, and has none left.
func (s *scene) drain(consumer string, last uint64) {
	s.t.Helper()
	s.consumeUntil(consumer, "nothing left", drainedTo(last), jetstream.Msg.Ack)
}

// drainedTo needs the sequence because a consumer's leader may not have stored the newest message yet.
func drainedTo(last uint64) func(figures) bool {
	return func(c figures) bool { return c.Delivered.Stream >= last && c.NumPending == 0 && c.NumAckPending == 0 }
}

// consumeUntil hands messages to reply, if there is one, until the consumer's figures are as described.
func (s *scene) consumeUntil(name, what string, are func(figures) bool, reply func(jetstream.Msg) error) {
	s.t.Helper()
	s.await(func(ctx context.Context) error {
		consumer, err := s.js().Consumer(ctx, s.stream(), name)
		if err != nil {
			return err
		}
		info := consumer.CachedInfo()
		if info.Cluster != nil && info.Cluster.Name != "" && info.Cluster.Leader == "" {
			return fmt.Errorf("consumer %s has no leader", name)
		}
		if are(info) {
			return nil
		}
		if reply != nil {
			err = s.fetch(consumer, reply)
		}
		return errors.Join(err, fmt.Errorf("consumer %s of %s: want %s, got %+v", name, s.stream(), what, *info))
	})
}

func (s *scene) fetch(consumer jetstream.Consumer, reply func(jetstream.Msg) error) error {
	batch, err := consumer.Fetch(max(int(consumer.CachedInfo().NumPending), consumer.CachedInfo().NumAckPending, 1), jetstream.FetchMaxWait(rig.PollInterval))
	if err != nil {
		return err
	}
	for message := range batch.Messages() {
		if err := reply(message); err != nil {
			return err
		}
		s.stage.client.Operations.Add(1)
	}
	return batch.Error()
}

func discard[T any](_ T, err error) error { return err }

// noVersionYet is later than any version of nats-server.
const noVersionYet = "99.0"
