//go:build stack

package stack

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab"
	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab/labtest"
	"github.com/jetstream-exporter/jetstream-exporter/test/stack/promstack"
)

func TestRollingRestartUnderLoadPagesNobody(t *testing.T) {
	t.Parallel()
	lab := labtest.Start(t, natslab.Options{Servers: 3})
	js := labtest.JetStream(t, lab)
	loads := []*atomic.Int64{
		load(t, js, jetstream.StreamConfig{Name: "LIMITS", Replicas: 3, MaxMsgs: 100_000}),
		load(t, js, jetstream.StreamConfig{Name: "QUEUE", Replicas: 3, Retention: jetstream.WorkQueuePolicy}),
		load(t, js, jetstream.StreamConfig{Name: "SINGLE", Retention: jetstream.InterestPolicy}),
	}
	s := watch(t, lab)

	for _, server := range lab.Servers {
		labtest.Must(t, server.Stop())
		s.waitSeries(2, fmt.Sprintf("nats_jetstream_up{server=%q} == 0", server.Name))
		labtest.Must(t, server.Start())
		labtest.Must(t, lab.WaitSettled())
	}
	var before []int64
	for _, handled := range loads {
		before = append(before, handled.Load())
	}
	time.Sleep(promisedDelay - pageWait) // Whatever the last restart causes has fired by then.
	s.wantPages(0)
	for i, handled := range loads {
		t.Logf("load %d: %d messages handled", i, handled.Load())
		if handled.Load() == before[i] {
			t.Errorf("load %d did not go on after the restarts", i)
		}
	}

	s.waitRulesEvaluated()
	s.waitSeries(0, `max_over_time(ALERTS{alertstate="firing"}[1h])`)
	// A pending alert would fire if the healthy cluster ran for long enough.
	s.waitSeries(0, "ALERTS")
}

// load publishes to a new stream and acknowledges what arrives, until the test ends. It counts the latter.
func load(t *testing.T, js jetstream.JetStream, config jetstream.StreamConfig) *atomic.Int64 {
	var stream jetstream.Stream
	// A new meta leader places no replica on a server whose figures have not reached it yet.
	labtest.Must(t, natslab.Eventually(natslab.Patience, func() (err error) {
		stream, err = js.CreateStream(t.Context(), config)
		return err
	}))
	consumer, err := stream.CreateConsumer(t.Context(), jetstream.ConsumerConfig{Durable: "worker", AckWait: 5 * time.Second})
	labtest.Must(t, err)

	var handled atomic.Int64
	consuming, err := consumer.Consume(func(message jetstream.Msg) {
		if message.Ack() == nil {
			handled.Add(1)
		}
	}, jetstream.PullExpiry(2*time.Second), jetstream.PullHeartbeat(time.Second/2))
	labtest.Must(t, err)
	t.Cleanup(consuming.Stop)

	var publishing sync.WaitGroup
	t.Cleanup(publishing.Wait)
	publishing.Go(func() {
		for pace := time.Tick(5 * time.Millisecond); t.Context().Err() == nil; <-pace {
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			_, _ = js.Publish(ctx, config.Name, make([]byte, 200)) // Some fail during an election.
			cancel()
		}
	})
	return &handled
}

// waitRulesEvaluated requires that every rule has run on the exporters' real series without an error.
func (s *stack) waitRulesEvaluated() {
	s.t.Helper()
	type rule struct{ Name, Health, LastError string }
	labtest.Must(s.t, natslab.Eventually(natslab.Patience, func() error {
		data, err := promstack.API[struct{ Groups []struct{ Rules []rule } }](s.prometheus, "rules", nil)
		for _, group := range data.Groups {
			for _, r := range group.Rules {
				if r.Health != "ok" {
					return fmt.Errorf("rule %+v", r)
				}
			}
		}
		return err
	}))
}
