package judge

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/jetstream-exporter/jetstream-exporter/collector/config"
	"github.com/jetstream-exporter/jetstream-exporter/collector/invariant"
	"github.com/jetstream-exporter/jetstream-exporter/collector/ledger"
	"github.com/jetstream-exporter/jetstream-exporter/collector/report"
	"github.com/jetstream-exporter/jetstream-exporter/collector/snapshot"
)

// consumers is what the judge keeps of one stream's consumers between reads of them.
type consumers struct {
	// reads are the servers' last lists. due is set when one has not been judged yet.
	reads []consumerRead
	due   bool
	// judgedRead is when the oldest read that was judged began, and judgedClock the server's time then.
	judgedRead  time.Time
	judgedClock snapshot.Time

	byName map[string]*consumer
	sorted []*consumer // nil when consumers came or went

	removals invariant.Removals
	// deleted is set when a running server counted one consumer fewer since they were judged.
	deleted bool
	// retreat is set when the treatment of each must be worked out again.
	retreat bool

	// The rest is the outcome of the last judgement.
	suspects     []*consumer
	suspicions   suspicions // about all of them at once
	tally        *tally
	rows         []report.Consumer
	clock        snapshot.Time
	count        int
	ephemerals   int
	unconfigured bool
}

// consumerRead is one server's list of a stream's consumers.
type consumerRead struct {
	server   *server
	snapshot *snapshot.Snapshot
	stream   *snapshot.Stream
	// leaders counts the consumers that the server leads.
	leaders int
}

// consumer is what the judge keeps of one consumer.
type consumer struct {
	name       string
	config     *snapshot.ConsumerConfig
	treatment  *config.Treatment
	mark       *invariant.ConsumerMark
	evicted    uint64
	suspicions suspicions

	// best is the copy whose word counts in round gathered, from reads[read].
	best            *snapshot.Consumer
	gathered        uint64
	read            uint16
	copies, leaders uint8
	rank            rank
	named           bool
	// stranded is set while it is back from a restart and its stream's meta group does not know it.
	stranded bool
}

// rank says how much a copy of a consumer can be trusted.
type rank uint8

const (
	follower rank = iota
	// loneLeader names itself and lists no peers, as one does that has a single copy or is booting.
	loneLeader
	accountsLeader
	groupLeader
)

// gatherConsumers gives each stream a server's new list of its consumers.
func (j *Judge) gatherConsumers(sv *server) {
	snap := sv.reading.Consumers
	if snap != nil && snap.Server.ID != sv.Run {
		snap = nil
		j.want(sv, Want{Consumers: true})
	}
	if snap == sv.consumers {
		return
	}
	if sv.consumers = snap; snap == nil {
		return
	}
	for a := range snap.Accounts {
		account := &snap.Accounts[a]
		for i := range account.Streams {
			s := j.streams[ledger.StreamKey{System: sv.System, Account: account.ID, Name: account.Streams[i].Name}]
			if s != nil && s.owned {
				s.consumers.reads, s.consumers.due = append(s.consumers.reads, consumerRead{server: sv, snapshot: snap, stream: &account.Streams[i]}), true
			}
		}
	}
}

// dropOldReads forgets the lists that their servers have replaced or no longer stand by,
// and those of a copy that is left over from a deleted stream of the same name.
func (all *consumers) dropOldReads(leader *replica) {
	before := len(all.reads)
	all.reads = slices.DeleteFunc(all.reads, func(r consumerRead) bool {
		leftOver := leader != nil && r.stream.Created < leader.Created && r.stream.Leader != leader.Leader
		return leftOver || r.snapshot != r.server.consumers || r.server.latest() == nil
	})
	all.due = all.due || len(all.reads) != before
}

// lineUpConsumers chooses for each consumer the copy whose word counts.
func (j *Judge) lineUpConsumers(s *stream) {
	all := &s.consumers
	if all.byName == nil {
		all.byName = map[string]*consumer{}
		if s.memory != nil {
			for name, mark := range s.memory.Consumers.Marks {
				all.byName[name] = &consumer{name: name, mark: mark}
			}
			all.judgedClock = s.memory.Mark.Seen
		}
	}
	for r, read := range all.reads {
		all.reads[r].leaders = 0
		for i := range read.stream.Consumers {
			copied := &read.stream.Consumers[i]
			c := all.gather(copied.Name, j.number)
			rank := rankOf(read, copied)
			c.copies++
			c.named = c.named || copied.Leader != "" && copied.Leader != read.snapshot.Server.Name
			if rank != follower {
				all.reads[r].leaders++
			}
			if rank == groupLeader {
				c.leaders++
			}
			if c.best == nil || cmp.Or(cmp.Compare(rank, c.rank), cmp.Compare(copied.Delivered.Consumer, c.best.Delivered.Consumer)) > 0 {
				c.best, c.rank, c.read = copied, rank, uint16(r)
			}
		}
		for _, name := range read.stream.SilentConsumers {
			all.gather(name, j.number)
		}
	}
	if all.sorted == nil {
		all.sorted = slices.SortedFunc(maps.Values(all.byName), func(a, b *consumer) int { return cmp.Compare(a.name, b.name) })
	}
}

func (all *consumers) gather(name string, round uint64) *consumer {
	c := all.byName[name]
	if c == nil {
		c = &consumer{name: name}
		all.byName[name], all.sorted = c, nil
	}
	if c.gathered != round {
		c.gathered, c.best, c.copies, c.leaders, c.rank, c.named = round, nil, 0, 0, follower, false
	}
	return c
}

func rankOf(read consumerRead, c *snapshot.Consumer) rank {
	sv := read.server
	switch {
	case !sv.answering() || read.snapshot.Health.State == snapshot.HealthNotReady:
		return follower
	case sv.AccountView && (!sv.Clustered || c.Leader != ""):
		return accountsLeader
	case !sv.Clustered:
		return groupLeader
	case c.Leader != read.snapshot.Server.Name:
		return follower
	case c.Peers == 0:
		return loneLeader
	}
	return groupLeader
}

// unassigned reports whether the best copy belongs to no Raft group, though its stream does.
func (c *consumer) unassigned(read consumerRead) bool {
	return c.best.Leader == "" && c.best.Peers == 0 && read.stream.Assigned
}

// led reports whether the best copy is a leader's.
func (c *consumer) led() bool {
	return c.best != nil && (c.rank > loneLeader || c.rank == loneLeader && c.copies == 1)
}

// ahead reports whether a consumer is confirmed to be ahead of the stream, and whether that is still in doubt for one.
func (all *consumers) ahead() (confirmed, open bool) {
	for _, c := range all.suspects {
		for _, s := range c.suspicions {
			if s.subject.Invariant == invariant.ConsumerAhead.ID {
				confirmed, open = confirmed || s.confirmed, open || !s.confirmed
			}
		}
	}
	return confirmed, open
}

// restartConsumers forgets where the consumers stood.
func (j *Judge) restartConsumers(s *stream) {
	for _, c := range s.consumers.byName {
		c.mark = nil
	}
	s.consumers.removals = invariant.Removals{}
	if s.memory != nil && len(s.memory.Consumers.Marks) > 0 {
		s.memory.Consumers.Marks = nil
		j.ledger.ConsumersChanged(s.key)
	}
}

// dropConsumers forgets them altogether.
func (j *Judge) dropConsumers(s *stream) {
	for _, c := range s.consumers.suspects {
		j.dismiss(&c.suspicions)
	}
	j.dismiss(&s.consumers.suspicions)
	j.restartConsumers(s)
	s.consumers = consumers{}
}
