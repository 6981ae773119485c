package healthy

import (
	"crypto/rand"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab"
	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab/labtest"
	"github.com/jetstream-exporter/jetstream-exporter/test/healthy/rig"
)

// From nats-server 2.15 a stream shows while it is being restored, far behind its consumers.
func TestASlowRestore(t *testing.T) {
	t.Parallel()
	const name, messages = "LARGE", 100
	lab := labtest.Start(t, natslab.Options{})
	client, err := rig.Connect(lab)
	labtest.Must(t, err)
	stream, err := client.JS.CreateStream(t.Context(), streamConfig{Name: name})
	labtest.Must(t, err)
	consumer, err := stream.CreateConsumer(t.Context(), consumerConfig{Durable: worker, AckPolicy: jetstream.AckNonePolicy})
	labtest.Must(t, err)
	body := make([]byte, 100_000)
	for range messages {
		_, _ = rand.Read(body) // it never fails, and does not compress
		_, err := client.JS.Publish(t.Context(), name, body)
		labtest.Must(t, err)
		_, err = consumer.Next()
		labtest.Must(t, err)
	}
	backup, err := client.Backup(t.Context(), name)
	labtest.Must(t, err)
	w := rig.Watch(t, lab, selected.Sources[0])
	labtest.Must(t, w.AwaitPolls(gapPolls))

	backup.Pause = 100 * time.Millisecond
	labtest.Must(t, client.Restore(t.Context(), backup))
	labtest.Must(t, w.AwaitPolls(holdPolls))
	if len(w.Falls(name)) == 0 {
		t.Error("the exporter did not see the stream being filled")
	}
	if found := w.Findings(); len(found) > 0 {
		t.Errorf("found %v", found)
	}
}
