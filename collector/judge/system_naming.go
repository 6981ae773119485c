package judge

import (
	"cmp"
	"slices"

	"github.com/jetstream-exporter/jetstream-exporter/collector/ledger"
	"github.com/jetstream-exporter/jetstream-exporter/collector/snapshot"
)

// placeInSystem gives a server that answers its `system` label, which then stays.
func (j *Judge) placeInSystem(s *server) {
	snap := s.latest()
	js := snap.JetStream
	name, settled, clustered := s.System, s.Settled, s.Clustered
	domain := s.Domain
	if s.serving() || js.Clustered {
		clustered, domain = js.Clustered, js.Domain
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
		if s.Settled && !s.Clustered {
			j.carryStreams(s.System, name)
		}
	default:
		name, settled = s.Name, s.serving()
	}
	if name != s.System || settled != s.Settled || clustered != s.Clustered || domain != s.Domain {
		s.System, s.Settled, s.Clustered, s.Domain = name, settled, clustered, domain
		j.saveServers()
	}
}

// carryStreams takes a standalone server's history along when it joins a cluster, which deletes the streams that it does not know.
func (j *Judge) carryStreams(from, to string) {
	for _, s := range j.sortedStreams() {
		key := ledger.StreamKey{System: to, Account: s.key.Account, Name: s.key.Name}
		if s.key.System == from && j.ledger.Streams[s.key] != nil && j.streams[key] == nil {
			j.forget(s)
			j.streams[key], j.ledger.Streams[key] = recall(key, s.memory), s.memory
			j.ledger.StreamChanged(key)
		}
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
