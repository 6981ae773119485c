//go:build stack

package stack

import (
	"fmt"
	"testing"

	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab/fault"
	"github.com/jetstream-exporter/jetstream-exporter/test/harness"
	"github.com/jetstream-exporter/jetstream-exporter/test/stack/promstack"
)

// These alerts wait for minutes, so it is enough that they are pending.
func TestLostShardAndSidecarAreNoticed(t *testing.T) {
	t.Parallel()
	lab := stage(t, fault.QuorumLost, "").Lab // A healthy cluster: the fault never strikes.
	var exporters []*harness.Exporter
	for shard := range 2 {
		flags := append(harness.SystemAccount.Flags(lab), "--shard.count=2", fmt.Sprint("--shard.index=", shard), "--store.dir=off")
		exporters = append(exporters, harness.Start(t, flags...))
	}
	for _, server := range lab.Servers {
		exporters = append(exporters, harness.Start(t, "--store.probe-only", "--store.dir="+server.StoreDir, "--nats.monitor-url="+server.MonitorURL()))
	}
	options := promstack.Options{Rules: rulesFile}
	for _, exporter := range exporters {
		options.Targets = append(options.Targets, exporter.Addr)
	}
	s := &stack{t: t, prometheus: promstack.Start(t, options)}
	s.waitSeries(len(lab.Servers), "nats_jetstream_store_probed == 0")
	s.waitRulesEvaluated()
	s.waitSeries(0, "ALERTS")

	exporters[1].Kill()
	exporters[2].Kill()
	s.waitSeries(2, `ALERTS{alertname="JetStreamExporterDown"}`)
	s.waitSeries(1, `ALERTS{alertname="JetStreamShardMissing"}`)
	s.waitSeries(1, fmt.Sprintf(`ALERTS{alertname="JetStreamStoreNotProbed", server=%q}`, lab.Servers[0].Name))
	s.waitSeries(4, "ALERTS")
}
