package judge

import (
	"slices"

	"github.com/jetstream-exporter/jetstream-exporter/collector/invariant"
	"github.com/jetstream-exporter/jetstream-exporter/collector/report"
	"github.com/jetstream-exporter/jetstream-exporter/collector/snapshot"
)

// consumerChecks are the places in the catalogue of the checks of a single consumer.
var consumerChecks = func() (places []int) {
	for i, check := range invariant.Catalogue {
		if check.Consumer != nil {
			places = append(places, i)
		}
	}
	return places
}()

// judgeConsumers checks a stream's consumers if they have been read anew, and the stream's leader after them.
func (j *Judge) judgeConsumers(s *stream, sys *system, subject *invariant.Stream, stale bool) {
	all := &s.consumers
	all.dropOldReads(s.leader)
	if (all.due || all.retreat && all.byName != nil) && s.config != nil && !stale && j.readyForConsumers(s, sys) {
		j.checkConsumers(s, sys, subject)
	}
	if all.tally != nil {
		j.tally.add(all.tally)
	}
}

func (j *Judge) readyForConsumers(s *stream, sys *system) bool {
	if j.Saved {
		return true
	}
	for _, name := range s.holders {
		if sv := sys.servers[name]; sv != nil && sv.answering() && sv.reading.ReadingConsumers {
			j.want(sv, Want{Waiting: true})
			return false
		}
	}
	// One reply is torn: only a later read of the stream can be compared with a consumer.
	if s.leader != nil && slices.ContainsFunc(s.consumers.reads, func(r consumerRead) bool { return s.leader.read.Before(r.snapshot.Ended) }) {
		j.want(s.leader.server, Want{Streams: true, Waiting: true})
		return false
	}
	return true
}

func (j *Judge) checkConsumers(s *stream, sys *system, subject *invariant.Stream) {
	all := &s.consumers
	j.lineUpConsumers(s)
	look := j.lookAtConsumers(s, sys, subject)
	if all.tally == nil && len(all.sorted) > 0 {
		all.tally = new(tally)
	} else if all.tally != nil {
		*all.tally = tally{}
	}
	all.rows = make([]report.Consumer, 0, len(all.rows))
	all.suspects, all.count, all.ephemerals, all.unconfigured = nil, 0, 0, false
	j.batch = j.batch[:0]
	wholeBatch := s.config.Retention != snapshot.Limits

	var described invariant.Consumer
	for _, c := range all.sorted {
		described = look.describe(c)
		if c.treatment.Excluded {
			j.dismiss(&c.suspicions)
		} else {
			look.check(c, &described)
		}
		if wholeBatch && c.gathered == j.number {
			j.batch = append(j.batch, described)
		}
		look.remember(c, &described)
	}
	if len(all.sorted) > 0 {
		h := j.hearing(&all.suspicions, look.subject, s.treatment, look.read, all.tally)
		for i, check := range invariant.Catalogue {
			if check.Consumers != nil {
				h.weigh(i, "", check.Consumers(subject, j.batch))
			}
		}
		h.close()
	} else {
		j.dismiss(&all.suspicions)
	}
	look.finish()
}
