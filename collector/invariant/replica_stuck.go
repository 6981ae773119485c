package invariant

import "time"

// outOfTouch is how long a leader may go without hearing from a follower that works.
const outOfTouch = 10 * time.Second

// ReplicaStuck checks that a follower catches up.
var ReplicaStuck = Invariant{
	ID: "replica_stuck", Alert: "JetStreamReplicaStuck",
	Violated: "A follower is behind its leader and gets no closer: by its own last sequence, or by the leader's word where it cannot be read or is out of touch.",
	Exempt:   "A follower that is catching up, however far behind. The followers of an empty mirror, whose leader skips ahead alone.",
	Blind:    "Replicas of consumers. A follower that cannot be read and that its leader wrongly calls current.",
	Replica: func(s *Stream, r *Replica) Result {
		leader := s.Leader
		if r == leader {
			return holds
		}
		if leader == nil || r.Peer == nil {
			return unknown
		}
		claim := Claim{Blame: r.Server, Patience: Hold}
		claim.Server = leader.Server
		if r.Stream == nil || r.Peer.Active > outOfTouch && r.Peer.Lag > 0 {
			return r.stuckByLeadersWord(claim)
		}
		if r.Previous == nil || leader.Previous == nil {
			return unknown
		}
		// The leader's read before is the fair measure: under load the two are never level.
		if r.State.Last >= leader.Previous.Last || r.State.Last >= leader.State.Last || s.unstarted(leader.State) {
			return holds
		}
		behind := leader.State.Last - r.State.Last
		if r.State.Last > r.Previous.Last && leader.Previous.Last > r.Previous.Last && behind < leader.Previous.Last-r.Previous.Last {
			return holds
		}
		claim.Summary = say("The replica on %s is %d sequences behind its leader and gets no closer", r.Server, behind)
		claim.Size = behind
		claim.Figures = []Figure{figure(r.Server+" last sequence", r.State.Last), figure(leader.Server+" last sequence", leader.State.Last)}
		return violated(claim)
	},
}

func (r *Replica) stuckByLeadersWord(claim Claim) Result {
	switch {
	case r.Peer.Current || r.Peer.Lag == 0:
		return unknown
	case r.PreviousLag > r.Peer.Lag:
		return holds
	}
	claim.Summary = say("The leader says that the replica on %s is %d log entries behind, and it gets no closer", r.Server, r.Peer.Lag)
	claim.Size = r.Peer.Lag
	claim.Figures = []Figure{figure("lag", r.Peer.Lag), {Name: "last heard from", After: r.Peer.Active.String() + " ago"}}
	return violated(claim)
}
