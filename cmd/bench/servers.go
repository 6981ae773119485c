package main

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"golang.org/x/sync/errgroup"

	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab"
)

// window is what the servers did over some cycles.
type window struct {
	cycles []usage
	// latencies are those of publishes, sorted. There are none unless the plan asks.
	latencies []time.Duration
}

// usage is what the servers spent over a length of time.
type usage struct {
	length, cpu time.Duration
	allocated   int64
}

// typical is the lower median by CPU. One garbage collection of a large server outweighs
// many cycles and falls where it will, so it is left out, and shows as bytes allocated.
func (w window) typical() usage {
	sorted := slices.SortedFunc(slices.Values(w.cycles), func(a, b usage) int { return int(a.cpu - b.cpu) })
	return sorted[(len(sorted)-1)/2]
}

// above takes off what the servers use alone in the same time.
func (u usage) above(alone usage) usage {
	share := float64(u.length) / float64(alone.length)
	return usage{u.length, u.cpu - time.Duration(share*float64(alone.cpu)), u.allocated - int64(share*float64(alone.allocated))}
}

// watchServers runs cycle after cycle.
func (b *bench) watchServers(ctx context.Context, cycles int, cycle func(i int) error) (w window, err error) {
	ctx, stop := context.WithCancel(ctx)
	var (
		publisher errgroup.Group
		latencies []time.Duration
	)
	if b.latency {
		publisher.Go(func() (err error) {
			latencies, err = b.loaded.TimePublishes(ctx, 5*time.Millisecond)
			return err
		})
	}
	for i := 0; i < cycles && err == nil; i++ {
		var used usage
		used, err = b.usageDuring(ctx, func() error { return cycle(i) })
		w.cycles = append(w.cycles, used)
	}
	stop()
	err = errors.Join(err, publisher.Wait())
	w.latencies = slices.Sorted(slices.Values(latencies))
	return w, err
}

func (b *bench) usageDuring(ctx context.Context, do func() error) (usage, error) {
	before, err := b.allocated()
	if err != nil {
		return usage{}, err
	}
	began := time.Now()
	cpu, err := b.serverCPUDuring(ctx, do)
	if err != nil {
		return usage{}, err
	}
	length := time.Since(began)
	after, err := b.allocated()
	return usage{length, cpu, after - before}, err
}

func (b *bench) serverCPUDuring(ctx context.Context, do func() error) (time.Duration, error) {
	if b.profile {
		var work errgroup.Group
		work.Go(do)
		cpu, err := b.profileServers(ctx)
		return cpu, errors.Join(err, work.Wait())
	}
	var pids []int
	for _, server := range b.lab.Servers {
		pids = append(pids, server.PID())
	}
	return cpuDuring(do, pids...)
}

// allocated sums the bytes that the servers have ever allocated.
func (b *bench) allocated() (total int64, err error) {
	for _, server := range b.lab.Servers {
		text, err := natslab.Fetch(server.MonitorURL() + "/debug/vars")
		if err != nil {
			return 0, err
		}
		var vars struct {
			Memory struct{ TotalAlloc int64 } `json:"memstats"`
		}
		if err := json.Unmarshal([]byte(text), &vars); err != nil {
			return 0, err
		}
		total += vars.Memory.TotalAlloc
	}
	return total, nil
}
