package invariant

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite the generated part of docs/invariants.md")

func TestEachInvariantHasItsFileAndItsText(t *testing.T) {
	for _, inv := range Catalogue {
		source, err := os.ReadFile(string(inv.ID) + ".go")
		if err != nil || !strings.Contains(string(source), fmt.Sprintf("ID: %q", inv.ID)) {
			t.Errorf("%s is not declared in a file of its name: %v", inv.ID, err)
		}
		if inv.Violated == "" || inv.Exempt == "" || inv.Blind == "" {
			t.Errorf("%s lacks some of its reference text", inv.ID)
		}
		if !strings.EqualFold(inv.Alert, "JetStream"+strings.ReplaceAll(string(inv.ID), "_", "")) {
			t.Errorf("%s has the alert %s", inv.ID, inv.Alert)
		}
	}
}

func TestReferenceIsCurrent(t *testing.T) {
	const path, marker = "../../docs/invariants.md", "<!-- The rest is generated: go test ./collector/invariant -update -->\n"
	page, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	written, _, _ := strings.Cut(string(page), marker)
	want := written + marker
	for i, inv := range Catalogue {
		switch {
		case i == 0:
			want += "\n## Loss class\n"
		case inv.Loss != Catalogue[i-1].Loss:
			want += "\n## Others\n"
		}
		want += fmt.Sprintf("\n### `%s`\n\n%s\n\n- **Exempt:** %s\n- **Cannot see:** %s\n- **Alert:** [%s](../rules/runbooks/%[5]s.md)\n",
			inv.ID, inv.Violated, inv.Exempt, inv.Blind, inv.Alert)
	}
	if *update {
		if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if string(page) != want {
		t.Error("docs/invariants.md is out of date: run go test ./collector/invariant -update")
	}
}

func TestEachInvariantHasALiveScenario(t *testing.T) {
	scenarios, err := os.ReadFile("../../test/faults/finding_test.go")
	if err != nil {
		t.Fatal(err)
	}
	for _, inv := range Catalogue {
		if !strings.Contains(string(scenarios), fmt.Sprintf("%q", inv.ID)) {
			t.Errorf("no cell of the fault matrix expects %s", inv.ID)
		}
	}
}
