package harness

import (
	"flag"
	"fmt"
	"slices"
	"strings"

	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab"
	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab/blackbox"
)

// Selection is what a matrix runs against.
type Selection struct {
	// The flags as given.
	VersionList, SourceList string
	// What they select, after Resolve.
	Versions []string
	Sources  []Source
}

// SelectionFlags adds -versions and -sources to the test's flags.
func SelectionFlags() *Selection {
	s := &Selection{}
	flag.StringVar(&s.VersionList, "versions", "", `versions of nats-server, with commas between, or "all"`)
	flag.StringVar(&s.SourceList, "sources", "", `monitor, system or account, with commas between, or "all"`)
	return s
}

// Resolve reads the parsed flags and builds the programs that they call for.
// Without flags it selects the monitoring port and the version in go.mod, and two older ones if slow.
func (s *Selection) Resolve(slow bool) error {
	pinned, err := natslab.DefaultVersion()
	if err != nil {
		return err
	}
	usual := []string{pinned}
	if slow {
		usual = []string{"2.10.22", "2.12.15", pinned}
	}
	s.Versions = choose(s.VersionList, usual, natslab.AllVersions)
	s.Sources = choose(s.SourceList, []Source{Monitor}, blackbox.Sources)
	for _, source := range s.Sources {
		if !slices.Contains(blackbox.Sources, source) {
			return fmt.Errorf("-sources: %q is not one of %v", source, blackbox.Sources)
		}
	}
	for _, version := range s.Versions {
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
