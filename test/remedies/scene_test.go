//go:build stack

package remedies

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"github.com/nats-io/nuid"

	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab"
	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab/fault"
	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab/labtest"
	"github.com/jetstream-exporter/jetstream-exporter/test/harness"
)

// The remedies are tried on a server without the consumer reset API, and on the one in go.mod.
const (
	older   = "2.10.22"
	between = "2.12.15" // stands in for a version that does not have the fault
	current = ""
)

func TestMain(m *testing.M) {
	harness.Require(natslab.EnterNamespace()) // for store faults
	harness.ParseFlags(8)
	os.Exit(m.Run())
}

func onBothVersions(t *testing.T, test func(t *testing.T, version string)) {
	t.Parallel()
	for name, version := range map[string]string{"older": older, "current": current} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, version)
		})
	}
}

// scene is a fault, and the operator who has to deal with it.
type scene struct {
	*fault.Scene
	*operator
	fault fault.Fault
}

// stage builds the healthy state that comes before a fault.
func stage(t *testing.T, f fault.Fault, version string) *scene {
	pinned, err := natslab.DefaultVersion()
	labtest.Must(t, err)
	if f.Lab.Version = cmp.Or(version, pinned); f.Spared(f.Lab.Version) {
		f.Lab.Version = between
	}
	lab := labtest.New(t, f.Lab)
	staged, err := f.Stage(t.Context(), lab)
	labtest.Must(t, err)
	return &scene{Scene: staged, operator: newOperator(t, lab), fault: f}
}

// strike causes the fault, and waits until an exporter reports it: as an invariant, or as the reason
// of a store error. By the end of the test the remedy must have ended all that pages.
func (s *scene) strike(report string) *scene {
	s.t.Helper()
	exporter := harness.Watch(s.t, s.Lab, harness.Monitor, "--findings.keep=3s")
	exporter.WaitSeries(natslab.Patience, "nats_jetstream_stream_messages", nil)
	exporter.WaitValue(natslab.Patience, "nats_jetstream_store_probed", harness.Labels{"server": s.Victim.Name}, 1)
	labtest.Must(s.t, s.fault.Cause(s.Scene))
	exporter.WaitUntil(natslab.Patience, func(samples harness.Samples) error {
		if !slices.Contains(paging(samples), report) {
			return fmt.Errorf("%s is not among %q", report, paging(samples))
		}
		return nil
	})
	labtest.Must(s.t, s.fault.Confirm(s.Scene))
	s.set("SERVER", s.Victim.Name)
	s.set("STORE", s.Victim.StoreDir)
	s.t.Cleanup(func() {
		exporter.WaitUntil(natslab.Patience/2, func(samples harness.Samples) error {
			if left := paging(samples); left != nil {
				return fmt.Errorf("%q outlast the remedy", left)
			}
			return nil
		})
	})
	return s
}

// paging lists the loss-class invariants and the store errors of a scrape.
func paging(samples harness.Samples) (reports []string) {
	for _, loss := range samples.Losses() {
		reports = append(reports, loss.Labels["invariant"])
	}
	for _, store := range samples.Select("nats_jetstream_store_error", nil) {
		if store.Value == 1 {
			reports = append(reports, store.Labels["reason"])
		}
	}
	return reports
}

func (s *scene) eventually(try func(context.Context) error) {
	s.t.Helper()
	labtest.Must(s.t, natslab.Eventually(natslab.Patience/2, func() error {
		ctx, cancel := context.WithTimeout(s.t.Context(), 2*time.Second)
		defer cancel()
		return try(ctx)
	}))
}

// delivered publishes a message and reads until the consumer gets it. It returns how many came before.
func (s *scene) delivered(stream, consumer string) (before int) {
	s.t.Helper()
	marker := nuid.Next()
	s.eventually(func(ctx context.Context) error {
		ack, err := s.JS.Publish(ctx, fault.Stream, []byte(marker), jetstream.WithMsgID(marker))
		if err != nil {
			return err
		}
		// The consumer reads its own server's copy, where a limit makes room only once the message has arrived.
		for _, server := range s.Lab.Awake() {
			if replica, err := server.Stream(stream); err == nil && replica.State.LastSeq < ack.Sequence {
				return fmt.Errorf("%s does not have message %d yet", server.Name, ack.Sequence)
			}
		}
		return nil
	})
	s.eventually(func(ctx context.Context) error {
		reader, err := s.JS.Consumer(ctx, stream, consumer)
		if err != nil {
			return err
		}
		batch, err := reader.FetchNoWait(1000)
		if err != nil {
			return err
		}
		for message := range batch.Messages() {
			if err := message.Ack(); err != nil || string(message.Data()) == marker {
				return err
			}
			before++
		}
		return errors.Join(fmt.Errorf("a new message does not reach the consumer:\n%s", s.Figures()), batch.Error())
	})
	return before
}

// wantFlow requires that a new message reaches the consumer, after this many older ones.
func (s *scene) wantFlow(older int) {
	s.t.Helper()
	if got := s.delivered(fault.Stream, fault.Consumer); got != older {
		s.t.Errorf("the consumer got %d older messages, want %d", got, older)
	}
}
