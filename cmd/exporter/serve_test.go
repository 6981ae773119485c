package main

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab"
	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab/labtest"
)

// This runs the exporter in the test's own process, so that the race detector sees all of it at work.
func TestReloadsAmongScrapes(t *testing.T) {
	lab := labtest.Start(t, natslab.Options{})
	js := labtest.JetStream(t, lab)
	stream, err := js.CreateStream(t.Context(), jetstream.StreamConfig{Name: "ORDERS"})
	labtest.Must(t, err)
	_, err = stream.CreateConsumer(t.Context(), jetstream.ConsumerConfig{Durable: "worker"})
	labtest.Must(t, err)
	addr, err := lab.ReserveAddr()
	labtest.Must(t, err)

	ctx, stop := context.WithCancel(t.Context())
	var exporter, users sync.WaitGroup
	defer exporter.Wait()
	defer stop()
	exporter.Go(func() {
		code, err := run(ctx, []string{
			"--nats.monitor-url=" + lab.Servers[0].MonitorURL(), "--nats.url=" + lab.URL(natslab.SystemUser), "--nats.url=" + lab.URL(natslab.AppUser),
			"--poll.interval=100ms", "--state.dir=" + t.TempDir(), "--web.listen-address=" + addr, "--web.enable-lifecycle", "--log.level=error",
		})
		if code != 0 {
			t.Errorf("exit %d: %v", code, err)
		}
	})
	showsStream := func(path string) error {
		body, err := natslab.Fetch("http://" + addr + path)
		if err == nil && !strings.Contains(body, "ORDERS") {
			err = fmt.Errorf("%s lacks the stream", path)
		}
		return err
	}
	// On a slow machine the exporter is ready before any server has answered.
	labtest.Must(t, natslab.Eventually(natslab.Patience, func() error { return showsStream("/metrics") }))

	for _, path := range []string{"/metrics", "/", "/report.json"} {
		users.Go(func() {
			for range 100 {
				if err := showsStream(path); err != nil {
					t.Error(err)
					return
				}
			}
		})
	}
	for range 50 {
		_, err := js.Publish(t.Context(), "ORDERS", nil)
		labtest.Must(t, err)
		reply, err := http.Post("http://"+addr+"/-/reload", "", nil)
		labtest.Must(t, err)
		if labtest.Must(t, reply.Body.Close()); reply.StatusCode != http.StatusOK {
			t.Errorf("a reload answered %s", reply.Status)
		}
	}
	users.Wait()
}
