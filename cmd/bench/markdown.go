package main

import (
	"fmt"
	"math"
	"runtime"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

var sprintf = message.NewPrinter(language.English).Sprintf

func seconds(d time.Duration) string {
	if d.Abs() < time.Second {
		return sprintf("%.3f s", d.Seconds())
	}
	return sprintf("%.2f s", d.Seconds())
}

func mebibytes[N uint64 | int64](n N) string { return sprintf("%.0f MiB", float64(n)/(1<<20)) }

// table is rows of cells, the headings first.
type table [][]string

func (t table) String() string {
	if len(t) < 2 {
		return ""
	}
	var b strings.Builder
	for _, row := range slices.Insert(slices.Clone(t), 1, slices.Repeat([]string{"---"}, len(t[0]))) {
		fmt.Fprintf(&b, "| %s |\n", strings.Join(row, " | "))
	}
	return b.String() + "\n"
}

func (b *bench) markdown(r round) string {
	traffic := "idle"
	if r.busy {
		traffic = sprintf("%.0f%% busy (%.0f acknowledgements a second)", 100*b.busyShare, r.acksPerSecond)
	}
	if b.memoryConsumers {
		traffic += ", state in memory"
	}
	if b.profile {
		traffic += ", servers profiled"
	}
	if b.churn > 0 {
		traffic += sprintf(", %d new ephemerals a second", b.churn)
	}
	load := b.loaded.Load
	text := sprintf("## %d consumers, %s\n\nStreams: %d. Accounts: %d. Replicas: %d. nats-server %s, %d cores, %d cycles of %s. "+
		"The servers' figures are above the %s of CPU that they use alone.\n\n",
		load.Consumers(), traffic, load.Streams, load.Accounts, load.Replicas, b.lab.Servers[0].Version, runtime.NumCPU(), b.cycles, b.cycle,
		seconds(r.alone.typical().cpu))

	var measured []result
	for _, result := range r.results {
		if result.err != nil {
			text += fmt.Sprintf("%s failed: %v\n\n", result.name, result.err)
		} else {
			measured = append(measured, result)
		}
	}
	return text + costs(measured, r.alone).String() + ratios(measured, load.Consumers()).String() + extras(measured).String() + latencies(measured, r.alone).String()
}

func costs(results []result, alone window) table {
	t := table{{"Exporter", "Scrape", "CPU a cycle", "Peak memory", "Server CPU", "Server allocates", "Series", "Consumer copies"}}
	for _, r := range results {
		servers := r.servers.typical().above(alone.typical())
		t = append(t, []string{
			r.name, seconds(r.scrape), seconds(r.cpu), mebibytes(r.peak),
			seconds(servers.cpu), mebibytes(servers.allocated), sprintf("%d", r.series), sprintf("%d", r.consumers),
		})
	}
	return t
}

// ratios compares each column with the peer that is best in it, among those that export all the consumers.
func ratios(results []result, consumers int) table {
	peers := slices.DeleteFunc(slices.Clone(results), func(r result) bool { return r.ours() || r.consumers < consumers })
	t := table{{"The better peer, divided by", "Scrape", "CPU a cycle", "Peak memory"}}
	for _, r := range results {
		if !r.ours() || len(peers) == 0 {
			continue
		}
		times := func(figure func(result) float64) string {
			best := math.Inf(1)
			for _, peer := range peers {
				best = min(best, figure(peer))
			}
			return sprintf("%.1fx", best/figure(r))
		}
		t = append(t, []string{
			r.name,
			times(func(r result) float64 { return r.scrape.Seconds() }),
			times(func(r result) float64 { return r.cpu.Seconds() }),
			times(func(r result) float64 { return float64(r.peak) }),
		})
	}
	return t
}

func extras(results []result) table {
	t := table{{"Once", "Source", "Time", "CPU", "Peak memory so far", "Bytes"}}
	for _, r := range results {
		for _, e := range r.extras {
			if e.err != nil {
				t = append(t, []string{e.name, string(r.source), "failed: " + e.err.Error()})
				continue
			}
			t = append(t, []string{e.name, string(r.source), seconds(e.took), seconds(e.cpu), mebibytes(e.peak), sprintf("%d", e.bytes)})
		}
	}
	return t
}

func latencies(results []result, alone window) table {
	t := table{{"Publish latency with", "Median", "99%", "99.9%", "Worst"}}
	add := func(name string, sorted []time.Duration) {
		if len(sorted) == 0 {
			return
		}
		row := []string{name}
		for _, quantile := range []float64{0.5, 0.99, 0.999, 1} {
			row = append(row, sprintf("%.2f ms", sorted[int(quantile*float64(len(sorted)-1))].Seconds()*1e3))
		}
		t = append(t, row)
	}
	add("no exporter", alone.latencies)
	for _, r := range results {
		add(r.name, r.servers.latencies)
	}
	return t
}
