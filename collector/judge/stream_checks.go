package judge

import (
	"slices"
	"time"

	"github.com/jetstream-exporter/jetstream-exporter/collector/invariant"
	"github.com/jetstream-exporter/jetstream-exporter/collector/ledger"
	"github.com/jetstream-exporter/jetstream-exporter/collector/report"
	"github.com/jetstream-exporter/jetstream-exporter/collector/snapshot"
)

const (
	// keepDeleted is how long a deleted stream's mark is kept, so that a restore is seen to rewind it.
	keepDeleted = 10 * time.Minute
	// stopsWithin is how long a stopping server may go on answering without its accounts.
	stopsWithin = 10 * time.Second
)

// judgeStream runs every check of one stream and its consumers, moves its mark and reports it.
func (j *Judge) judgeStream(s *stream) {
	sys := j.systems[s.key.System]
	if sys == nil || len(s.copies) == 0 && j.Now.Sub(later(s.lastSeen, j.started)) > j.Config.RetireAfter {
		j.forget(s)
		return
	}
	if best := s.best(); best != nil && (s.config == nil || best.Created != s.configCreated || s.leader == nil) {
		j.want(best.server, Want{StreamConfig: true, Streams: s.config == nil})
	}
	subject := j.describe(s, sys)
	subject.Absent = j.absent(s, sys)

	// A check needs this stream's own configuration, and a leader read after the mark.
	stale := s.leader != nil && (s.leader.Created != s.configCreated || s.leader.read.Before(s.markRead.ended) && !s.leader.read.Equal(s.markRead.began))
	if s.config == nil || sys.confused {
		subject.Config, subject.Leader, subject.Replicas, subject.Silent = &snapshot.StreamConfig{}, nil, subject.Replicas[:0], s.silent
		subject.Absent = subject.Absent && !sys.confused
	}
	checked := s.owned && !s.treatment.Excluded
	switch {
	case !checked:
		j.dismiss(&s.suspicions)
		j.dropConsumers(s)
	case stale:
		j.tallyUnknown()
	default:
		j.checkStream(s, subject)
	}

	if !stale && !s.suspicions.pendingEvent() {
		if subject.Leader != nil {
			j.moveMark(s, subject)
		} else if subject.Absent {
			j.bury(s, subject)
			return
		}
	}
	if s.memory == nil && len(subject.Replicas) > 0 {
		s.holders, s.holdersEpoch = holdersOf(s, s.holders), j.ledger.Epoch
	}
	if checked {
		j.judgeConsumers(s, sys, subject, stale)
		j.followUp(s, sys)
		j.reportStream(s, subject)
	}
	s.countOnServers()
}

func (j *Judge) checkStream(s *stream, subject *invariant.Stream) {
	read := j.Now
	for i := range s.copies {
		if r := &s.copies[i]; r.server.answering() {
			read = earlier(read, r.read)
		}
	}
	if len(s.copies) == 0 {
		read = j.holdersRead(s)
	}
	h := j.hearing(&s.suspicions, report.Subject{System: s.key.System, Account: s.key.Account, Stream: s.key.Name}, s.treatment, read, &j.tally)
	if _, open := s.consumers.ahead(); !open {
		h.consumersRead = s.consumers.judgedRead
	}
	links := j.describeLinks(s, subject)
	replicated := len(subject.Replicas) > 1 || subject.Config.Replicas > 1
	agree := replicated && len(subject.Replicas) >= subject.Config.Replicas
	for i, check := range invariant.Catalogue {
		if check.Stream != nil {
			h.weigh(i, "", check.Stream(subject))
		}
		for r := 0; check.Replica != nil && replicated && r < len(subject.Replicas); r++ {
			result := check.Replica(subject, &subject.Replicas[r])
			agree = agree && (check != &invariant.ReplicaDiverged || result.Verdict == invariant.Holds)
			h.weigh(i, subject.Replicas[r].Server, result)
		}
		for l := 0; check.Link != nil && l < len(links); l++ {
			h.weigh(i, linkName(links[l].Link), check.Link(subject, &links[l]))
		}
	}
	h.close()
	if agree {
		s.agreedEpoch = j.ledger.Epoch
	}
}

func (j *Judge) tallyUnknown() {
	for i, check := range invariant.Catalogue {
		if check.Stream != nil {
			j.tally[i][invariant.Unknown]++
		}
	}
}

// absent reports whether the stream is gone, by the word of a server that had it and is fit to say so.
func (j *Judge) absent(s *stream, sys *system) bool {
	if len(s.copies) > 0 || s.silent {
		s.missingSince = time.Time{}
		return false
	}
	known, credible := false, false
	for _, name := range s.holders {
		sv := sys.servers[name]
		known = known || sv != nil
		if sv == nil || !sv.serving() {
			continue
		}
		snap := sv.latest()
		if sv.Clustered && !sv.AccountView && snap.JetStream.Meta.Leader == "" {
			continue
		}
		if sv.lists(s.key.Account) {
			return true
		}
		// A wiped server may not have loaded the account, and a stopping one has unloaded it.
		if snap.Health.State == snapshot.HealthOK {
			if sv.Epoch > s.holdersEpoch {
				return true
			}
			credible = true
		}
	}
	if !credible && known {
		s.missingSince = time.Time{}
		return false
	}
	if s.missingSince.IsZero() {
		s.missingSince = j.Now
	}
	return j.Now.Sub(s.missingSince) >= stopsWithin
}

