package judge

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/jetstream-exporter/jetstream-exporter/collector/ledger"
	"github.com/jetstream-exporter/jetstream-exporter/collector/snapshot"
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
	found = &server{Server: &ledger.Server{
		Name: name, ConfiguredSystem: reading.System, Unnamed: unnamed, AccountView: snap.AccountView, Cluster: info.Cluster,
	}}
	j.servers = append(j.servers, found)
	return found, ""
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

// placeInSystem gives a server that answers its `system` label, which then stays.
func (j *Judge) placeInSystem(s *server) {
	snap := s.latest()
	js := snap.JetStream
	name, settled, clustered := s.System, s.Settled, s.Clustered
	if s.serving() || js.Clustered {
		clustered = js.Clustered
	}
	switch {
	case s.ConfiguredSystem != "":
		name, settled = cmp.Or(name, s.ConfiguredSystem), true
		if s.serving() && name == s.ConfiguredSystem && j.sharesSystem(s, clustered) {
			name += "/" + cmp.Or(js.Domain, s.Name)
		}
	case s.AccountView:
		name, settled = j.systemOfAccount(s)
	case settled && clustered == s.Clustered:
	case clustered || !s.serving() && snap.Server.Cluster != "":
		name, settled = j.metaGroupOf(s), js.Meta.Leader != ""
	default:
		name, settled = s.Name, s.serving()
	}
	if name != s.System || settled != s.Settled || clustered != s.Clustered {
		s.System, s.Settled, s.Clustered = name, settled, clustered
		j.saveServers()
	}
}

// sharesSystem reports whether an earlier server under the same configured name runs another
// JetStream, as when one source reaches a hub and its leaf nodes.
func (j *Judge) sharesSystem(s *server, clustered bool) bool {
	return !s.AccountView && slices.ContainsFunc(j.servers[:slices.Index(j.servers, s)], func(other *server) bool {
		return other.System == s.ConfiguredSystem && !other.AccountView && other.serving() &&
			(!clustered || !other.Clustered || other.latest().JetStream.Domain != s.latest().JetStream.Domain)
	})
}

// metaGroupOf names a clustered server's system: as its fellows have it, or else after its cluster.
func (j *Judge) metaGroupOf(s *server) string {
	snap := s.latest()
	leader := snap.JetStream.Meta.Leader
	// In a supercluster all servers must come to one name, whichever answers first.
	name := slices.Min(append([]string{cmp.Or(snap.Server.Cluster, s.Name)}, snap.Server.Gateways...))
	var likely string
	foreign := map[string]bool{}
	for _, other := range j.servers {
		if other == s || !other.Settled || other.AccountView || !other.Clustered || !linked(snap.Server, other) {
			continue
		}
		theirs := other.latest()
		if other.Name == leader {
			return other.System
		}
		if leader == "" || theirs == nil || theirs.JetStream.Meta.Leader == "" {
			likely = other.System
			continue
		}
		if meta := theirs.JetStream.Meta; meta.Leader == leader || meta.Leader == s.Name || hasPeer(meta.Peers, s.Name) {
			return other.System
		}
		foreign[other.System] = true
	}
	switch {
	case likely != "" && !foreign[likely]:
		return likely
	case foreign[name]:
		return name + "/" + leader // another cluster of the same name
	}
	return name
}

// linked reports whether two servers are in one cluster, or in clusters that gateways join.
func linked(a snapshot.Server, b *server) bool {
	if a.Cluster == b.Cluster || slices.Contains(a.Gateways, b.Cluster) {
		return true
	}
	return b.latest() != nil && slices.ContainsFunc(b.latest().Server.Gateways, func(name string) bool {
		return name == a.Cluster || slices.Contains(a.Gateways, name)
	})
}

func hasPeer(peers []snapshot.Peer, name string) bool {
	return slices.ContainsFunc(peers, func(p snapshot.Peer) bool { return p.Name == name })
}
