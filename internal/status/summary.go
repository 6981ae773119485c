// Package status is a report as people and scripts read it. Its types are the public JSON of
// /report.json and `check --json`: fields may be added, but none changes its name or meaning.
// Sequences are decimal strings, so that they stay exact in any JSON reader.
package status

import (
	"slices"
	"time"

	"github.com/jetstream-exporter/jetstream-exporter/collector/invariant"
	"github.com/jetstream-exporter/jetstream-exporter/collector/report"
)

// Level is the worst thing in a report.
type Level string

// The levels, worst first.
const (
	Critical   Level = "critical"   // a loss-class finding or a store error
	Starting   Level = "starting"   // nothing has been read yet
	Unreadable Level = "unreadable" // a server, or its consumers, cannot be read
	Warning    Level = "warning"    // another finding, a breached threshold or a failed health check
	Healthy    Level = "healthy"
)

// Summary is all of a report but its streams and consumers.
type Summary struct {
	Status Level     `json:"status"`
	Time   time.Time `json:"time,omitzero"`
	Totals Totals    `json:"totals"`
	// ProbeOnly marks a sidecar, which checks no stream.
	ProbeOnly bool `json:"probe_only,omitzero"`

	Findings    []Finding `json:"findings"`
	Unconfirmed []Finding `json:"unconfirmed"`
	Ended       []Finding `json:"ended"`
	// Breaches and Ignored hold the first maxListed. Totals counts them all.
	Breaches []Breach  `json:"breaches"`
	Ignored  []Ignored `json:"ignored_settings"`

	Systems []System `json:"systems"`
	Servers []Server `json:"servers"`
	Stores  []Store  `json:"stores"`
	Checks  []Check  `json:"checks"`
	Polls   []Poll   `json:"polls"`
	State   State    `json:"state"`
}

// Totals counts what a report covers.
type Totals struct {
	Accounts  int `json:"accounts"`
	Streams   int `json:"streams"`
	Consumers int `json:"consumers"`
	Breaches  int `json:"breaches"`
	Ignored   int `json:"ignored_settings"`
	// Unguarded counts the streams and consumers that have a loss-class check switched off.
	Unguarded int `json:"loss_checks_off"`
}

// Check counts one invariant's verdicts.
type Check struct {
	Invariant invariant.ID `json:"invariant"`
	Alert     string       `json:"alert"`
	Loss      bool         `json:"loss"`
	Holds     int          `json:"holds"`
	Violated  int          `json:"violated"`
	Unknown   int          `json:"unknown"`
}

// State is the health of the exporter's own state on disk.
type State struct {
	Unwritable string   `json:"unwritable,omitempty"`
	Corrupt    []string `json:"corrupt,omitempty"`
}

// Summarize draws the summary of a report.
func Summarize(r *report.Report) *Summary {
	s := &Summary{
		Time:        r.Time.UTC(),
		Totals:      Totals{Accounts: len(r.Accounts), Streams: len(r.Streams)},
		ProbeOnly:   r.Config != nil && r.Config.Stores.ProbeOnly,
		Findings:    convert(r.Findings, findingOf),
		Unconfirmed: convert(r.Suspicions, findingOf),
		Ended:       convert(r.Ended, findingOf),
		Systems:     convert(r.Systems, systemOf),
		Servers:     convert(r.Servers, serverOf),
		Stores:      convert(r.Stores, storeOf),
		Checks:      convert(r.Tallies, checkOf),
		Polls:       convert(r.Polls, pollOf),
		State:       State{r.Ledger.Unwritable, r.Ledger.Corrupt},
	}
	for i := range r.Streams {
		s.Totals.Consumers += r.Streams[i].ConsumerCount
		s.addSettings(&r.Streams[i])
	}
	s.Status = s.level()
	return s
}

func (s *Summary) level() Level {
	switch {
	case HasLoss(s.Findings) || len(s.FailingStores()) > 0:
		return Critical
	case s.Time.IsZero():
		return Starting
	case len(s.Down()) > 0:
		return Unreadable
	case len(s.Findings) > 0 || len(s.Breaches) > 0 || len(s.Unhealthy()) > 0:
		return Warning
	}
	return Healthy
}

// Unknown lists the checks that could not tell for some object.
func (s *Summary) Unknown() []Check {
	return filter(s.Checks, func(c Check) bool { return c.Unknown > 0 })
}

func checkOf(t *report.Tally) Check {
	return Check{
		Invariant: t.Invariant.ID, Alert: t.Invariant.Alert, Loss: t.Invariant.Loss,
		Holds: t.Objects[invariant.Holds], Violated: t.Objects[invariant.Violated], Unknown: t.Objects[invariant.Unknown],
	}
}

func convert[From, To any](from []From, one func(*From) To) []To {
	to := make([]To, len(from))
	for i := range from {
		to[i] = one(&from[i])
	}
	return to
}

func filter[T any](all []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(all), func(item T) bool { return !keep(item) })
}
