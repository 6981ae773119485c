package faults

import (
	"fmt"
	"slices"
	"testing"

	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab/blackbox"
	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab/labtest"
)

// TestMatrix runs a subtest FAULT/VERSION/SOURCE for each cell that the flags and tags select.
func TestMatrix(t *testing.T) {
	t.Parallel()
	var cells []*cell
	if *recordFlag {
		t.Cleanup(func() { labtest.Must(t, record(recordPath, cells)) })
	}
	for _, fc := range cases {
		if !fc.selected() {
			continue
		}
		for _, version := range selection.Versions {
			for _, source := range fc.sources(version) {
				c := &cell{faultCase: fc, version: version, source: source}
				t.Run(fmt.Sprintf("%s/%s/%s", fc.name, version, source), func(t *testing.T) {
					cells = append(cells, c) // here, since -run may leave the cell out
					t.Parallel()
					c.run(t)
				})
			}
		}
	}
}

func (fc faultCase) selected() bool {
	if realRoot {
		return fc.needs == root
	}
	return fc.core || slow && fc.needs != root
}

// sources are the selected ones that can see some of the fault.
func (fc faultCase) sources(version string) []blackbox.Source {
	sources := selection.Sources
	sampled := slices.Contains(samplers, fc.name) && version == selection.Versions[len(selection.Versions)-1]
	if selection.SourceList == "" && slow && (fc.name == incidentB || sampled) {
		sources = blackbox.Sources
	}
	return slices.DeleteFunc(slices.Clone(sources), func(source blackbox.Source) bool {
		return !slices.ContainsFunc(fc.want, func(f finding) bool { return f.visibleTo(source) })
	})
}
