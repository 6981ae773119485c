package judge

// setsAsideSince is the first version that keeps a stream offline, with its files untouched, if it uses features of a later one.
const setsAsideSince = "2.11.9"

// noteVersion remembers the version of a server's process, since a sidecar exporter restarts with a downgrade.
func (j *Judge) noteVersion(s *server) {
	running := &s.latest().Server
	if running.Version == s.Version {
		return
	}
	if running.OlderThan(s.Version) && !running.OlderThan(setsAsideSince) {
		s.DowngradedIn = s.Epoch
	}
	s.Version = running.Version
	j.saveServers()
}

// setAside reports whether a standalone server has listed the stream with no figures at all
// ever since it was downgraded, as it does one that it keeps offline.
func (s *stream) setAside() bool {
	leader := s.leader
	if leader == nil || leader.server.Clustered || leader.server.DowngradedIn == 0 {
		return false
	}
	blank := leader.State.Last == 0 && leader.State.LastTime == 0 && leader.Created < leader.server.latest().Server.Start
	return blank && (s.memory == nil || s.memory.Mark.State.Last == 0 || s.holdersEpoch < leader.server.DowngradedIn)
}

// leftOutByDowngrade reports whether a cluster may keep an absent stream offline. It does not list such a stream.
func (s *stream) leftOutByDowngrade(sys *system) bool {
	return s.anyHolder(sys, func(sv *server) bool { return sv.Clustered && s.holdersEpoch < sv.DowngradedIn })
}
