//go:build unix

package source

import (
	"fmt"
	"syscall"
	"testing"
	"time"

	"github.com/jetstream-exporter/jetstream-exporter/collector/config"
	"github.com/jetstream-exporter/jetstream-exporter/collector/snapshot"
	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab"
	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab/labtest"
)

// BenchmarkRead reports the CPU that one read of all consumers costs this process.
func BenchmarkRead(b *testing.B) {
	cpu := func() time.Duration {
		var usage syscall.Rusage
		must(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
		return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	for _, streams := range []int{1, 100} {
		load := natslab.Load{Accounts: 1, Streams: streams, ConsumersPerStream: 100, Replicas: 1}
		lab := labtest.Start(b, load.Options())
		_, err := load.Build(b.Context(), lab)
		must(b, err)
		for name, source := range map[string]Source{
			"monitor": openMonitor(b, lab.Servers[0].MonitorURL()),
			"system":  openNATS(b, config.NATS{URL: lab.URL(natslab.SystemUser)}),
			"account": openNATS(b, config.NATS{URL: lab.URL(natslab.AppUser)}),
		} {
			b.Run(fmt.Sprintf("%s/%d", name, load.Consumers()), func(b *testing.B) {
				readOne(b, source, everything)
				b.ReportAllocs()
				before := cpu()
				for b.Loop() {
					readOne(b, source, snapshot.Query{Consumers: true})
				}
				b.ReportMetric((cpu()-before).Seconds()*1000/float64(b.N), "cpu-ms/op")
			})
		}
	}
}
