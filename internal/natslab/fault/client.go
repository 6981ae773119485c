package fault

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"github.com/nats-io/nuid"

	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab"
)

// Steps that an application takes, all of them legal.

const (
	smallMessage = 100
	largeMessage = 200_000
	// messagesPerBlock large messages fill one file of the store.
	messagesPerBlock = 41
)

// createStream is addStream, and waits until the cluster has settled.
func createStream(config jetstream.StreamConfig) Step { return steps(addStream(config), settle) }

// addStream makes Stream, unless the config names another.
func addStream(config jetstream.StreamConfig) Step {
	if config.Name == "" {
		config.Name = Stream
	}
	return func(s *Scene) error {
		return s.eventually(func(ctx context.Context) error {
			_, err := s.JS.CreateStream(ctx, config)
			return err
		})
	}
}

func deleteStream(name string) Step {
	return func(s *Scene) error {
		return s.eventually(func(ctx context.Context) error {
			// A delete may take effect and go unanswered.
			if err := s.JS.DeleteStream(ctx, name); !errors.Is(err, jetstream.ErrStreamNotFound) {
				return err
			}
			return nil
		})
	}
}

var createConsumer = configureConsumer(jetstream.ConsumerConfig{})

func configureConsumer(config jetstream.ConsumerConfig) Step {
	config.Durable = Consumer
	return func(s *Scene) error {
		return s.eventually(func(ctx context.Context) error {
			_, err := s.JS.CreateOrUpdateConsumer(ctx, Stream, config)
			return err
		})
	}
}

// avoidVictim moves the client to another server, so that it is not frozen with the victim.
func avoidVictim(s *Scene) error { return s.moveClient(s.others()[0]) }

func joinVictim(s *Scene) error { return s.moveClient(s.Victim) }

func (s *Scene) moveClient(server *natslab.Server) error {
	conn, err := s.Lab.ConnectTo(server.URL(natslab.AppUser))
	if err != nil {
		return err
	}
	s.JS, err = jetstream.New(conn)
	return err
}

// padMetaLog makes the newest change to the meta group one that does not matter: 2.10 forgets it at kill -9.
var padMetaLog = steps(createStream(jetstream.StreamConfig{Name: "SCRATCH"}), deleteStream("SCRATCH"))

// round is how many messages are in flight at once.
const round = 50

// publish has count messages acknowledged.
func publish(count, size int) Step {
	return func(s *Scene) error {
		for left := count; left > 0; left -= round {
			errs := make([]error, min(left, round))
			var wg sync.WaitGroup
			for i := range errs {
				wg.Go(func() { errs[i] = s.publishOne(size) })
			}
			wg.Wait()
			if err := cmp.Or(errs...); err != nil {
				return fmt.Errorf("publishing: %w", err)
			}
		}
		return nil
	}
}

func (s *Scene) publishOne(size int) error {
	id := jetstream.WithMsgID(nuid.Next()) // makes a repeat harmless
	return s.eventually(func(ctx context.Context) error {
		_, err := s.JS.Publish(ctx, Stream, make([]byte, size), id)
		return err
	})
}

func (s *Scene) consumer() (consumer jetstream.Consumer, err error) {
	err = s.eventually(func(ctx context.Context) (err error) {
		consumer, err = s.JS.Consumer(ctx, Stream, Consumer)
		return err
	})
	return consumer, err
}

// fetch acknowledges up to count messages, and returns how many came within a second.
func (s *Scene) fetch(count int) (got int, err error) {
	consumer, err := s.consumer()
	if err != nil {
		return 0, err
	}
	batch, err := consumer.Fetch(count, jetstream.FetchMaxWait(time.Second))
	if err != nil {
		return 0, err
	}
	for message := range batch.Messages() {
		if err := message.Ack(); err != nil {
			return got, err
		}
		got++
	}
	return got, batch.Error()
}

// acknowledge has Consumer take count messages.
func acknowledge(count int) Step {
	return func(s *Scene) error {
		unread := count
		return s.eventually(func(context.Context) error {
			got, err := s.fetch(unread)
			if unread -= got; unread > 0 {
				return errors.Join(fmt.Errorf("%d messages were not delivered", unread), err)
			}
			return nil
		})
	}
}

// takeWithoutAck has Consumer take one message and leave it unanswered.
func takeWithoutAck(s *Scene) error {
	consumer, err := s.consumer()
	if err != nil {
		return err
	}
	return s.eventually(func(context.Context) error {
		_, err := consumer.Next(jetstream.FetchMaxWait(5 * time.Second))
		return err
	})
}

// work publishes count messages and has Consumer acknowledge them, never more than a round behind.
func work(count, size int) Step {
	var rounds []Step
	for left := count; left > 0; left -= round {
		rounds = append(rounds, publish(min(left, round), size), acknowledge(min(left, round)))
	}
	return steps(rounds...)
}

// consume keeps a client on Consumer until the lab is closed.
func consume(answer func(jetstream.Msg) error) Step {
	return func(s *Scene) error {
		consumer, err := s.consumer()
		if err != nil {
			return err
		}
		// An answer that fails leads to a redelivery, as it would in any application.
		_, err = consumer.Consume(func(message jetstream.Msg) { _ = answer(message) })
		return err
	}
}

// readMessage makes the server load a message, whether it finds it or not.
func readMessage(sequence uint64) Step {
	return func(s *Scene) error {
		return s.eventually(func(ctx context.Context) error {
			stream, err := s.JS.Stream(ctx, Stream)
			if err == nil {
				_, err = stream.GetMsg(ctx, sequence)
			}
			if errors.Is(err, jetstream.ErrMsgNotFound) {
				return nil
			}
			return err
		})
	}
}

const consumerFlush = 300 * time.Millisecond // the server writes a consumer's state ten times a second

// workedStream is a stream whose consumer has acknowledged count messages, on every replica and on disk.
func workedStream(config jetstream.StreamConfig, count, size int) Step {
	return steps(createStream(config), createConsumer, settle, work(count, size),
		await(everywhere(streamAt(Stream, uint64(count)), consumerAt(uint64(count)))), pause(consumerFlush))
}

func nothingIsDelivered(s *Scene) error {
	got, err := s.fetch(1)
	if got > 0 {
		return errors.New("the consumer still gets messages")
	}
	return err
}

// refused proves that the server turns a request down, or leaves it unanswered.
func refused(what string, request func(context.Context, *Scene) error) Step {
	return func(s *Scene) error {
		return s.eventually(func(ctx context.Context) error {
			if request(ctx, s) == nil {
				return fmt.Errorf("the server still accepts %s", what)
			}
			return nil
		})
	}
}

var publishIsRefused = refused("messages", func(ctx context.Context, s *Scene) error {
	_, err := s.JS.Publish(ctx, Stream, make([]byte, largeMessage))
	return err
})
