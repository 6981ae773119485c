// Package collector turns a report into Prometheus metrics.
//
// Families are declared as data, one file per area. Those that describe the same objects
// form a table: each row is an object, each family a column, and each cell at most one series.
package collector

import (
	"slices"

	dto "github.com/prometheus/client_model/go"

	"github.com/jetstream-exporter/jetstream-exporter/collector/config"
	"github.com/jetstream-exporter/jetstream-exporter/collector/exposition"
)

// Family describes one metric family.
type Family struct {
	Name, Help string
	// Type is "gauge" or "counter".
	Type string
	// Labels are the label names. A series leaves out those whose value is empty.
	Labels []string
	// Metadata says that series also carry their object's metadata labels.
	Metadata bool
	// Detail says that the family is exported only with config.Series.ConsumerDetail.
	Detail bool
	// Area is the heading that the reference lists it under.
	Area string
}

// Families lists everything that is exported, but for the go_ and process_ families of client_golang.
func Families() []Family {
	var all []Family
	for _, t := range tables {
		all = append(all, t.describe()...)
	}
	return append(all, registered...)
}

// tables are in the order of a scrape, which is also the order in which they draw on the cap on series.
var tables = []anyTable{
	violations, tallies, verdicts,
	stores, storeErrors,
	servers, serverProcesses, serverConnectionKinds, serverPaths, serverJetStreams,
	systems, metaPeers,
	accounts, tiers,
	streams, replicas, links, thresholds, consumers, objectAdvisories, systemAdvisories,
	exporter, polls, reads,
}

// anyTable is a table, whatever its rows.
type anyTable interface {
	describe() []Family
	fill(*scrape) exposition.Table
	isCapped() bool
	inSidecar() bool
}

// table declares the families of one kind of object.
type table[Row any] struct {
	area   string
	rows   func(*scrape) []Row
	labels []label[Row]
	// metadata gives the row's own labels, where it can have any.
	metadata func(Row) []config.Label
	families []family[Row]
	// capped tables count against config.Series.Max.
	capped bool
	// sidecar tables are the only ones that a probe-only exporter serves.
	sidecar bool
}

func (t *table[Row]) isCapped() bool  { return t.capped }
func (t *table[Row]) inSidecar() bool { return t.sidecar }

type label[Row any] struct {
	name  string
	value func(Row) string
}

type family[Row any] struct {
	name, help string
	kind       dto.MetricType
	value      func(Row) value
	// labels follow the table's.
	labels []label[Row]
	detail bool
}

func gauge[Row any](name, help string, of func(Row) value) family[Row] {
	return family[Row]{name: name, help: help, kind: dto.MetricType_GAUGE, value: of}
}

func counter[Row any](name, help string, of func(Row) value) family[Row] {
	return family[Row]{name: name, help: help, kind: dto.MetricType_COUNTER, value: of}
}

// info is a family whose labels are its content. It is 1 wherever it is known.
func info[Row any](name, help string, known func(Row) bool, labels ...label[Row]) family[Row] {
	return gauge(name, help, func(row Row) value { return count(1).when(known(row)) }).by(labels...)
}

func always[Row any](Row) bool { return true }

func (f family[Row]) by(labels ...label[Row]) family[Row] {
	f.labels = labels
	return f
}

func (f family[Row]) inDetail() family[Row] {
	f.detail = true
	return f
}

func (t *table[Row]) describe() []Family {
	described := make([]Family, len(t.families))
	for i, f := range t.families {
		described[i] = Family{Name: f.name, Help: f.help, Type: "gauge", Metadata: t.metadata != nil, Detail: f.detail, Area: t.area}
		if f.kind == dto.MetricType_COUNTER {
			described[i].Type = "counter"
		}
		for _, l := range slices.Concat(t.labels, f.labels) {
			described[i].Labels = append(described[i].Labels, l.name)
		}
	}
	return described
}

// pointers makes rows of a report's items without copying them.
func pointers[T any](items []T) []*T {
	rows := make([]*T, len(items))
	for i := range items {
		rows[i] = &items[i]
	}
	return rows
}

// flatten makes a row of each part of each owner, again without copying.
func flatten[Owner, Part, Row any](owners []Owner, parts func(*Owner) []Part, row func(*Owner, *Part) Row) []Row {
	total := 0
	for i := range owners {
		total += len(parts(&owners[i]))
	}
	rows := make([]Row, 0, total)
	for i := range owners {
		own := parts(&owners[i])
		for j := range own {
			rows = append(rows, row(&owners[i], &own[j]))
		}
	}
	return rows
}
