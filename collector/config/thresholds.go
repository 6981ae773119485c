package config

import "slices"

// Threshold is a limit that a user set on one figure of one object. Times are in seconds.
type Threshold struct {
	Figure ThresholdFigure
	Limit  float64
}

// ThresholdFigure names what a Threshold limits. It is the `threshold` label and the key in the file.
type ThresholdFigure string

// The figures of a stream.
const (
	MessagesHigh ThresholdFigure = "messages_high"
	MessagesLow  ThresholdFigure = "messages_low"
	BytesHigh    ThresholdFigure = "bytes_high"
	SubjectsHigh ThresholdFigure = "subjects_high"
	SubjectsLow  ThresholdFigure = "subjects_low"
	LastMessage  ThresholdFigure = "last_message"
	MinSources   ThresholdFigure = "min_sources"
	MaxSources   ThresholdFigure = "max_sources"
	SourceLag    ThresholdFigure = "source_lag"
	SourceSeen   ThresholdFigure = "source_seen"
	Replicas     ThresholdFigure = "replicas"
	ReplicaLag   ThresholdFigure = "replica_lag"
	ReplicaSeen  ThresholdFigure = "replica_seen"
)

// The figures of a consumer.
const (
	Pending      ThresholdFigure = "pending"
	AckPending   ThresholdFigure = "ack_pending"
	Redelivered  ThresholdFigure = "redelivered"
	Waiting      ThresholdFigure = "waiting"
	LastDelivery ThresholdFigure = "last_delivery"
	LastAck      ThresholdFigure = "last_ack"
)

var (
	streamFigures = []ThresholdFigure{
		MessagesHigh, MessagesLow, BytesHigh, SubjectsHigh, SubjectsLow, LastMessage,
		MinSources, MaxSources, SourceLag, SourceSeen, Replicas, ReplicaLag, ReplicaSeen,
	}
	consumerFigures = []ThresholdFigure{Pending, AckPending, Redelivered, Waiting, LastDelivery, LastAck}
)

// IsTime reports whether the figure is a time in seconds, rather than a count.
func (f ThresholdFigure) IsTime() bool {
	return slices.Contains([]ThresholdFigure{LastMessage, SourceSeen, ReplicaSeen, LastDelivery, LastAck}, f)
}

// BreachedBy compares as `nats server check` does, so that both agree on the same metadata.
func (t Threshold) BreachedBy(value float64) bool {
	switch t.Figure {
	case MessagesLow, SubjectsLow:
		return value <= t.Limit
	case MinSources:
		return value < t.Limit
	case MaxSources, ReplicaLag, ReplicaSeen:
		return value > t.Limit
	case Replicas:
		return value != t.Limit
	}
	return value >= t.Limit
}

// noLimit is how "off" is held. It lifts a limit that was set before.
const noLimit = -1

func (f ThresholdFigure) parseLimit(s string) (float64, error) {
	if isOff(s) {
		return noLimit, nil
	}
	if f.IsTime() {
		d, err := parseDuration(s)
		return d.Seconds(), err
	}
	n, err := parseCount(s)
	return float64(n), err
}
