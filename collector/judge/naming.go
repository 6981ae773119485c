package judge

import (
	"fmt"
	"slices"

	"github.com/jetstream-exporter/jetstream-exporter/collector/ledger"
)

// lastingClash is after how many rounds two processes with one name are not just one that moved.
const lastingClash = 5

// serverFor finds the server that a reading is of, or adds it. If two running members
// of clusters cannot be told apart, it says so in clash.
func (j *Judge) serverFor(reading *Reading) (found *server, clash string) {
	snap := reading.Latest
	info := snap.Server
	unnamed := snap.AccountView || info.Name == "" || info.Name == info.ID
	find := func(match func(*server) bool) *server {
		i := slices.IndexFunc(j.servers, func(s *server) bool { return s.AccountView == snap.AccountView && match(s) })
		if i < 0 {
			return nil
		}
		return j.servers[i]
	}
	sameSystem := func(s *server) bool { return s.ConfiguredSystem == reading.System }
	sameName := func(s *server) bool { return !s.Unnamed && s.Name == info.Name && sameSystem(s) }

	// Two sources that reach one process.
	if s := find(func(s *server) bool { return !s.AccountView && s.latest() != nil && s.latest().Server.ID == info.ID }); s != nil {
		return s, ""
	}
	if s := find(func(s *server) bool {
		return sameSystem(s) && (slices.Contains(s.Routes, reading.Route) && (unnamed && s.Unnamed || sameName(s)) || !s.AccountView && s.Run == info.ID)
	}); s != nil {
		return s, ""
	}

	name := info.Name
	if unnamed {
		name = reading.Address
	} else if s := find(func(s *server) bool { return sameName(s) && s.Cluster == info.Cluster }); s != nil {
		rival := j.answersElsewhere(s, info.ID)
		if rival {
			j.clashes[reading.Route]++
		}
		switch {
		// A twin must not take the server's place while that restarts.
		case rival && snap.JetStream.Clustered || j.clashes[reading.Route] >= lastingClash && info.Cluster != "":
			return s, fmt.Sprintf("two servers are named %q in a cluster named %q: give each system a name in the config file", name, info.Cluster)
		case snap.JetStream.Clustered || !rival && j.mayHaveMoved(s, reading.Source):
			delete(j.clashes, reading.Route)
			return s, ""
		}
		// Two standalone servers with one name are two systems.
		if name = reading.Address; name == info.Name {
			name = reading.Source // the system account lists servers by name
		}
		if s := find(func(s *server) bool { return s.Name == name && sameSystem(s) }); s != nil {
			return s, ""
		}
	}
	delete(j.clashes, reading.Route)
	if s := find(func(s *server) bool { return sameSystem(s) && s.replacedBy(reading) }); s != nil {
		j.rename(s, name, unnamed)
		return s, ""
	}
	found = &server{Server: &ledger.Server{
		Name: name, ConfiguredSystem: reading.System, Unnamed: unnamed, AccountView: snap.AccountView, Cluster: info.Cluster,
	}}
	j.servers = append(j.servers, found)
	return found, ""
}

// replacedBy reports whether a reading is of this standalone server, restarted at its fixed
// address under a new name, as a container is that takes its name from its host.
func (s *server) replacedBy(reading *Reading) bool {
	snap := reading.Latest
	return reading.Source == reading.Address && slices.Contains(s.Routes, reading.Route) && s.latest() == nil &&
		s.Cluster == "" && snap.Server.Cluster == "" && snap.Server.Now.Sub(snap.Server.Start) < snap.Ended.Sub(s.answered)
}

// rename gives a server a new name. Its system keeps the one that it has, and its streams their history.
func (j *Judge) rename(s *server, name string, unnamed bool) {
	holders := []string{name}
	for key, held := range j.streams {
		if key.System != s.System || !slices.Contains(held.holders, s.Name) {
			continue
		}
		if held.holders = holders; held.memory != nil {
			held.memory.Holders = holders
			j.ledger.StreamChanged(key)
		}
	}
	s.Name, s.Unnamed = name, unnamed
	j.saveServers()
}

// answersElsewhere reports whether a route that is known to lead to the server still does.
func (j *Judge) answersElsewhere(s *server, id string) bool {
	return slices.ContainsFunc(j.Readings, func(r Reading) bool {
		return r.Latest != nil && !r.Overdue && r.Latest.Server.Name == s.Name && r.Latest.Server.ID != id && slices.Contains(s.Routes, r.Route)
	})
}

// mayHaveMoved reports whether a standalone server at a new address can be one that is known by that name.
func (j *Judge) mayHaveMoved(s *server, source string) bool {
	return slices.ContainsFunc(s.Routes, func(r ledger.Route) bool { return r.Source == source && !j.listed(r) }) ||
		!slices.ContainsFunc(s.Routes, func(r ledger.Route) bool { return r.Source != source && j.configured(r) })
}
