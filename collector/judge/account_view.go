package judge

import (
	"slices"

	"github.com/jetstream-exporter/jetstream-exporter/collector/snapshot"
)

// sampleStreams is how many of an account's streams are looked for on another server.
const sampleStreams = 20

// systemOfAccount names the system that a plain account sees: as another source of the
// same JetStream has it, or else as a direct read would, unless a stranger has that name.
func (j *Judge) systemOfAccount(s *server) (name string, settled bool) {
	view := s.latest()
	if name, settled = s.System, s.Settled; !settled {
		name, settled = guessSystem(s.Name, view), len(streamsOf(view, view)) > 0
	}
	taken, earlier := false, true
	for _, other := range j.servers {
		theirs := other.latest()
		// Of two plain accounts, the later follows the earlier.
		if earlier = earlier && other != s; theirs == nil || other.AccountView && !earlier || other.System == "" || theirs.JetStream.Disabled {
			continue
		}
		if sameJetStream(view, theirs) {
			return other.System, true
		}
		// Members of one cluster have nothing in common unless they hold the same account's streams.
		apart := !view.JetStream.Clustered || !theirs.JetStream.Clustered || len(streamsOf(view, view)) > 0 && len(streamsOf(view, theirs)) > 0
		taken = taken || other.System == name && apart
	}
	if taken {
		return s.Name, settled
	}
	return name, settled
}

func guessSystem(address string, view *snapshot.Snapshot) string {
	switch info := view.Server; {
	case view.JetStream.Clustered && info.Cluster != "":
		return info.Cluster
	case view.JetStream.Domain != "":
		return view.JetStream.Domain
	case info.Name != info.ID:
		return info.Name
	}
	return address
}

// sameJetStream reports whether a plain account's view and another snapshot
// come from one process, or show a stream that was made at the same nanosecond.
func sameJetStream(view, other *snapshot.Snapshot) bool {
	if view.JetStream.Domain != other.JetStream.Domain {
		return false
	}
	if view.Server.ID == other.Server.ID {
		return true
	}
	mine, theirs := streamsOf(view, view), streamsOf(view, other)
	return slices.ContainsFunc(theirs[:min(len(theirs), sampleStreams)], func(their snapshot.Stream) bool {
		return slices.ContainsFunc(mine, func(my snapshot.Stream) bool { return my.Created == their.Created && my.Name == their.Name })
	})
}

// streamsOf returns a snapshot's streams in the account that the view is of.
func streamsOf(view, snap *snapshot.Snapshot) []snapshot.Stream {
	for _, account := range snap.Accounts {
		if len(view.Accounts) > 0 && account.ID == view.Accounts[0].ID {
			return account.Streams
		}
	}
	return nil
}
