package rules

import (
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"text/template"

	"gopkg.in/yaml.v3"

	"github.com/jetstream-exporter/jetstream-exporter/collector"
	"github.com/jetstream-exporter/jetstream-exporter/collector/invariant"
)

type rule struct {
	Alert, Expr, For    string
	Labels, Annotations map[string]string
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func decode[T any](t *testing.T, path string) (value T) {
	t.Helper()
	if err := yaml.Unmarshal([]byte(read(t, path)), &value); err != nil {
		t.Fatal(err)
	}
	return value
}

func allRules(t *testing.T) (all []rule) {
	for _, group := range decode[struct{ Groups []struct{ Rules []rule } }](t, "alerts.yaml").Groups {
		all = append(all, group.Rules...)
	}
	return all
}

// matches lists what the pattern's first group captures.
func matches(pattern, text string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	return found
}

func TestRulesUseOnlyWhatIsExported(t *testing.T) {
	exported := map[string][]string{}
	for _, family := range collector.Families() {
		if !family.Detail {
			exported[family.Name] = family.Labels
		}
	}
	for _, r := range allRules(t) {
		// Prometheus adds these, and an expression may make its own.
		labels := slices.Concat([]string{"job", "instance", "namespace", "alertname"}, matches(`label_replace\(\w+, "(\w+)"`, r.Expr))
		metrics := matches(`\b((?:nats_jetstream|jetstream_exporter)_\w+)`, r.Expr)
		if len(metrics) == 0 {
			t.Errorf("%s reads none of the exporter's metrics", r.Alert)
		}
		for _, metric := range metrics {
			own, ok := exported[metric]
			if !ok {
				t.Errorf("%s: %s is not exported by default", r.Alert, metric)
			}
			labels = append(labels, own...)
		}

		used := slices.Concat(matches(`(\w+)(?:=|!=|=~|!~)"`, r.Expr), matches(`\$labels\.(\w+)`, r.Annotations["description"]))
		for _, list := range matches(`\b(?:on|by|without|ignoring|group_left) \((.*?)\)`, r.Expr) {
			used = append(used, matches(`(\w+)`, list)...)
		}
		for _, label := range used {
			if !slices.Contains(labels, label) {
				t.Errorf("%s: none of its metrics has the label %s", r.Alert, label)
			}
		}
	}
}

func TestRulesAreComplete(t *testing.T) {
	plain := func(value float64) string { return fmt.Sprint(value) }
	functions := template.FuncMap{"humanizePercentage": plain, "humanizeDuration": plain}
	manual := read(t, "../docs/alerts.md")
	for _, r := range allRules(t) {
		severity := r.Labels["severity"]
		if !slices.Contains([]string{"critical", "warning", "info"}, severity) || r.Annotations["summary"] == "" {
			t.Errorf("%s needs a severity and a summary", r.Alert)
		}
		if want := "http://{{ $labels.instance }}/runbooks/" + r.Alert; r.Annotations["runbook_url"] != want {
			t.Errorf("%s: runbook_url is not %s", r.Alert, want)
		}
		if strings.Contains(r.Expr, `job=`) {
			t.Errorf("%s depends on a job name", r.Alert)
		}
		row := fmt.Sprintf("| [%[1]s](../rules/runbooks/%[1]s.md) | %s | %s | %s |\n", r.Alert, severity, r.For, r.Annotations["summary"])
		if !strings.Contains(manual, row) {
			t.Errorf("docs/alerts.md lacks the row\n%s", row)
		}

		var description strings.Builder
		parsed, err := template.New("").Funcs(functions).Option("missingkey=zero").
			Parse("{{ $labels := . }}{{ $value := 7.0 }}" + r.Annotations["description"])
		if err == nil {
			err = parsed.Execute(&description, map[string]string{})
		}
		if err != nil || description.Len() == 0 || strings.Contains(description.String(), "%!") {
			t.Errorf("%s has the description %q: %v", r.Alert, &description, err)
		}
	}
}

func TestEveryRuleIsSeenFiringAndQuiet(t *testing.T) {
	type expectation struct {
		Samples []struct{ Labels string } `yaml:"exp_samples"`
	}
	type test struct {
		Name         string
		Expectations []expectation `yaml:"promql_expr_test"`
	}
	tests := decode[struct{ Tests []test }](t, "alerts_test.yaml").Tests
	for _, r := range allRules(t) {
		var fires, quiet bool
		for _, test := range tests {
			for _, e := range test.Expectations {
				if test.Name == r.Alert {
					quiet = quiet || len(e.Samples) == 0
					fires = fires || len(e.Samples) > 0 && strings.Contains(e.Samples[0].Labels, `"`+r.Alert+`"`)
				}
			}
		}
		if !fires || !quiet {
			t.Errorf("alerts_test.yaml needs a test named %s that shows it firing and quiet", r.Alert)
		}
	}
}

func TestEveryInvariantHasARule(t *testing.T) {
	rules := allRules(t)
	var losses []string
	for _, inv := range invariant.Catalogue {
		i := slices.IndexFunc(rules, func(r rule) bool { return r.Alert == inv.Alert })
		if i < 0 || !strings.Contains(rules[i].Expr, fmt.Sprintf("nats_jetstream_invariant_violation{invariant=%q}", inv.ID)) {
			t.Errorf("%s needs the rule %s", inv.ID, inv.Alert)
			continue
		}
		if inv.Loss {
			losses = append(losses, string(inv.ID))
			if rules[i].For != "" || rules[i].Labels["severity"] != "critical" {
				t.Errorf("%s is a loss, and must page at once", inv.Alert)
			}
		}
	}
	if want := fmt.Sprintf("invariant=~%q", strings.Join(losses, "|")); !strings.Contains(read(t, "alertmanager.yaml"), want) {
		t.Errorf("alertmanager.yaml does not group the loss class: want %s", want)
	}
}

func TestRunbooks(t *testing.T) {
	var alerts []string
	for _, r := range allRules(t) {
		alerts = append(alerts, r.Alert)
	}
	if files, err := fs.Glob(Runbooks, "*"); err != nil || len(files) != len(alerts) {
		t.Errorf("%d runbooks for %d rules: %v", len(files), len(alerts), err)
	}
	mentions := read(t, "alertmanager.yaml") + read(t, "../docs/alerts.md")
	for _, alert := range alerts {
		file, err := fs.ReadFile(Runbooks, alert+".md")
		if err != nil {
			t.Error(err)
			continue
		}
		text := string(file)
		mentions += text
		want := []string{alert, "Meaning", "Impact", "Diagnosis", "Mitigation"}
		if headings := matches(`(?m)^##? (.*)`, text); !slices.Equal(headings, want) {
			t.Errorf("the headings are %q, want %q", headings, want)
		}
		for _, script := range matches("(?s)```sh\n(.*?)```", text) {
			unquoted := regexp.MustCompile(`"[^"]*"|'[^']*'`).ReplaceAllString(script, "")
			if bare := matches(`(\$[\w{]+)`, unquoted); bare != nil {
				t.Errorf("%s: %v must be quoted, since names may hold shell characters", alert, bare)
			}
		}
	}
	for _, name := range matches(`\b(JetStream[A-Z]\w+)`, mentions) {
		if !slices.Contains(alerts, name) {
			t.Errorf("%s is mentioned, but is no alert", name)
		}
	}
}
