package invariant

import (
	"time"

	"github.com/jetstream-exporter/jetstream-exporter/collector/snapshot"
)

// How young a leader's last message must be to show that it keeps up, and that it is not replaying an old log.
const (
	freshWrite  = time.Second
	recentWrite = time.Minute
)

// restoreBegins is how long after its creation a stream that is being restored can still be empty.
const restoreBegins = 5 * time.Second

// mayBeRestoring reports whether the stream holds nothing from after it was made.
// From nats-server 2.15 a stream shows while a restore fills it, with its consumers already in place.
func (s *Stream) mayBeRestoring() bool {
	leader := s.Leader
	switch {
	case s.CreatedMoves || s.StoreError || leader.Created < leader.Started || leader.Created > leader.Now:
		return false
	case leader.State.LastTime == 0:
		return leader.Now.Sub(leader.Created) < restoreBegins
	}
	return leader.State.LastTime < leader.Created
}

// awaitLeader sets how long to wait on a claim that the leader is short of a sequence seen at
// the time reached. A replicated stream's leader can be elected before it has applied its whole log.
// It then holds only older messages, and its last sequence keeps rising.
func (s *Stream) awaitLeader(claim Claim, reached snapshot.Time) Result {
	claim.Patience = Reread
	if s.mayBeRestoring() {
		claim.Patience, claim.Steady = Settle, steady(claim.Steady, s.Leader.State.Last)
		return violated(claim)
	}
	if !s.Replicated() || s.StoreError {
		return violated(claim)
	}
	leader := s.Leader
	var overtaken, unread bool
	current := 1
	for i := range s.Replicas {
		r := &s.Replicas[i]
		// /jsz shows a leader that is still stuck in its log. The API has no answer from one.
		unread = unread || r.Stream == nil && leader.Started != 0
		overtaken = overtaken || r.Stream != nil && r.State.Last > leader.State.Last && r.State.LastTime >= leader.State.LastTime
		if r.Peer != nil && r.Peer.Current {
			current++
		}
	}
	wrote := leader.State.LastTime
	writing := !overtaken && wrote > reached && wrote >= leader.Started
	if reached == 0 && leader.Started == 0 {
		// A plain account shows neither the followers nor the start, so only the age of the last message tells.
		age := leader.Now.Sub(wrote)
		writing, unread = age < freshWrite, age > recentWrite
	}
	if !writing {
		claim.Steady = steady(claim.Steady, leader.State.Last)
		if overtaken || unread || current < s.quorum() {
			claim.Patience = Settle
		}
	}
	return violated(claim)
}
