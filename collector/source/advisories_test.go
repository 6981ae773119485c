package source

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/go-kit/log"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/jetstream-exporter/jetstream-exporter/collector/config"
	"github.com/jetstream-exporter/jetstream-exporter/collector/snapshot"
	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab"
	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab/labtest"
)

func waitAdvisories(t *testing.T, source Source, want ...snapshot.Advisory) map[snapshot.Advisory]uint64 {
	t.Helper()
	seen := map[snapshot.Advisory]uint64{}
	eventually(t, func() error {
		for advisory, count := range source.Advisories() {
			seen[advisory] += count
		}
		for _, advisory := range want {
			if seen[advisory] == 0 {
				return fmt.Errorf("no %+v among %+v", advisory, seen)
			}
		}
		return nil
	})
	return seen
}

func TestAdvisories(t *testing.T) {
	t.Parallel()
	lab := labtest.Start(t, natslab.Options{Servers: 3, Accounts: documentedUsers(t)})
	system := openNATS(t, config.NATS{URL: lab.URL(documentedSystemUser)})
	account := openNATS(t, config.NATS{URL: lab.URL(documentedAppUser)})
	works(t, system)
	works(t, account)
	js, ctx := labtest.JetStream(t, lab), t.Context()
	consumer, err := fill(t, js, "S", 3, 0).CreateConsumer(ctx, jetstream.ConsumerConfig{Durable: "c", MaxDeliver: 1, AckWait: time.Minute})
	must(t, err)
	for _, answer := range []func(jetstream.Msg) error{jetstream.Msg.Term, jetstream.Msg.Nak, jetstream.Msg.Ack, jetstream.Msg.Ack} {
		must(t, answer(labtest.Pull(t, consumer)))
	}
	about := func(kind snapshot.AdvisoryKind, consumer string) snapshot.Advisory {
		return snapshot.Advisory{Kind: kind, Account: natslab.AppAccount, Stream: "S", Consumer: consumer}
	}
	elections := []snapshot.Advisory{about(snapshot.LeaderElected, ""), about(snapshot.LeaderElected, "c")}
	waitAdvisories(t, system, elections...)
	seen := waitAdvisories(t, account, append(elections, about(snapshot.Terminated, "c"), about(snapshot.MaxDeliveries, "c"))...)
	if count := seen[about(snapshot.Terminated, "c")]; count != 1 {
		t.Errorf("one message was terminated, and %d counted", count)
	}
	must(t, js.DeleteConsumer(ctx, "S", "c"))
	waitAdvisories(t, account, about(snapshot.ConsumerDeleted, "c"))
	// A stream stops its sender just after queueing the advisory of its own end, so the server drops some.
	var deleted int
	eventually(t, func() error {
		deleted++
		name := fmt.Sprint("GONE", deleted)
		_, err := js.CreateStream(ctx, jetstream.StreamConfig{Name: name})
		must(t, errors.Join(err, js.DeleteStream(ctx, name)))
		for advisory := range account.Advisories() {
			if advisory.Kind == snapshot.StreamDeleted && strings.HasPrefix(advisory.Stream, "GONE") {
				return nil
			}
		}
		return fmt.Errorf("none of %d deleted streams was announced", deleted)
	})
}

func TestAdvisoryFloodIsBounded(t *testing.T) {
	a := advisories{client: &client{logger: log.NewNopLogger(), warned: map[string]bool{}}}
	for i := range maxAdvisoryObjects + 10 {
		a.count(snapshot.ConsumerDeleted, fmt.Appendf(nil, `{"stream":"S","consumer":"c%d"}`, i), nil)
	}
	a.count(snapshot.StreamDeleted, []byte(`not JSON`), nil)
	a.count(snapshot.StreamDeleted, []byte(`{"stream":"S"}`), nil)
	if counts := a.take(); len(counts) != maxAdvisoryObjects+1 || counts[snapshot.Advisory{Kind: snapshot.StreamDeleted, Stream: "S"}] != 1 || a.take() != nil {
		t.Errorf("%d objects were counted", len(counts))
	}
}
