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
			for _, source := range fc.sources() {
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

func (fc faultCase) sources() []blackbox.Source {
	if selection.SourceList == "" && slow && fc.name == incidentB {
		return blackbox.Sources
	}
	return slices.DeleteFunc(slices.Clone(selection.Sources), func(source blackbox.Source) bool {
		return source == blackbox.PlainAccount && fc.needsServers || source != blackbox.Monitor && fc.needsMonitor
	})
}
