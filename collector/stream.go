package collector

import (
	"strings"

	"github.com/jetstream-exporter/jetstream-exporter/collector/config"
	"github.com/jetstream-exporter/jetstream-exporter/collector/report"
	"github.com/jetstream-exporter/jetstream-exporter/collector/snapshot"
)

type stream = *report.Stream

// streamLabels are the labels of rows that belong to a stream, followed by their own.
func streamLabels[Row any](of func(Row) stream, own ...label[Row]) []label[Row] {
	return append([]label[Row]{
		{"system", func(row Row) string { return of(row).System }},
		{"account", func(row Row) string { return of(row).Account }},
		{"stream", func(row Row) string { return of(row).Name }},
	}, own...)
}

func metadataLabels(t *config.Treatment) []config.Label {
	if t == nil {
		return nil
	}
	return t.Labels
}

// configured makes a figure absent until the stream's configuration is read.
func configured(figure func(stream, *snapshot.StreamConfig) value) func(stream) value {
	return func(s stream) value {
		if s.Config == nil {
			return absent
		}
		return figure(s, s.Config)
	}
}

var streams = &table[stream]{
	area:     "Streams",
	capped:   true,
	rows:     func(s *scrape) []stream { return pointers(s.Streams) },
	labels:   streamLabels(func(s stream) stream { return s }),
	metadata: func(s stream) []config.Label { return metadataLabels(s.Treatment) },
	families: []family[stream]{
		info("nats_jetstream_stream_info", "What the stream is. Its kind is stream, kv or object_store.",
			func(s stream) bool { return s.Config != nil },
			label[stream]{"kind", streamKind},
			label[stream]{"storage", func(s stream) string { return choose(s.Config.Memory, "memory", "file") }},
			label[stream]{"retention", func(s stream) string { return string(s.Config.Retention) }},
			label[stream]{"discard", func(s stream) string { return choose(s.Config.DiscardNew, "new", "old") }}),
		info("nats_jetstream_stream_leader_info", "The stream's leader. Absent while none is in sight.",
			func(s stream) bool { return s.Leader != "" },
			label[stream]{"server", func(s stream) string { return s.Leader }}),

		gauge("nats_jetstream_stream_first_sequence", "Sequence of the oldest message. A drained stream has last + 1.",
			func(s stream) value { return count(s.State.First) }),
		gauge("nats_jetstream_stream_last_sequence", "Sequence of the newest message. Its rate is the rate of publishing.",
			func(s stream) value { return count(s.State.Last) }),
		gauge("nats_jetstream_stream_messages", "Messages in the stream.",
			func(s stream) value { return count(s.State.Messages) }),
		gauge("nats_jetstream_stream_bytes", "Bytes in one replica of the stream.",
			func(s stream) value { return count(s.State.Bytes) }),
		gauge("nats_jetstream_stream_subjects", "Subjects that have a message in the stream.",
			func(s stream) value { return count(s.State.Subjects) }),
		gauge("nats_jetstream_stream_consumers", "Consumers of the stream, ephemeral ones included.",
			func(s stream) value { return count(s.ConsumerCount) }),
		gauge("nats_jetstream_stream_ephemeral_consumers", "Ephemeral consumers of the stream.",
			func(s stream) value { return count(s.Ephemerals) }),
		gauge("nats_jetstream_stream_first_message_timestamp_seconds", "When the oldest message was stored. Subtract it from time() for its age. Absent while the stream is empty.",
			func(s stream) value { return serverTime(s.State.FirstTime).when(s.State.Messages > 0) }),
		gauge("nats_jetstream_stream_last_message_timestamp_seconds", "When the newest message was stored.",
			func(s stream) value { return serverTime(s.State.LastTime) }),
		gauge("nats_jetstream_stream_created_timestamp_seconds", "When the stream was created, by the server's account.",
			func(s stream) value { return serverTime(s.Created) }),

		gauge("nats_jetstream_stream_replicas", "Replicas that the stream is configured to have.",
			configured(func(_ stream, c *snapshot.StreamConfig) value { return count(c.Replicas) })),
		gauge("nats_jetstream_stream_max_messages", "The stream's max_msgs.",
			configured(func(_ stream, c *snapshot.StreamConfig) value { return count(c.MaxMessages).ifSet() })),
		gauge("nats_jetstream_stream_max_bytes", "The stream's max_bytes.",
			configured(func(_ stream, c *snapshot.StreamConfig) value { return count(c.MaxBytes).ifSet() })),
		gauge("nats_jetstream_stream_max_age_seconds", "The stream's max_age.",
			configured(func(_ stream, c *snapshot.StreamConfig) value { return seconds(c.MaxAge).ifSet() })),
		gauge("nats_jetstream_stream_max_messages_per_subject", "The stream's max_msgs_per_subject.",
			configured(func(_ stream, c *snapshot.StreamConfig) value { return count(c.MaxPerSubject).ifSet() })),
		gauge("nats_jetstream_stream_max_consumers", "The stream's max_consumers.",
			configured(func(_ stream, c *snapshot.StreamConfig) value { return count(c.MaxConsumers).ifSet() })),

		gauge("nats_jetstream_stream_usage_ratio", "Share of max_msgs or max_bytes in use, whichever is higher. A stream that discards old messages normally sits at 1.",
			configured(func(s stream, c *snapshot.StreamConfig) value {
				return higher(ratio(s.State.Messages, c.MaxMessages), ratio(s.State.Bytes, c.MaxBytes))
			})),
		gauge("nats_jetstream_stream_consumer_usage_ratio", "Consumers as a share of max_consumers.",
			configured(func(s stream, c *snapshot.StreamConfig) value { return ratio(uint64(s.ConsumerCount), c.MaxConsumers) })),
		gauge("nats_jetstream_stream_full", "1 if a stream that discards new messages has no room for another of average size, else 0. Absent for other streams.",
			configured(full)),
		gauge("nats_jetstream_stream_memory_unbounded", "1 for a memory stream without max_bytes. Absent otherwise.",
			configured(func(_ stream, c *snapshot.StreamConfig) value { return flag(c.Memory && c.MaxBytes == 0).ifSet() })),
	},
}

// streamKind goes by the name, as the clients do.
func streamKind(s stream) string {
	switch {
	case strings.HasPrefix(s.Name, "KV_"):
		return "kv"
	case strings.HasPrefix(s.Name, "OBJ_"):
		return "object_store"
	}
	return "stream"
}
