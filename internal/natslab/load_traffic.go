package natslab

import (
	"context"
	"fmt"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// Work keeps the first streams busy until ctx ends. Once a period each gets two messages, and each of
// its consumers pulls and acknowledges one or two. Every acknowledgement is added to acked.
func (l *Loaded) Work(ctx context.Context, streams int, period time.Duration, acked *atomic.Uint64) error {
	inbox := nats.NewInbox()
	for _, client := range l.clients[:min(streams, l.Accounts)] {
		subscription, err := client.Conn().Subscribe(inbox, func(m *nats.Msg) {
			if m.Reply != "" && m.Ack() == nil { // status messages have no reply subject
				acked.Add(1)
			}
		})
		if err != nil {
			return err
		}
		defer func() { _ = subscription.Unsubscribe() }()
	}
	pulls := [][]byte{[]byte(`{"batch":1,"no_wait":true}`), []byte(`{"batch":2,"no_wait":true}`)}
	return repeat(ctx, period/time.Duration(streams), func(step int) error {
		client, name := l.client(step%streams), loadStream(step%streams)
		for range 2 {
			if _, err := client.Publish(ctx, name, make([]byte, 100)); err != nil {
				return fmt.Errorf("publishing to %s: %w", name, err)
			}
		}
		for i := range l.ConsumersPerStream {
			if err := client.Conn().PublishRequest("$JS.API.CONSUMER.MSG.NEXT."+name+"."+loadConsumer(i), inbox, pulls[rand.IntN(2)]); err != nil {
				return err
			}
		}
		return nil
	})
}

// Churn creates ephemeral consumers until ctx ends. The server removes each after lifetime.
func (l *Loaded) Churn(ctx context.Context, perSecond int, lifetime time.Duration) error {
	return repeat(ctx, time.Second/time.Duration(perSecond), func(step int) error {
		stream := step % l.Streams
		_, err := l.client(stream).CreateOrUpdateConsumer(ctx, loadStream(stream),
			jetstream.ConsumerConfig{InactiveThreshold: lifetime, MemoryStorage: true, Replicas: 1})
		return err
	})
}

// TimePublishes publishes to the first stream until ctx ends, and returns how long each acknowledgement took.
// It is counted from when the message was due, so a pause of the server counts for all that it held up.
func (l *Loaded) TimePublishes(ctx context.Context, every time.Duration) (took []time.Duration, err error) {
	var late time.Duration
	err = repeat(ctx, every, func(int) error {
		began := time.Now()
		if _, err := l.client(0).Publish(ctx, loadStream(0), make([]byte, 100)); err != nil {
			return err
		}
		total := late + time.Since(began)
		took, late = append(took, total), max(0, total-every)
		return nil
	})
	return took, err
}

// repeat runs steps on a schedule, catching up if it falls behind. The end of ctx is no error.
func repeat(ctx context.Context, every time.Duration, do func(step int) error) error {
	began := time.Now()
	for step := 0; ctx.Err() == nil; step++ {
		if err := do(step); err != nil && ctx.Err() == nil {
			return err
		}
		select {
		case <-ctx.Done():
		case <-time.After(time.Until(began.Add(time.Duration(step+1) * every))):
		}
	}
	return nil
}
