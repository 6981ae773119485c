package healthy

import (
	"fmt"
	"syscall"
	"testing"

	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab"
	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab/blackbox"
	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab/labtest"
	"github.com/jetstream-exporter/jetstream-exporter/test/healthy/rig"
)

// An application that makes a stream for each job deletes one in the last moment before any restart.
func TestShortLivedStreamsAtARestart(t *testing.T) {
	t.Parallel()
	for _, version := range selected.Versions {
		t.Run(version, func(t *testing.T) {
			t.Parallel()
			lab := labtest.Start(t, natslab.Options{Version: version})
			client := startWith(t, lab, streamConfig{Name: "LASTING"})
			w := rig.Watch(t, lab, blackbox.Monitor)
			runJob := func(name string, polls float64) {
				labtest.Must(t, discard(client.JS.CreateStream(t.Context(), streamConfig{Name: name})))
				labtest.Must(t, w.AwaitPolls(polls))
			}
			for i := range 3 {
				runJob(fmt.Sprint("JOB", i), gapPolls)
				labtest.Must(t, client.DeleteStream(t.Context(), fmt.Sprint("JOB", i)))
			}
			runJob("LAST", 2)

			labtest.Must(t, w.Freeze()) // so that no poll falls in between
			labtest.Must(t, client.DeleteStream(t.Context(), "LAST"))
			labtest.Must(t, lab.Servers[0].Restart())
			labtest.Must(t, w.Signal(syscall.SIGCONT))
			expectOneWarning(t, w)
		})
	}
}
