package snapshot

import "time"

// Stream is one server's copy of a stream.
type Stream struct {
	Name    string
	Created Time
	State   State
	// Config is nil unless the query asked for it.
	Config *StreamConfig

	// Leader is whom this server takes for the leader, or empty for nobody.
	// A booting server names itself, with no Peers.
	Leader string
	// Peers are the other replicas. Only the leader's list means anything.
	Peers []Peer
	// Assigned is set if the reply names the copy's Raft group, which it has from the meta group.
	Assigned bool
	// Links are the mirror or the sources. Only the leader has them.
	Links []Link

	Consumers []Consumer
	// SilentConsumers exist, but their leader did not answer. Only an AccountView has any.
	SilentConsumers []string
}

// State is what a copy of a stream holds. A new stream has First = Last = 0, a drained one First = Last + 1.
type State struct {
	Messages, Bytes     uint64
	First, Last         uint64
	FirstTime, LastTime Time
	Subjects            uint64
	Consumers           uint64 // on this server only
}

// Span is how many sequences lie from First to Last.
func (s State) Span() uint64 {
	if s.Last == 0 || s.First > s.Last {
		return 0
	}
	return s.Last - max(s.First, 1) + 1
}

// Holes is how many sequences from First to Last have no message.
func (s State) Holes() uint64 { return s.Span() - min(s.Messages, s.Span()) }

// Removed is the highest sequence that has left the front of the stream.
func (s State) Removed() uint64 { return min(max(s.First, 1)-1, s.Last) }

// Retention says what, besides limits, removes a stream's messages.
type Retention string

// The retention policies, as the server spells them.
const (
	Limits    Retention = "limits"
	Interest  Retention = "interest"
	WorkQueue Retention = "workqueue"
)

// StreamConfig is the part of a stream's configuration that checks and metrics use.
// Limits are 0 where there is none.
type StreamConfig struct {
	Retention Retention
	Memory    bool // storage is memory, not file
	Replicas  int

	MaxMessages, MaxBytes, MaxPerSubject, MaxConsumers uint64
	MaxAge                                             time.Duration
	DiscardNew                                         bool

	DenyDelete, DenyPurge, AllowRollup bool
	// SelfDeleting is set where single messages remove themselves: per-message TTLs or schedules.
	SelfDeleting bool

	// Origins are the configured mirror or sources.
	Origins []Origin
	// Metadata leaves out the server's own "_nats." keys.
	Metadata map[string]string
}

// Mirrors reports whether the stream is a mirror, whose sequences and timestamps are its origin's.
func (c *StreamConfig) Mirrors() bool { return len(c.Origins) > 0 && c.Origins[0].Mirror }

// Origin is a stream that another one copies from.
type Origin struct {
	Name     string
	API      string // the external API prefix, such as "$JS.hub.API"; empty within the account
	Mirror   bool
	Filtered bool // a filter or transform may leave messages out
	StartSeq uint64
	StartAt  Time
}

// Link is how the copying from an origin goes, by the copy's own account.
type Link struct {
	Name   string
	API    string
	Mirror bool
	// Filter joins the link's filter subjects with commas. It tells apart two links to one origin, unless only their destinations differ.
	Filter string
	Lag    uint64
	Seq    uint64        // the origin sequence reached; 0 before nats-server 2.15
	Active time.Duration // since the last contact; negative for never
	Error  string
}

// Peer is a Raft member as its leader sees it.
type Peer struct {
	Name             string
	Current, Offline bool
	Lag              uint64 // in Raft entries
	Active           time.Duration
}
