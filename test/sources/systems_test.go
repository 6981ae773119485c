package sources

import (
	"fmt"
	"slices"
	"testing"

	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab"
	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab/blackbox"
	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab/labtest"
	"github.com/jetstream-exporter/jetstream-exporter/test/harness"
)

func TestSuperclusterIsOneSystem(t *testing.T) {
	east, west := labtest.New(t, natslab.Options{Name: "east", Servers: 2}), labtest.New(t, natslab.Options{Name: "west", Servers: 2})
	must(t, natslab.StartSupercluster(east, west))
	orders(t, labtest.JetStream(t, west), 2, 3)
	for name, flags := range map[string][]string{
		"monitor":            slices.Concat(harness.Monitor.Flags(west), harness.Monitor.Flags(east)),
		"system":             harness.SystemAccount.Flags(west),
		"system and account": slices.Concat(harness.SystemAccount.Flags(east), harness.PlainAccount.Flags(west)),
	} {
		t.Run(name, func(t *testing.T) {
			want := 4.0
			if name == "system and account" {
				want++
			}
			harness.Start(t, append(flags, "--poll.interval=250ms")...).WaitUntil(patience, func(samples harness.Samples) error {
				if err := wantUp(samples, want); err != nil {
					return err
				}
				if all := samples.Select(up, nil); len(samples.Select(up, harness.Labels{"system": "east"})) != len(all) {
					return fmt.Errorf("not one system:\n%v", all)
				}
				_, err := samples.Value(lastSequence, nil)
				return err
			})
		})
	}
}

func TestUnrelatedServersStayApart(t *testing.T) {
	for name, options := range map[string][2]natslab.Options{
		"named":     {{Name: "a"}, {Name: "b"}},
		"same name": {{}, {}},
		"unnamed":   {{Unnamed: true}, {Unnamed: true}},
	} {
		first, second := labtest.Start(t, options[0]), labtest.Start(t, options[1])
		orders(t, labtest.JetStream(t, first), 1, 3)
		orders(t, labtest.JetStream(t, second), 1, 7)
		for _, source := range blackbox.Sources {
			t.Run(name+"/"+string(source), func(t *testing.T) {
				wantApart(t, harness.Watch(t, first, source, source.Flags(second)...))
			})
		}
	}
}

func TestDomainsStayApart(t *testing.T) {
	hub := labtest.New(t, natslab.Options{Name: "hub", JetStream: "domain: hub"})
	leaf := labtest.New(t, natslab.Options{Name: "leaf", JetStream: "domain: edge"})
	must(t, natslab.StartLeaf(hub, leaf))
	orders(t, labtest.JetStream(t, hub), 1, 3)
	orders(t, labtest.JetStream(t, leaf), 1, 7)
	wantApart(t, harness.Watch(t, hub, harness.SystemAccount))
}

// wantApart expects two systems, whose ORDERS have 3 and 7 messages.
func wantApart(t *testing.T, exporter *harness.Exporter) {
	t.Helper()
	samples := exporter.WaitUntil(patience/3, func(samples harness.Samples) error {
		found, pending := samples.Select(lastSequence, nil), samples.Select("nats_jetstream_consumer_pending_messages", nil)
		if len(found) != 2 || len(pending) != 2 || found[0].Value+found[1].Value != 10 || found[0].Labels["system"] == found[1].Labels["system"] {
			return fmt.Errorf("got:\n%v\n%v\n%v", found, pending, samples.Select(up, nil))
		}
		return nil
	})
	if findings := samples.Violations(); len(findings) > 0 {
		t.Errorf("findings:\n%v", findings)
	}
}
