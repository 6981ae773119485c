package collector

import (
	"math"
	"testing"
	"time"

	"github.com/jetstream-exporter/jetstream-exporter/collector/report"
	"github.com/jetstream-exporter/jetstream-exporter/collector/snapshot"
)

func TestHazards(t *testing.T) {
	streamFull := func(c consumer) value { return full(c.stream, c.stream.Config) }
	// Each case changes a consumer with 40 of its stream's 100 messages to finish. They are 10 bytes each, one a second.
	for _, test := range []struct {
		name   string
		figure func(consumer) value
		change func(consumer, *snapshot.StreamConfig)
		want   value
	}{
		{"backlog without limits", backlogLimitRatio, func(consumer, *snapshot.StreamConfig) {}, absent},
		{"backlog against max_msgs", backlogLimitRatio, func(_ consumer, s *snapshot.StreamConfig) { s.MaxMessages = 200 }, count(0.2)},
		{"backlog against max_bytes", backlogLimitRatio, func(_ consumer, s *snapshot.StreamConfig) { s.MaxMessages, s.MaxBytes = 200, 1000 }, count(0.4)},
		{"backlog against max_age", backlogLimitRatio, func(_ consumer, s *snapshot.StreamConfig) { s.MaxAge = 200 * time.Second }, count(0.25)},
		{"backlog read before a purge", backlogLimitRatio, func(c consumer, s *snapshot.StreamConfig) { s.MaxMessages, c.stream.State = 10, snapshot.State{} }, count(0)},
		{"backlog miscounted below zero", backlogLimitRatio, func(c consumer, s *snapshot.StreamConfig) { s.MaxMessages, c.Pending = 200, math.MaxUint64-9 }, count(0.5)},
		{"no backlog in an old stream", backlogLimitRatio, func(c consumer, s *snapshot.StreamConfig) { s.MaxAge, c.Pending, c.AckPending = time.Minute, 0, 0 }, count(0)},
		{"backlog without a leader", backlogLimitRatio, func(c consumer, s *snapshot.StreamConfig) { s.MaxMessages, c.Led = 200, false }, absent},

		{"never attended", unattendedMessages, func(consumer, *snapshot.StreamConfig) {}, count(40)},
		{"left long ago", unattendedMessages, func(c consumer, _ *snapshot.StreamConfig) { c.Delivered.At = ago(time.Hour) }, count(40)},
		{"between two pulls", unattendedMessages, func(c consumer, _ *snapshot.StreamConfig) { c.Delivered.At = ago(time.Second) }, absent},
		{"working off a batch", unattendedMessages, func(c consumer, _ *snapshot.StreamConfig) { c.AckFloor.At = ago(time.Second) }, absent},
		{"read long ago", unattendedMessages, func(c consumer, _ *snapshot.StreamConfig) {
			c.stream.ConsumersNow, c.Delivered.At = ago(time.Hour), ago(time.Hour)
		}, absent},
		{"pull waiting", unattendedMessages, func(c consumer, _ *snapshot.StreamConfig) { c.Waiting = 1 }, absent},
		{"push bound", unattendedMessages, func(c consumer, _ *snapshot.StreamConfig) { c.PushBound = true }, absent},
		{"paused", unattendedMessages, func(c consumer, _ *snapshot.StreamConfig) { c.Paused = true }, absent},
		{"nothing to do", unattendedMessages, func(c consumer, _ *snapshot.StreamConfig) { c.Pending, c.AckPending = 0, 0 }, absent},
		{"a follower's word", unattendedMessages, func(c consumer, _ *snapshot.StreamConfig) { c.Led = false }, absent},

		{"window above max_msgs", ackWindowExcess, func(_ consumer, s *snapshot.StreamConfig) { s.MaxMessages = 100 }, count(900)},
		{"window equal to max_msgs", ackWindowExcess, func(_ consumer, s *snapshot.StreamConfig) { s.MaxMessages = 1000 }, absent},
		{"unlimited window", ackWindowExcess, func(c consumer, s *snapshot.StreamConfig) { s.MaxMessages, c.Config.MaxAckPending = 100, 0 }, count(math.Inf(1))},
		{"window without acks", ackWindowExcess, func(c consumer, s *snapshot.StreamConfig) { s.MaxMessages, c.Config.AckNone = 100, true }, absent},
		{"window where nothing is evicted", ackWindowExcess, func(_ consumer, s *snapshot.StreamConfig) { s.MaxMessages, s.DiscardNew = 100, true }, absent},

		{"at max_msgs", streamFull, func(_ consumer, s *snapshot.StreamConfig) { s.DiscardNew, s.MaxMessages = true, 100 }, count(1)},
		{"one below max_msgs", streamFull, func(_ consumer, s *snapshot.StreamConfig) { s.DiscardNew, s.MaxMessages = true, 101 }, count(0)},
		{"short of max_bytes by less than a message", streamFull, func(_ consumer, s *snapshot.StreamConfig) { s.DiscardNew, s.MaxBytes = true, 1005 }, count(1)},
		{"discarding old", streamFull, func(_ consumer, s *snapshot.StreamConfig) { s.MaxMessages = 100 }, absent},
	} {
		c := consumer{
			&report.Stream{Now: serverNow, ConsumersNow: serverNow, Config: &snapshot.StreamConfig{},
				State: snapshot.State{Messages: 100, Bytes: 1000, FirstTime: ago(110 * time.Second), LastTime: ago(10 * time.Second)}},
			&report.Consumer{Led: true, Consumer: &snapshot.Consumer{Pending: 30, AckPending: 10}, Config: &snapshot.ConsumerConfig{MaxAckPending: 1000}},
		}
		test.change(c, c.stream.Config)
		if got := test.figure(c); got.present != test.want.present || got.present && got != test.want {
			t.Errorf("%s: got %+v, want %+v", test.name, got, test.want)
		}
	}
}

func TestReplicaDriftIsExactAtAnySequence(t *testing.T) {
	s := &report.Stream{Leader: "n1", State: snapshot.State{Last: math.MaxUint64 - 1}}
	for last, want := range map[uint64]float64{math.MaxUint64: 1, math.MaxUint64 - 4: -3} {
		if got := replicaDrift(replica{s, &report.Replica{State: &snapshot.State{Last: last}}}); got != count(want) {
			t.Errorf("got %+v, want %v", got, want)
		}
	}
}
