package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestCommittedFilesAreCurrent(t *testing.T) {
	for _, b := range boards() {
		want, err := b.render()
		if err != nil {
			t.Fatal(err)
		}
		if got, err := os.ReadFile(b.path()); err != nil || string(got) != string(want) {
			t.Errorf("%s is out of date (%v): run go generate ./dashboards/...", b.path(), err)
		}
	}
	if files, err := filepath.Glob("../*.json"); err != nil || len(files) != len(boards()) {
		t.Errorf("%d dashboards are generated, but these are committed: %v (%v)", len(boards()), files, err)
	}
}

func TestExporterDoesNotLinkTheSDK(t *testing.T) {
	packages, err := exec.Command("go", "list", "-deps", "../../cmd/exporter").CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, packages)
	}
	if strings.Contains(string(packages), "grafana-foundation-sdk") {
		t.Error("cmd/exporter imports grafana-foundation-sdk")
	}
}
