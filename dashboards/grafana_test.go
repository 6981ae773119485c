package dashboards

import (
	"encoding/json"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab/labtest"
)

// This file stands in for Grafana: it reads the committed JSON and fills in variables by Grafana's rules.

type board struct {
	UID         string
	Panels      []panel
	Links       []link
	Templating  struct{ List []variable }
	Annotations struct{ List []struct{ Name, Expr string } }
}

type link struct{ URL string }

type variable struct {
	Name, Type, Query, AllValue string
	Multi, IncludeAll           bool
}

type panel struct {
	Type, Title, Description string
	Datasource               struct{ UID string }
	GridPos                  struct{ X, W int }
	Targets                  []struct {
		Expr, LegendFormat string
		Instant            bool
	}
	FieldConfig struct {
		Defaults  struct{ Unit string }
		Overrides []struct{ Properties []property }
	}
}

type property struct {
	ID    string
	Value json.RawMessage
}

// overridden returns the values that a panel's columns have for a property.
func overridden[T any](t *testing.T, p panel, id string) (values []T) {
	for _, override := range p.FieldConfig.Overrides {
		for _, property := range override.Properties {
			if property.ID == id {
				var value T
				labtest.Must(t, json.Unmarshal(property.Value, &value))
				values = append(values, value)
			}
		}
	}
	return values
}

// boards returns the dashboards by UID.
func boards(t *testing.T) map[string]board {
	paths, err := filepath.Glob("*.json")
	if len(paths) == 0 {
		t.Fatal("no dashboards", err)
	}
	all := map[string]board{}
	for _, path := range paths {
		content, err := os.ReadFile(path)
		labtest.Must(t, err)
		var b board
		labtest.Must(t, json.Unmarshal(content, &b))
		all[b.UID] = b
	}
	return all
}

// query is that of a panel or an annotation.
type query struct {
	name, expr string
	instant    bool
}

func (b board) queries() (all []query) {
	for _, p := range b.Panels {
		for _, target := range p.Targets {
			all = append(all, query{strings.Join([]string{b.UID, p.Type, p.Title, target.LegendFormat}, " / "), target.Expr, target.Instant})
		}
	}
	for _, annotation := range b.Annotations.List {
		all = append(all, query{name: b.UID + " / annotation / " + annotation.Name, expr: annotation.Expr})
	}
	return all
}

// selection has the value of each variable.
type selection map[string]string

const allValues = "$__all"

var (
	reference  = regexp.MustCompile(`\$(\w+)|\$\{([\w.]+)(?::(\w+))?\}`)
	regexMarks = regexp.MustCompile(`[$^*{}\[\]'+?.()|]`)
)

// fill replaces references to variables, in one pass, as Grafana does.
func (b board) fill(t *testing.T, text string, selected selection) string {
	return reference.ReplaceAllStringFunc(text, func(found string) string {
		parts := reference.FindStringSubmatch(found)
		name, format := parts[1]+parts[2], parts[3]
		value, known := selected[name]
		var v variable
		for _, declared := range b.Templating.List {
			if declared.Name == name {
				v = declared
			}
		}
		switch {
		case name == "__rate_interval":
			return "5s"
		case name == "__url_time_range":
			return "from=now-1h&to=now"
		case !known:
			t.Fatalf("%s: %s has no value in %s", b.UID, found, text)
		case format == "percentencode":
			return strings.ReplaceAll(url.QueryEscape(value), "+", "%20")
		case value == allValues:
			return v.AllValue
		case format == "doublequote":
			return `"` + strings.ReplaceAll(value, `"`, `\"`) + `"`
		case format != "":
			t.Fatalf("%s: this test does not know the format of %s", b.UID, found)
		case v.Multi || v.IncludeAll:
			// Without a format the Prometheus data source escapes: for a regular expression here, for a string below.
			return regexMarks.ReplaceAllString(strings.ReplaceAll(value, `\`, `\\\\`), `\\$0`)
		}
		return strings.NewReplacer(`\`, `\\`, `'`, `\\'`).Replace(value)
	})
}

// follow returns the dashboard that a link opens, and the values that it gives to its variables.
func follow(t *testing.T, all map[string]board, address string) (board, selection) {
	parsed, err := url.Parse(address)
	labtest.Must(t, err)
	to, found := all[strings.TrimPrefix(parsed.Path, "/d/")]
	if !found {
		t.Fatalf("%s leads to no dashboard", address)
	}
	selected := selection{}
	for _, v := range to.Templating.List {
		if key := "var-" + v.Name; parsed.Query().Has(key) {
			selected[v.Name] = parsed.Query().Get(key)
		}
	}
	return to, selected
}
