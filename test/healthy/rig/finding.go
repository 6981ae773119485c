package rig

import (
	"slices"

	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab/blackbox"
)

// Finding is a violation or store error that the exporter has shown.
type Finding struct {
	// Invariant is the check's ID, or "store_error".
	Invariant string
	Labels    blackbox.Labels
	// Evidence is what the exporter and the servers said when a finding that pages was first seen.
	Evidence string
	// Skipping is set if they then showed a consumer that really skips messages. The stream soon passes it.
	Skipping error
}

// Pages reports whether the finding would wake someone.
func (f Finding) Pages() bool { return pages(f.Invariant) }

func pages(invariant string) bool {
	return invariant == "store_error" || slices.Contains(blackbox.LossClass, invariant)
}

func (f Finding) String() string { return f.Invariant + f.Labels.String() }

// IsEvent reports whether the finding is a warning about something that happened once, and so stays latched.
func (f Finding) IsEvent() bool {
	return slices.Contains([]string{"stream_rewound", "consumer_vanished", "consumer_rewound", "unread_evicted"}, f.Invariant)
}

// Conditions returns the violations that end with their cause.
func Conditions(samples blackbox.Samples) blackbox.Samples {
	return slices.DeleteFunc(samples.Violations(), func(sample blackbox.Sample) bool {
		f := Finding{Invariant: sample.Labels["invariant"]}
		return f.Pages() || f.IsEvent()
	})
}
