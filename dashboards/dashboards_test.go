package dashboards

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/jetstream-exporter/jetstream-exporter/collector"
)

// awkward is a legal name for a stream, a consumer or a server.
const awkward = "a+(b)|\"c\"{d}[e]?$G^'f'`g`<h&i=j#k%20,日本"

var (
	metricSelector = regexp.MustCompile(`((?:nats_jetstream|jetstream_exporter)_\w+)\{((?:\$\{[^}]*\}|[^}])*)\}`)
	matchedLabel   = regexp.MustCompile(`(\w+)(?:=|!~)`)
)

func TestQueriesUseWhatIsExportedByDefault(t *testing.T) {
	families := map[string]collector.Family{}
	for _, family := range collector.Families() {
		families[family.Name] = family
	}
	for _, b := range boards(t) {
		queries := b.queries()
		for _, v := range b.Templating.List {
			queries = append(queries, query{name: b.UID + " / " + v.Name, expr: v.Query})
		}
		for _, q := range queries {
			for _, selector := range metricSelector.FindAllStringSubmatch(q.expr, -1) {
				family, found := families[selector[1]]
				if !found || family.Detail {
					t.Errorf("%s: %s is not exported by default", q.name, selector[1])
				}
				for _, label := range matchedLabel.FindAllStringSubmatch(selector[2], -1) {
					if !slices.Contains(family.Labels, label[1]) {
						t.Errorf("%s: %s has no label %s", q.name, selector[1], label[1])
					}
				}
			}
		}
	}
}

func TestPanelsAreComplete(t *testing.T) {
	for _, b := range boards(t) {
		for _, p := range b.Panels {
			hasUnit := p.FieldConfig.Defaults.Unit != "" || len(overridden[string](t, p, "unit")) > 0
			if p.Type != "row" && (!hasUnit || p.Description == "" || p.Datasource.UID != "${datasource}") {
				t.Errorf("%s / %s needs a unit, a description and the data source variable", b.UID, p.Title)
			}
			if p.GridPos.X+p.GridPos.W > 24 {
				t.Errorf("%s / %s does not fit its line", b.UID, p.Title)
			}
		}
	}
}

// A graph over every consumer would have Prometheus read all their samples at each refresh.
func TestOverviewGraphsNoConsumerMetric(t *testing.T) {
	for _, q := range boards(t)["jetstream-overview"].queries() {
		if !q.instant && strings.Contains(q.expr, "nats_jetstream_consumer_") {
			t.Errorf("%s: %s", q.name, q.expr)
		}
	}
}

func TestEveryBoardLinksToTheOthersWithItsNames(t *testing.T) {
	all := boards(t)
	for _, from := range all {
		selected := selection{}
		for _, v := range from.Templating.List {
			selected[v.Name] = v.Name + awkward
		}
		reached := map[string]bool{from.UID: true}
		for _, l := range from.Links {
			to, passed := follow(t, all, from.fill(t, l.URL, selected))
			reached[to.UID] = passed["datasource"] != ""
			for name, value := range passed {
				if value != selected[name] {
					t.Errorf("from %s to %s, %s became %q", from.UID, to.UID, name, value)
				}
			}
		}
		for uid := range all {
			if !reached[uid] {
				t.Errorf("%s has no link to %s that keeps the data source", from.UID, uid)
			}
		}
	}
}
