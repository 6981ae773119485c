package judge

import (
	"cmp"
	"slices"
	"time"

	"github.com/jetstream-exporter/jetstream-exporter/collector/config"
	"github.com/jetstream-exporter/jetstream-exporter/collector/ledger"
	"github.com/jetstream-exporter/jetstream-exporter/collector/report"
	"github.com/jetstream-exporter/jetstream-exporter/collector/snapshot"
)

type advisoryKey struct {
	system string
	snapshot.Advisory
}

func (k advisoryKey) stream() ledger.StreamKey {
	return ledger.StreamKey{System: k.system, Account: k.Account, Name: k.Stream}
}

type advisoryCount struct {
	n     uint64
	heard time.Time
}

// hearAdvisories counts events, and notes deletes and restores as evidence of intent.
func (j *Judge) hearAdvisories() {
	for _, heard := range j.Advisories {
		from := slices.IndexFunc(j.servers, func(s *server) bool {
			return slices.ContainsFunc(s.Routes, func(r ledger.Route) bool { return r.Source == heard.Source })
		})
		if from < 0 {
			continue
		}
		sv := j.servers[from]
		// The system account hears a copy of every election and lost quorum.
		heardTwice := sv.AccountView && j.heardBySystemAccount(sv.system)
		for advisory, n := range heard.Counts {
			key := advisoryKey{sv.System, advisory}
			s := j.streams[key.stream()]
			switch kind := advisory.Kind; {
			case kind == snapshot.StreamDeleted || kind == snapshot.StreamRestored:
				if s != nil {
					j.noteIntent(s)
				}
				if s != nil && kind == snapshot.StreamRestored {
					s.restored = j.Now
				}
			case kind == snapshot.ConsumerDeleted:
				if s != nil {
					s.consumers.deleted = true
				}
			case !heardTwice || kind != snapshot.LeaderElected && kind != snapshot.QuorumLost:
				j.countAdvisory(key, n)
			}
		}
	}
}

func (j *Judge) countAdvisory(key advisoryKey, n uint64) {
	j.advisories[key] = advisoryCount{j.advisories[key].n + n, j.Now}
}

func (j *Judge) heardBySystemAccount(sys *system) bool {
	return slices.ContainsFunc(j.servers, func(s *server) bool {
		return s.system == sys && !s.AccountView &&
			slices.ContainsFunc(j.Readings, func(r Reading) bool { return r.Listens && r.Latest != nil && slices.Contains(s.Routes, r.Route) })
	})
}

// fileAdvisory decides what becomes of a count: it is reported with these labels, kept out of sight
// until its consumer has been read, or dropped with its object.
func (j *Judge) fileAdvisory(key advisoryKey, count advisoryCount) (labels []config.Label, shown, kept bool) {
	if key.Stream == "" {
		kept = j.systems[key.system] != nil && j.Config.Shard.OwnsServers()
		return nil, kept, kept
	}
	s := j.streams[key.stream()]
	switch {
	case s == nil:
		return nil, false, j.Now.Sub(count.heard) < j.Config.PollInterval
	case !s.owned || s.treatment.Excluded:
		return nil, false, false
	case key.Consumer == "":
		return s.treatment.Labels, true, true
	}
	c := s.consumers.byName[key.Consumer]
	switch {
	case c == nil && !s.consumers.judgedRead.After(count.heard), c != nil && c.config == nil:
		return nil, false, true
	case c != nil && (c.config.Durable || j.Config.Series.Ephemerals || c.treatment.Excluded):
		return c.treatment.Labels, !c.treatment.Excluded, !c.treatment.Excluded
	}
	return nil, false, false
}

func (j *Judge) reportAdvisories() (counts []report.AdvisoryCount) {
	for key, count := range j.advisories {
		labels, shown, kept := j.fileAdvisory(key, count)
		if shown {
			counts = append(counts, report.AdvisoryCount{System: key.system, Advisory: key.Advisory, Count: count.n, Labels: labels})
		} else if !kept {
			delete(j.advisories, key)
		}
	}
	slices.SortFunc(counts, func(a, b report.AdvisoryCount) int {
		return cmp.Or(cmp.Compare(a.System, b.System), cmp.Compare(a.Account, b.Account), cmp.Compare(a.Stream, b.Stream),
			cmp.Compare(a.Consumer, b.Consumer), cmp.Compare(a.Server, b.Server), cmp.Compare(a.Kind, b.Kind))
	})
	return counts
}
