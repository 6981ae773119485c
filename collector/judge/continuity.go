package judge

import (
	"github.com/jetstream-exporter/jetstream-exporter/collector/invariant"
)

// sinceMark works out what happened to a stream's servers after its mark was taken.
func (j *Judge) sinceMark(s *stream, sys *system, absent bool) invariant.Since {
	since := sys.since(s.holders, s.holdersEpoch)
	if absent && since.Holders != invariant.StayedUp {
		since = s.sinceLastKnown(sys, since)
	}
	switch {
	case s.intent.After(s.markRead.began) || s.memory != nil && s.memory.Intent:
		since.Holders, since.Meta = invariant.StayedUp, invariant.StayedUp
	case absent && since.Holders == invariant.StayedUp && j.disowned(s, sys):
		since.Holders = invariant.Unclear
	}
	since.Invisible = s.leader != nil && !s.leader.server.seesRestarts()
	return since
}

// since works out what happened to the holders of something after the epoch in which they were last seen with it.
func (sys *system) since(holders []string, epoch uint64) (since invariant.Since) {
	var stayed, restarted int
	for _, name := range holders {
		switch s := sys.servers[name]; {
		case s == nil:
		case s.Epoch <= epoch:
			if s.answering() {
				stayed++
			}
		case s.Restarted && s.seesRestarts():
			restarted++
			since.UnwatchedUntil = max(since.UnwatchedUntil, s.unwatchedUntil)
		default:
			since.AnyRestart = true // for all that is known
		}
	}
	since.AnyRestart = since.AnyRestart || restarted > 0
	since.Holders, since.Copies = continuity(stayed, restarted, len(holders)), len(holders)
	since.Meta = since.Holders
	if since.Holders == invariant.StayedUp || sys.size == 0 {
		return since
	}

	stayed, restarted = 0, 0
	for _, s := range sys.servers {
		if s.Epoch <= epoch && s.inMeta() {
			stayed++
		} else if s.Epoch > epoch && s.Restarted && s.Clustered && !s.AccountView {
			restarted++
		}
	}
	since.Meta = continuity(stayed, restarted, int(sys.size))
	return since
}

func continuity(stayed, restarted, of int) invariant.Continuity {
	switch {
	case stayed > 0 && restarted <= of/2:
		return invariant.StayedUp
	case stayed == 0 && restarted > of/2:
		return invariant.Restarted
	}
	return invariant.Unclear
}

// awaitsWitness reports whether it is too early to tell if the meta group outlived a restart:
// servers that ran in the epoch are neither known to have restarted nor read since.
func (sys *system) awaitsWitness(epoch uint64) (awaited bool) {
	for _, s := range sys.servers {
		if sys.lastRestart == nil || s.Epoch > epoch || !s.Clustered || s.AccountView {
			continue
		}
		if s.inMeta() && s.latest().Began.After(sys.lastRestart.runSeen) {
			return false
		}
		awaited = true
	}
	return awaited
}
