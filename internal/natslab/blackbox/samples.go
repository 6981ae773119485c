package blackbox

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
)

// Violation is the metric that names each finding.
const Violation = "nats_jetstream_invariant_violation"

// LossClass lists the invariants that page.
var LossClass = []string{
	"consumer_ahead", "stream_reset", "messages_vanished", "stream_vanished",
	"replica_diverged", "state_impossible", "origin_reset",
}

// Labels are label values by name. As in PromQL, an absent label is empty.
type Labels map[string]string

// Sample is one line of a scrape.
type Sample struct {
	Name   string
	Labels Labels
	Value  float64
}

// Samples are a scrape, or part of one.
type Samples []Sample

// Parse reads the Prometheus text format.
func Parse(text string) (Samples, error) {
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(strings.NewReader(text))
	if err != nil {
		return nil, err
	}
	var samples Samples
	for _, name := range slices.Sorted(maps.Keys(families)) {
		vector, err := expfmt.ExtractSamples(&expfmt.DecodeOptions{}, families[name])
		if err != nil {
			return nil, err
		}
		for _, v := range vector {
			sample := Sample{Name: string(v.Metric[model.MetricNameLabel]), Labels: Labels{}, Value: float64(v.Value)}
			for label, value := range v.Metric {
				if label != model.MetricNameLabel && value != "" {
					sample.Labels[string(label)] = string(value)
				}
			}
			samples = append(samples, sample)
		}
	}
	return samples, nil
}

// Select returns the samples of a metric that have all the given labels.
func (s Samples) Select(name string, labels Labels) Samples {
	return s.filter(func(sample Sample) bool { return sample.Name == name && sample.Has(labels) })
}

// Value is the value of the one sample that Select finds.
func (s Samples) Value(name string, labels Labels) (float64, error) {
	found := s.Select(name, labels)
	if len(found) != 1 {
		return 0, fmt.Errorf("%d series match %s%v, want 1", len(found), name, labels)
	}
	return found[0].Value, nil
}

// Violations returns every finding.
func (s Samples) Violations() Samples { return s.Select(Violation, nil) }

// Losses returns the loss-class findings.
func (s Samples) Losses() Samples {
	return s.Violations().filter(func(sample Sample) bool { return slices.Contains(LossClass, sample.Labels["invariant"]) })
}

func (s Samples) filter(keep func(Sample) bool) (kept Samples) {
	for _, sample := range s {
		if keep(sample) {
			kept = append(kept, sample)
		}
	}
	return kept
}

// Has reports whether the sample carries all the given labels.
func (s Sample) Has(labels Labels) bool {
	for name, value := range labels {
		if s.Labels[name] != value {
			return false
		}
	}
	return true
}

func (l Labels) String() string {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(l)) {
		pairs = append(pairs, fmt.Sprintf("%s=%q", name, l[name]))
	}
	return "{" + strings.Join(pairs, ",") + "}"
}

func (s Sample) String() string { return fmt.Sprintf("%s%v %v", s.Name, s.Labels, s.Value) }

func (s Samples) String() string {
	lines := make([]string, len(s))
	for i, sample := range s {
		lines[i] = sample.String()
	}
	return strings.Join(lines, "\n")
}
