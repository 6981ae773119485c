package service

import (
	"fmt"
	"maps"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab"
	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab/blackbox"
	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab/labtest"
	"github.com/jetstream-exporter/jetstream-exporter/test/harness"
)

// jetStreamSeries returns what the exporters say of NATS between them, or an error for a series that two of them have.
func jetStreamSeries(exporters ...*harness.Exporter) (map[string]float64, error) {
	series, seen := map[string]float64{}, map[string]bool{}
	for _, e := range exporters {
		for _, sample := range e.Scrape() {
			if !strings.HasPrefix(sample.Name, "nats_jetstream_") {
				continue
			}
			id := sample.Name + sample.Labels.String()
			if seen[id] {
				return nil, fmt.Errorf("%s is exported twice", id)
			}
			seen[id] = true
			// Each shard counts its own verdicts, and a server's figures move between two reads.
			delete(sample.Labels, "shard")
			if strings.HasPrefix(sample.Name, "nats_jetstream_server_") || strings.HasPrefix(sample.Name, "nats_jetstream_store_") {
				sample.Value = 0
			}
			series[sample.Name+sample.Labels.String()] += sample.Value
		}
	}
	return series, nil
}

func TestShardsAddUpToOneExporter(t *testing.T) {
	t.Parallel()
	load := natslab.Load{Accounts: 12, Streams: 24, ConsumersPerStream: 3, Replicas: 1}
	lab := labtest.Start(t, load.Options())
	_, err := load.Build(t.Context(), lab)
	must(t, err)
	whole := harness.Watch(t, lab, harness.Monitor)
	var shards []*harness.Exporter
	for i := range 3 {
		shards = append(shards, harness.New(t, append(harness.Monitor.Flags(lab), "--poll.interval=250ms", fmt.Sprint("--shard.index=exporter-", i), "")...))
	}

	for _, count := range []int{3, 2, 3} {
		for _, shard := range shards[:count] {
			shard.Flags[len(shard.Flags)-1] = fmt.Sprint("--shard.count=", count)
			shard.Start()
		}
		must(t, natslab.Eventually(patience, func() error {
			want, _ := jetStreamSeries(whole) // one scrape has no duplicates
			got, err := jetStreamSeries(shards[:count]...)
			if err == nil && !maps.Equal(got, want) {
				maps.DeleteFunc(want, func(id string, value float64) bool { other, has := got[id]; return has && other == value })
				err = fmt.Errorf("%d shards have %d series, and differ in %v", count, len(got), want)
			}
			return err
		}))
		total := 0
		time.Sleep(2 * time.Second) // longer than a claim takes to confirm
		for i, shard := range shards[:count] {
			samples := shard.Scrape()
			n := len(samples.Select("nats_jetstream_consumer_pending_messages", nil))
			if total += n; n == 0 || len(samples.Violations()) > 0 {
				t.Errorf("shard %d of %d has %d consumers and the findings %v", i, count, n, samples.Violations())
			}
			shard.Stop()
		}
		if total != load.Consumers() {
			t.Errorf("%d shards export %d consumers of %d", count, total, load.Consumers())
		}
		// A restart is what makes a missing stream or consumer a finding.
		must(t, lab.Servers[0].Restart())
	}

	// An account that moves to another shard keeps its history.
	must(t, lab.Kill())
	for i := range load.Accounts {
		account, stream := fmt.Sprintf("TENANT_%05d", i), fmt.Sprintf("STREAM_%05d", i)
		must(t, os.RemoveAll(lab.Servers[0].StreamDir(account, stream)))
	}
	must(t, lab.Start())
	shards[0].Flags[len(shards[0].Flags)-1] = "--shard.count=1"
	shards[0].Start()
	shards[0].WaitUntil(patience, func(samples harness.Samples) error {
		if gone := samples.Select(blackbox.Violation, harness.Labels{"invariant": "stream_rewound"}); len(gone) != load.Accounts-1 {
			return fmt.Errorf("%d streams are reported gone", len(gone))
		}
		return nil
	})
}
