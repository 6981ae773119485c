package main

import (
	"context"
	"errors"
	"math"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab"
)

// bench is a plan with its load built.
type bench struct {
	plan
	lab    *natslab.Lab
	loaded *natslab.Loaded
	binary string
}

// round is every contender measured in turn, under one kind of traffic.
type round struct {
	busy          bool
	acksPerSecond float64
	// alone is the servers with no exporter.
	alone   window
	results []result
}

func (b *bench) round(ctx context.Context, busy bool) (r round, err error) {
	ctx, stop := context.WithCancel(ctx)
	traffic, ctx := errgroup.WithContext(ctx)
	defer func() {
		stop()
		err = errors.Join(err, traffic.Wait())
	}()
	var acked atomic.Uint64
	if r.busy = busy; busy {
		streams := int(math.Ceil(b.busyShare * float64(b.loaded.Streams)))
		traffic.Go(func() error { return b.loaded.Work(ctx, streams, b.cycle, &acked) })
	}
	if b.churn > 0 {
		traffic.Go(func() error { return b.loaded.Churn(ctx, b.churn, b.cycle/2) })
	}

	began := time.Now()
	progress("measuring the servers alone")
	if err := sleep(ctx, b.cycle); err != nil { // for them to finish with what came before
		return r, err
	}
	if r.alone, err = b.watchServers(ctx, min(b.cycles, 2), func(int) error { return sleep(ctx, b.cycle) }); err != nil {
		return r, err
	}
	for _, c := range b.contenders() {
		progress("measuring %s", c.name)
		result := result{contender: c}
		result.err = b.measure(ctx, &result)
		r.results = append(r.results, result)
	}
	r.acksPerSecond = float64(acked.Load()) / time.Since(began).Seconds()
	return r, ctx.Err()
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}
