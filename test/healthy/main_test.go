// Package healthy is the healthy matrix: legal work that looks like a loss, on
// real servers, about which the real exporter must stay quiet.
//
// All scenarios share one lab. A plot takes them together through restarts of
// the servers and of the exporter. To run one scenario:
//
//	go test -tags slow ./test/healthy -versions=2.10.22 -sources=all -run 'TestHealthy/.*/cluster/PURGE$'
package healthy

import (
	"fmt"
	"os"
	"sync/atomic"
	"testing"

	"github.com/jetstream-exporter/jetstream-exporter/test/harness"
)

var (
	slow     bool
	selected = harness.SelectionFlags()

	polls, operations atomic.Uint64
)

func TestMain(m *testing.M) {
	harness.ParseFlags(6)
	harness.Require(selected.Resolve(slow))
	code := m.Run()
	fmt.Printf("healthy matrix on %v through %v: %d polls, %d operations\n", selected.Versions, selected.Sources, polls.Load(), operations.Load())
	os.Exit(code)
}

func TestHealthy(t *testing.T) {
	for _, version := range selected.Versions {
		for _, p := range plots(version) {
			if options, possible := p.options(version); possible {
				t.Run(version+"/"+p.name, func(t *testing.T) {
					t.Parallel()
					perform(t, p, version, options)
				})
			}
		}
	}
}
