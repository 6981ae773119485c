package report

import (
	"iter"
	"time"

	"github.com/jetstream-exporter/jetstream-exporter/collector/config"
	"github.com/jetstream-exporter/jetstream-exporter/collector/snapshot"
)

// Breaches yields each of the stream's thresholds, and whether it is breached.
// One whose figure is not known now is left out.
func (s *Stream) Breaches() iter.Seq2[config.Threshold, bool] {
	return func(yield func(config.Threshold, bool) bool) { breaches(s.Treatment, s.Figure, yield) }
}

// Breaches yields each of the consumer's thresholds, and whether it is breached.
// One whose figure is not known now is left out.
func (c *Consumer) Breaches(s *Stream) iter.Seq2[config.Threshold, bool] {
	return func(yield func(config.Threshold, bool) bool) {
		breaches(c.Treatment, func(f config.ThresholdFigure) (float64, bool) { return c.Figure(s, f) }, yield)
	}
}

func breaches(t *config.Treatment, figure func(config.ThresholdFigure) (float64, bool), yield func(config.Threshold, bool) bool) {
	if t == nil {
		return
	}
	for _, threshold := range t.Thresholds {
		if value, known := figure(threshold.Figure); known && !yield(threshold, threshold.BreachedBy(value)) {
			return
		}
	}
}

// Figure returns the value that a threshold limits. Of several sources or replicas it takes the worst.
func (s *Stream) Figure(figure config.ThresholdFigure) (value float64, known bool) {
	switch figure {
	case config.MessagesHigh, config.MessagesLow:
		return float64(s.State.Messages), true
	case config.BytesHigh:
		return float64(s.State.Bytes), true
	case config.SubjectsHigh, config.SubjectsLow:
		return float64(s.State.Subjects), true
	case config.LastMessage:
		return idle(s.Now, s.State.LastTime, s.State.Last, s.Created)
	case config.MinSources, config.MaxSources:
		return s.sourceCount()
	case config.SourceLag, config.SourceSeen:
		return s.worstLink(figure)
	case config.Replicas:
		return float64(max(len(s.Replicas), 1)), s.Leader != ""
	case config.ReplicaLag, config.ReplicaSeen:
		return s.worstPeer(figure)
	}
	return 0, false
}

func (s *Stream) sourceCount() (count float64, known bool) {
	if s.Config == nil {
		return 0, false
	}
	for _, origin := range s.Config.Origins {
		if !origin.Mirror {
			count++
		}
	}
	return count, true
}

func (s *Stream) worstLink(figure config.ThresholdFigure) (worst float64, known bool) {
	for _, link := range s.Links {
		switch {
		case figure == config.SourceLag:
			worst, known = max(worst, float64(link.Lag)), true
		case link.Active >= 0: // a new leader has had no contact yet, which says nothing of how long
			worst, known = max(worst, link.Active.Seconds()), true
		}
	}
	return worst, known
}

func (s *Stream) worstPeer(figure config.ThresholdFigure) (worst float64, known bool) {
	for _, replica := range s.Replicas {
		switch peer := replica.Peer; {
		case peer == nil:
		case figure == config.ReplicaLag:
			worst, known = max(worst, float64(peer.Lag)), true
		default:
			worst, known = max(worst, peer.Active.Seconds()), true
		}
	}
	return worst, known
}

// Figure returns the value that a threshold limits. Only a leader's word counts.
func (c *Consumer) Figure(s *Stream, figure config.ThresholdFigure) (value float64, known bool) {
	if !c.Led {
		return 0, false
	}
	switch figure {
	case config.Pending:
		return float64(c.Pending), true
	case config.AckPending:
		return float64(c.AckPending), true
	case config.Redelivered:
		return float64(c.Redelivered), true
	case config.Waiting:
		return float64(c.Waiting), true
	case config.LastDelivery:
		return idle(s.ConsumersNow, c.Delivered.At, c.Delivered.Consumer, c.Created)
	case config.LastAck:
		return idle(s.ConsumersNow, c.AckFloor.At, c.AckFloor.Consumer, c.Created)
	}
	return 0, false
}

// idle is the seconds since a counter last moved, or since its object was created if it never has.
// It is not known where a restart made the server forget the time.
func idle(now, moved snapshot.Time, counter uint64, created snapshot.Time) (seconds float64, known bool) {
	if moved == 0 && counter == 0 {
		moved = created
	}
	return max(now.Sub(moved), time.Duration(0)).Seconds(), moved != 0 && now != 0
}
