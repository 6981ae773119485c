package judge

import (
	"slices"

	"github.com/jetstream-exporter/jetstream-exporter/collector/invariant"
	"github.com/jetstream-exporter/jetstream-exporter/collector/report"
	"github.com/jetstream-exporter/jetstream-exporter/collector/snapshot"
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
	if subject.Absent = j.absent(s, sys); subject.Absent && s.assignedEpoch > s.holdersEpoch && subject.Since.Holders != invariant.StayedUp {
		subject.Since = sys.since(s.holders, s.assignedEpoch)
	}

	// A check needs this stream's own configuration, and a leader read after the mark.
	stale := s.leader != nil && (s.leader.Created != s.configCreated || s.leader.read.Before(s.markRead.ended) && !s.leader.read.Equal(s.markRead.began))
	if s.config == nil || sys.confused {
		subject.Config, subject.Leader, subject.Replicas = &snapshot.StreamConfig{}, nil, subject.Replicas[:0]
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
	replicated := subject.Replicated()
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
			name := linkName(links[l].Link)
			// Only a new read of the origin is a new look.
			if origin := s.links[name].origin; origin != nil {
				h.read = earlier(read, origin.latest().Began)
			}
			h.weigh(i, name, check.Link(subject, &links[l]))
			h.read = read
		}
	}
	h.close()
	// A restart that comes while a restore is being confirmed does not make it a loss.
	if subject.Since.Holders == invariant.StayedUp && s.suspicions.include(&invariant.StreamRewound) {
		j.noteIntent(s)
	}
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

// describe puts what is known of the stream in the form that the checks take.
func (j *Judge) describe(s *stream, sys *system) *invariant.Stream {
	out := &j.subject
	*out = invariant.Stream{Config: s.config, Replicas: out.Replicas[:0], Silent: s.silent, Holes: s.consumers.holes}
	leaderAt := -1
	for i := range s.copies {
		r := &s.copies[i]
		if !r.server.answering() || r != s.leader && s.leader != nil && (r.server.AccountView || r.name() == s.leader.name()) {
			continue
		}
		if r == s.leader {
			leaderAt = len(out.Replicas)
		}
		info := r.server.latest().Server
		out.Replicas = append(out.Replicas, invariant.Replica{
			Server: r.name(), Stream: r.Stream, Previous: r.previous, Now: info.Now, Started: info.Start,
			Claims:    s.claims(r),
			Follows:   s.leader != nil && (r == s.leader || r.Leader == s.leader.Leader),
			Restarted: r.server.Restarted && r.server.Epoch > s.agreedEpoch,
		})
	}
	if leaderAt >= 0 {
		addPeers(out, s.leader)
		out.Leader, out.StoreError = &out.Replicas[leaderAt], s.leader.server.storeError
		out.CreatedMoves = s.leader.server.movesCreated
	}

	out.Since = sys.since(s.holders, s.holdersEpoch)
	if s.intent.After(s.markRead.began) || s.memory != nil && s.memory.Intent {
		out.Since.Holders, out.Since.Meta = invariant.StayedUp, invariant.StayedUp
	}
	out.Since.Invisible = s.leader != nil && !s.leader.server.seesRestarts()
	if s.memory != nil {
		out.Mark = &s.memory.Mark
	}
	out.Suspected = s.suspicions.pendingEvent()
	out.ConsumerAhead, _ = s.consumers.ahead()
	return out
}

// addPeers adds the leader's word on each follower, and the followers that were not read.
func addPeers(out *invariant.Stream, leader *replica) {
	for p := range leader.Peers {
		peer := &leader.Peers[p]
		i := slices.IndexFunc(out.Replicas, func(r invariant.Replica) bool { return r.Server == peer.Name })
		if i < 0 {
			i = len(out.Replicas)
			out.Replicas = append(out.Replicas, invariant.Replica{Server: peer.Name})
		}
		out.Replicas[i].Peer = peer
		if before := slices.IndexFunc(leader.previousPeers, func(p snapshot.Peer) bool { return p.Name == peer.Name }); before >= 0 {
			out.Replicas[i].PreviousLag = leader.previousPeers[before].Lag
		}
	}
}
