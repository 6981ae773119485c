//go:build slow

package chaos

import (
	"context"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"github.com/nats-io/nuid"

	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab"
	"github.com/jetstream-exporter/jetstream-exporter/test/healthy/rig"
)

// A kind is a stream's configuration, less its name and replicas.
type kind struct {
	name   string
	config jetstream.StreamConfig
	// copy is "mirror" or "source" if the stream has one.
	copy string
}

var kinds = []kind{
	{name: "plain"},
	{name: "mirrored", copy: "mirror"},
	{name: "sourced", copy: "source"},
	{name: "max_msgs", config: jetstream.StreamConfig{MaxMsgs: 50}},
	{name: "max_age", config: jetstream.StreamConfig{MaxAge: 3 * time.Second}},
	{name: "per_subject", config: jetstream.StreamConfig{MaxMsgsPerSubject: 3, AllowRollup: true}},
	{name: "interest", config: jetstream.StreamConfig{Retention: jetstream.InterestPolicy}},
	{name: "work_queue", config: jetstream.StreamConfig{Retention: jetstream.WorkQueuePolicy}},
	{name: "memory", config: jetstream.StreamConfig{Storage: jetstream.MemoryStorage, MaxMsgs: 200}},
}

// keepsMessages reports whether a message stays until it is purged, deleted or consumed from a work queue.
func (k kind) keepsMessages() bool {
	c := k.config
	return c.MaxMsgs == 0 && c.MaxAge == 0 && c.MaxMsgsPerSubject == 0 && c.Retention != jetstream.InterestPolicy
}

func (k kind) inMemory() bool { return k.config.Storage == jetstream.MemoryStorage }

// worker is the consumer that every stream has.
const worker = "worker"

var tails = []string{"a", "b", "c"}

// A stream is one name, through all its recreations.
type stream struct {
	name   string
	client *rig.Client
	// retired is set once the server has damaged it, or what it should hold is no longer known.
	retired atomic.Bool

	// mu keeps traffic out of administration, so that the record knows their order.
	mu     sync.Mutex
	kind   kind
	record record
	// losses are what the server has been caught losing.
	losses []string
	backup *backup
	// restored is set once it has been.
	restored bool
}

type backup struct {
	*natslab.Backup
	record record
}

const copySuffix = "-COPY"

func (s *stream) copyName() string { return s.name + copySuffix }

// names are its own and its copy's, if it has one.
func (s *stream) names() []string {
	if s.kind.copy == "" {
		return []string{s.name}
	}
	return []string{s.name, s.copyName()}
}

const maxBurst = 6

// trade publishes a few messages, and usually lets the worker have some.
func (s *stream) trade(random *rand.Rand) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for range 1 + random.IntN(maxBurst) {
		if s.publish(s.name+"."+tails[random.IntN(len(tails))]) != nil {
			return
		}
	}
	if random.IntN(4) > 0 {
		_ = rig.Ask(func(ctx context.Context) error { return s.consume(ctx, random) }) // the next trade tries again
	}
}

func (s *stream) publish(subject string) error {
	sent := message{subject: subject, body: nuid.Next()}
	return s.client.Once(func(ctx context.Context) error {
		ctx, cancel := context.WithTimeout(ctx, time.Second)
		defer cancel()
		ack, err := s.client.JS.Publish(ctx, subject, []byte(sent.body), jetstream.WithRetryAttempts(0))
		if err == nil {
			s.lose(s.record.acknowledge(ack.Sequence, sent, s.kind.keepsMessages()))
		}
		return err
	})
}

func (s *stream) consume(ctx context.Context, random *rand.Rand) error {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	consumer, err := s.client.JS.Consumer(ctx, s.name, worker)
	if err != nil {
		return err
	}
	batch, err := consumer.Fetch(20, jetstream.FetchMaxWait(50*time.Millisecond))
	if err != nil {
		return err
	}
	for delivered := range batch.Messages() {
		about, err := delivered.Metadata()
		if err != nil {
			return err
		}
		if s.kind.config.Retention == jetstream.WorkQueuePolicy {
			delete(s.record.owed, about.Sequence.Stream)
		}
		if random.IntN(20) > 0 && delivered.Ack() == nil { // the others come again
			s.client.Operations.Add(1)
		}
	}
	return batch.Error()
}

// lose notes a loss, if there is one. A memory stream promises nothing.
func (s *stream) lose(loss error) {
	if loss != nil && !s.kind.inMemory() {
		s.losses = append(s.losses, time.Now().Format("15:04:05.000 ")+loss.Error())
	}
}
