package invariant

// MirrorStalled checks that a copy keeps up with its origin.
var MirrorStalled = Invariant{
	ID: "mirror_stalled", Alert: "JetStreamMirrorStalled",
	Violated: "A mirror or source reports an error, or is behind and does not move. Its own lag may say 0, so it is compared with the origin.",
	Exempt:   "Origin messages that a filter, a start position or a removal keeps from the copy, and duplicates of what another source brought.",
	Blind: "A filtered copy, or one whose origin is not read, that reports no lag and no error. " +
		"Likewise one source of several, while it is in touch with its origin or, before nats-server 2.15, the others still move.",
	Link: func(s *Stream, l *Link) Result {
		position, known := l.position(s)
		comparable := known && l.Origin != nil && !l.Config.Filtered && !l.mayBringDuplicates(s)
		var summary string
		var behind uint64
		switch {
		case l.Error != "":
			summary, position = say("Copying from %s fails: %s", l.Name, l.Error), 0
		case comparable && l.due(position):
			behind = l.Origin.Last - max(position, l.Origin.Removed())
		case l.Lag > 0 && !comparable:
			behind = l.Lag
		case comparable:
			return holds
		default:
			return unknown
		}
		claim := Claim{Patience: HoldConsumers}
		if summary == "" {
			summary = say("The copy is %d sequences behind %s and does not move", behind, l.Name)
			claim.Steady = position
			if !l.Mirror && l.Seq == 0 {
				claim.Steady = s.Leader.State.Last
			}
		}
		claim.Evidence = l.evidence(s, summary, behind, position)
		return violated(claim)
	},
}

// mayBringDuplicates reports whether a source that is in touch and has no lag may have brought only messages that
// another one had brought before. The copy drops those by their ID, and neither it nor the source's position moves.
func (l *Link) mayBringDuplicates(s *Stream) bool {
	return len(s.Config.Origins) > 1 && l.Lag == 0 && l.Active > 0 && l.Active < outOfTouch
}

// due reports whether the origin certainly holds a message past position that the copy should get.
func (l *Link) due(position uint64) bool {
	origin := l.Origin
	position = max(position, origin.Removed(), max(l.Config.StartSeq, 1)-1)
	return origin.Last > position && origin.Last-position > origin.Holes() && origin.LastTime >= l.Config.StartAt
}
