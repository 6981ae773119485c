package judge

import "cmp"

// name is that of the server that holds the copy.
func (r *replica) name() string {
	if r.server.AccountView && r.server.Clustered && r.Leader != "" {
		return r.Leader
	}
	return r.server.Name
}

// claims reports whether a copy says that it leads, and is neither booting nor forgotten by the meta group.
func (s *stream) claims(r *replica) bool {
	sv := r.server
	switch {
	case !sv.serving():
		return false
	case !sv.Clustered:
		return true
	case r.orphaned(), !sv.AccountView && r.Leader != sv.latest().Server.Name, r.Leader == "":
		return false
	}
	config := cmp.Or(r.Config, s.config)
	return len(r.Peers) > 0 || config != nil && config.Replicas <= 1 || config == nil && len(s.copies) == 1
}

// chooseLeader returns the copy whose word counts, or nil. A deposed leader
// goes on claiming for a while, so more copies must name it than any other.
func (s *stream) chooseLeader() *replica {
	var chosen *replica
	for i := range s.copies {
		r := &s.copies[i]
		if !s.claims(r) || !r.server.AccountView && s.outvoted(r) {
			continue
		}
		// Of two lone copies, the older is left over from a stream that was deleted or moved.
		if chosen == nil || cmp.Or(cmp.Compare(r.Created, chosen.Created), cmp.Compare(r.State.Last, chosen.State.Last)) > 0 {
			chosen = r
		}
	}
	return chosen
}

func (s *stream) outvoted(claimant *replica) bool {
	if len(claimant.Peers) == 0 {
		// A lone copy yields only to a group.
		for i := range s.copies {
			if rival := &s.copies[i]; len(rival.Peers) > 0 && s.claims(rival) && rival.Created >= claimant.Created {
				return true
			}
		}
		return false
	}
	for i := range s.copies {
		if rival := s.copies[i].Leader; rival != claimant.Leader && s.votes(rival) >= s.votes(claimant.Leader) {
			return true
		}
	}
	return false
}

// votes counts the members of a Raft group that name a leader.
func (s *stream) votes(leader string) (n int) {
	for i := range s.copies {
		if r := &s.copies[i]; leader != "" && r.Leader == leader && len(r.Peers) > 0 && r.server.answering() {
			n++
		}
	}
	return n
}

// best returns the leader's copy, or else the most advanced one. It is nil if there is none.
func (s *stream) best() *replica {
	if s.leader != nil {
		return s.leader
	}
	var best *replica
	for i := range s.copies {
		if r := &s.copies[i]; best == nil || r.State.Last > best.State.Last {
			best = r
		}
	}
	return best
}
