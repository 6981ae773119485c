package status

import (
	"slices"
	"time"

	"github.com/jetstream-exporter/jetstream-exporter/collector/config"
	"github.com/jetstream-exporter/jetstream-exporter/collector/invariant"
	"github.com/jetstream-exporter/jetstream-exporter/collector/report"
)

// maxListed bounds Summary.Breaches and Summary.Ignored.
const maxListed = 1000

// Breach is a threshold that is breached. Times are in seconds.
type Breach struct {
	Place
	Consumer  string                 `json:"consumer,omitempty"`
	Threshold config.ThresholdFigure `json:"threshold"`
	Limit     float64                `json:"limit"`
	Value     float64                `json:"value"`
}

// Figures sets the value beside its limit.
func (b Breach) Figures() string {
	if b.Threshold.IsTime() {
		seconds := func(s float64) string { return Duration(time.Duration(s * float64(time.Second))) }
		return seconds(b.Value) + " ago, limit " + seconds(b.Limit)
	}
	return english.Sprintf("%.0f, limit %.0f", b.Value, b.Limit)
}

// Ignored is a setting in an object's metadata that has no effect.
type Ignored struct {
	Place
	Consumer string `json:"consumer,omitempty"`
	Reason   string `json:"reason"`
}

func (s *Summary) addSettings(stream *report.Stream) {
	place := PlaceOf(stream)
	s.addTreatment(place, "", stream.Treatment)
	for threshold, breached := range stream.Breaches() {
		if breached {
			value, _ := stream.Figure(threshold.Figure)
			s.addBreach(Breach{place, "", threshold.Figure, threshold.Limit, value})
		}
	}
	for i := range stream.Consumers {
		consumer := &stream.Consumers[i]
		s.addTreatment(place, consumer.Name, consumer.Treatment)
		for threshold, breached := range consumer.Breaches(stream) {
			if breached {
				value, _ := consumer.Figure(stream, threshold.Figure)
				s.addBreach(Breach{place, consumer.Name, threshold.Figure, threshold.Limit, value})
			}
		}
	}
}

func (s *Summary) addBreach(b Breach) {
	if s.Totals.Breaches++; len(s.Breaches) < maxListed {
		s.Breaches = append(s.Breaches, b)
	}
}

func (s *Summary) addTreatment(place Place, consumer string, t *config.Treatment) {
	if t == nil {
		return
	}
	guards := func(id invariant.ID) bool { // a consumer inherits its stream's switches, also those of checks that pass it by
		inv := invariant.Lookup(id)
		return inv.Loss && (consumer == "" || inv.Consumer != nil)
	}
	if slices.ContainsFunc(t.Checks.Off, guards) {
		s.Totals.Unguarded++
	}
	for _, reason := range t.Ignored {
		if s.Totals.Ignored++; len(s.Ignored) < maxListed {
			s.Ignored = append(s.Ignored, Ignored{place, consumer, reason})
		}
	}
}
