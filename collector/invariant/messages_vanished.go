package invariant

import "github.com/jetstream-exporter/jetstream-exporter/collector/snapshot"

// MessagesVanished checks that a restart removes no message.
var MessagesVanished = Invariant{
	ID: "messages_vanished", Alert: "JetStreamMessagesVanished", Loss: true, NeedsHistory: true,
	Violated: "Across a restart a file stream gained holes that no limit, expiry, acknowledgement or purge explains, " +
		"or a replica came back with fewer messages than the majority holds.",
	Exempt: "Messages that leave the front of a stream, unless it has no limit and denies purges and deletes. " +
		"New holes in a lone copy are `stream_rewound` where a last-moment change may explain them: if it has several subjects and " +
		"allows purges, or allows deletes and has had some before, or lost at most three messages.",
	Blind: "Holes in a lone copy of an interest or work-queue stream, or of one with per-message TTLs. " +
		"A lone copy that loses its oldest messages, or all, but keeps its last sequence: that is what a purge looks like.",
	Stream: func(s *Stream) Result {
		if s.Leader == nil || s.Mark == nil || s.Since.Invisible || s.Since.Holders == Restarted && !s.holesAreCountable() {
			return unknown
		}
		return s.newHoles().asLoss()
	},
	Replica: func(s *Stream, r *Replica) Result {
		found, verdict := s.contentOf(r)
		if verdict != Violated {
			return Result{Verdict: verdict}
		}
		if !r.Restarted || !found.outvoted || s.Config.Memory || r.State.Last != found.other.State.Last || r.State.Messages >= found.other.State.Messages {
			return unknown
		}
		claim := s.divergence(r, found)
		claim.Summary = say("The replica on %s came back from a restart with %d messages, while the majority holds %d",
			r.Server, r.State.Messages, found.other.State.Messages)
		return violated(claim)
	},
}

// fewDeletes is how many single messages an application may delete, unseen, just before a restart.
const fewDeletes = 3

// holesAreCountable reports whether only a purge or a delete could have made more holes than new messages account for.
func (s *Stream) holesAreCountable() bool {
	config := s.Config
	return config.Retention == snapshot.Limits && !config.SelfDeleting && config.MaxPerSubject == s.Mark.MaxPerSubject &&
		(!config.AllowRollup || s.Leader.State.Last == s.Mark.State.Last)
}

// newHoles finds messages that went missing across a restart while the last sequence was kept.
// It needs a Mark and a Leader.
func (s *Stream) newHoles() *setback {
	if s.Since.Holders != Restarted || s.Mark.Memory || !s.Continues() || !s.holesAreCountable() {
		return nil
	}
	config, before, now := s.Config, s.Mark.State, s.Leader.State
	added := now.Last - before.Last

	// After kill -9 a server may bring purged messages back, with the holes that were among them.
	explained := before.Holes() + before.Removed() - min(before.Removed(), now.Removed())
	if config.MaxPerSubject > 0 || s.copying() {
		explained += added // each may have replaced a message, or be a sequence that a mirror skipped
	}
	missing := now.Holes()
	if config.DenyDelete && config.DenyPurge && config.MaxMessages == 0 && config.MaxBytes == 0 && config.MaxAge == 0 {
		missing += now.Removed() - min(before.Removed(), now.Removed())
	}
	if missing <= explained {
		return nil
	}
	gone := missing - explained

	summary := say("%d messages are gone after a restart, though the last sequence was kept", gone)
	found := &setback{claim: Claim{Evidence: s.sinceMark(summary, gone), Event: true, Patience: Reread}}
	unwatched := s.Since.UnwatchedUntil != 0
	deleted := !config.DenyDelete && (gone <= fewDeletes || s.Mark.Deletes || unwatched)
	// A purge by subject may keep the newest messages, so the count of subjects need not fall.
	purged := !config.DenyPurge && max(before.Subjects, now.Subjects) > 1
	switch {
	case (deleted || purged) && unwatched:
		found.excuse = excuseUnwatched
	case deleted || purged:
		found.excuse = excuseLastWords
	}
	return found
}
