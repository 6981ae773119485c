package judge

// setsAsideSince is the first version that keeps a stream offline, with its files untouched, if it uses features of a later one.
const setsAsideSince = "2.11.9"

// noteVersion takes in the version of a server's process when that is first seen.
func (s *server) noteVersion() {
	running := &s.latest().Server
	s.downgraded = running.OlderThan(s.version) && !running.OlderThan(setsAsideSince)
	s.version = running.Version
}

// watchForSetAside notes a stream that a downgraded standalone server keeps offline. It lists one with no figures at all.
func (s *stream) watchForSetAside() {
	if leader := s.leader; leader != nil {
		blank := leader.State.Last == 0 && leader.State.LastTime == 0 && leader.Created < leader.server.latest().Server.Start
		s.setAside = blank && (s.setAside || leader.server.downgraded && !leader.server.Clustered)
	}
}

// leftOutByDowngrade reports whether a cluster may keep an absent stream offline. It does not list such a stream.
func (s *stream) leftOutByDowngrade(sys *system) bool {
	return s.anyHolder(sys, func(sv *server) bool { return sv.Clustered && sv.downgraded && sv.Epoch > s.holdersEpoch })
}
