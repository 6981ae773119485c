package healthy

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab"
	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab/blackbox"
	"github.com/jetstream-exporter/jetstream-exporter/test/healthy/rig"
)

// settling is how long a condition may outlast the work. Servers retry a mirror or source only every ten seconds.
const settling = 30 * time.Second

// judge lets the lab come to rest, and checks what each exporter made of it.
func (st *stage) judge() {
	st.must(st.lab.WaitSettled())
	st.awaitPolls(holdPolls)
	for _, w := range st.watchers {
		var samples blackbox.Samples
		var streams map[string]natslab.Stream
		if err := natslab.Eventually(settling, func() error {
			time.Sleep(rig.PollInterval)
			streams, samples = st.streams(), w.Scrape()
			return errors.Join(conditionsEnded(w, samples), allJudged(samples, streams))
		}); err != nil {
			st.t.Errorf("through %s: %v", w.Source, err)
		}
		st.all(func(s *scene) { s.judge(w, samples, streams) })
		st.must(w.Unscraped())
	}
}

func conditionsEnded(w *rig.Watcher, samples blackbox.Samples) (err error) {
	for _, sample := range rig.Conditions(samples) {
		err = errors.Join(err, fmt.Errorf("still violated: %v\n%s", sample.Labels, w.Evidence(sample.Labels["stream"])))
	}
	return err
}

// allJudged proves that silence was a verdict: the checks hold for as many objects as the servers have.
func allJudged(samples blackbox.Samples, streams map[string]natslab.Stream) (err error) {
	var durables int
	for _, stream := range streams {
		for _, consumer := range stream.Consumers {
			if consumer.Config.Durable != "" {
				durables++
			}
		}
	}
	for id, want := range map[string]int{"stream_reset": len(streams), "consumer_ahead": durables, "state_impossible": len(streams) + durables} {
		got, absent := samples.Value("nats_jetstream_invariant_objects", blackbox.Labels{"invariant": id, "verdict": "holds"})
		if absent != nil || got < float64(want) {
			err = errors.Join(err, absent, fmt.Errorf("%s holds for %v objects, want %d", id, got, want))
		}
	}
	return err
}

func (s *scene) owns(stream string) bool {
	stream = strings.TrimPrefix(strings.TrimPrefix(stream, "KV_"), "OBJ_")
	name, _, _ := strings.Cut(stream, "-")
	return name == s.name
}

// judge checks that the exporter saw the scenario's streams as they are, and raised its events and no others.
func (s *scene) judge(w *rig.Watcher, samples blackbox.Samples, streams map[string]natslab.Stream) {
	var owned int
	for name, stream := range streams {
		if !s.owns(name) {
			continue
		}
		owned++
		got, err := samples.Value("nats_jetstream_stream_last_sequence", blackbox.Labels{"stream": name})
		if err != nil || got != float64(stream.State.LastSeq) {
			s.t.Errorf("through %s: %s is exported at %v, want %d (%v)", w.Source, name, got, stream.State.LastSeq, err)
		}
	}
	if owned == 0 {
		s.t.Error("the scenario left no stream")
	}

	missing := slices.Clone(s.events)
	for _, f := range w.Findings() {
		if !s.owns(f.Labels["stream"]) || f.Pages() {
			continue
		}
		missing = slices.DeleteFunc(missing, func(id string) bool { return id == f.Invariant })
		switch {
		case slices.Contains(s.events, f.Invariant) || slices.Contains(s.mayRaise, f.Invariant):
		case f.IsEvent():
			s.t.Errorf("false event through %s: %v\n%s", w.Source, f, w.Evidence(f.Labels["stream"]))
		case f.Invariant != "no_leader": // which every outage raises
			s.t.Logf("for a while through %s: %v", w.Source, f)
		}
	}
	if len(missing) > 0 {
		s.t.Errorf("through %s: %v was not raised", w.Source, missing)
	}
}

// reportPages runs however the scenario ends.
func (s *scene) reportPages() {
	for _, w := range s.stage.watchers {
		for _, f := range w.Findings() {
			if !f.Pages() || !s.owns(f.Labels["stream"]) {
				continue
			}
			if proof := s.bearsOut(f); proof != nil {
				s.t.Logf("SERVER FAULT, caught through %s: %v\nborne out by: %v", w.Source, f, proof)
			} else {
				s.t.Errorf("false page through %s: %v\n%s", w.Source, f, f.Evidence)
			}
		}
	}
}

// bearsOut returns what the servers' own figures show of a page. Legal work is not always safe from their bugs.
func (s *scene) bearsOut(f rig.Finding) error {
	switch f.Invariant {
	case "consumer_ahead":
		return f.Skipping
	case "replica_diverged":
		return natslab.Eventually(settling, func() error { return rig.ReplicasAgree(s.stage.lab, f.Labels["stream"]) })
	}
	return nil
}
