package fault

import (
	"context"
	"errors"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab"
)

// ConsumerForgotten is NewestForgotten for a consumer with one copy. Its holder
// deletes it as soon as there is a meta leader.
var ConsumerForgotten = Fault{
	Lab:     NewestForgotten.Lab,
	Prepare: steps(loneStream, padMetaLog, pickLeader, loneConsumer),
	Cause:   steps(killAll, startAll),
	Shows:   atVictim(booted, knowsMetaLeader, hasNoConsumer),
	Harms:   consumerIsNotFound,
	Spares:  since("2.11"),
	Intact:  steps(settle, work(1, smallMessage), await(atVictim(consumerAt(101)))),
}

var loneConsumer = steps(createConsumer, acknowledge(100), await(atVictim(consumerAt(100))), pause(consumerFlush))

var hasNoConsumer = streamIs(Stream, "no consumer", func(s natslab.Stream) bool { return len(s.Consumers) == 0 })

func consumerIsNotFound(s *Scene) error {
	return s.eventually(func(ctx context.Context) error {
		if _, err := s.JS.Consumer(ctx, Stream, Consumer); !errors.Is(err, jetstream.ErrConsumerNotFound) {
			return errors.Join(errors.New("the consumer is not known to be gone"), err)
		}
		return nil
	})
}