// holdersRead is when the oldest of the latest reads of the stream's servers began.
func (j *Judge) holdersRead(s *stream) time.Time {
	read := j.Now
	for _, name := range s.holders {
		if sv := j.systems[s.key.System].servers[name]; sv != nil && sv.answering() {
			read = earlier(read, sv.latest().Began)
		}
	}
	return read
}

// bury deals with a stream that is gone and raises no more doubt.
func (j *Judge) bury(s *stream, subject *invariant.Stream) {
	if s.memory == nil || subject.Since.Holders != invariant.StayedUp || j.Now.Sub(s.lastSeen) > keepDeleted {
		j.forget(s)
		return
	}
	s.intent = j.Now
	j.dropConsumers(s)
	j.dropMemory(s)
}

// moveMark makes the leader's state the one that later reads are measured against.
func (j *Judge) moveMark(s *stream, subject *invariant.Stream) {
	snap := s.leader.server.latest()
	if s.memory == nil {
		s.memory, s.agreedEpoch = &ledger.Stream{}, j.ledger.Epoch
	} else if !subject.Continues() {
		// What was known of the consumers belongs to a history that is no more.
		s.memory.Links, subject.Mark = nil, nil
		j.restartConsumers(s)
		for i := range s.copies {
			j.want(s.copies[i].server, Want{Consumers: true})
		}
	}
	s.consumers.holes = s.consumers.holes.Observe(subject)
	subject.Holes = s.consumers.holes

	memory, mark := s.memory, subject.NewMark()
	holders := holdersOf(s, memory.Holders)
	memory.Mark.Seen = mark.Seen // a later time alone is not worth a write
	if mark != memory.Mark || memory.Epoch != j.ledger.Epoch || !slices.Equal(holders, memory.Holders) || j.ledger.Streams[s.key] == nil {
		memory.Mark, memory.Epoch, memory.Holders = mark, j.ledger.Epoch, holders
		j.ledger.Streams[s.key] = memory
		j.ledger.StreamChanged(s.key)
	}
	s.holders, s.holdersEpoch, s.markRead = holders, j.ledger.Epoch, readTimes{snap.Began, snap.Ended}
	subject.Mark = &memory.Mark
}

// holdersOf lists the servers that have a copy. It returns known itself if they are the same.
func holdersOf(s *stream, known []string) []string {
	names := make([]string, 0, 8)
	switch {
	case s.leader == nil:
		for i := range s.copies {
			names = append(names, s.copies[i].server.Name)
		}
	case s.leader.server.AccountView:
		names = append(names, s.leader.server.Name)
	default:
		names = append(names, s.leader.server.Name)
		for _, peer := range s.leader.Peers {
			names = append(names, peer.Name)
		}
	}
	if slices.Sort(names); slices.Equal(names, known) {
		return known
	}
	return slices.Clone(names)
}

// followUp asks for the reads that would settle the stream's doubts, and lists those in the report.
func (j *Judge) followUp(s *stream, sys *system) {
	var want Want
	for i := range s.suspicions {
		if open := &s.suspicions[i]; open.urgent() {
			want.Streams, want.StreamConfig, want.Waiting = true, true, true
			want.Consumers = want.Consumers || open.claim.AfterConsumers && s.consumers.judgedRead.Before(open.since)
		}
	}
	j.listSuspicions(s.suspicions)
	for _, c := range s.consumers.suspects {
		j.followUpConsumers(c.suspicions, &want)
	}
	j.followUpConsumers(s.consumers.suspicions, &want)
	want.ConsumerConfig = want.ConsumerConfig || s.consumers.unconfigured
	if want == (Want{}) {
		return
	}
	for _, name := range s.holders {
		j.want(sys.servers[name], want)
	}
	for i := range s.copies {
		j.want(s.copies[i].server, want)
	}
	for _, link := range s.links {
		j.want(link.origin, Want{Streams: want.Streams})
	}
}

func (j *Judge) followUpConsumers(all suspicions, want *Want) {
	for i := range all {
		switch open := &all[i]; {
		case open.urgent():
			// Reading consumers is costly, so it waits until it can decide.
			want.Consumers, want.Waiting = want.Consumers || !j.Now.Before(open.due), true
		case !open.confirmed && open.reads > holdPolls/4 && open.reads <= holdPolls:
			want.ConsumerConfig = true // the claim may rest on configuration that has changed
		}
	}
	j.listSuspicions(all)
}
