package report

import (
	"time"

	"github.com/jetstream-exporter/jetstream-exporter/collector/config"
	"github.com/jetstream-exporter/jetstream-exporter/collector/invariant"
)

// Subject identifies a finding. Its fields are the labels of the violation's series;
// those that do not apply are empty.
type Subject struct {
	Invariant invariant.ID `json:"invariant"`
	System    string       `json:"system"`
	Account   string       `json:"account,omitempty"`
	Stream    string       `json:"stream,omitempty"`
	Consumer  string       `json:"consumer,omitempty"`
	// Server is set only where one replica is to blame.
	Server string `json:"server,omitempty"`
}

// Finding is a confirmed violation.
type Finding struct {
	Subject
	// Evidence is as it was when the finding was confirmed.
	Evidence invariant.Evidence `json:"evidence"`
	// Labels are the object's metadata labels.
	Labels []config.Label `json:"labels,omitempty"`
	// Since is when the violation was first seen.
	Since time.Time `json:"since"`
	// Until is when it was last seen. It is zero while the violation lasts.
	Until time.Time `json:"until,omitzero"`
}

// Loss reports whether the finding is of the loss class.
func (f Finding) Loss() bool { return invariant.Lookup(f.Invariant).Loss }
