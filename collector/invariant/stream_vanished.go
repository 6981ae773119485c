package invariant

// StreamVanished checks that a file stream survives a restart.
var StreamVanished = Invariant{
	ID: "stream_vanished", Alert: "JetStreamStreamVanished", Loss: true, NeedsHistory: true,
	Violated: "A file stream that was seen until its servers restarted did not come back.",
	Exempt: "A stream that goes while one of its servers stays up was deleted. If it may have been deleted while its server " +
		"or the exporter was down, or its account was taken out of the server's config file, it is `stream_rewound`. " +
		"So is one that a server forgets at its restart, if the others stay up and drop it later, one that a downgrade may keep offline, " +
		"and a young one of an account that keeps deleting streams of its age, unless its servers lost all of theirs.",
	Blind: "A stream that a cluster drops while its servers stay up, as it can its newest before nats-server 2.11. " +
		"Restarts of a cluster, through a plain account; there a standalone server's outage of over 30 s counts as unwatched. " +
		"A delete between the last answer before a restart and the restart is taken for a loss, " +
		"unless the exporter hears the account's advisory. So is an operator's account that is no longer resolved after a restart.",
	Stream: func(s *Stream) Result {
		switch {
		case s.Absent:
			return s.disappearance().asLoss()
		case len(s.Replicas) == 0 || s.Since.Invisible:
			return unknown
		}
		return holds
	},
}

// disappearance judges a stream that is Absent.
func (s *Stream) disappearance() *setback {
	mark, since := s.Mark, s.Since
	if mark == nil || since.Holders == StayedUp && !s.JustRestored {
		return nil
	}
	what := "did not come back from a restart"
	if since.Holders == StayedUp {
		what = "went within seconds of being restored"
	}
	found := &setback{claim: Claim{Event: true, Patience: Reread, Evidence: Evidence{
		Summary: say("The stream %s; it held %d messages, up to sequence %d", what, mark.State.Messages, mark.State.Last),
		Size:    mark.State.Messages,
		Figures: stateFigures("last seen ", mark.State),
	}}}
	switch {
	case since.Holders == StayedUp:
		found.excuse = excuseDiscarded
	case s.AccountGone:
		found.excuse, found.claim.Patience = excuseAccount, Settle
	case s.SetAside:
		found.excuse, found.claim.Patience = excuseDowngrade, Settle
	case since.Holders == Unclear:
		found.excuse, found.claim.Patience = excuseUnclear, Settle
	case since.Meta != Restarted:
		// The meta group makes the stream again if it still knows it, and that is judged as a fall.
		found.excuse, found.claim.Patience = excuseDeleted, Settle
	case mark.Memory:
		found.excuse = excuseMemory
	case since.UnwatchedUntil != 0:
		found.excuse = excuseUnwatched
	case s.ShortLived:
		found.excuse = excuseTurnover
	}
	return found
}
