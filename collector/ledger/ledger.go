// Package ledger remembers what was seen before, and the findings, across restarts of the exporter.
package ledger

import (
	"github.com/jetstream-exporter/jetstream-exporter/collector/invariant"
)

// Ledger is the exporter's memory. It is used from one goroutine, which says what it changed.
type Ledger struct {
	// Epoch grows whenever a server is seen to start. Marks carry the epoch in which they were taken,
	// so "did it restart since?" is a comparison, and an idle stream's record never has to be rewritten.
	Epoch    uint64
	Servers  []*Server
	Streams  map[StreamKey]*Stream
	Findings Findings

	serversChanged, urgent bool
	streamsChanged         map[StreamKey]struct{}
	consumersChanged       map[StreamKey]struct{}
}

// New returns an empty ledger.
func New() *Ledger {
	return &Ledger{
		Streams:          map[StreamKey]*Stream{},
		Findings:         newFindings(),
		streamsChanged:   map[StreamKey]struct{}{},
		consumersChanged: map[StreamKey]struct{}{},
	}
}

// Server is a server that has answered, or one plain account's view of a system.
type Server struct {
	System string `json:"system"`
	Name   string `json:"name"`
	// ConfiguredSystem is what its source said the system is called, if anything.
	ConfiguredSystem string `json:"configured_system,omitempty"`
	// Settled is set once System no longer rests on a guess.
	Settled     bool    `json:"settled,omitzero"`
	Unnamed     bool    `json:"unnamed,omitzero"`
	AccountView bool    `json:"account_view,omitzero"`
	Clustered   bool    `json:"clustered,omitzero"`
	Cluster     string  `json:"cluster,omitempty"`
	Domain      string  `json:"domain,omitempty"`
	Routes      []Route `json:"routes"`

	// Run is the ID of its current process, and Epoch the one in which that was first seen.
	Run   string `json:"run"`
	Epoch uint64 `json:"epoch"`
	// Restarted is set if an earlier run was known.
	Restarted bool `json:"restarted,omitzero"`
	// Version is that of its current process, and DowngradedIn the epoch of the last downgrade that may have set streams aside.
	Version      string `json:"version,omitempty"`
	DowngradedIn uint64 `json:"downgraded_in,omitzero"`
}

// Route is one way in which a server is read.
type Route struct {
	Source  string `json:"source"`
	Address string `json:"address"`
}

// StreamKey identifies a stream.
type StreamKey struct {
	System  string `json:"system"`
	Account string `json:"account"`
	Name    string `json:"name"`
}

// Stream is what is remembered of a stream.
type Stream struct {
	// Mark was taken in Epoch, when Holders had the stream's copies.
	Mark    invariant.Mark
	Epoch   uint64
	Holders []string
	// Intent is set if the stream was deleted or restored on purpose after Mark.
	Intent bool
	Links  map[string]invariant.LinkMark

	Consumers Consumers
}

// Consumers is what is remembered of a stream's consumers. Only lasting ones are saved.
type Consumers struct {
	Epoch uint64
	Marks map[string]*invariant.ConsumerMark
}

// ServersChanged marks Epoch and Servers for saving.
func (l *Ledger) ServersChanged() { l.serversChanged = true }

// StreamChanged marks a stream for saving, or its absence from Streams.
func (l *Ledger) StreamChanged(key StreamKey) { l.streamsChanged[key] = struct{}{} }

// Hurry has the changes saved at once, as a new finding is.
func (l *Ledger) Hurry() { l.urgent = true }

// ConsumersChanged marks a stream's consumers for saving.
func (l *Ledger) ConsumersChanged(key StreamKey) { l.consumersChanged[key] = struct{}{} }

func (l *Ledger) changed() bool {
	return l.serversChanged || l.Findings.changed || len(l.streamsChanged) > 0 || len(l.consumersChanged) > 0
}

func (l *Ledger) forgetChanges() {
	l.serversChanged, l.Findings.changed, l.urgent = false, false, false
	clear(l.streamsChanged)
	clear(l.consumersChanged)
}
