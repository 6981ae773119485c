package main

import (
	"context"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab"
)

// startTraffic keeps a second, undamaged stream busy until ctx ends or the lab is closed.
func startTraffic(ctx context.Context, lab *natslab.Lab) error {
	const name = "EVENTS"
	js, err := lab.JetStream()
	if err != nil {
		return err
	}
	stream, err := js.CreateStream(ctx, jetstream.StreamConfig{Name: name, Replicas: 3, MaxMsgs: 100_000})
	if err != nil {
		return err
	}
	consumer, err := stream.CreateConsumer(ctx, jetstream.ConsumerConfig{Durable: "analytics"})
	if err != nil {
		return err
	}
	// Publishes and acknowledgements fail while the servers are down, as an application's would.
	if _, err := consumer.Consume(func(message jetstream.Msg) { _ = message.Ack() }, jetstream.PullExpiry(2*time.Second)); err != nil {
		return err
	}
	go func() {
		for ; ctx.Err() == nil; time.Sleep(50 * time.Millisecond) {
			_, _ = js.Publish(ctx, name, []byte("page viewed"))
		}
	}()
	return lab.WaitSettled()
}
