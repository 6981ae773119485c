//go:build slow

package healthy

import (
	"testing"
	"time"

	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab"
	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab/blackbox"
	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab/labtest"
	"github.com/jetstream-exporter/jetstream-exporter/test/healthy/rig"
)

// The older server lists the stream at sequence 0 and leaves its files alone.
func TestADowngradeThatSetsAStreamAside(t *testing.T) {
	t.Parallel()
	t.Run("watched", func(t *testing.T) {
		downgrade(t, func(_ *rig.Watcher, server *natslab.Server) { labtest.Must(t, server.Restart()) })
	})
	t.Run("with the exporter as its sidecar", func(t *testing.T) {
		downgrade(t, func(w *rig.Watcher, server *natslab.Server) {
			time.Sleep(rig.LedgerDelay)
			w.Kill()
			labtest.Must(t, server.Restart())
			w.Start()
		})
	})
}

func downgrade(t *testing.T, restart func(*rig.Watcher, *natslab.Server)) {
	t.Parallel()
	lab := labtest.Start(t, natslab.Options{})
	client := startWith(t, lab, streamConfig{Name: "ORDERS"})
	labtest.Must(t, client.API(t.Context(), "STREAM.UPDATE.ORDERS", `{"name":"ORDERS","allow_batched":true}`))
	w := rig.Watch(t, lab, blackbox.Monitor)
	labtest.Must(t, w.AwaitPolls(gapPolls))

	server := lab.Servers[0]
	newer := server.Version
	server.Version = "2.12.15"
	restart(w, server)
	expectOneWarning(t, w)

	server.Version = newer
	labtest.Must(t, server.Restart())
	if stream, err := server.Stream("ORDERS"); err != nil || stream.State.Msgs != 1 {
		t.Errorf("after the upgrade the stream has %+v (%v)", stream.State, err)
	}
}
