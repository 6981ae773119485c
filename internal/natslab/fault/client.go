package fault

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"github.com/nats-io/nuid"

	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab"
)

// Steps that an application or an operator takes, all of them legal.

const (
	smallMessage = 100
	largeMessage = 200_000 // 41 of them fill a block of the store
)

// createStream makes Stream, unless the config names another.
func createStream(config jetstream.StreamConfig) Step {
	if config.Name == "" {
		config.Name = Stream
	}
	return steps(func(s *Scene) error {
		return s.eventually(func(ctx context.Context) error {
			_, err := s.JS.CreateStream(ctx, config)
			return err
		})
	}, settle)
}

func deleteStream(name string) Step {
	return func(s *Scene) error { return s.JS.DeleteStream(s.ctx, name) }
}

func createConsumer(s *Scene) error {
	return s.eventually(func(ctx context.Context) error {
		_, err := s.JS.CreateOrUpdateConsumer(ctx, Stream, jetstream.ConsumerConfig{Durable: Consumer})
		return err
	})
}

// avoidVictim moves the client to another server, so that it is not frozen with the victim.
func avoidVictim(s *Scene) error {
	conn, err := s.Lab.ConnectTo(s.others()[0].URL(natslab.AppUser))
	if err != nil {
		return err
	}
	s.JS, err = jetstream.New(conn)
	return err
}

// padMetaLog makes the newest change to the meta group one that does not matter: 2.10 forgets it at kill -9.
var padMetaLog = steps(createStream(jetstream.StreamConfig{Name: "SCRATCH"}), deleteStream("SCRATCH"))

// publish has count messages acknowledged. Their IDs make a repeat harmless.
func publish(count, size int) Step {
	return func(s *Scene) error {
		for range count {
			id := jetstream.WithMsgID(nuid.Next())
			if err := s.eventually(func(ctx context.Context) error {
				_, err := s.JS.Publish(ctx, Stream, make([]byte, size), id)
				return err
			}); err != nil {
				return fmt.Errorf("publishing: %w", err)
			}
		}
		return nil
	}
}

// fetch acknowledges up to count messages, and returns how many came within a second.
func (s *Scene) fetch(count int) (got int, err error) {
	var consumer jetstream.Consumer
	if err := s.eventually(func(ctx context.Context) (err error) {
		consumer, err = s.JS.Consumer(ctx, Stream, Consumer)
		return err
	}); err != nil {
		return 0, err
	}
	batch, err := consumer.Fetch(count, jetstream.FetchMaxWait(time.Second))
	if err != nil {
		return 0, err
	}
	for message := range batch.Messages() {
		if err := message.DoubleAck(s.ctx); err != nil {
			return got, err
		}
		got++
	}
	return got, batch.Error()
}

// work publishes count messages and has Consumer acknowledge them, never more than 50 behind.
func work(count, size int) Step {
	const round = 50
	return func(s *Scene) error {
		for left := count; left > 0; left -= round {
			unread := min(left, round)
			if err := publish(unread, size)(s); err != nil {
				return err
			}
			if err := s.eventually(func(context.Context) error {
				got, err := s.fetch(unread)
				if unread -= got; unread > 0 {
					return errors.Join(fmt.Errorf("%d messages were not delivered", unread), err)
				}
				return nil
			}); err != nil {
				return err
			}
		}
		return nil
	}
}

// workedStream is a stream whose consumer has acknowledged count messages, on every replica and on disk.
func workedStream(config jetstream.StreamConfig, count, size int) Step {
	const consumerFlush = 300 * time.Millisecond // the server writes a consumer's state ten times a second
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
