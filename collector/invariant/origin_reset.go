package invariant

// OriginReset checks that a copy is never ahead of what it copies.
var OriginReset = Invariant{
	ID: "origin_reset", Alert: "JetStreamOriginReset", Loss: true,
	Violated: "A mirror or source is past the last sequence of its origin, and so skips the origin's new messages. `stream` names the copy.",
	Exempt: "A copy that is set to start at a sequence still to come. A source whose origin is still empty, " +
		"or was recreated under nats-server 2.15, where the source starts over by itself. " +
		"An origin that is being restored, unless that stands still for 8 s.",
	Blind: "An origin that the exporter does not read, or that a source imports from another account. " +
		"Before nats-server 2.15 a source " +
		"does not tell its position: a filtered one is unknown, and one of several is seen only while the others are quiet.",
	Link: func(s *Stream, l *Link) Result {
		position, known := l.earlierPosition(s)
		if l.Origin == nil || l.Guessed || !known {
			return unknown
		}
		// Some versions restart a source at the origin's end, so nothing is skipped while that is empty.
		if position <= l.Origin.Last || position < l.Config.StartSeq || !l.Mirror && l.Origin.Messages == 0 {
			return holds
		}
		// From 2.15, which tells its position, a source starts over by itself when it finds that the origin is a new stream.
		if !l.Mirror && l.Seq > 0 && !l.SameOrigin {
			return unknown
		}
		drift := position - l.Origin.Last
		summary := say("The copy has reached sequence %d of %s, which now ends at %d; new messages are skipped", position, l.Name, l.Origin.Last)
		claim := Claim{Evidence: l.evidence(s, summary, drift, position), Patience: Reread, Steady: position}
		// An origin with nothing newer than the copy may be a leader that is still replaying its log.
		// One with nothing from after it was made may still be filling, from a backup or from its own origin.
		if copied := s.Leader.State.LastTime; l.Origin.LastTime <= copied {
			claim.Steady = steady(position, l.Origin.Last)
			if l.OriginReplicated && l.OriginCreated < copied || l.Origin.LastTime < l.OriginCreated {
				claim.Patience = Settle
			}
		}
		return violated(claim)
	},
}
