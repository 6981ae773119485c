package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/go-kit/log"
	"github.com/go-kit/log/level"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/jetstream-exporter/jetstream-exporter/collector"
	"github.com/jetstream-exporter/jetstream-exporter/collector/config"
	"github.com/jetstream-exporter/jetstream-exporter/collector/poll"
)

// reloader swaps the configuration, but only for one that loads cleanly.
type reloader struct {
	flags   *config.Flags
	poller  *poll.Poller
	logger  log.Logger
	hangUps chan os.Signal
	// requests each bring a channel with room for the outcome.
	requests chan chan<- error

	successful, timestamp prometheus.Gauge
}

// newReloader catches SIGHUP from now on, so that an early one does not end the process.
func newReloader(flags *config.Flags, logger log.Logger) *reloader {
	r := &reloader{
		flags: flags, logger: logger, hangUps: make(chan os.Signal, 1), requests: make(chan chan<- error),
		successful: prometheus.NewGauge(collector.ReloadSuccessful), timestamp: prometheus.NewGauge(collector.ReloadTimestamp),
	}
	signal.Notify(r.hangUps, syscall.SIGHUP)
	r.succeeded()
	return r
}

// run does one reload at a time. The sources that one opens live as long as ctx.
func (r *reloader) run(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-r.hangUps:
			_ = r.reload(ctx) // it is logged and exported
		case outcome := <-r.requests:
			outcome <- r.reload(ctx)
		}
	}
}

// request has run reload, and waits for it.
func (r *reloader) request(ctx context.Context) error {
	outcome := make(chan error, 1)
	select {
	case r.requests <- outcome:
		return <-outcome
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (r *reloader) reload(ctx context.Context) error {
	cfg, err := r.flags.Load()
	if err != nil {
		r.successful.Set(0)
		_ = level.Error(r.logger).Log("msg", "The configuration did not load; the running one is kept", "err", err)
		return err
	}
	r.poller.Reconfigure(ctx, cfg)
	r.succeeded()
	_ = level.Info(r.logger).Log("msg", "Reloaded the configuration")
	return nil
}

func (r *reloader) succeeded() {
	r.successful.Set(1)
	r.timestamp.SetToCurrentTime()
}
