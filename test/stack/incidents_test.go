//go:build stack

package stack

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab/fault"
	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab/labtest"
)

func stage(t *testing.T, f fault.Fault, version string) *fault.Scene {
	f.Lab.Version = version
	scene, err := f.Stage(t.Context(), labtest.New(t, f.Lab))
	labtest.Must(t, err)
	return scene
}

func ackNext(t *testing.T, consumer jetstream.Consumer) {
	labtest.Must(t, labtest.Pull(t, consumer).DoubleAck(t.Context()))
}

func TestReadOnlyStorePagesBeforeTheReset(t *testing.T) {
	t.Parallel()
	scene := stage(t, fault.ReadOnlyReset, "2.12.15")
	s := watch(t, scene.Lab)

	// These are the steps of the fault's own Cause, with a wait for the page before the flush.
	_, err := scene.JS.UpdateStream(t.Context(), jetstream.StreamConfig{Name: fault.Stream, MaxAge: 4 * time.Second})
	labtest.Must(t, err)
	consumer, err := scene.JS.Consumer(t.Context(), fault.Stream, fault.Consumer)
	labtest.Must(t, err)
	for range 50 {
		_, err := scene.JS.Publish(t.Context(), fault.Stream, nil)
		labtest.Must(t, err)
		ackNext(t, consumer)
	}
	labtest.Must(t, fault.ReadOnlyStore.Cause(scene))
	page := s.waitPage(time.Now())
	if got := names(page); !slices.Equal(got, []string{"JetStreamStoreReadOnly"}) {
		t.Errorf("the page has %v", got)
	}
	labtest.Must(t, fault.ReadOnlyReset.Intact(scene))

	_, err = scene.JS.Conn().Request("$JS.API.STREAM.SNAPSHOT."+fault.Stream, []byte(`{"deliver_subject":"backup"}`), 10*time.Second)
	labtest.Must(t, err)
	labtest.Must(t, fault.ReadOnlyReset.Confirm(scene))
	s.waitSeries(4, `ALERTS{alertname=~"JetStreamStreamReset|JetStreamConsumerAhead", alertstate="firing"}`)
	s.wantPages(1)
}

func TestResetStreamWithManyConsumersPagesOnce(t *testing.T) {
	t.Parallel()
	const consumers = 10
	scene := stage(t, fault.ConsumerAhead, "")
	for i := 1; i < consumers; i++ {
		consumer, err := scene.JS.CreateConsumer(t.Context(), fault.Stream,
			jetstream.ConsumerConfig{Durable: fmt.Sprint("reader", i), DeliverPolicy: jetstream.DeliverLastPolicy})
		labtest.Must(t, err)
		labtest.Must(t, scene.Lab.WaitSettled())
		ackNext(t, consumer)
	}
	s := watch(t, scene.Lab)

	crash := time.Now()
	labtest.Must(t, fault.ConsumerAhead.Cause(scene))
	back := time.Now() // The delay counts from here: how long servers take to return is not the exporter's doing.
	t.Logf("the cluster was back %.1f s after the crash", back.Sub(crash).Seconds())
	labtest.Must(t, fault.ConsumerAhead.Confirm(scene))
	page := s.waitPage(back)
	if got := names(page); !slices.Contains(got, "JetStreamStreamReset") && !slices.Contains(got, "JetStreamConsumerAhead") {
		t.Errorf("the page has %v", got)
	}
	s.waitSeries(2*consumers, `ALERTS{alertname="JetStreamConsumerAhead", alertstate="firing"}`)
	s.waitSeries(2, `ALERTS{alertname="JetStreamStreamReset", alertstate="firing"}`)
	s.wantPages(1)
}
