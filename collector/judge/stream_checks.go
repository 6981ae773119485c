package judge

import (
	"github.com/jetstream-exporter/jetstream-exporter/collector/invariant"
	"github.com/jetstream-exporter/jetstream-exporter/collector/report"
)

// judgeStream runs every check of one stream and its consumers, moves its mark and reports it.
func (j *Judge) judgeStream(s *stream) {
	sys := j.systems[s.key.System]
	if sys == nil || len(s.copies) == 0 && j.Now.Sub(later(s.lastSeen, j.started)) > j.Config.RetireAfter {
		j.forget(s)
		return
	}
	if best := s.best(); best != nil && (s.config == nil || best.Created != s.configCreated || s.leader == nil) {
		j.want(best.server, Want{StreamConfig: true, Streams: s.config == nil || best.grouped() && best.previous == nil})
	}
	subject, stale, checked := j.describe(s, sys), s.stale(), s.owned && !s.treatment.Excluded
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
		if subject.Leader != nil && !s.assumed {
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

// stale reports whether the leader's read is unfit for a check, which needs this stream's own configuration and a read after the mark.
func (s *stream) stale() bool {
	if s.leader == nil {
		return false
	}
	read := s.leader.read
	return s.leader.Created != s.configCreated || read.Before(s.markRead.ended) && !read.Equal(s.markRead.began)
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
