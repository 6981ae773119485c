package main

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab"
	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab/labtest"
)

// exporter runs in the test's own process, so that the race detector sees all of it at work.
type exporter struct {
	t   *testing.T
	url string
}

func start(t *testing.T, lab *natslab.Lab, flags ...string) exporter {
	addr, err := lab.ReserveAddr()
	labtest.Must(t, err)
	flags = append(flags, "--poll.interval=100ms", "--state.dir="+t.TempDir(), "--web.listen-address="+addr, "--web.enable-lifecycle", "--log.level=error")
	var running sync.WaitGroup
	t.Cleanup(running.Wait)
	running.Go(func() {
		if code, err := run(t.Context(), flags); code != 0 {
			t.Errorf("exit %d: %v", code, err)
		}
	})
	return exporter{t, "http://" + addr}
}

func (e exporter) shows(path, text string) error {
	body, err := natslab.Fetch(e.url + path)
	if err == nil && !strings.Contains(body, text) {
		err = fmt.Errorf("%s lacks %s", path, text)
	}
	return err
}

func (e exporter) waitFor(stream string) {
	labtest.Must(e.t, natslab.Eventually(natslab.Patience, func() error { return e.shows("/metrics", `stream="`+stream) }))
}

func (e exporter) reload() {
	reply, err := http.Post(e.url+"/-/reload", "", nil)
	labtest.Must(e.t, err)
	if labtest.Must(e.t, reply.Body.Close()); reply.StatusCode != http.StatusOK {
		e.t.Errorf("a reload answered %s", reply.Status)
	}
}

func TestReloadsAmongScrapes(t *testing.T) {
	lab := labtest.Start(t, natslab.Options{})
	js := labtest.JetStream(t, lab)
	stream, err := js.CreateStream(t.Context(), jetstream.StreamConfig{Name: "ORDERS"})
	labtest.Must(t, err)
	_, err = stream.CreateConsumer(t.Context(), jetstream.ConsumerConfig{Durable: "worker"})
	labtest.Must(t, err)
	e := start(t, lab, "--nats.monitor-url="+lab.Servers[0].MonitorURL(), "--nats.url="+lab.URL(natslab.SystemUser), "--nats.url="+lab.URL(natslab.AppUser))
	// On a slow machine the exporter is ready before any server has answered.
	e.waitFor("ORDERS")

	var users sync.WaitGroup
	for _, path := range []string{"/metrics", "/", "/report.json"} {
		users.Go(func() {
			for range 100 {
				if err := e.shows(path, "ORDERS"); err != nil {
					t.Error(err)
					return
				}
			}
		})
	}
	for range 50 {
		_, err := js.Publish(t.Context(), "ORDERS", nil)
		labtest.Must(t, err)
		e.reload()
	}
	users.Wait()
}

func TestASourceAddedByPOSTOutlivesTheRequest(t *testing.T) {
	before, after := labtest.Start(t, natslab.Options{}), labtest.Start(t, natslab.Options{})
	file := filepath.Join(t.TempDir(), "config.yaml")
	watch := func(lab *natslab.Lab, stream string) {
		_, err := labtest.JetStream(t, lab).CreateStream(t.Context(), jetstream.StreamConfig{Name: stream})
		labtest.Must(t, err)
		labtest.Must(t, os.WriteFile(file, fmt.Appendf(nil, "sources: {system: %s, monitor: {urls: %q}}", stream, lab.Servers[0].MonitorURL()), 0o600))
	}
	watch(before, "BEFORE")
	e := start(t, before, "--config.file="+file)
	e.waitFor("BEFORE")
	watch(after, "AFTER")
	e.reload()
	e.waitFor("AFTER")
}

// An unset variable in a unit file must not quietly make the exporter forget its findings.
func TestAnEmptyStateDirIsRefused(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	stop()
	code, err := run(ctx, []string{"--nats.monitor-url=malformed://", "--web.listen-address=127.0.0.1:0", "--state.dir="})
	if code == 0 || err == nil || !strings.Contains(err.Error(), "--state.dir is empty") {
		t.Errorf("exit %d: %v", code, err)
	}
}
