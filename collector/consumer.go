package collector

import (
	"github.com/jetstream-exporter/jetstream-exporter/collector/config"
	"github.com/jetstream-exporter/jetstream-exporter/collector/report"
)

type consumer struct {
	stream stream
	*report.Consumer
}

var consumers = &table[consumer]{
	area:   "Consumers",
	capped: true,
	rows: func(s *scrape) []consumer {
		return flatten(s.Streams, func(s stream) []report.Consumer { return s.Consumers },
			func(s stream, c *report.Consumer) consumer { return consumer{s, c} })
	},
	labels: streamLabels(func(c consumer) stream { return c.stream },
		label[consumer]{"consumer", func(c consumer) string { return c.Name }}),
	metadata: func(c consumer) []config.Label { return metadataLabels(c.Treatment) },
	families: []family[consumer]{
		gauge("nats_jetstream_consumer_pending_messages", "Messages not yet delivered. Absent while no leader is in sight.",
			func(c consumer) value { return count(c.Pending).when(c.Led) }),
		gauge("nats_jetstream_consumer_ack_pending_messages", "Messages delivered and not yet acknowledged.",
			func(c consumer) value { return count(c.AckPending) }),
		gauge("nats_jetstream_consumer_redelivered_messages", "Messages delivered more than once and not yet acknowledged.",
			func(c consumer) value { return count(c.Redelivered) }),
		gauge("nats_jetstream_consumer_waiting_requests", "Pull requests waiting for messages. Pull consumers only.",
			func(c consumer) value { return count(c.Waiting).when(c.Led && !c.Config.Push) }),
		gauge("nats_jetstream_consumer_push_bound", "1 if a client is subscribed, else 0. Push consumers only.",
			func(c consumer) value { return flag(c.PushBound).when(c.Led && c.Config.Push) }),
		counter("nats_jetstream_consumer_deliveries_total", "Deliveries, redeliveries included: the delivered consumer sequence.",
			func(c consumer) value { return count(c.Delivered.Consumer) }),
		gauge("nats_jetstream_consumer_delivered_stream_sequence", "Stream sequence that delivery has reached.",
			func(c consumer) value { return count(c.Delivered.Stream) }),
		gauge("nats_jetstream_consumer_ack_floor_stream_sequence", "Stream sequence up to which everything is acknowledged.",
			func(c consumer) value { return count(c.AckFloor.Stream) }),
		gauge("nats_jetstream_consumer_sequence_drift", "Delivered stream sequence minus the stream's last. Above 0 only when the consumer is truly ahead.",
			func(c consumer) value { return count(c.Drift) }),
		counter("nats_jetstream_consumer_evicted_messages_total", "Messages that limits removed before this consumer was handed them. A lower bound where the exact figure cannot be known.",
			func(c consumer) value { return count(c.Evicted) }),
		gauge("nats_jetstream_consumer_last_delivery_timestamp_seconds", "When a message was last delivered. Absent if none was since the server started.",
			func(c consumer) value { return serverTime(c.Delivered.At) }),
		gauge("nats_jetstream_consumer_last_ack_timestamp_seconds", "When a message was last acknowledged. Absent if none was since the server started.",
			func(c consumer) value { return serverTime(c.AckFloor.At) }),

		gauge("nats_jetstream_consumer_backlog_limit_ratio", "Share of the stream's max_msgs, max_bytes or max_age that pending and unacknowledged messages have used, whichever is highest. At 1 the limit reaches them. Size and age are estimated from the stream's averages. Absent if the stream has none of these limits.",
			backlogLimitRatio),
		gauge("nats_jetstream_consumer_unattended_messages", "Pending and unacknowledged messages of a consumer with no client: no pull request or push subscriber, and no delivery or acknowledgement for 5 minutes. Absent otherwise, and while paused.",
			unattendedMessages),
		gauge("nats_jetstream_consumer_ack_window_excess_messages", "How far max_ack_pending exceeds the max_msgs of a stream that discards old messages; +Inf if it is unlimited. Absent otherwise.",
			ackWindowExcess),
		gauge("nats_jetstream_consumer_eviction_accepted", "1 if the check unread_evicted is switched off for the consumer, which quiets the alerts that warn of eviction. Absent otherwise.",
			evictionAccepted),
		gauge("nats_jetstream_consumer_paused", "1 while the consumer is paused. Absent otherwise.",
			func(c consumer) value { return flag(c.Paused).ifSet() }),

		info("nats_jetstream_consumer_info", "What the consumer is. Its mode is pull or push.", always[consumer],
			label[consumer]{"mode", func(c consumer) string { return choose(c.Config.Push, "push", "pull") }},
			label[consumer]{"durable", func(c consumer) string { return choose(c.Config.Durable, "true", "false") }}).inDetail(),
		info("nats_jetstream_consumer_leader_info", "The leader of a clustered consumer.",
			func(c consumer) bool { return c.Led && c.Leader != "" },
			label[consumer]{"server", func(c consumer) string { return c.Leader }}).inDetail(),
		gauge("nats_jetstream_consumer_ack_floor_consumer_sequence", "Consumer sequence up to which everything is acknowledged.",
			func(c consumer) value { return count(c.AckFloor.Consumer) }).inDetail(),
		gauge("nats_jetstream_consumer_max_ack_pending_messages", "The consumer's max_ack_pending.",
			func(c consumer) value { return count(c.Config.MaxAckPending).ifSet() }).inDetail(),
		gauge("nats_jetstream_consumer_delivery_attempt_limit", "The consumer's max_deliver.",
			func(c consumer) value { return count(c.Config.MaxDeliver).ifSet() }).inDetail(),
		gauge("nats_jetstream_consumer_ack_wait_seconds", "The longest wait before a redelivery: ack_wait, or the largest back-off step.",
			func(c consumer) value { return seconds(c.Config.AckWait).ifSet() }).inDetail(),
		gauge("nats_jetstream_consumer_created_timestamp_seconds", "When the consumer was created. Restarts and updates can move it.",
			func(c consumer) value { return serverTime(c.Created) }).inDetail(),
	},
}
