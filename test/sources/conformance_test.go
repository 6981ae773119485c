// Package sources tests the real exporter through each of its three sources.
package sources

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab"
	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab/labtest"
	"github.com/jetstream-exporter/jetstream-exporter/test/harness"
)

const (
	patience     = natslab.Patience
	up           = "nats_jetstream_up"
	lastSequence = "nats_jetstream_stream_last_sequence"
)

var must = labtest.Must

// orders makes a stream ORDERS with so many messages, and a consumer billing.
func orders(t *testing.T, js jetstream.JetStream, replicas, messages int) jetstream.Consumer {
	t.Helper()
	subject := fmt.Sprint("orders.", messages) // apart from that of a namesake across a leaf connection
	stream, err := js.CreateStream(t.Context(), jetstream.StreamConfig{Name: "ORDERS", Subjects: []string{subject}, Replicas: replicas, MaxMsgs: 100})
	must(t, err)
	for range messages {
		_, err := js.Publish(t.Context(), subject, []byte("order"))
		must(t, err)
	}
	consumer, err := stream.CreateConsumer(t.Context(), jetstream.ConsumerConfig{Durable: "billing", AckWait: time.Hour, MaxDeliver: 1})
	must(t, err)
	return consumer
}

// objectLines are the series of streams and consumers, less those that count advisories, which a monitoring port has not.
func objectLines(samples harness.Samples) (lines []string) {
	for _, sample := range samples {
		ofObject := strings.HasPrefix(sample.Name, "nats_jetstream_stream_") || strings.HasPrefix(sample.Name, "nats_jetstream_consumer_")
		announced := slices.ContainsFunc([]string{"_leader_elections_total", "_quorum_losses_total", "_max_deliveries_total", "_terminated_messages_total"},
			func(suffix string) bool { return strings.HasSuffix(sample.Name, suffix) })
		if ofObject && !announced {
			lines = append(lines, sample.String())
		}
	}
	slices.Sort(lines)
	return lines
}

func TestSourcesGiveTheSameMetrics(t *testing.T) {
	lab := labtest.Start(t, natslab.Options{Servers: 3})
	js, ctx := labtest.JetStream(t, lab), t.Context()
	billing := orders(t, js, 3, 10)
	for i := range 4 {
		if message := labtest.Pull(t, billing); i < 2 {
			must(t, message.DoubleAck(ctx))
		}
	}
	_, err := js.CreateConsumer(ctx, "ORDERS", jetstream.ConsumerConfig{Durable: "audit", Replicas: 1})
	must(t, err)
	_, err = js.CreateKeyValue(ctx, jetstream.KeyValueConfig{Bucket: "settings"})
	must(t, err)
	must(t, lab.WaitSettled())

	const detail = "--metrics.consumer-detail"
	reference := harness.Watch(t, lab, harness.Monitor, detail)
	for consumer, pending := range map[string]float64{"billing": 6, "audit": 10} {
		reference.WaitValue(patience, "nats_jetstream_consumer_pending_messages", harness.Labels{"consumer": consumer}, pending)
	}
	together := slices.Concat([]string{detail}, harness.SystemAccount.Flags(lab), harness.PlainAccount.Flags(lab))
	for name, start := range map[string]func(*testing.T) *harness.Exporter{
		"system account": func(t *testing.T) *harness.Exporter { return harness.Watch(t, lab, harness.SystemAccount, detail) },
		"plain account":  func(t *testing.T) *harness.Exporter { return harness.Watch(t, lab, harness.PlainAccount, detail) },
		"all at once":    func(t *testing.T) *harness.Exporter { return harness.Watch(t, lab, harness.Monitor, together...) },
	} {
		t.Run(name, func(t *testing.T) {
			samples := start(t).WaitUntil(patience, func(samples harness.Samples) error {
				if name == "all at once" && len(samples.Select("jetstream_exporter_poll_last_success_timestamp_seconds", nil)) < 2*7 {
					return fmt.Errorf("not all have been read:\n%v", samples.Select("jetstream_exporter_poll_last_success_timestamp_seconds", nil))
				}
				// The leaders alone give every line, so the lines can agree before the last server is read.
				if servers := samples.Select("nats_jetstream_server_streams", nil); name != "plain account" && len(servers) != 3 {
					return fmt.Errorf("want 3 servers:\n%v", servers)
				}
				got, want := objectLines(samples), objectLines(reference.Scrape())
				if !slices.Equal(got, want) {
					return fmt.Errorf("only here:\n%s\nonly through the monitoring port:\n%s", without(got, want), without(want, got))
				}
				streams, err := samples.Value("nats_jetstream_account_streams", nil)
				if err == nil && streams != 2 {
					err = fmt.Errorf("the account has %v streams, want 2", streams)
				}
				return err
			})
			if findings := samples.Violations(); len(findings) > 0 {
				t.Errorf("findings:\n%v", findings)
			}
		})
	}

	t.Run("advisories count once", func(t *testing.T) {
		exporter := harness.Watch(t, lab, harness.SystemAccount, harness.PlainAccount.Flags(lab)...)
		exporter.WaitUntil(patience, func(samples harness.Samples) error { return wantUp(samples, 4) })
		for _, answer := range []func(jetstream.Msg) error{jetstream.Msg.Term, jetstream.Msg.Nak, jetstream.Msg.Ack, jetstream.Msg.Ack} {
			must(t, answer(labtest.Pull(t, billing)))
		}
		_, err := js.Conn().Request("$JS.API.STREAM.LEADER.STEPDOWN.ORDERS", nil, patience)
		must(t, err)
		exporter.WaitValue(patience, "nats_jetstream_consumer_terminated_messages_total", harness.Labels{"consumer": "billing"}, 1)
		exporter.WaitValue(patience, "nats_jetstream_consumer_max_deliveries_total", harness.Labels{"consumer": "billing"}, 1)
		exporter.WaitValue(patience, "nats_jetstream_stream_leader_elections_total", harness.Labels{"stream": "ORDERS"}, 1)
	})
}

func without(lines, others []string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return slices.Contains(others, line) }), "\n")
}

// wantUp is nil once exactly so many servers or account views answer.
func wantUp(samples harness.Samples, want float64) error {
	var sum float64
	for _, sample := range samples.Select(up, nil) {
		sum += sample.Value
	}
	if sum != want {
		return fmt.Errorf("want %v up:\n%v", want, samples.Select(up, nil))
	}
	return nil
}
