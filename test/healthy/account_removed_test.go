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
			client, err := rig.Connect(lab)
			labtest.Must(t, err)
			_, err = client.JS.CreateStream(t.Context(), streamConfig{Name: "ORDERS"})
			labtest.Must(t, err)
			_, err = client.JS.Publish(t.Context(), "ORDERS", nil)
			labtest.Must(t, err)
			w := rig.Watch(t, lab, blackbox.Monitor)
			labtest.Must(t, w.AwaitPolls(gapPolls))

			account = "OTHER {"
			labtest.Must(t, lab.Servers[0].Restart())
			labtest.Must(t, natslab.Eventually(natslab.Patience, func() error {
				if len(w.Findings()) == 0 {
					return errors.New("no finding")
				}
				return nil
			}))
			if found := w.Findings(); len(found) != 1 || found[0].Invariant != "stream_rewound" {
				t.Errorf("found %v", found)
			}
		})
	}
}
