package rig

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab"
	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab/blackbox"
	"github.com/jetstream-exporter/jetstream-exporter/test/harness"
)

// PollInterval is the exporter's, as harness.Watch sets it.
const PollInterval = 250 * time.Millisecond

// LedgerDelay is how long the exporter may take to save what it has seen.
const LedgerDelay = 4 * time.Second

const (
	storeError      = "nats_jetstream_store_error"
	violationsTotal = "nats_jetstream_invariant_violations_total"
	lastSequence    = "nats_jetstream_stream_last_sequence"
	pollsTotal      = "jetstream_exporter_polls_total"
)

// Watcher is an exporter that is scraped all the time, across its restarts.
type Watcher struct {
	*harness.Exporter
	Source blackbox.Source
	lab    *natslab.Lab

	mu       sync.Mutex
	findings []Finding
	// last and falls are by stream.
	last  map[string]float64
	falls map[string][]string
	// Counters of the running process, and the sums of those before it.
	now, before counters
}

type counters struct{ polls, losses float64 }

// Watch starts an exporter and scrapes it until the test ends.
func Watch(t testing.TB, lab *natslab.Lab, source blackbox.Source) *Watcher {
	w := &Watcher{Exporter: harness.Watch(t, lab, source, "--metrics.ephemerals"), Source: source, lab: lab}
	w.last, w.falls = map[string]float64{}, map[string][]string{}
	var scraper sync.WaitGroup
	t.Cleanup(scraper.Wait)
	scraper.Go(func() {
		for t.Context().Err() == nil {
			_, _ = w.look() // it is down at times, and findings are latched
			time.Sleep(2 * PollInterval)
		}
	})
	return w
}

// look takes in one scrape. It parses only the few families that it needs.
func (w *Watcher) look() (blackbox.Samples, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	_, text, err := w.Get("/metrics")
	if err != nil {
		return nil, err
	}
	var wanted strings.Builder
	for line := range strings.Lines(text) {
		if name, _, _ := strings.Cut(line, "{"); slices.Contains([]string{blackbox.Violation, storeError, violationsTotal, pollsTotal, lastSequence}, name) {
			wanted.WriteString(line)
		}
	}
	samples, err := blackbox.Parse(wanted.String())
	if err != nil {
		return nil, err
	}
	w.now = counters{}
	for _, sample := range samples {
		switch {
		case sample.Name == pollsTotal:
			w.now.polls += sample.Value
		case sample.Name == violationsTotal && pages(sample.Labels["invariant"]):
			w.now.losses += sample.Value
		case sample.Name == lastSequence:
			w.follow(sample.Labels["stream"], sample.Value)
		case sample.Name == blackbox.Violation:
			w.note(sample.Labels["invariant"], sample.Labels)
		case sample.Name == storeError && sample.Value > 0:
			w.note("store_error", sample.Labels)
		}
	}
	return samples, nil
}

func (w *Watcher) note(invariant string, labels blackbox.Labels) {
	found := Finding{Invariant: invariant, Labels: labels}
	if slices.ContainsFunc(w.findings, func(f Finding) bool { return f.String() == found.String() }) {
		return
	}
	if found.Pages() {
		found.Skipping = noConsumerSkips(w.lab, labels["stream"])
		found.Evidence = w.Evidence(labels["stream"])
	}
	w.findings = append(w.findings, found)
}

func (w *Watcher) follow(stream string, last float64) {
	if before := w.last[stream]; last < before {
		w.falls[stream] = append(w.falls[stream], fmt.Sprintf("from %.0f to %.0f at %s", before, last, time.Now().Format("15:04:05.000")))
	}
	w.last[stream] = last
}

// Falls lists each time that a scrape showed a stream's last sequence lower than the one before.
func (w *Watcher) Falls(stream string) []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.falls[stream])
}

// Kill is kill -9, after a last scrape.
func (w *Watcher) Kill() {
	_, _ = w.look() // the log is checked too
	w.mu.Lock()
	defer w.mu.Unlock()
	w.Exporter.Kill()
	w.before = counters{w.before.polls + w.now.polls, w.before.losses + w.now.losses}
	w.now = counters{}
}

// Freeze suspends the exporter until SIGCONT, and returns once it has stopped and its last reads are answered.
func (w *Watcher) Freeze() error {
	if err := w.Suspend(); err != nil {
		return err
	}
	// A read that it had already sent is ahead of this one.
	return w.lab.Each(func(server *natslab.Server) error { _, err := server.Jsz(); return err })
}

// Findings lists all that any scrape has shown, the oldest first.
func (w *Watcher) Findings() []Finding {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.findings)
}

// Polls counts the good reads of all its runs.
func (w *Watcher) Polls() uint64 {
	w.mu.Lock()
	defer w.mu.Unlock()
	return uint64(w.before.polls + w.now.polls)
}

// AwaitPolls returns when n more reads of consumers, the slower kind, have succeeded for each running server that is read.
func (w *Watcher) AwaitPolls(n float64) error {
	start := map[string]float64{}
	return natslab.Eventually(natslab.Patience, func() error {
		time.Sleep(PollInterval)
		samples, err := w.look()
		if err != nil {
			return err
		}
		targets, done := samples.Select(pollsTotal, blackbox.Labels{"read": "consumers"}), 0
		for _, target := range targets {
			name := target.Labels["target"]
			if _, known := start[name]; !known {
				start[name] = target.Value
			}
			if target.Value >= start[name]+n {
				done++
			}
		}
		if done == 0 || done < min(len(targets), len(w.lab.Awake())) {
			return fmt.Errorf("the exporter does not poll:\n%v", targets)
		}
		return nil
	})
}

var loggedPage = regexp.MustCompile(`level=(warn|error).*\b(invariant=(` + strings.Join(blackbox.LossClass, "|") +
	`)|reason=(read_only|no_space|permission|io_error|hung|missing|write_error|jetstream_disabled))\b`)

// Unscraped fails if the log or the counters tell of a page that no scrape showed.
func (w *Watcher) Unscraped() error {
	if _, err := w.look(); err != nil {
		return err
	}
	paged := slices.DeleteFunc(w.Findings(), func(f Finding) bool { return !f.Pages() })
	for line := range strings.Lines(w.Log()) {
		about := func(f Finding) bool {
			return strings.Contains(line, f.Labels["invariant"]) && strings.Contains(line, f.Labels["stream"]) && strings.Contains(line, f.Labels["reason"])
		}
		if loggedPage.MatchString(line) && !slices.ContainsFunc(paged, about) {
			return fmt.Errorf("the log has a page that no scrape showed: %s", line)
		}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if losses := w.before.losses + w.now.losses; losses > 0 && len(paged) == 0 {
		return fmt.Errorf("%s counts %v losses that no scrape showed", violationsTotal, losses)
	}
	return nil
}
