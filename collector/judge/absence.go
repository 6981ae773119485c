package judge

import (
	"time"

	"github.com/nats-io/nkeys"

	"github.com/jetstream-exporter/jetstream-exporter/collector/invariant"
	"github.com/jetstream-exporter/jetstream-exporter/collector/snapshot"
)

const (
	// keepDeleted is how long a deleted stream's mark is kept, so that a restore is seen to rewind it.
	keepDeleted = 10 * time.Minute
	// stopsWithin is how long a stopping server may go on answering without its accounts.
	stopsWithin = 10 * time.Second
)

// absent reports whether the stream is gone, by the word of a server that had it and is fit to say so.
func (j *Judge) absent(s *stream, sys *system) bool {
	if len(s.copies) > 0 || s.silent {
		s.missingSince = time.Time{}
		return false
	}
	known, credible := false, false
	for _, name := range s.holders {
		sv := sys.servers[name]
		known = known || sv != nil || sys.meta != nil && !sys.removed(name)
		if sv == nil || !sv.serving() {
			continue
		}
		snap := sv.latest()
		if sv.Clustered && !sv.AccountView && snap.JetStream.Meta.Leader == "" {
			continue
		}
		if sv.lists(s.key.Account) || s.lostAccount(sv) {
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

// lostAccount reports whether a server restarted without JetStream for the stream's account. It loads every
// account of its config file at boot, but one that an operator signed only when that is needed.
func (s *stream) lostAccount(sv *server) bool {
	return sv.serving() && sv.Epoch > s.holdersEpoch && !sv.AccountView &&
		!sv.lists(s.key.Account) && !nkeys.IsValidPublicAccountKey(s.key.Account)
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
	j.noteTurnover(s)
	s.intent, s.restored, s.buried = j.Now, time.Time{}, true
	j.dropConsumers(s)
	j.dropMemory(s)
}

// forget drops a stream altogether.
func (j *Judge) forget(s *stream) {
	j.dismiss(&s.suspicions)
	j.dropConsumers(s)
	j.dropMemory(s)
	delete(j.streams, s.key)
	j.sorted = nil
}

func (j *Judge) dropMemory(s *stream) {
	if j.ledger.Streams[s.key] != nil {
		delete(j.ledger.Streams, s.key)
		j.ledger.StreamChanged(s.key)
	}
}
