package judge

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/jetstream-exporter/jetstream-exporter/collector/config"
	"github.com/jetstream-exporter/jetstream-exporter/collector/ledger"
	"github.com/jetstream-exporter/jetstream-exporter/collector/snapshot"
)

// stream is what the judge keeps of one stream between rounds.
type stream struct {
	key         ledger.StreamKey
	accountName string
	// owned is false for a stream of another shard, which is only remembered.
	owned bool

	// config is nil until it is read. It belongs to the stream that was made at configCreated.
	config        *snapshot.StreamConfig
	configCreated snapshot.Time
	// assumed is set if a reply left the configuration out. Without it no change can be judged, so no mark is taken.
	assumed      bool
	treatment    *config.Treatment
	treatedUnder *config.Config

	// copies are this round's, and leader the one among them that is trusted to lead.
	copies   []replica
	gathered uint64
	leader   *replica
	silent   bool

	// holders had copies in holdersEpoch.
	holders      []string
	holdersEpoch uint64
	// memory is nil until a leader was seen. markRead is the read that its mark came from.
	memory   *ledger.Stream
	markRead readTimes
	// intent is when the stream was last known to be deleted or restored on purpose.
	intent time.Time
	// restored is when it was last seen to be, and buried is set from its going until it is back.
	restored time.Time
	buried   bool
	// lastSeen is when a copy last was, and missingSince when its servers stopped listing any.
	lastSeen, missingSince time.Time

	// knownIn are the epochs after holdersEpoch whose processes still knew the stream. lastKnown is when any last did.
	knownIn   []uint64
	lastKnown time.Time
	// agreedEpoch is the last in which all replicas were seen to agree.
	agreedEpoch uint64
	links       map[string]linkReads
	suspicions  suspicions
	consumers   consumers
}

// recall makes a stream of what the ledger holds.
func recall(key ledger.StreamKey, memory *ledger.Stream) *stream {
	return &stream{key: key, memory: memory, holders: memory.Holders, holdersEpoch: memory.Epoch, agreedEpoch: memory.Epoch}
}

// anyHolder reports whether a known server that had a copy passes a test.
func (s *stream) anyHolder(sys *system, passes func(*server) bool) bool {
	return slices.ContainsFunc(s.holders, func(name string) bool { return sys.servers[name] != nil && passes(sys.servers[name]) })
}

// readTimes is what identifies a read, without keeping the snapshot alive.
type readTimes struct{ began, ended time.Time }

// replica is one server's copy in this round, and how it stood before.
type replica struct {
	server *server
	*snapshot.Stream
	round uint64

	read     time.Time
	run      string
	state    snapshot.State
	previous *snapshot.State
	// peers are the leader's word on its peers, now and before.
	peers, previousPeers []snapshot.Peer
}

// gatherStreams gives each stream the copies that the servers show now.
func (j *Judge) gatherStreams() {
	for _, sv := range j.servers {
		snap := sv.latest()
		if snap == nil {
			sv.consumers = nil
			continue
		}
		for a := range snap.Accounts {
			account := &snap.Accounts[a]
			owned := j.Config.Shard.Owns(account.ID)
			for i := range account.Streams {
				j.streamOf(sv, account, account.Streams[i].Name, owned).take(sv, &account.Streams[i], j.number)
			}
			for _, name := range account.Silent {
				j.streamOf(sv, account, name, owned).silent = sv.answering()
			}
		}
		j.gatherConsumers(sv)
	}
	for _, s := range j.sortedStreams() {
		j.lineUp(s)
	}
}

func (j *Judge) streamOf(sv *server, account *snapshot.Account, name string, owned bool) *stream {
	key := ledger.StreamKey{System: sv.System, Account: account.ID, Name: name}
	s := j.streams[key]
	if s == nil {
		s = &stream{key: key}
		j.streams[key], j.sorted = s, nil
	}
	if s.gathered != j.number {
		s.gathered, s.silent = j.number, false
	}
	s.accountName, s.owned, s.lastSeen = account.Name, owned, j.Now
	return s
}

// take notes one server's copy.
func (s *stream) take(sv *server, copied *snapshot.Stream, round uint64) {
	i := slices.IndexFunc(s.copies, func(r replica) bool { return r.server == sv })
	if i < 0 {
		i = len(s.copies)
		s.copies = append(s.copies, replica{server: sv})
	}
	r, snap := &s.copies[i], sv.latest()
	if !snap.Began.Equal(r.read) {
		if r.run == snap.Server.ID && r.Created == copied.Created {
			if r.previous == nil {
				r.previous = new(snapshot.State)
			}
			*r.previous, r.previousPeers = r.state, r.peers
			s.consumers.deleted = s.consumers.deleted || copied.State.Consumers < r.state.Consumers
		} else {
			r.previous, r.previousPeers = nil, nil
		}
		r.read, r.run, r.state, r.peers = snap.Began, snap.Server.ID, copied.State, copied.Peers
	}
	r.Stream, r.round = copied, round
}

func (j *Judge) sortedStreams() []*stream {
	if j.sorted == nil {
		j.sorted = slices.SortedFunc(maps.Values(j.streams), func(a, b *stream) int {
			return cmp.Or(cmp.Compare(a.key.System, b.key.System), cmp.Compare(a.key.Account, b.key.Account), cmp.Compare(a.key.Name, b.key.Name))
		})
	}
	return j.sorted
}

// lineUp drops the copies that are no more, chooses the leader and takes in new configuration.
func (j *Judge) lineUp(s *stream) {
	s.copies = slices.DeleteFunc(s.copies, func(r replica) bool { return r.round != j.number })
	if s.gathered != j.number {
		s.silent, s.owned = false, j.Config.Shard.Owns(s.key.Account)
	}
	// A plain account shows the leader's copy once more. It counts only where the leader is not read directly.
	if slices.ContainsFunc(s.copies, func(r replica) bool { return !r.server.AccountView && s.claims(&r) }) {
		s.copies, s.silent = slices.DeleteFunc(s.copies, func(r replica) bool { return r.server.AccountView }), false
	}
	s.leader = s.chooseLeader()
	s.buried = s.buried && s.leader == nil
	j.watchAssignments(s)

	teller := s.leader
	if teller == nil && s.config == nil && len(s.copies) > 0 {
		teller = &s.copies[0]
	}
	if teller != nil && teller.Config == nil && (j.Saved || s.memory == nil && teller.server.latest().Query.Config) {
		s.config, s.configCreated = &snapshot.StreamConfig{Retention: snapshot.Limits, Replicas: len(teller.Peers) + 1}, teller.Created
		s.assumed = !j.Saved
	}
	if teller != nil && teller.Config != nil {
		if s.config == nil || !maps.Equal(s.config.Metadata, teller.Config.Metadata) {
			s.treatedUnder = nil
		}
		s.config, s.configCreated, s.assumed = teller.Config, teller.Created, false
	}
	j.watchForRestore(s)
	if s.treatedUnder != j.Config {
		s.treatment, s.treatedUnder = j.Config.Objects.Treat(s.object()), j.Config
		s.consumers.retreat = true
	}
}

func (s *stream) object() config.Object {
	object := config.Object{System: s.key.System, AccountID: s.key.Account, AccountName: cmp.Or(s.accountName, s.key.Account), Stream: s.key.Name}
	if s.config != nil {
		object.StreamMetadata = s.config.Metadata
	}
	return object
}
