package natslab_test

import (
	"strings"
	"testing"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab"
	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab/labtest"
)

func TestClusterKeepsItsDataThroughEveryKindOfStop(t *testing.T) {
	t.Parallel()
	lab := labtest.Start(t, natslab.Options{Servers: 3})
	js := labtest.JetStream(t, lab)
	_, err := js.CreateStream(t.Context(), jetstream.StreamConfig{Name: "S", Replicas: 3})
	labtest.Must(t, err)
	labtest.Must(t, lab.WaitSettled())
	_, err = js.Publish(t.Context(), "S", nil)
	labtest.Must(t, err)

	labtest.Must(t, lab.Servers[0].LameDuck())
	labtest.Must(t, lab.Servers[1].Freeze())
	labtest.Must(t, lab.Servers[1].Stop())
	labtest.Must(t, lab.Servers[2].Kill())
	if awake := lab.Awake(); len(awake) != 0 {
		t.Fatalf("%d servers still run", len(awake))
	}

	labtest.Must(t, lab.Start())
	labtest.Must(t, lab.WaitSettled())
	leader, err := lab.Leader("S")
	labtest.Must(t, err)
	stream, err := leader.Stream("S")
	labtest.Must(t, err)
	if stream.State.Msgs != 1 {
		t.Errorf("the stream holds %d messages, want 1", stream.State.Msgs)
	}
}

func TestBadConfigFailsWithTheServersOwnWords(t *testing.T) {
	t.Parallel()
	_, err := natslab.Start(natslab.Options{JetStream: "no_such_key: 1"})
	if err == nil || !strings.Contains(err.Error(), "no_such_key") {
		t.Errorf("got %v, want an error that names the key", err)
	}
}

func TestBinaryRefusesWhatIsNoVersion(t *testing.T) {
	if _, err := natslab.Binary("../latest"); err == nil {
		t.Error("got no error")
	}
}
