package judge

import (
	"slices"
	"time"

	"github.com/jetstream-exporter/jetstream-exporter/collector/invariant"
	"github.com/jetstream-exporter/jetstream-exporter/collector/snapshot"
)

// An account deletes streams as a routine once routineDeletes of them, none older than
// shortLife, went with less than keepDeleted between one and the next.
const (
	routineDeletes = 3
	shortLife      = time.Hour
)

// turnover is an account's latest run of deleted streams.
type turnover struct {
	deletes int
	last    time.Time
	// longest is the age of the oldest.
	longest time.Duration
}

func ageAt(mark *invariant.Mark) time.Duration { return mark.Seen.Sub(mark.Created) }

// noteTurnover takes in a stream that was deleted while a server stayed up.
func (j *Judge) noteTurnover(s *stream) {
	age, sys := ageAt(&s.memory.Mark), j.systems[s.key.System]
	if s.buried || age > shortLife {
		return
	}
	run := sys.turnover[s.key.Account]
	if j.Now.Sub(run.last) > keepDeleted {
		run = turnover{}
	}
	sys.turnover[s.key.Account] = turnover{run.deletes + 1, j.Now, max(run.longest, age)}
}

// shortLived reports whether the stream is like those that its account keeps deleting,
// and its servers have kept others from before they restarted, which a wiped one has not.
func (s *stream) shortLived(sys *system) bool {
	run, mark := sys.turnover[s.key.Account], &s.memory.Mark
	if run.deletes < routineDeletes || s.markRead.ended.Sub(run.last) > keepDeleted || s.markRead.ended.IsZero() || ageAt(mark) > 2*run.longest {
		return false
	}
	kept := func(account snapshot.Account) bool {
		return slices.ContainsFunc(account.Streams, func(other snapshot.Stream) bool { return other.Created <= mark.Seen })
	}
	return s.anyHolder(sys, func(sv *server) bool { return sv.serving() && slices.ContainsFunc(sv.latest().Accounts, kept) })
}
