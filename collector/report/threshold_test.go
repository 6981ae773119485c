package report

import (
	"maps"
	"testing"
	"time"

	"github.com/jetstream-exporter/jetstream-exporter/collector/config"
	"github.com/jetstream-exporter/jetstream-exporter/collector/snapshot"
)

var noon = snapshot.TimeOf(time.Date(2027, 1, 1, 12, 0, 0, 0, time.UTC))

func limited(figure config.ThresholdFigure, limits ...float64) *config.Treatment {
	t := &config.Treatment{}
	for _, limit := range limits {
		t.Thresholds = append(t.Thresholds, config.Threshold{Figure: figure, Limit: limit})
	}
	return t
}

func TestThresholdBoundaries(t *testing.T) {
	stream := Stream{
		Now: noon.Add(10 * time.Second), ConsumersNow: noon, Leader: "n1",
		State:    snapshot.State{Messages: 100, Bytes: 900, Subjects: 7, Last: 100, LastTime: noon},
		Config:   &snapshot.StreamConfig{Origins: []snapshot.Origin{{Name: "A"}, {Name: "B"}}},
		Links:    []snapshot.Link{{Lag: 50, Active: -1}, {Lag: 5, Active: 4 * time.Second}},
		Replicas: []Replica{{Server: "n1"}, {Peer: &snapshot.Peer{Lag: 9}}, {Peer: &snapshot.Peer{Active: 3 * time.Second}}},
	}
	consumer := Consumer{Led: true, Consumer: &snapshot.Consumer{
		Created: noon.Add(-time.Hour), Pending: 20, AckPending: 30, Redelivered: 40, Waiting: 2,
		Delivered: snapshot.Position{Consumer: 30, At: noon.Add(-time.Minute)},
	}}
	for figure, limit := range map[config.ThresholdFigure]struct{ breached, kept float64 }{
		config.MessagesHigh: {100, 101}, config.MessagesLow: {100, 99}, config.BytesHigh: {900, 901},
		config.SubjectsHigh: {7, 8}, config.SubjectsLow: {7, 6}, config.LastMessage: {10, 11},
		config.MinSources: {3, 2}, config.MaxSources: {1, 2}, config.SourceLag: {50, 51}, config.SourceSeen: {4, 5},
		config.Replicas: {5, 3}, config.ReplicaLag: {8, 9}, config.ReplicaSeen: {2, 3},
		config.Pending: {20, 21}, config.AckPending: {30, 31}, config.Redelivered: {40, 41}, config.Waiting: {2, 3},
		config.LastDelivery: {60, 61}, // by the clock of the consumers' read, not the stream's later one
		config.LastAck:      {3600, 3601},
	} {
		stream.Treatment = limited(figure, limit.breached, limit.kept)
		consumer.Treatment = stream.Treatment
		got := maps.Collect(stream.Breaches())
		maps.Insert(got, consumer.Breaches(&stream))
		if want := (map[config.Threshold]bool{stream.Treatment.Thresholds[0]: true, stream.Treatment.Thresholds[1]: false}); !maps.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}

func TestAnUnknownFigureBreachesNothing(t *testing.T) {
	leaderless := &Stream{ConsumersNow: noon, Treatment: limited(config.Replicas, 3)}
	follower := &Consumer{Consumer: &snapshot.Consumer{Pending: 9}, Treatment: limited(config.Pending, 1)}
	restarted := &Consumer{
		Led: true, Treatment: limited(config.LastAck, 1),
		Consumer: &snapshot.Consumer{Created: noon.Add(-time.Hour), AckFloor: snapshot.Position{Consumer: 5}},
	}
	got := maps.Collect(leaderless.Breaches())
	maps.Insert(got, follower.Breaches(leaderless))
	maps.Insert(got, restarted.Breaches(leaderless))
	if len(got) > 0 {
		t.Errorf("got %v", got)
	}
}
