package source

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/jetstream-exporter/jetstream-exporter/collector/snapshot"
)

func TestRaftGroupsAreAskedForOnlyWhileAStreamMayBeForgotten(t *testing.T) {
	const reads = 100
	whileReplaying := int(replayFor / (2 * time.Second))
	for name, c := range map[string]struct {
		change func(read *snapshot.Snapshot, number int)
		want   int
	}{
		"a cluster":       {func(*snapshot.Snapshot, int) {}, whileReplaying},
		"standalone":      {func(r *snapshot.Snapshot, _ int) { r.JetStream.Clustered = false }, 1},
		"too old to tell": {func(r *snapshot.Snapshot, _ int) { r.Server.Version = "2.9.0" }, 0},
		"an orphan":       {func(r *snapshot.Snapshot, _ int) { r.Accounts[0].Streams[0].Assigned = false }, reads},
		"no meta leader":  {func(r *snapshot.Snapshot, _ int) { r.JetStream.Meta.Leader = "" }, reads},
		"a later election": {func(r *snapshot.Snapshot, n int) {
			if n == 50 {
				r.JetStream.Meta.Leader = ""
			}
		}, whileReplaying},
		"a restart": {func(r *snapshot.Snapshot, n int) {
			if n >= 50 {
				r.Server.ID = "next"
			}
		}, 2 * whileReplaying},
		"a slow boot, not yet clustered": {func(r *snapshot.Snapshot, n int) {
			if n < 50 {
				r.Health.State, r.JetStream.Clustered = snapshot.HealthNotReady, false
			}
		}, 50 + whileReplaying},
	} {
		synctest.Test(t, func(t *testing.T) {
			var a assignments
			asked := 0
			for number := range reads {
				read := &snapshot.Snapshot{
					Server:    snapshot.Server{ID: "run", Version: "2.15.3"},
					JetStream: snapshot.JetStream{Clustered: true, Meta: snapshot.Meta{Leader: "n1"}},
					Accounts:  []snapshot.Account{{Streams: []snapshot.Stream{{Assigned: true}}}},
				}
				c.change(read, number)
				if read.ShowsAssignments = a.inDoubt(read.Server); read.ShowsAssignments {
					asked++
				}
				a.note(read)
				time.Sleep(2 * time.Second)
			}
			if asked != c.want {
				t.Errorf("%s: asked %d times, want %d", name, asked, c.want)
			}
		})
	}
}
