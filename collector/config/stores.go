package config

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// parseStores reads entries of the form auto, off or [SERVER=]PATH.
func parseStores(entries []string) (stores Stores, err error) {
	for _, entry := range entries {
		switch {
		case entry == "auto":
			stores.Auto = true
		case isOff(entry):
			if len(entries) > 1 {
				return Stores{}, errors.New("off cannot be combined with other entries")
			}
		default:
			if err := stores.add(entry); err != nil {
				return Stores{}, err
			}
		}
	}
	return stores, nil
}

func (s *Stores) add(entry string) error {
	store := StorePath{Path: entry}
	// An equals sign after a slash is part of the path.
	if server, path, found := strings.Cut(entry, "="); found && !strings.ContainsAny(server, `/\`) {
		store = StorePath{Server: server, Path: path}
	}
	switch {
	case store.Path == "":
		return fmt.Errorf("%q has no path; expected auto, off or [SERVER=]PATH", entry)
	case len(s.Paths) > 0 && (store.Server == "" || s.Paths[0].Server == ""):
		return errors.New("with several paths, each must name its server: SERVER=PATH")
	case slices.ContainsFunc(s.Paths, func(other StorePath) bool { return other.Server == store.Server }):
		return fmt.Errorf("server %q has two paths", store.Server)
	}
	s.Paths = append(s.Paths, store)
	return nil
}
