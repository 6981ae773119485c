//go:build stack

package dashboards

import (
	"fmt"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab"
	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab/labtest"
	"github.com/jetstream-exporter/jetstream-exporter/test/harness"
	"github.com/jetstream-exporter/jetstream-exporter/test/stack/promstack"
)

// The worst case for a dashboard: every consumer has a backlog and a finding.
func TestQueriesStayBoundedAt10000Consumers(t *testing.T) {
	const mostRows, mostLines = 50, 10
	load := natslab.Load{Accounts: 1, Streams: 100, ConsumersPerStream: 100, Replicas: 1}
	lab := labtest.Start(t, load.Options())
	_, err := load.Build(t.Context(), lab)
	labtest.Must(t, err)
	js := labtest.JetStream(t, lab, jetstream.WithDefaultTimeout(natslab.Patience))
	streams := js.ListStreams(t.Context())
	for info := range streams.Info() {
		info.Config.MaxMsgs = 2
		_, err := js.UpdateStream(t.Context(), info.Config)
		labtest.Must(t, err)
		for range 3 {
			_, err := js.Publish(t.Context(), info.Config.Subjects[0], nil)
			labtest.Must(t, err)
		}
	}
	labtest.Must(t, streams.Err())

	e := harness.Watch(t, lab, harness.Monitor, "--poll.interval=2s")
	v := &view{from: time.Now(), Prometheus: promstack.Start(t, promstack.Options{Targets: []string{e.Addr}})}
	v.await(t, fmt.Sprintf("count(count_over_time(nats_jetstream_invariant_violation[1m]) > 1) >= %d", load.Consumers()))

	for _, b := range boards(t) {
		selected := v.selections(t, b, 1)[0]
		total, began := 0, time.Now()
		for _, q := range b.queries() {
			most := mostLines
			if q.instant {
				most = mostRows
			}
			series := len(v.run(t, b.fill(t, q.expr, selected), q.instant))
			if total += series; series > most {
				t.Errorf("%s returns %d series, more than %d", q.name, series, most)
			}
		}
		t.Logf("%s: %d queries, %d series, %v", b.UID, len(b.queries()), total, time.Since(began).Round(time.Millisecond))
	}
}
