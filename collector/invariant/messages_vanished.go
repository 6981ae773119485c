package invariant

// MessagesVanished checks that no message goes without a cause.
var MessagesVanished = Invariant{
	ID: "messages_vanished", Alert: "JetStreamMessagesVanished", Loss: true, NeedsHistory: true,
	Violated: "Across a restart a file stream gained holes that no limit, expiry, acknowledgement or purge explains, " +
		"or a replica came back with fewer messages than the majority holds. On a stream that denies deletes and purges it takes no restart.",
	Exempt: "Messages that leave the front of a stream that is near a limit. It is `stream_rewound` where a last-moment change may explain it: " +
		"if only the oldest messages went (with no restart, where deletes and purges are denied), or the stream has several subjects and allows purges, or allows deletes and has had some " +
		"before, or lost at most three messages.",
	Blind: "Holes in a lone copy of an interest or work-queue stream, or of one with per-message TTLs. " +
		"Where rollups are allowed and writes go on, as in a KV bucket, only subjects that are gone altogether count. " +
		"A lone copy that loses all its messages but keeps its last sequence, or loses some with no restart: that is what a purge or a delete looks like. " +
		"Where both are denied, a per-subject limit that is set and lifted between two reads is taken for a loss.",
	Stream: func(s *Stream) Result {
		if s.Leader == nil || s.Mark == nil {
			return unknown
		}
		found := s.newHoles()
		if found == nil && (s.Since.Invisible || s.Since.Holders == Restarted && !s.holesAreCountable()) {
			return unknown
		}
		return found.asLoss()
	},
	Replica: func(s *Stream, r *Replica) Result {
		found, verdict := s.contentOf(r)
		if verdict != Violated {
			return Result{Verdict: verdict, Rough: verdict == Holds && s.agreesRoughly(r)}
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

// rulesSinceMark are the weaker of those in force at the Mark and now.
func (s *Stream) rulesSinceMark() Rules {
	before, now := s.Mark.Rules, rulesOf(s.Config)
	return Rules{
		MaxPerSubject: now.MaxPerSubject, DenyDelete: before.DenyDelete && now.DenyDelete, DenyPurge: before.DenyPurge && now.DenyPurge,
		Limited: before.Limited || now.Limited, Consumed: before.Consumed || now.Consumed || before.MaxPerSubject != now.MaxPerSubject,
	}
}

// holesAreCountable reports whether only a purge or a delete could have made more holes than new messages account for.
func (s *Stream) holesAreCountable() bool {
	return !s.rulesSinceMark().Consumed && (!s.Config.AllowRollup || s.Leader.State.Last == s.Mark.State.Last)
}

// newHoles finds messages that went missing while the last sequence was kept: across a restart,
// or at any time from a stream that denies deletes and purges. It needs a Mark and a Leader.
func (s *Stream) newHoles() *setback {
	rules, restarted := s.rulesSinceMark(), s.Since.Holders == Restarted
	locked := rules.DenyDelete && rules.DenyPurge
	if !restarted && !locked || s.Mark.Memory || !s.Continues() || rules.Consumed {
		return nil
	}
	if !s.holesAreCountable() {
		return s.lostSubjects()
	}
	before, now := s.Mark.State, s.Leader.State

	// After kill -9 a server may bring purged messages back, with the holes that were among them.
	explained := before.Holes() + minus(before.Removed(), now.Removed())
	if rules.MaxPerSubject > 0 || s.Config.Mirrors() {
		explained += now.Last - before.Last // each may have replaced a message, or be a sequence that a mirror skipped
	}
	missing := now.Holes()
	// A stream with none of its old messages left was purged, far more often than not.
	frontOnly := missing <= explained
	doubted := restarted && frontOnly && now.Removed() < before.Last && !s.nearLimit()
	if before.Messages > 0 && (locked && !rules.Limited || doubted) {
		missing += s.trimmed()
	}
	if missing <= explained {
		return nil
	}
	gone := missing - explained

	summary := say("%d messages are gone after a restart, though the last sequence was kept", gone)
	if !restarted {
		summary = say("%d messages are gone from a stream that denies deletes and purges", gone)
	}
	found := &setback{claim: Claim{Evidence: s.sinceMark(summary, gone), Event: true, Patience: Reread}}
	deleted := !rules.DenyDelete && (gone <= fewDeletes || s.Mark.Deletes || s.Since.UnwatchedUntil != 0 || frontOnly)
	// A purge by subject may keep the newest messages, so the count of subjects need not fall.
	purged := !rules.DenyPurge && (max(before.Subjects, now.Subjects) > 1 || frontOnly)
	switch {
	case deleted || purged:
		found.excuse = s.unseenChange()
	case frontOnly && (!restarted || rules.Limited):
		found.excuse = excuseTrimmed
	}
	return found
}

// lostSubjects is newHoles for a stream in which a new message may have rolled up any number of old ones. It leaves its subject in place.
func (s *Stream) lostSubjects() *setback {
	before, now := s.Mark.State, s.Leader.State
	left := now.Subjects
	if s.nearLimit() {
		left += min(s.trimmed(), before.Subjects)
	}
	if s.Since.Holders != Restarted || now.Subjects == 0 || left >= before.Subjects || now.Removed() >= before.Last {
		return nil
	}
	gone := before.Subjects - left
	evidence := s.sinceMark(say("%d subjects have no message left after a restart", gone), gone)
	evidence.Figures = append(evidence.Figures, change("subjects", before.Subjects, now.Subjects))
	return &setback{Claim{Evidence: evidence, Event: true, Patience: Reread}, s.unseenChange()}
}

// unseenChange is the excuse for messages that may have been removed on purpose.
func (s *Stream) unseenChange() string {
	if s.Since.UnwatchedUntil != 0 {
		return excuseUnwatched
	}
	return excuseLastWords
}

// trimmed is how many sequences have left the front since the Mark.
func (s *Stream) trimmed() uint64 {
	return minus(s.Leader.State.Removed(), s.Mark.State.Removed())
}

// largeMessage is the max_payload above which the server warns. Dropping one leaves a stream that far under max_bytes.
const largeMessage = 8 << 20

// nearLimit reports whether a limit may have removed messages since the Mark.
func (s *Stream) nearLimit() bool {
	config, before, now := s.Config, s.Mark.State, s.Leader.State
	return s.Mark.Rules.Limited && !limited(config) ||
		config.MaxMessages > 0 && before.Messages+(now.Last-before.Last) > config.MaxMessages ||
		config.MaxBytes > 0 && now.Bytes+largeMessage >= config.MaxBytes ||
		config.MaxAge > 0 && s.Leader.Now.Sub(before.FirstTime) > config.MaxAge-expiryMargin
}
