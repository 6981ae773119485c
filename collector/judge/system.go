package judge

import (
	"slices"

	"github.com/jetstream-exporter/jetstream-exporter/collector/invariant"
	"github.com/jetstream-exporter/jetstream-exporter/collector/report"
	"github.com/jetstream-exporter/jetstream-exporter/collector/snapshot"
)

// system is one JetStream: a standalone server, or all that share a meta group.
type system struct {
	name    string
	servers map[string]*server
	// meta is the leader's view if led, or else some member's.
	meta *snapshot.Meta
	led  bool
	// size is the meta group's, as last seen.
	size uint64
	// lastRestart is the server that was last seen to restart, if any.
	lastRestart *server
	// confused is set while two running servers claim one place in it.
	confused bool
	// turnover is by account.
	turnover   map[string]turnover
	suspicions suspicions
}

// groupSystems sorts the servers into their systems.
func (j *Judge) groupSystems(strangers []stranger) {
	for _, sys := range j.systems {
		clear(sys.servers)
		sys.meta, sys.led, sys.lastRestart = nil, false, nil
	}
	for _, s := range j.servers {
		sys := j.systems[s.System]
		if sys == nil {
			sys = &system{name: s.System, servers: map[string]*server{}, turnover: map[string]turnover{}}
			j.systems[s.System] = sys
		}
		s.system, sys.servers[s.Name] = sys, s
		if s.Restarted && (sys.lastRestart == nil || s.runSeen.After(sys.lastRestart.runSeen)) {
			sys.lastRestart = s
		}
		if s.inMeta() && !sys.led {
			sys.meta, sys.led = &s.latest().JetStream.Meta, s.leadsMeta()
			sys.size = sys.meta.Size
		}
	}
	for name, sys := range j.systems {
		sys.confused = slices.ContainsFunc(strangers, func(s stranger) bool { return s.clash && s.System == name })
		if len(sys.servers) == 0 {
			j.dismiss(&sys.suspicions)
			delete(j.systems, name)
		}
	}
}

func (s *server) inMeta() bool {
	return !s.AccountView && s.answering() && s.latest().JetStream.Clustered && !s.latest().JetStream.Disabled
}

func (s *server) leadsMeta() bool { return s.latest().JetStream.Meta.Leader == s.latest().Server.Name }

// removed reports whether the meta leader has dropped a server from the group.
func (sys *system) removed(name string) bool {
	if !sys.led || sys.meta.Leader == name || hasPeer(sys.meta.Peers, name) {
		return false
	}
	// A leader that has not heard from a peer since it started lists it without its name.
	return uint64(len(sys.meta.Peers))+1 >= sys.meta.Size &&
		!slices.ContainsFunc(sys.meta.Peers, func(p snapshot.Peer) bool { return p.Offline && sys.servers[p.Name] == nil })
}

// unwatched counts the members of the meta group that no source reads.
// A leaf node that extends its hub's JetStream is a member, though it has a system label of its own.
func (j *Judge) unwatched(sys *system) int {
	group := sys
	for _, s := range j.servers {
		if !sys.led && sys.meta != nil && s.Name == sys.meta.Leader && sys.servers[s.Name] == nil && s.system.led &&
			slices.ContainsFunc(s.system.meta.Peers, func(p snapshot.Peer) bool { return sys.servers[p.Name] != nil }) {
			group = s.system
		}
	}
	n := int(group.size)
	for _, s := range j.servers {
		extends := group.led && group.servers[s.Name] == nil && hasPeer(group.meta.Peers, s.Name)
		if s.Clustered && !s.AccountView && (s.system == group || extends) {
			n--
		}
	}
	return max(n, 0)
}

func (j *Judge) judgeSystem(sys *system) {
	if !j.Config.Shard.OwnsServers() {
		return
	}
	var subject invariant.System
	clustered, read := false, j.Now
	for _, s := range j.servers {
		if s.system != sys {
			continue
		}
		clustered = clustered || s.Clustered
		if s.AccountView && s.reading != nil {
			subject.APIServes = subject.APIServes || s.latest() != nil
			subject.APILeaderless = subject.APILeaderless || s.reading.Error == snapshot.NoMetaLeader
		}
		if s.inMeta() && !sys.confused {
			subject.Members = append(subject.Members, invariant.Member{Server: s.Name, Leads: s.leadsMeta(), Meta: &s.latest().JetStream.Meta})
			read = earlier(read, s.latest().Began)
		}
	}
	if !clustered {
		return
	}
	h := j.hearing(&sys.suspicions, report.Subject{System: sys.name}, j.Config.Objects.TreatSystem(sys.name), read, &j.tally)
	for i, check := range invariant.Catalogue {
		if check.System != nil {
			h.weigh(i, "", check.System(&subject))
		}
	}
	h.close()
	j.listSuspicions(sys.suspicions)
}
