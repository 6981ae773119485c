// Package faults is the fault matrix: each known way to lose data is caused on
// real servers, proved from their own figures, and must be caught by the real
// exporter in time. docs/track-record.md has the commands and the results.
package faults

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab"
	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab/blackbox"
)

var (
	versionsFlag = flag.String("versions", "", `versions of nats-server, with commas between, or "all"`)
	sourcesFlag  = flag.String("sources", "", `monitor, system or account, with commas between, or "all"`)
	defaultsFlag = flag.Bool("defaults", false, "run the exporter at its default poll interval instead of 250ms")
	recordFlag   = flag.Bool("record", false, "write the results into "+recordPath+"; needs -versions=all -defaults")
)

// Build tags set these.
var slow, realRoot bool

// What the flags and tags select.
var (
	versions []string
	sources  []blackbox.Source
)

// noMounts says why faults that need a namespace cannot be caused here.
var noMounts error

func TestMain(m *testing.M) {
	// Cells mostly wait, so more of them than cores can run at once. -parallel still overrides this.
	err := flag.Set("test.parallel", "8")
	flag.Parse()
	if !realRoot { // a user namespace would take away the right to freeze a disk
		noMounts = natslab.EnterNamespace()
	}
	if err = errors.Join(err, prepare()); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(2)
	}
	os.Exit(m.Run())
}

// prepare reads the flags and builds every program, so that no compiler runs while delays are measured.
func prepare() error {
	if *recordFlag && (*versionsFlag != "all" || !*defaultsFlag) {
		return errors.New("-record needs -versions=all and -defaults")
	}
	pinned, err := natslab.DefaultVersion()
	if err != nil {
		return err
	}
	usual := []string{pinned}
	if slow {
		usual = []string{"2.10.22", "2.12.15", pinned}
	}
	versions = choose(*versionsFlag, usual, natslab.AllVersions)
	sources = choose(*sourcesFlag, []blackbox.Source{blackbox.Monitor}, blackbox.Sources)
	for _, source := range sources {
		if !slices.Contains(blackbox.Sources, source) {
			return fmt.Errorf("-sources: %q is not one of %v", source, blackbox.Sources)
		}
	}
	for _, version := range versions {
		if _, err := natslab.Binary(version); err != nil {
			return err
		}
	}
	_, err = blackbox.Binary()
	return err
}

func choose[T ~string](list string, usual, all []T) (chosen []T) {
	switch list {
	case "":
		return usual
	case "all":
		return all
	}
	for item := range strings.SplitSeq(list, ",") {
		chosen = append(chosen, T(item))
	}
	return chosen
}
