package healthy

import (
	"errors"
	"strings"
	"testing"

	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab"
	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab/blackbox"
	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab/labtest"
	"github.com/jetstream-exporter/jetstream-exporter/test/healthy/rig"
)

// The account's streams are still on disk, so that is a warning and no page.
func TestAnAccountTakenOutOfTheConfigFile(t *testing.T) {
	t.Parallel()
	for _, version := range selected.Versions {
		t.Run(version, func(t *testing.T) {
			t.Parallel()
			account := "APP {"
			lab := labtest.Start(t, natslab.Options{Version: version, Config: func(_ *natslab.Server, config string) string {
				return strings.Replace(config, "APP {", account, 1)
			}})
			startWith(t, lab, streamConfig{Name: "ORDERS"})
			w := rig.Watch(t, lab, blackbox.Monitor)
			labtest.Must(t, w.AwaitPolls(gapPolls))

			account = "OTHER {"
			labtest.Must(t, lab.Servers[0].Restart())
			expectOneWarning(t, w)
		})
	}
}

// startWith makes a stream that holds one message.
func startWith(t *testing.T, lab *natslab.Lab, config streamConfig) *rig.Client {
	t.Helper()
	client, err := rig.Connect(lab)
	labtest.Must(t, err)
	labtest.Must(t, discard(client.JS.CreateStream(t.Context(), config)))
	labtest.Must(t, discard(client.JS.Publish(t.Context(), config.Name, nil)))
	return client
}

// expectOneWarning waits for a finding, which must be a stream_rewound.
func expectOneWarning(t *testing.T, w *rig.Watcher) {
	t.Helper()
	labtest.Must(t, natslab.Eventually(natslab.Patience, func() error {
		if len(w.Findings()) == 0 {
			return errors.New("no finding")
		}
		return nil
	}))
	if found := w.Findings(); len(found) != 1 || found[0].Invariant != "stream_rewound" {
		t.Errorf("found %v", found)
	}
}
