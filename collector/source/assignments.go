package source

import (
	"slices"
	"time"

	"github.com/jetstream-exporter/jetstream-exporter/collector/snapshot"
)

const (
	// raftGroupsSince is the oldest version known to name Raft groups in /jsz.
	raftGroupsSince = "2.9.25"
	// replayFor is how long a meta group may take to forget a stream that it showed.
	replayFor = time.Minute
)

// assignments decides when /jsz is asked for Raft groups. Only they tell a stream that the meta
// group has forgotten, which takes a restart, and the server visits every consumer to name them.
type assignments struct {
	run        string
	doubtUntil time.Time
}

func (a *assignments) inDoubt(server snapshot.Server) bool {
	return !server.OlderThan(raftGroupsSince) && (server.ID != a.run || time.Now().Before(a.doubtUntil))
}

// note takes in a finished read.
func (a *assignments) note(read *snapshot.Snapshot) {
	js := read.JetStream
	switch booting := js.Disabled || read.Health.State == snapshot.HealthNotReady; {
	case booting:
		a.run = ""
	case !js.Clustered:
		a.run = read.Server.ID
	case read.ShowsAssignments && (read.Server.ID != a.run || js.Meta.Leader == "" || slices.ContainsFunc(read.Accounts, hasOrphan)):
		a.run, a.doubtUntil = read.Server.ID, time.Now().Add(replayFor)
	}
}

func hasOrphan(account snapshot.Account) bool {
	return slices.ContainsFunc(account.Streams, func(s snapshot.Stream) bool { return !s.Assigned })
}
