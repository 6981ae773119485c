// Package faults is the fault matrix: each known way to lose data is caused on
// real servers, proved from their own figures, and must be caught by the real
// exporter in time. docs/track-record.md has the commands and the results.
package faults

import (
	"errors"
	"flag"
	"os"
	"testing"

	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab"
	"github.com/jetstream-exporter/jetstream-exporter/test/harness"
)

var (
	selection    = harness.SelectionFlags()
	defaultsFlag = flag.Bool("defaults", false, "run the exporter at its default poll interval instead of 250ms")
	recordFlag   = flag.Bool("record", false, "write the results into "+recordPath+"; needs -versions=all -defaults")
)

// Build tags set these.
var slow, realRoot bool

// noMounts says why faults that need a namespace cannot be caused here.
var noMounts error

func TestMain(m *testing.M) {
	harness.ParseFlags(8)
	if !realRoot { // a user namespace would take away the right to freeze a disk
		noMounts = natslab.EnterNamespace()
	}
	harness.Require(prepare())
	os.Exit(m.Run())
}

// prepare reads the flags and builds every program, so that no compiler runs while delays are measured.
func prepare() error {
	if *recordFlag && (selection.VersionList != "all" || !*defaultsFlag) {
		return errors.New("-record needs -versions=all and -defaults")
	}
	return selection.Resolve(slow)
}
