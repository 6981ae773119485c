package main

import (
	"cmp"

	"github.com/grafana/grafana-foundation-sdk/go/cog"
	"github.com/grafana/grafana-foundation-sdk/go/common"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/prometheus"
	"github.com/grafana/grafana-foundation-sdk/go/stat"
	"github.com/grafana/grafana-foundation-sdk/go/timeseries"
)

// Grafana's names for units.
const (
	count    = "short"
	exact    = "locale"
	bytes    = "bytes"
	seconds  = "s"
	ratio    = "percentunit"
	perSec   = "cps"
	byteRate = "Bps"
)

type panel interface {
	builder(id uint32) cog.Builder[dashboard.Panel]
}

// figure is one number, as it is at the end of the time range.
type figure struct {
	title, description, unit, expr string
	// alarm is the colour of a value above 0, if that is bad.
	alarm string
}

func (f figure) builder(id uint32) cog.Builder[dashboard.Panel] {
	steps := []dashboard.Threshold{{Color: "text"}}
	if f.alarm != "" {
		// The base colour is also that of "no data", so green starts at 0.
		steps = append(steps, dashboard.Threshold{Value: new(0.0), Color: "green"}, dashboard.Threshold{Value: new(1.0), Color: f.alarm})
	}
	return stat.NewPanelBuilder().Id(id).Title(f.title).Description(f.description).Unit(f.unit).
		Datasource(datasource).Span(4).Height(4).NoValue("no data").
		GraphMode(common.BigValueGraphModeNone).ColorMode(common.BigValueColorModeValue).
		ReduceOptions(common.NewReduceDataOptionsBuilder().Calcs([]string{"lastNotNull"})).
		Thresholds(dashboard.NewThresholdsConfigBuilder().Mode(dashboard.ThresholdsModeAbsolute).Steps(steps)).
		WithTarget(target(0, f.expr).Instant())
}

// graph is figures over time. It takes a third of a line unless it has a width.
type graph struct {
	title, description, unit string
	width                    uint32
	lines                    []line
}

type line struct{ legend, expr string }

func (g graph) builder(id uint32) cog.Builder[dashboard.Panel] {
	b := timeseries.NewPanelBuilder().Id(id).Title(g.title).Description(g.description).Unit(g.unit).
		Datasource(datasource).Span(cmp.Or(g.width, 8)).Height(8).
		AxisSoftMin(0).FillOpacity(8).ShowPoints(common.VisibilityModeNever).
		Legend(common.NewVizLegendOptionsBuilder().ShowLegend(true).
			DisplayMode(common.LegendDisplayModeList).Placement(common.LegendPlacementBottom)).
		Tooltip(common.NewVizTooltipOptionsBuilder().Mode(common.TooltipDisplayModeMulti).Sort(common.SortOrderDescending))
	for i, l := range g.lines {
		b.WithTarget(target(i, l.expr).Range().LegendFormat(l.legend))
	}
	return b
}

func target(index int, expr string) *prometheus.DataqueryBuilder {
	return prometheus.NewDataqueryBuilder().RefId(string(rune('A' + index))).Datasource(datasource).
		EditorMode(prometheus.QueryEditorModeCode).Expr(expr)
}
