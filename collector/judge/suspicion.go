package judge

import (
	"slices"
	"time"

	"github.com/jetstream-exporter/jetstream-exporter/collector/config"
	"github.com/jetstream-exporter/jetstream-exporter/collector/invariant"
	"github.com/jetstream-exporter/jetstream-exporter/collector/report"
)

// How long a claim must last, for each degree of patience.
const (
	rereadFor    = 1500 * time.Millisecond
	settleFor    = 8 * time.Second
	outlastFor   = 20 * time.Second
	holdPolls    = 16
	holdAckWaits = 8
)

// maxInvariants sizes a tally, which is an array so that keeping one for each stream costs no allocation.
const maxInvariants = 24

// tally counts verdicts, by place in the catalogue.
type tally [maxInvariants][3]int32

// suspicion is a claim that has come up in every look since some time.
type suspicion struct {
	check int    // its place in the catalogue
	part  string // the replica or link that it is about
	claim *invariant.Claim
	// subject is that of its finding.
	subject report.Subject

	// since is when it first came up, and steady when its claim's Steady last changed.
	since, steady, due time.Time
	// reads counts looks that were wholly new, the last of them at counted.
	reads     int
	counted   time.Time
	confirmed bool
	round     uint64 // in which it last came up
}

// suspicions are one object's. Nearly all objects have none.
type suspicions []suspicion

// urgent reports whether reading again ahead of schedule would settle it.
func (s *suspicion) urgent() bool { return !s.confirmed && s.claim.Patience <= invariant.Settle }

// continuedBy reports whether a claim is this suspicion once more. A confirmed loss may move and stay the same finding.
func (s *suspicion) continuedBy(claim *invariant.Claim) bool {
	return s.claim != nil && s.claim.Blame == claim.Blame && s.claim.Event == claim.Event &&
		(s.claim.Steady == claim.Steady || claim.Outlasts || s.confirmed && invariant.Catalogue[s.check].Loss)
}

func (all suspicions) include(check *invariant.Invariant) bool {
	return slices.ContainsFunc(all, func(s suspicion) bool { return s.subject.Invariant == check.ID })
}

// pendingEvent reports whether a claim that rests on the object's mark is still open, so that the mark must stay.
func (all suspicions) pendingEvent() bool {
	return slices.ContainsFunc(all, func(s suspicion) bool { return s.claim.Event })
}

// hearing weighs the results of one look at one object.
type hearing struct {
	judge     *Judge
	open      *suspicions
	subject   report.Subject
	treatment *config.Treatment
	tally     *tally
	// read is when the oldest read behind this look began.
	read time.Time
	// reads is how many a claim needs.
	reads   int
	ackWait time.Duration
	// consumersRead is when the last read of the stream's consumers began, if they raised no doubt that is still open.
	consumersRead time.Time
}

func (j *Judge) hearing(open *suspicions, subject report.Subject, treatment *config.Treatment, read time.Time, t *tally) hearing {
	return hearing{judge: j, open: open, subject: subject, treatment: treatment, tally: t, read: read, reads: 3}
}

// weigh takes one check's result, and makes a finding of a claim that has lasted.
func (h *hearing) weigh(check int, part string, result invariant.Result) {
	off := h.treatment.Checks.Off
	if len(off) > 0 && slices.Contains(off, invariant.Catalogue[check].ID) {
		return
	}
	if result.Claim == nil && len(*h.open) == 0 {
		h.tally[check][result.Verdict]++
		return
	}
	i := slices.IndexFunc(*h.open, func(s suspicion) bool { return s.check == check && s.part == part })
	verdict := result.Verdict
	switch {
	case i >= 0 && (*h.open)[i].eludes(result):
		verdict = h.miss(&(*h.open)[i])
	case result.Claim != nil:
		verdict = h.pursue(check, part, i, result.Claim)
	case i >= 0 && (verdict == invariant.Unknown || result.Rough) && (*h.open)[i].confirmed && invariant.Catalogue[check].Loss:
		// A loss stands until it is seen to be over.
		(*h.open)[i].round, verdict = h.judge.number, invariant.Violated
	}
	h.tally[check][verdict]++
}

// eludes reports whether a look says nothing for or against an elusive suspicion, or too little to repeat its blame.
func (s *suspicion) eludes(look invariant.Result) bool {
	return s.claim.Elusive && !s.confirmed &&
		(look.Verdict == invariant.Unknown || look.Claim != nil && look.Claim.Blame == "" && s.claim.Blame != "")
}

