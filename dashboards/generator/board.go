package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/grafana/grafana-foundation-sdk/go/common"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
)

// board is one dashboard.
type board struct {
	name, description string
	// variables are chained: each lists what the ones before it hold.
	variables labels
	// offersAll adds "All" to the variables, and starts with it.
	offersAll bool
	// findings selects the findings to annotate, given one more matcher.
	findings func(matcher string) string
	rows     []row
}

// row is a heading and its panels, whose widths add up to whole lines of 24.
type row struct {
	title  string
	panels []panel
}

var datasource = common.DataSourceRef{Type: new("prometheus"), Uid: new("${datasource}")}

// listedBy names the metric from which a variable takes its values.
var listedBy = map[string]string{
	"system":   "up",
	"server":   "up",
	"account":  "account_streams",
	"stream":   "stream_last_sequence",
	"consumer": "consumer_delivered_stream_sequence",
}

func uid(name string) string { return "jetstream-" + name }

func (b board) uid() string { return uid(b.name) }

func capital(word string) string { return strings.ToUpper(word[:1]) + word[1:] }

//nolint:staticcheck // The classic model is the one that every Grafana provisions from a file.
func (b board) build() (dashboard.Dashboard, error) {
	d := dashboard.NewDashboardBuilder("JetStream / "+capital(b.name)).
		Uid(b.uid()).Description(b.description).Tags([]string{"nats", "jetstream"}).
		Time("now-1h", "now").Refresh("1m").Tooltip(dashboard.DashboardCursorSyncCrosshair).
		WithVariable(dashboard.NewDatasourceVariableBuilder("datasource").Label("Data source").Type("prometheus")).
		Annotation(annotation("Losses", "red", b.findings(isLoss))).
		Annotation(annotation("Other findings", "orange", b.findings(notLoss)))
	for i := range b.variables {
		d.WithVariable(b.variable(i))
	}
	for _, other := range boards() {
		if other.name != b.name {
			d.Link(b.linkTo(other))
		}
	}
	var id uint32
	for _, r := range b.rows {
		id++
		d.WithRow(dashboard.NewRowBuilder(r.title).Id(id))
		for _, p := range r.panels {
			id++
			d.WithPanel(p.builder(id))
		}
	}
	return d.Build()
}

func (b board) variable(i int) *dashboard.QueryVariableBuilder {
	name := b.variables[i]
	query := fmt.Sprintf("label_values(%s, %s)", b.variables[:i].series(listedBy[name]), name)
	v := dashboard.NewQueryVariableBuilder(name).Label(capital(name)).Datasource(datasource).
		Query(dashboard.StringOrMap{String: &query}).
		Refresh(dashboard.VariableRefreshOnTimeRangeChanged).Sort(dashboard.VariableSortAlphabeticalAsc)
	if b.offersAll {
		v.IncludeAll(true).AllValue(everything).Current(dashboard.VariableOption{
			Text:  dashboard.StringOrArrayOfString{String: new("All")},
			Value: dashboard.StringOrArrayOfString{String: new("$__all")},
		})
	}
	return v
}

// annotation marks each invariant once, so that a thousand findings with one cause are one region.
func annotation(name, color, findings string) *dashboard.AnnotationQueryBuilder {
	return dashboard.NewAnnotationQueryBuilder().Name(name).Datasource(datasource).Enable(true).IconColor(color).
		Expr(labels{"invariant"}.each(findings)).Step("15s").TitleFormat("{{invariant}}").TagKeys("invariant")
}

// linkTo carries over the variables that both boards have, unless they may be "All".
func (b board) linkTo(other board) *dashboard.DashboardLinkBuilder {
	url := "/d/" + other.uid() + "?var-datasource=${datasource:percentencode}"
	for _, name := range b.variables {
		if !b.offersAll && slices.Contains(other.variables, name) {
			url += fmt.Sprintf("&var-%[1]s=${%[1]s:percentencode}", name)
		}
	}
	return dashboard.NewDashboardLinkBuilder(capital(other.name)).Type(dashboard.DashboardLinkTypeLink).
		Icon("dashboard").Url(url).KeepTime(true)
}
