package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"github.com/alecthomas/kingpin/v2"
	"github.com/go-kit/log"
	"github.com/go-kit/log/level"
	"github.com/prometheus/common/version"
	toolkit "github.com/prometheus/exporter-toolkit/web"
	"github.com/prometheus/exporter-toolkit/web/kingpinflag"

	"github.com/jetstream-exporter/jetstream-exporter/collector"
	"github.com/jetstream-exporter/jetstream-exporter/collector/config"
	"github.com/jetstream-exporter/jetstream-exporter/collector/poll"
	"github.com/jetstream-exporter/jetstream-exporter/internal/web"
)

// drainFor is how long requests under way may take to finish at a stop.
const drainFor = 2 * time.Second

type serviceFlags struct {
	stateDir  *string
	web       *toolkit.FlagConfig
	lifecycle *bool
}

func addServiceFlags(app *kingpin.Application) serviceFlags {
	return serviceFlags{
		stateDir:  app.Flag("state.dir", "The folder for the ledger: what was seen before, and the findings.").Default("data").String(),
		web:       kingpinflag.AddFlags(app, ":7778"),
		lifecycle: app.Flag("web.enable-lifecycle", "Let POST /-/reload reload the configuration, as SIGHUP does.").Bool(),
	}
}

func (f serviceFlags) serve(ctx context.Context, flags *config.Flags, logger log.Logger) error {
	reloads := newReloader(flags, logger)
	cfg, err := flags.Load()
	if err != nil {
		return err
	}
	if *f.stateDir == "" {
		return errors.New("--state.dir is empty; without a folder a restart would forget every finding")
	}
	if err := toolkit.Validate(*f.web.WebConfigFile); err != nil {
		return fmt.Errorf("--web.config.file: %w", err)
	}
	_ = level.Info(logger).Log("msg", "Starting jetstream-exporter", "version", version.Version)
	stateDir := *f.stateDir
	if cfg.Stores.ProbeOnly {
		stateDir = "" // a sidecar checks nothing, so it has nothing to remember
	}
	poller := poll.New(cfg, stateDir, logger)
	reloads.poller = poller

	ctx, stop := context.WithCancel(ctx)
	var background sync.WaitGroup
	defer background.Wait()
	defer stop()

	server := &http.Server{
		Handler: f.routes(poller, reloads, logger), ErrorLog: slog.NewLogLogger(slogBridge{logger}, slog.LevelWarn),
		// Without WriteTimeout, a reader of /report.json that stalls would keep its report in memory for ever.
		ReadHeaderTimeout: 10 * time.Second, WriteTimeout: 2 * time.Minute, IdleTimeout: 5 * time.Minute,
	}
	background.Go(func() { poller.Run(ctx) })
	background.Go(func() { reloads.run(ctx) })
	background.Go(func() {
		<-ctx.Done()
		drain, cancel := context.WithTimeout(context.Background(), drainFor)
		defer cancel()
		_ = server.Shutdown(drain) // a scraper that stalls is cut off by the exit
	})
	if err := toolkit.ListenAndServe(server, f.web, slog.New(slogBridge{logger})); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	_ = level.Info(logger).Log("msg", "Stopping")
	return nil
}

func (f serviceFlags) routes(poller *poll.Poller, reloads *reloader, logger log.Logger) http.Handler {
	registry := collector.NewRegistry()
	registry.MustRegister(reloads.successful, reloads.timestamp)

	mux := http.NewServeMux()
	mux.Handle("/", web.NewHandler(poller.Latest))
	mux.Handle("GET /metrics", collector.NewHandler(poller.Latest, registry, logger))
	mux.HandleFunc("GET /-/healthy", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "Healthy\n") })
	// Ready does not wait for NATS: an exporter that is not scraped cannot say that NATS is down.
	mux.HandleFunc("GET /-/ready", func(w http.ResponseWriter, _ *http.Request) {
		if poller.Latest().Time.IsZero() {
			http.Error(w, "The first poll has not ended", http.StatusServiceUnavailable)
			return
		}
		_, _ = io.WriteString(w, "Ready\n")
	})
	mux.HandleFunc("POST /-/reload", func(w http.ResponseWriter, r *http.Request) {
		if !*f.lifecycle {
			http.Error(w, "Start with --web.enable-lifecycle, or send SIGHUP", http.StatusForbidden)
		} else if err := reloads.request(r.Context()); err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
		}
	})
	return mux
}
