package probe

import (
	"cmp"
	"path/filepath"
	"slices"

	"github.com/jetstream-exporter/jetstream-exporter/collector/config"
	"github.com/jetstream-exporter/jetstream-exporter/collector/report"
	"github.com/jetstream-exporter/jetstream-exporter/collector/snapshot"
)

// Site is a server that may have a store.
type Site struct {
	System, Server string
	// Local is set if it is read over loopback.
	Local bool
	// Snapshot is nil while it is down.
	Snapshot *snapshot.Snapshot
}

// Set probes the stores that the configuration asks for. It is used from one goroutine and never blocks.
type Set struct {
	// Changed, if set, is called from another goroutine when a probe ends otherwise than the one before.
	Changed func()

	stores map[storeKey]*store
	// found remembers the folder that each local server named, for when it stops answering.
	found map[siteKey]string
}

type siteKey struct{ system, server string }

type storeKey struct {
	path     string
	explicit bool
}

// Probe begins the probes that are due, and returns what is known so far: first one store for each site,
// in order, then one for each configured path that belongs to none of them.
func (s *Set) Probe(cfg *config.Config, sites []Site) []report.Store {
	sites = slices.Clone(sites)
	keys := make([]storeKey, len(sites))
	for _, configured := range cfg.Stores.Paths {
		i := siteOf(configured, sites)
		if i < 0 || keys[i].path != "" {
			// It is probed all the same: the disk may be why its server never answered.
			i = len(sites)
			sites, keys = append(sites, Site{Server: cmp.Or(configured.Server, configured.Path)}), append(keys, storeKey{})
		}
		keys[i] = storeKey{configured.Path, true}
	}

	kept, found := map[storeKey]*store{}, map[siteKey]string{}
	stores := make([]report.Store, len(sites))
	for i, site := range sites {
		out := &stores[i]
		out.System, out.Server = site.System, site.Server
		key := keys[i]
		if !key.explicit {
			if key.path, out.BlindSpot = s.discover(cfg, site); key.path == "" {
				continue
			}
			found[siteKey{site.System, site.Server}] = key.path
		}
		probed := cmp.Or(kept[key], s.stores[key], &store{path: key.path, explicit: key.explicit})
		kept[key] = probed
		probed.advance(site, cfg.StreamInterval(), s.Changed)
		probed.describe(out, site, cfg.Timeout)
	}
	s.stores, s.found = kept, found
	return stores
}

// Pending reports whether some store has not been tried yet.
func (s *Set) Pending() bool {
	for _, probed := range s.stores {
		if probed.last.root == "" {
			return true
		}
	}
	return false
}

// discover returns the jetstream folder to probe for a site, or why there is none.
func (s *Set) discover(cfg *config.Config, site Site) (path, blindSpot string) {
	switch {
	case !cfg.Stores.Auto:
		return "", "no --store.dir names this server's store"
	case !site.Local:
		return "", "the server is not on this machine; run a probe beside it"
	case site.Snapshot != nil && site.Snapshot.JetStream.StoreDir != "":
		return filepath.Clean(site.Snapshot.JetStream.StoreDir), ""
	}
	if path := s.found[siteKey{site.System, site.Server}]; path != "" {
		return path, ""
	}
	return "", "the server has not named its store"
}

// siteOf returns the index of the site that a configured path belongs to, or -1.
func siteOf(configured config.StorePath, sites []Site) int {
	if configured.Server == "" && len(sites) == 1 {
		return 0
	}
	return slices.IndexFunc(sites, func(site Site) bool {
		if configured.Server != "" {
			return site.Server == configured.Server || site.System+"/"+site.Server == configured.Server
		}
		if site.Snapshot == nil {
			return false
		}
		dir, path := filepath.Clean(site.Snapshot.JetStream.StoreDir), filepath.Clean(configured.Path)
		return dir == path || filepath.Dir(dir) == path
	})
}
