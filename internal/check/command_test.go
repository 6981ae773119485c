package check

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab"
	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab/labtest"
	"github.com/jetstream-exporter/jetstream-exporter/test/harness"
)

func wantRun(t *testing.T, code int, says string, args ...string) {
	t.Helper()
	output, got := harness.Run(t, append([]string{"check"}, args...)...)
	if got != code || !strings.Contains(output, says) {
		t.Errorf("want %d and %q, got %d and\n%s", code, says, got, output)
	}
}

func save(t *testing.T, content string) (path string) {
	path = filepath.Join(t.TempDir(), "jsz.json")
	labtest.Must(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// TestTheCommand runs the real binary on a real server, and on that server's reply with other figures put in.
func TestTheCommand(t *testing.T) {
	lab := labtest.Start(t, natslab.Options{})
	js, monitor := labtest.JetStream(t, lab), lab.Servers[0].MonitorURL()
	config := jetstream.StreamConfig{Name: "ORDERS", FirstSeq: 226_598_355}
	stream, err := js.CreateStream(t.Context(), config)
	labtest.Must(t, err)
	consumer, err := stream.CreateConsumer(t.Context(), jetstream.ConsumerConfig{Durable: "billing"})
	labtest.Must(t, err)
	_, err = js.Publish(t.Context(), "ORDERS", nil)
	labtest.Must(t, err)
	message, err := consumer.Next()
	labtest.Must(t, err)
	labtest.Must(t, message.DoubleAck(t.Context()))

	wantRun(t, 0, "HEALTHY", "--nats.monitor-url="+monitor)
	saved := labtest.Fetch(t, monitor+"/jsz?consumers=true&config=true&limit=250000")
	wantRun(t, 0, "a saved reply says nothing of the disk", save(t, saved))
	wantRun(t, 3, "lists none of the server's consumers", save(t, labtest.Fetch(t, monitor+"/jsz?streams=true")))

	// The stream's last sequence and the consumer's position are those of numaflow issue 1883.
	consumerAt := func(sequence string) string {
		return save(t, strings.NewReplacer(`"stream_seq": 226598355`, `"stream_seq": `+sequence, `"stream_seq":226598355`, `"stream_seq":`+sequence).Replace(saved))
	}
	wantRun(t, 2, "37,554,699", consumerAt("264153054"))
	wantRun(t, 2, `"size": "37554699"`, "--json", consumerAt("264153054"))
	wantRun(t, 1, "cannot be confirmed in one look", consumerAt("226598358"))
	wantRun(t, 3, "not a saved /jsz reply", save(t, labtest.Fetch(t, monitor+"/varz")))
	wantRun(t, 3, "not a saved /jsz reply", save(t, saved[:len(saved)/2]))

	config.Metadata = map[string]string{"io.nats.monitor.msgs-critical": "10"}
	_, err = js.UpdateStream(t.Context(), config)
	labtest.Must(t, err)
	wantRun(t, 1, "messages_low 1, limit 10", "--nats.monitor-url="+monitor)
	wantRun(t, 1, "messages_low 1, limit 10", harness.PlainAccount.Flags(lab)...)

	labtest.Must(t, lab.Stop())
	wantRun(t, 3, "Could not be read", "--nats.monitor-url="+monitor)
}
