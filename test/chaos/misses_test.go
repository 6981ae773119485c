//go:build slow

package chaos

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab"
	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab/blackbox"
	"github.com/jetstream-exporter/jetstream-exporter/test/healthy/rig"
)

// weighSilence deals with the losses in the record that paged nobody. A stream that stays
// gone is in plain sight, so that fails the run. Sequences given out twice may show in no read.
func (r *run) weighSilence(s *stream) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.losses) == 0 {
		return
	}
	unpaged.Add(1)
	story := fmt.Sprintf("SERVER FAULT, with no page: %s: %s", s.name, strings.Join(s.losses, "; "))
	for _, w := range r.watchers {
		story += fmt.Sprintf("\nthrough %s: warned of %v; the last sequence fell %v", w.Source, warnings(w, s.name, s.copyName()), w.Falls(s.name))
		for _, name := range s.names() {
			if err := natslab.Eventually(settling, func() error { return r.absenceReported(w, s, name) }); err != nil {
				r.t.Errorf("MISSED LOSS through %s: %v\n%s", w.Source, err, w.Evidence(name))
			}
		}
	}
	r.t.Logf("%s\n%s", story, r.recently(s.name))
}

func (r *run) absenceReported(w *rig.Watcher, s *stream, name string) error {
	err := rig.Ask(func(ctx context.Context) error { _, err := r.client.Info(ctx, name); return err })
	// Only a restart of its servers tells a loss from a delete. A plain account cannot see that. With its servers
	// up, a cluster can drop its newest stream before 2.11, and one restored from a backup too young to be told from new messages.
	blind := w.Source == blackbox.PlainAccount || len(r.lab.Servers) > 1 && (s.restored || !natslab.AtLeast(r.lab.Servers[0].Version, "2.11"))
	if errors.Is(err, jetstream.ErrStreamNotFound) && !blind && len(warnings(w, name)) == 0 {
		return fmt.Errorf("%s is gone, with no finding", name)
	}
	return nil
}

// warnings lists the findings about these streams that were events, or that still stand.
func warnings(w *rig.Watcher, streams ...string) (ids []string) {
	for _, sample := range w.Scrape().Violations() {
		if slices.Contains(streams, sample.Labels["stream"]) && sample.Labels["consumer"] == "" {
			ids = append(ids, sample.Labels["invariant"])
		}
	}
	return ids
}
