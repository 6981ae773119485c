package collector

import (
	"bytes"
	"io"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus/testutil/promlint"

	"github.com/jetstream-exporter/jetstream-exporter/collector/config"
	"github.com/jetstream-exporter/jetstream-exporter/collector/exposition"
	"github.com/jetstream-exporter/jetstream-exporter/collector/report"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func expose(t *testing.T, r *report.Report) string {
	t.Helper()
	body, err := exposition.NewEncoder(exposition.Text).Encode(fill(r, scrapeTime), nil)
	must(t, err)
	plain, _, err := body.Plain()
	must(t, err)
	text, err := io.ReadAll(plain)
	must(t, err)
	return string(text)
}

// series maps each line's name and labels to its value. It fails on a duplicate.
func series(t *testing.T, r *report.Report) map[string]string {
	t.Helper()
	all := map[string]string{}
	for line := range strings.Lines(expose(t, r)) {
		if line[0] == '#' {
			continue
		}
		split := strings.LastIndexByte(line, ' ')
		if _, seen := all[line[:split]]; seen {
			t.Errorf("duplicate series %s", line)
		}
		all[line[:split]] = strings.TrimSpace(line[split:])
	}
	return all
}

func matching(all map[string]string, part string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(all)), func(name string) bool { return !strings.Contains(name, part) })
}

func TestGoldenExposition(t *testing.T) {
	text := expose(t, fullReport())
	matchFile(t, "testdata/exposition.txt", text)
	for _, table := range tables {
		for _, f := range table.describe() {
			if !strings.Contains(text, "\n# TYPE "+f.Name+" "+f.Type+"\n") {
				t.Errorf("fullReport gives %s no series", f.Name)
			}
		}
	}
	problems, err := promlint.New(bytes.NewBufferString(text)).Lint()
	must(t, err)
	for _, p := range problems {
		t.Errorf("promlint: %s: %s", p.Metric, p.Text)
	}
}

func TestFamiliesAreWellFormed(t *testing.T) {
	seen := map[string]bool{}
	for _, f := range Families() {
		if seen[f.Name] {
			t.Errorf("%s is declared twice", f.Name)
		}
		seen[f.Name] = true
		if len(slices.Compact(slices.Sorted(slices.Values(f.Labels)))) != len(f.Labels) {
			t.Errorf("%s repeats a label: %v", f.Name, f.Labels)
		}
		overAllSystems := slices.Contains(f.Labels, "shard")
		if !strings.HasPrefix(f.Name, "jetstream_exporter_") &&
			(!strings.HasPrefix(f.Name, "nats_jetstream_") || !overAllSystems && !slices.Contains(f.Labels, "system")) {
			t.Errorf("%s lacks the prefix or the system label", f.Name)
		}
		for _, name := range f.Labels {
			if f.Metadata && !slices.Contains(config.ReservedLabels, name) {
				t.Errorf("metadata could collide with label %s of %s: add it to config.ReservedLabels", name, f.Name)
			}
		}
	}
}

func TestRegistryGivesTheBuildInfoThatIsDescribed(t *testing.T) {
	gathered, err := NewRegistry().Gather()
	must(t, err)
	var got []string
	for _, family := range gathered {
		if family.GetName() == "jetstream_exporter_build_info" {
			for _, pair := range family.GetMetric()[0].GetLabel() {
				got = append(got, pair.GetName())
			}
		}
	}
	if want := registered[len(registered)-1].Labels; !slices.Equal(got, want) {
		t.Errorf("labels are %v, described as %v", got, want)
	}
}