// miss counts a look against a suspicion, which stays open while it has more in its favour.
func (h *hearing) miss(s *suspicion) invariant.Verdict {
	if !h.read.Before(s.counted) {
		s.reads, s.counted = s.reads-1, h.judge.Now
	}
	if s.reads > 0 {
		s.round = h.judge.number
	}
	return invariant.Unknown
}

// pursue follows up a claim. The suspicion of the same kind is at i, or i is negative.
func (h *hearing) pursue(check int, part string, i int, claim *invariant.Claim) invariant.Verdict {
	j, inv := h.judge, invariant.Catalogue[check]
	if i < 0 {
		i = len(*h.open)
		*h.open = append(*h.open, suspicion{})
	}
	s := &(*h.open)[i]
	if !s.continuedBy(claim) {
		j.release(s)
		*s = suspicion{check: check, part: part, subject: h.subject, since: j.Now, counted: j.Now, reads: 1}
		s.subject.Invariant, s.subject.Server = inv.ID, claim.Blame
	} else if !h.read.Before(s.counted) {
		s.reads, s.counted = s.reads+1, j.Now
	}
	if s.claim == nil || s.claim.Steady != claim.Steady {
		s.steady = j.Now
	}
	s.claim, s.round, s.due = claim, j.number, s.steady.Add(h.patience(inv, claim))
	if claim.Outlasts {
		s.due = earlier(s.due, s.since.Add(outlastFor))
	}
	if s.confirmed {
		return invariant.Violated
	}

	lasted := s.reads >= h.reads && !h.read.Before(s.due) && (!claim.AfterConsumers || !h.consumersRead.Before(s.since))
	if !lasted && claim.Patience != invariant.AtOnce && (!j.Saved || !claim.SelfEvident) {
		return invariant.Unknown
	}
	finding := report.Finding{Subject: s.subject, Evidence: claim.Evidence, Labels: h.treatment.Labels, Since: s.since}
	var isNew bool
	if claim.Event {
		isNew, s.round = j.ledger.Findings.Record(finding, j.Now), 0
	} else {
		isNew, s.confirmed = j.ledger.Findings.Hold(finding), true
	}
	if isNew {
		j.outcome.New = append(j.outcome.New, finding)
	}
	return invariant.Violated
}

func (h *hearing) patience(inv *invariant.Invariant, claim *invariant.Claim) time.Duration {
	if hold, set := h.treatment.Checks.Hold[inv.ID]; set && !inv.Loss && !claim.Event {
		return hold
	}
	cfg := h.judge.Config
	switch claim.Patience {
	case invariant.AtOnce:
		return 0
	case invariant.Reread:
		return rereadFor
	case invariant.Settle:
		return settleFor
	case invariant.Hold:
		return holdPolls * cfg.StreamInterval()
	case invariant.HoldAckWaits:
		return max(holdPolls*cfg.PollInterval, holdAckWaits*h.ackWait)
	}
	if inv.Loss {
		return max(holdPolls*cfg.PollInterval, settleFor)
	}
	return holdPolls * cfg.PollInterval
}

// close drops the suspicions that did not come up again.
func (h *hearing) close() {
	if len(*h.open) == 0 {
		return
	}
	*h.open = slices.DeleteFunc(*h.open, func(s suspicion) bool {
		if s.round == h.judge.number {
			return false
		}
		h.judge.release(&s)
		return true
	})
	if len(*h.open) == 0 {
		*h.open = nil
	}
}

// dismiss drops the suspicions of an object that is gone.
func (j *Judge) dismiss(all *suspicions) {
	for i := range *all {
		j.release(&(*all)[i])
	}
	*all = nil
}

func (j *Judge) release(s *suspicion) {
	if s.confirmed {
		j.ledger.Findings.Release(s.subject, j.Now)
	}
}

// listSuspicions adds those that are not confirmed to the report.
func (j *Judge) listSuspicions(all suspicions) {
	out := j.outcome.Report
	for _, s := range all {
		if !s.confirmed && len(out.Suspicions) < report.MaxSuspicions {
			out.Suspicions = append(out.Suspicions, report.Finding{Subject: s.subject, Evidence: s.claim.Evidence, Since: s.since})
		}
	}
}

func (t *tally) add(other *tally) {
	for check := range other {
		for verdict, n := range other[check] {
			t[check][verdict] += n
		}
	}
}
