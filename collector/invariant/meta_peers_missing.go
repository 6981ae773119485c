package invariant

import (
	"slices"
	"strings"
)

// MetaPeersMissing checks that the meta group has the members it counts on.
var MetaPeersMissing = Invariant{
	ID: "meta_peers_missing", Alert: "JetStreamMetaPeersMissing",
	Violated: "The meta group counts more members than are online, so it is nearer to losing its quorum than it seems, or has lost it.",
	Exempt:   "A server that was removed from the group with `nats server cluster peer-remove`.",
	Blind:    "Everything, through a plain account.",
	System: func(s *System) Result {
		var size uint64
		if i := slices.IndexFunc(s.Members, func(m Member) bool { return m.Leads }); i >= 0 {
			return s.Members[i].peersOnline()
		}
		for _, member := range s.Members {
			if member.Meta.Leader != "" {
				return unknown
			}
			size = max(size, member.Meta.Size)
		}
		if online := uint64(len(s.Members)); size > online {
			return peersMissing(size, online, "")
		}
		return unknown
	},
}

func (m Member) peersOnline() Result {
	var offline []string
	for _, peer := range m.Meta.Peers {
		// Only a server that stops cleanly is marked offline.
		if peer.Offline || !peer.Current && peer.Active > outOfTouch {
			offline = append(offline, peer.Name)
		}
	}
	listed := uint64(len(m.Meta.Peers)) + 1
	size, online := max(m.Meta.Size, listed), listed-uint64(len(offline))
	switch {
	case online == size:
		return holds
	case len(offline) > 0:
		return peersMissing(size, online, "; offline: "+strings.Join(offline, ", "))
	}
	return peersMissing(size, online, "")
}

func peersMissing(size, online uint64, detail string) Result {
	return violated(Claim{Patience: Hold, Evidence: Evidence{
		Summary: say("The meta group counts %d members, but %d are online%s", size, online, detail),
		Size:    size - online,
		Figures: []Figure{figure("members", size), figure("online", online)},
	}})
}
