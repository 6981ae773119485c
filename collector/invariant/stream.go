package invariant

import (
	"github.com/jetstream-exporter/jetstream-exporter/collector/snapshot"
)

// Stream is everything known about one stream at one moment.
type Stream struct {
	Config *snapshot.StreamConfig
	// Replicas are the copies that were read, and those that only the leader tells of.
	Replicas []Replica
	// Leader points into Replicas. It is nil while none can be trusted to lead.
	Leader *Replica
	// Absent is set when no copy is left, and a server that had one is fit to say so.
	Absent bool
	// AccountGone is set when it is Absent because a server's configuration no longer gives its account JetStream.
	AccountGone bool
	// JustRestored is set when it is Absent moments after a restore, which its cluster may have undone.
	JustRestored bool
	// SetAside is set when it is Absent or has no figures after a downgrade, which keeps a stream offline if it uses newer features.
	SetAside bool
	// ShortLived is set when its account keeps deleting streams of its age, and its servers restarted and kept others.
	ShortLived bool
	// Silent is set when the stream exists but its leader does not answer the API.
	Silent bool

	// Mark is the last state that was found in order, or nil at first sight.
	Mark *Mark
	// Since is what happened to the servers after Mark.
	Since Since

	// CreatedMoves is set for a server that, after restart, update, restart, gives the first restart as the time of creation.
	CreatedMoves bool
	// Suspected is set while a claim that the stream fell from Mark is open.
	Suspected bool
	// StoreError is set when the leader's store is failing.
	StoreError bool
	// ConsumerAhead is set while a consumer is confirmed to be ahead.
	ConsumerAhead bool
	// Removals are those since the stream's consumers were last checked.
	Removals Removals
}

// Replica is one server's copy of a stream.
type Replica struct {
	Server string
	// Stream is nil if the server was not read.
	*snapshot.Stream
	// Previous is the state at the read before, if the same process gave it.
	Previous *snapshot.State
	// Peer is the leader's word on it.
	Peer *snapshot.Peer
	// PreviousLag is the lag that the leader gave at the read before.
	PreviousLag uint64
	// Now and Started are on the server's clock. Started is 0 if the source cannot tell.
	Now, Started snapshot.Time
	// Claims is set when it names itself leader and is not just booting.
	Claims bool
	// Follows is set when it names the stream's Leader, or is that leader.
	Follows bool
	// Restarted is set when its server restarted since all replicas last agreed.
	Restarted bool
}

// Continuity says whether the servers that held something kept running.
type Continuity uint8

// The kinds of Continuity.
const (
	// Unclear covers servers that do not answer, a restarted quorum beside one that stayed up, and sources that cannot see restarts.
	Unclear Continuity = iota
	// StayedUp means that one of them ran throughout and no quorum restarted, or that a delete or restore was seen.
	StayedUp
	// Restarted means that a quorum of them restarted, and none is known to have stayed up.
	Restarted
)

// Since is what happened to servers after a mark was taken.
type Since struct {
	// Holders is about the servers that had a copy, and Copies is their number.
	Holders Continuity
	Copies  int
	// AnyRestart is set when at least one holder restarted.
	AnyRestart bool
	// Meta is about all servers of the system: while one stays up, the list of streams and consumers is not lost.
	Meta Continuity
	// UnwatchedUntil ends the last time that the exporter was not looking, on the server's clock. It is 0 for none.
	UnwatchedUntil snapshot.Time
	// Invisible is set when the source cannot see restarts at all.
	Invisible bool
}

// Replicated reports whether the stream has, or should have, more than one copy.
func (s *Stream) Replicated() bool { return len(s.Replicas) > 1 || s.Config.Replicas > 1 }

// quorum is the smallest majority of the stream's replicas.
func (s *Stream) quorum() int { return max(s.Config.Replicas, len(s.Replicas))/2 + 1 }
