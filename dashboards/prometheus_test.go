//go:build stack

package dashboards

import (
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"testing"
	"time"

	"github.com/prometheus/common/model"

	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab"
	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab/labtest"
	"github.com/jetstream-exporter/jetstream-exporter/test/stack/promstack"
)

// view is a Prometheus and a time range, asked as Grafana asks.
type view struct {
	*promstack.Prometheus
	from, to time.Time
}

// await ends the time range once an expression has data.
func (v *view) await(t *testing.T, expr string) {
	t.Helper()
	labtest.Must(t, natslab.Eventually(natslab.Patience, func() error {
		v.to = time.Now()
		if len(v.run(t, expr, true)) == 0 {
			return fmt.Errorf("no data for %s", expr)
		}
		return nil
	}))
}

// run returns the last value of each series.
func (v *view) run(t *testing.T, expr string, instant bool) (last model.Vector) {
	t.Helper()
	to := v.to.Format(time.RFC3339Nano)
	if instant {
		data, err := promstack.API[struct{ Result model.Vector }](v.Prometheus, "query", url.Values{"query": {expr}, "time": {to}})
		labtest.Must(t, err)
		return data.Result
	}
	from := v.to.Add(-v.to.Sub(v.from).Truncate(time.Second)).Format(time.RFC3339Nano)
	data, err := promstack.API[struct{ Result model.Matrix }](v.Prometheus, "query_range",
		url.Values{"query": {expr}, "start": {from}, "end": {to}, "step": {"1s"}})
	labtest.Must(t, err)
	for _, series := range data.Result {
		last = append(last, &model.Sample{Metric: series.Metric, Value: series.Values[len(series.Values)-1].Value})
	}
	return last
}

var labelValues = regexp.MustCompile(`^label_values\((.+),\s*(\w+)\)$`)

// options lists what a variable offers, given the values of those before it.
func (v *view) options(t *testing.T, b board, of variable, selected selection) []string {
	t.Helper()
	if of.Type == "datasource" {
		return []string{"prometheus"}
	}
	parts := labelValues.FindStringSubmatch(b.fill(t, of.Query, selected))
	if parts == nil {
		t.Fatalf("%s is not a label_values query", of.Query)
	}
	values, err := promstack.API[[]string](v.Prometheus, "label/"+parts[2]+"/values", url.Values{"match[]": {parts[1]}})
	labtest.Must(t, err)
	if len(values) == 0 {
		t.Fatalf("%s: with %v, %s offers nothing", b.UID, selected, of.Name)
	}
	if of.IncludeAll {
		values = append([]string{allValues}, values...)
	}
	return values
}

// selections lists the ways to set a board's variables, taking up to most options of each.
func (v *view) selections(t *testing.T, b board, most int) []selection {
	t.Helper()
	found := []selection{{}}
	for _, variable := range b.Templating.List {
		var longer []selection
		for _, selected := range found {
			options := v.options(t, b, variable, selected)
			for _, option := range options[:min(most, len(options))] {
				next := maps.Clone(selected)
				next[variable.Name] = option
				longer = append(longer, next)
			}
		}
		found = longer
	}
	return found
}
