package service

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab"
	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab/blackbox"
	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab/fault"
	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab/labtest"
	"github.com/jetstream-exporter/jetstream-exporter/test/harness"
)

func TestMetadataLabelsReachAFinding(t *testing.T) {
	t.Parallel()
	lab, cause := stage(t, fault.TailLost)
	js := labtest.JetStream(t, lab)
	stream, err := js.Stream(t.Context(), fault.Stream)
	must(t, err)
	config := stream.CachedInfo().Config
	config.Metadata = map[string]string{"team": `sh"op`}
	_, err = js.UpdateStream(t.Context(), config)
	must(t, err)
	file := filepath.Join(t.TempDir(), "config.yaml")
	must(t, os.WriteFile(file, []byte("labels: [team]\n"), 0o600))
	if output, code := harness.Run(t, "check-config", file); code != 0 || !strings.Contains(output, "valid") {
		t.Errorf("check-config exited %d: %s", code, output)
	}

	e := harness.Watch(t, lab, harness.Monitor, "--config.file="+file)
	e.WaitSeries(patience, "nats_jetstream_consumer_pending_messages", harness.Labels{"team": `sh"op`})
	cause()
	e.WaitSeries(patience, blackbox.Violation, harness.Labels{"invariant": "stream_reset", "team": `sh"op`})
}

func TestBucketsAndHazards(t *testing.T) {
	t.Parallel()
	lab := labtest.Start(t, natslab.Options{})
	js := labtest.JetStream(t, lab)
	_, err := js.CreateKeyValue(t.Context(), jetstream.KeyValueConfig{Bucket: "prices", Storage: jetstream.MemoryStorage})
	must(t, err)
	_, err = js.CreateObjectStore(t.Context(), jetstream.ObjectStoreConfig{Bucket: "files", Storage: jetstream.MemoryStorage, MaxBytes: 1 << 20})
	must(t, err)

	e := harness.Watch(t, lab, harness.Monitor)
	e.WaitSeries(patience, "nats_jetstream_stream_info", harness.Labels{"stream": "KV_prices", "kind": "kv"})
	e.WaitSeries(patience, "nats_jetstream_stream_info", harness.Labels{"stream": "OBJ_files", "kind": "object_store"})
	e.WaitValue(patience, "nats_jetstream_server_unbounded_memory_streams", nil, 1)
	if promised := e.WaitSeries(patience, "nats_jetstream_server_memory_promised_ratio", nil).Value; promised <= 0 || promised >= 1 {
		t.Errorf("one mebibyte is %v of the server's memory", promised)
	}
	for restarts := range 3 {
		e.WaitValue(patience, "nats_jetstream_server_restarts_total", nil, float64(restarts))
		must(t, lab.Servers[0].Restart())
	}
}

func TestAdvisoriesAreCounted(t *testing.T) {
	t.Parallel()
	lab := labtest.Start(t, natslab.Options{})
	js := labtest.JetStream(t, lab)
	stream, err := js.CreateStream(t.Context(), jetstream.StreamConfig{Name: fault.Stream})
	must(t, err)
	consumer, err := stream.CreateConsumer(t.Context(), jetstream.ConsumerConfig{Durable: "picky"})
	must(t, err)
	e := harness.Watch(t, lab, harness.PlainAccount)
	waitForStream(e)
	for range 2 {
		_, err := js.Publish(t.Context(), fault.Stream, nil)
		must(t, err)
		message, err := consumer.Next()
		must(t, err)
		must(t, message.Term())
	}
	e.WaitValue(patience, "nats_jetstream_consumer_terminated_messages_total", harness.Labels{"consumer": "picky"}, 2)
}
