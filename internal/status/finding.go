package status

import (
	"cmp"
	"slices"
	"time"

	"github.com/jetstream-exporter/jetstream-exporter/collector/config"
	"github.com/jetstream-exporter/jetstream-exporter/collector/invariant"
	"github.com/jetstream-exporter/jetstream-exporter/collector/report"
)

// Place names a stream. For what concerns a whole system, the account and the stream are empty.
type Place struct {
	System  string `json:"system"`
	Account string `json:"account,omitempty"`
	Stream  string `json:"stream,omitempty"`
}

// PlaceOf names the stream.
func PlaceOf(s *report.Stream) Place { return Place{s.System, s.Account, s.Name} }

// Finding is a violation, with its evidence.
type Finding struct {
	Invariant invariant.ID `json:"invariant"`
	Alert     string       `json:"alert"`
	Loss      bool         `json:"loss"`
	Place
	Consumer string            `json:"consumer,omitempty"`
	Server   string            `json:"server,omitempty"` // the replica at fault
	Labels   map[string]string `json:"labels,omitempty"`

	Summary string   `json:"summary"`
	Size    uint64   `json:"size,omitzero,string"`
	ReadOn  string   `json:"read_on,omitempty"`
	Figures []Figure `json:"figures"`

	Since time.Time `json:"since,omitzero"`
	Until time.Time `json:"until,omitzero"`
}

// Figure is one value behind a finding.
type Figure struct {
	Name   string `json:"name"`
	Before string `json:"before,omitempty"`
	After  string `json:"after"`
}

func findingOf(f *report.Finding) Finding {
	inv := invariant.Lookup(f.Invariant)
	return Finding{
		Invariant: f.Invariant, Alert: inv.Alert, Loss: inv.Loss, Place: Place{f.System, f.Account, f.Stream}, Consumer: f.Consumer, Server: f.Server,
		Labels: labelMap(f.Labels), Summary: f.Evidence.Summary, Size: f.Evidence.Size, ReadOn: f.Evidence.Server,
		Figures: convert(f.Evidence.Figures, func(f *invariant.Figure) Figure { return Figure{f.Name, f.Before, f.After} }),
		Since:   f.Since.UTC(), Until: f.Until.UTC(),
	}
}

func labelMap(labels []config.Label) map[string]string {
	if len(labels) == 0 {
		return nil
	}
	byName := make(map[string]string, len(labels))
	for _, label := range labels {
		byName[label.Name] = label.Value
	}
	return byName
}

// HasBefore reports whether the figures compare two moments.
func (f *Finding) HasBefore() bool {
	return slices.ContainsFunc(f.Figures, func(figure Figure) bool { return figure.Before != "" })
}

// HasLoss reports whether any of the findings is of the loss class.
func HasLoss(findings []Finding) bool {
	return slices.ContainsFunc(findings, func(f Finding) bool { return f.Loss })
}

// Incident is all the findings of one place. One fault on a stream with a thousand consumers is one incident.
type Incident struct {
	Place
	// Kinds are ordered the loss class first, and a stream's findings before its consumers', as cause before effect.
	Kinds []Kind
}

// Kind is an incident's findings of one invariant, the largest first.
type Kind []*Finding

// Loss reports whether the incident has a finding of the loss class.
func (i Incident) Loss() bool { return i.Kinds[0].Worst().Loss }

// Worst returns the finding that affects most.
func (k Kind) Worst() *Finding { return k[0] }

// Others returns up to n of the remaining findings.
func (k Kind) Others(n int) []*Finding { return k[1:min(len(k), 1+n)] }

// Beyond counts the findings that neither Worst nor Others(n) returns.
func (k Kind) Beyond(n int) int { return max(len(k)-1-n, 0) }

// Incidents groups findings by place, in the order of each place's first finding.
func Incidents(findings []Finding) (incidents []Incident) {
	index := map[Place]int{}
	for i := range findings {
		f := &findings[i]
		if _, seen := index[f.Place]; !seen {
			index[f.Place] = len(incidents)
			incidents = append(incidents, Incident{Place: f.Place})
		}
		incidents[index[f.Place]].add(f)
	}
	for _, incident := range incidents {
		for _, kind := range incident.Kinds {
			slices.SortStableFunc(kind, func(a, b *Finding) int { return cmp.Compare(b.Size, a.Size) })
		}
		slices.SortStableFunc(incident.Kinds, func(a, b Kind) int { return a.Worst().rank() - b.Worst().rank() })
	}
	return incidents
}

func (i *Incident) add(f *Finding) {
	if at := slices.IndexFunc(i.Kinds, func(k Kind) bool { return k[0].Invariant == f.Invariant }); at >= 0 {
		i.Kinds[at] = append(i.Kinds[at], f)
	} else {
		i.Kinds = append(i.Kinds, Kind{f})
	}
}

func (f *Finding) rank() (rank int) {
	if !f.Loss {
		rank += 2
	}
	if f.Consumer != "" {
		rank++
	}
	return rank
}
