package ledger

import (
	"cmp"
	"slices"
	"time"

	"github.com/jetstream-exporter/jetstream-exporter/collector/invariant"
	"github.com/jetstream-exporter/jetstream-exporter/collector/report"
)

const (
	// keepEvents is how long an event outside the loss class stays, so that Prometheus and a person can see it.
	keepEvents = 15 * time.Minute
	maxEnded   = 200
)

// Findings latches findings, and keeps a short history of those that are over.
type Findings struct {
	latched map[report.Subject]*latch
	ended   []report.Finding
	counts  map[invariant.ID]uint64
	sorted  []report.Finding // nil when out of date
	changed bool
}

type latch struct {
	report.Finding
	Event bool `json:"event,omitzero"`
	// holds counts the objects that show the violation now. Two replicas can make one finding.
	holds int
}

func newFindings() Findings {
	return Findings{latched: map[report.Subject]*latch{}, counts: map[invariant.ID]uint64{}}
}

// Hold latches a violation that lasts until Release. It reports whether the finding is new.
func (f *Findings) Hold(finding report.Finding) bool {
	entry, known := f.latched[finding.Subject]
	if !known {
		entry = f.add(finding)
	}
	entry.holds++
	entry.Until = time.Time{}
	f.touch()
	return !known
}

// Release ends one Hold.
func (f *Findings) Release(subject report.Subject, now time.Time) {
	entry := f.latched[subject]
	if entry.holds--; entry.holds == 0 {
		entry.Until = now
		f.touch()
	}
}

// Record latches something that happened once. It reports whether the finding is new:
// each loss is, while lesser events add up in the one that is latched.
func (f *Findings) Record(finding report.Finding, now time.Time) bool {
	earlier, known := f.latched[finding.Subject]
	entry, isNew := earlier, !known || finding.Loss()
	if isNew {
		entry = f.add(finding)
	} else {
		finding.Evidence.Size += earlier.Evidence.Size
		entry.Evidence = finding.Evidence
	}
	if isNew && known {
		entry.holds = earlier.holds
		earlier.Until = cmp.Or(earlier.Until, now)
		f.archive(earlier.Finding)
	}
	entry.Event = true
	if entry.holds == 0 {
		entry.Until = now
	}
	f.touch()
	return isNew
}

// Expire unlatches the findings whose time is up.
func (f *Findings) Expire(now time.Time, keepLosses time.Duration) {
	for subject, entry := range f.latched {
		if entry.holds > 0 {
			continue
		}
		// One that was still going on when the ledger was saved ends now, until it is seen again.
		if entry.Until.IsZero() {
			entry.Until = now
			f.touch()
		}
		var keep time.Duration
		if entry.Loss() {
			keep = keepLosses
		} else if entry.Event {
			keep = min(keepEvents, keepLosses)
		}
		if now.Sub(entry.Until) >= keep {
			delete(f.latched, subject)
			f.archive(entry.Finding)
			f.touch()
		}
	}
}

// Latched lists the findings, the loss class first. The list is not changed later.
func (f *Findings) Latched() []report.Finding {
	if f.sorted == nil {
		rank := map[invariant.ID]int{}
		for i, inv := range invariant.Catalogue {
			rank[inv.ID] = i
		}
		f.sorted = make([]report.Finding, 0, len(f.latched))
		for _, entry := range f.latched {
			f.sorted = append(f.sorted, entry.Finding)
		}
		slices.SortFunc(f.sorted, func(a, b report.Finding) int {
			return cmp.Or(rank[a.Invariant]-rank[b.Invariant], cmp.Compare(a.System, b.System), cmp.Compare(a.Account, b.Account),
				cmp.Compare(a.Stream, b.Stream), cmp.Compare(a.Consumer, b.Consumer), cmp.Compare(a.Server, b.Server))
		})
	}
	return f.sorted
}

// Ended lists findings that are no longer latched, the newest first. The list is not changed later.
func (f *Findings) Ended() []report.Finding {
	ended := slices.Clone(f.ended[max(0, len(f.ended)-maxEnded):])
	slices.Reverse(ended)
	return ended
}

// Count is how many findings of an invariant this run of the exporter has made.
func (f *Findings) Count(id invariant.ID) uint64 { return f.counts[id] }

func (f *Findings) add(finding report.Finding) *latch {
	entry := &latch{Finding: finding}
	f.latched[finding.Subject] = entry
	f.counts[finding.Invariant]++
	return entry
}

func (f *Findings) archive(finding report.Finding) {
	if len(f.ended) >= 2*maxEnded {
		f.ended = slices.Delete(f.ended, 0, maxEnded)
	}
	f.ended = append(f.ended, finding)
}

func (f *Findings) touch() { f.sorted, f.changed = nil, true }
