//go:build slow

package chaos

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab"
	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab/blackbox"
	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab/labtest"
	"github.com/jetstream-exporter/jetstream-exporter/test/healthy/rig"
)

// weighFindings decides, for each new page, whether the server or the exporter is at fault.
func (r *run) weighFindings() {
	for i, w := range r.watchers {
		findings := w.Findings()
		for _, f := range findings[r.weighed[i]:] {
			if f.Pages() {
				r.weigh(w, f)
			}
		}
		r.weighed[i] = len(findings)
	}
}

// pagePending reports whether a page has yet to be weighed.
func (r *run) pagePending() bool {
	for i, w := range r.watchers {
		if slices.ContainsFunc(w.Findings()[r.weighed[i]:], rig.Finding.Pages) {
			return true
		}
	}
	return false
}

func (r *run) weigh(w *rig.Watcher, f rig.Finding) {
	s := r.owner(f.Labels["stream"])
	if s == nil {
		r.t.Errorf("FALSE PAGE through %s: %v\n%s\n%s", w.Source, f, f.Evidence, r.recently(""))
		return
	}
	if s.retired.Load() {
		r.t.Logf("after %s was retired: %v", s.name, f)
		return
	}
	proof := r.proofOf(s, f)
	story := fmt.Sprintf("%s\nrecent steps:\n%s", f.Evidence, r.recently(s.name))
	if len(proof) == 0 {
		r.t.Errorf("FALSE PAGE through %s: %v\n%s\nafter the audit, %s", w.Source, f, story, w.Evidence(f.Labels["stream"]))
		return
	}
	serverFaults.Add(1)
	s.retired.Store(true)
	r.t.Logf("SERVER FAULT, caught through %s: %v\nborne out by: %s\n%s", w.Source, f, strings.Join(proof, "; "), story)
}

func (r *run) owner(name string) *stream {
	for _, s := range r.streams {
		if name == s.name || name == s.copyName() {
			return s
		}
	}
	return nil
}

// proofOf holds a stream's traffic, and lists what bears a finding out: losses against the record,
// and for checks that need no history, figures that stay wrong while the stream is at rest.
func (r *run) proofOf(s *stream, f rig.Finding) []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	// One look proves this, as a reply gives a stream's figures together. The server may yet mend them.
	if err := countPossible(r.lab, f.Labels["stream"]); err != nil && f.Invariant == "state_impossible" {
		return []string{err.Error()}
	}
	r.startServers()
	r.note("settle for an audit", r.lab.WaitSettled())
	s.audit()
	proof := slices.Clone(s.losses)
	if check := figureChecks[f.Invariant]; check != nil {
		if err := natslab.Eventually(replaying, func() error { return check(r.lab, f.Labels["stream"]) }); err != nil {
			proof = append(proof, err.Error())
		}
	}
	return proof
}

// settling is how long a condition may outlast the chaos. Servers back off from a failing mirror or source.
const settling = 90 * time.Second

// conclude lets the lab come to rest, and gives the last findings time to show.
func (r *run) conclude() {
	r.revive()
	unsettled := r.lab.WaitSettled()
	for _, s := range r.inPlay() {
		s.mu.Lock()
		s.audit()
		s.mu.Unlock()
	}
	for _, w := range r.watchers {
		labtest.Must(r.t, w.AwaitPolls(20))
		if err := natslab.Eventually(settling, func() error { return r.atRest(w, unsettled == nil) }); err != nil {
			r.t.Errorf("through %s: %v", w.Source, err)
		}
		labtest.Must(r.t, w.Unscraped())
	}
	r.weighFindings()
	if unsettled != nil {
		r.t.Logf("SERVER FAULT: the cluster does not settle: %v", unsettled)
	}
	for _, s := range r.inPlay() {
		r.weighSilence(s)
	}
}

// atRest fails until the exporter judges streams and consumers, and finds no lasting condition in those that are in play.
func (r *run) atRest(w *rig.Watcher, settled bool) (err error) {
	time.Sleep(rig.PollInterval)
	samples := w.Scrape()
	for _, id := range []string{"stream_reset", "consumer_ahead"} {
		if holding, _ := samples.Value("nats_jetstream_invariant_objects", blackbox.Labels{"invariant": id, "verdict": "holds"}); holding == 0 {
			err = errors.Join(err, fmt.Errorf("%s holds for nothing", id))
		}
	}
	for _, f := range rig.Conditions(samples) {
		name := f.Labels["stream"]
		if check := figureChecks[f.Labels["invariant"]]; check != nil {
			if proof := natslab.Eventually(replaying, func() error { return check(r.lab, name) }); proof != nil {
				r.t.Logf("SERVER FAULT, caught through %s: %v\nborne out by: %v", w.Source, f, proof)
				continue
			}
		}
		if s := r.owner(name); settled && (s == nil || !s.retired.Load()) {
			err = errors.Join(err, fmt.Errorf("still violated: %v\n%s", f.Labels, w.Evidence(name)))
		}
	}
	return err
}
