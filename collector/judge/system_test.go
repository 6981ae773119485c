package judge_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/jetstream-exporter/jetstream-exporter/collector/config"
	"github.com/jetstream-exporter/jetstream-exporter/collector/invariant"
)

func TestOverridesReachTheMetaGroup(t *testing.T) {
	for match, want := range map[string][]invariant.ID{
		"":                       nil,
		"match: {system: east},": nil,
		"match: {system: west},": ids("meta_peers_missing"),
		`match: {account: "*"},`: ids("meta_peers_missing"),
		`match: {stream: "*"},`:  ids("meta_peers_missing"),
	} {
		t.Run(match, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "config.yaml")
			if err := os.WriteFile(path, []byte("overrides: [{"+match+" checks: {meta_peers_missing: off}}]"), 0o600); err != nil {
				t.Fatal(err)
			}
			file, err := config.LoadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			w := newWorld(3)
			w.config.Objects = file.Objects
			w.poll()
			w.nodes[2].down = true
			w.watch(pastEveryHold)
			w.expect(t, want...)
		})
	}
}
