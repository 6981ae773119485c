package main

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/grafana/grafana-foundation-sdk/go/cog"
	"github.com/grafana/grafana-foundation-sdk/go/common"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/prometheus"
	"github.com/grafana/grafana-foundation-sdk/go/table"
)

// ranking is a table of the objects with the highest values at the end of the time range.
// Their names link to their dashboards. It takes half a line unless it has a width.
type ranking struct {
	title, description string
	width              uint32
	// columns are the labels of a row.
	columns           labels
	value, unit, expr string
}

// organize holds the options of Grafana's transformation of that name.
type organize struct {
	Exclude map[string]bool   `json:"excludeByName"`
	Order   map[string]int    `json:"indexByName"`
	Rename  map[string]string `json:"renameByName"`
}

type dataLink struct {
	Title string `json:"title"`
	URL   string `json:"url"`
}

func (r ranking) builder(id uint32) cog.Builder[dashboard.Panel] {
	order := map[string]int{}
	for i, column := range r.columns.with("Value") {
		order[column] = i
	}
	b := table.NewPanelBuilder().Id(id).Title(r.title).Description(r.description).
		Datasource(datasource).Span(cmp.Or(r.width, 12)).Height(8).MinWidth(80).
		WithTarget(target(0, top(r.columns.each(r.expr))).Instant().Format(prometheus.PromQueryFormatTable)).
		WithTransformation(dashboard.DataTransformerConfig{Id: "organize", Options: organize{
			Exclude: map[string]bool{"Time": true}, Order: order, Rename: map[string]string{"Value": r.value},
		}}).
		SortBy([]cog.Builder[common.TableSortByFieldState]{common.NewTableSortByFieldStateBuilder().DisplayName(r.value).Desc(true)}).
		// As the panel's default, the unit would also reformat a name made of digits.
		OverrideByName(r.value, []dashboard.DynamicConfigValue{{Id: "unit", Value: r.unit}})
	for _, object := range []labels{stream, consumer, server} {
		if name := object[len(object)-1]; slices.Contains(r.columns, name) {
			b.OverrideByName(name, []dashboard.DynamicConfigValue{{Id: "links", Value: []dataLink{rowLink(name, object)}}})
		}
	}
	return b
}

func rowLink(name string, object labels) dataLink {
	url := "/d/" + uid(name) + "?${__url_time_range}&var-datasource=${datasource:percentencode}"
	for _, label := range object {
		url += fmt.Sprintf("&var-%[1]s=${__data.fields.%[1]s:percentencode}", label)
	}
	return dataLink{Title: "Open the " + name, URL: url}
}

func findingsTable(title, description, sizes string) ranking {
	return ranking{
		title: title, width: 24, columns: finding, value: "Affected", unit: exact, expr: sizes,
		description: description + " Affected counts messages or sequences, and is 0 if that is not known. The exporter's status page has the evidence and the runbook.",
	}
}
