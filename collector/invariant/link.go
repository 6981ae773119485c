package invariant

import "github.com/jetstream-exporter/jetstream-exporter/collector/snapshot"

// Link is one mirror or source of a stream that has a Leader.
type Link struct {
	snapshot.Link
	Config snapshot.Origin
	// Origin is the state of the origin's leader. It is nil if that is not in sight.
	Origin *snapshot.State
	// OriginCreated and OriginReplicated describe it further.
	OriginCreated    snapshot.Time
	OriginReplicated bool
	// Guessed is set when the origin was found by its name alone, in another account.
	Guessed bool
	// SameOrigin is set when the origin is the very stream that was once seen to have Seq.
	SameOrigin bool
	// OriginIsLater is set when the origin's read began after the copy was last seen to grow.
	OriginIsLater bool
	// PreviousSeq is Seq at the read before.
	PreviousSeq uint64
	// Mark is what is remembered of the link, this read included.
	Mark LinkMark
}

// LinkMark estimates how far a source has come, which servers before 2.15 do not say.
type LinkMark struct {
	// Copied is the origin's last sequence when the copy last grew.
	Copied uint64
	// CopyLast is the copy's own last sequence, and Quiet how many of the two reads that settle Copied it has stood there.
	CopyLast uint64
	Quiet    uint8
}

// NextMark takes in a new read. The origin may have been read well before
// the copy, so the estimate follows it until it has been read after the copy stopped.
func (l *Link) NextMark(s *Stream) LinkMark {
	if l.Mirror || l.Seq > 0 {
		return LinkMark{} // no estimate is needed, and none must be left for when a source starts over from 0
	}
	mark := l.Mark
	if last := s.Leader.State.Last; last != mark.CopyLast {
		mark.CopyLast, mark.Quiet = last, 0
	}
	if l.Origin != nil && mark.Quiet < 2 {
		mark.Copied = minus(l.Origin.Last, l.Lag)
		if mark.Quiet == 0 || l.OriginIsLater {
			mark.Quiet++
		}
	}
	return mark
}

// earlierPosition is a position that the copy had reached before the origin was read.
func (l *Link) earlierPosition(s *Stream) (seq uint64, known bool) {
	seq, known = l.position(s)
	switch {
	case l.Mirror && s.Leader.Previous == nil:
		return 0, false
	case l.Mirror:
		seq = min(seq, s.Leader.Previous.Last)
	case l.Seq > 0:
		seq = min(seq, l.PreviousSeq)
	}
	return seq, known
}

// position is the origin sequence that the copy has reached.
func (l *Link) position(s *Stream) (seq uint64, known bool) {
	switch {
	case l.Mirror:
		return s.Leader.State.Last, true
	case l.Seq > 0:
		return l.Seq, true
	}
	return l.Mark.Copied, l.Mark.Quiet > 0 && !l.Config.Filtered && s.Leader.State.Last > 0
}

func (l *Link) evidence(s *Stream, summary string, size, position uint64) Evidence {
	figures := []Figure{figure("origin sequence reached", position), figure("lag by its own account", l.Lag)}
	if l.Origin != nil {
		figures = append(figures, stateFigures("origin's ", *l.Origin)...)
	}
	return Evidence{Summary: summary, Size: size, Server: s.Leader.Server, Figures: figures}
}
