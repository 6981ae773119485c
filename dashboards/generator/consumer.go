package main

func consumerBoard() board {
	return board{
		name: "consumer", description: "One consumer: its place in the stream, its backlog and its clients.",
		variables: consumer,
		findings:  func(matcher string) string { return consumer.findings("invariant_violation", matcher) },
		rows: []row{
			{"Now", []panel{
				figure{
					title: "Ahead of its stream", unit: exact, alarm: "red",
					description: "Sequences by which the consumer is past the stream's last. It will skip that many new messages.",
					expr:        "clamp_min(" + consumer.value("consumer_sequence_drift") + ", 0)",
				},
				figure{
					title: "Evicted", unit: exact, alarm: "orange",
					description: "Messages that limits removed before delivery, since the exporter began to count.",
					expr:        consumer.value("consumer_evicted_messages_total"),
				},
				figure{title: "Pending", unit: exact, description: "Messages not yet delivered.", expr: consumer.value("consumer_pending_messages")},
				figure{
					title: "Unacknowledged", unit: exact,
					description: "Messages delivered and not yet acknowledged.",
					expr:        consumer.value("consumer_ack_pending_messages"),
				},
				figure{
					title: "Since last delivery", unit: seconds,
					description: "Not known until the first delivery after the server starts.",
					expr:        consumer.age("consumer_last_delivery_timestamp_seconds"),
				},
				figure{
					title: "Since last ack", unit: seconds,
					description: "Not known until the first acknowledgement after the server starts.",
					expr:        consumer.age("consumer_last_ack_timestamp_seconds"),
				},
				findingsTable("Findings", "Findings on this consumer and on its stream as a whole.", consumer.findings("invariant_violation_size")),
			}},
			{"Progress", []panel{
				graph{
					title: "Place in the stream", unit: exact, width: 12,
					description: "Delivered belongs between the stream's first and last. Above the last, new messages are skipped; below the first, messages may have gone unread.",
					lines: []line{
						{"stream's last", stream.value("stream_last_sequence")},
						{"delivered", consumer.value("consumer_delivered_stream_sequence")},
						{"ack floor", consumer.value("consumer_ack_floor_stream_sequence")},
						{"stream's first", stream.value("stream_first_sequence")},
					},
				},
				graph{
					title: "Throughput", unit: perSec, width: 12,
					description: "Deliveries include redeliveries. A filtered consumer is due only a part of what the stream stores.",
					lines: []line{
						{"stored in the stream", "max(" + growth(stream.series("stream_last_sequence")) + ")"},
						{"delivered", consumer.rate("consumer_deliveries_total")},
						{"evicted before delivery", consumer.rate("consumer_evicted_messages_total")},
					},
				},
				graph{
					title: "Backlog", unit: count,
					description: "Redelivered messages are among the unacknowledged ones.",
					lines: []line{
						{"pending", consumer.value("consumer_pending_messages")},
						{"unacknowledged", consumer.value("consumer_ack_pending_messages")},
						{"redelivered", consumer.value("consumer_redelivered_messages")},
					},
				},
				graph{
					title: "Limit used by the backlog", unit: ratio,
					description: "Share of the stream's max_msgs, max_bytes or max_age, if any is set. At 100% the stream removes messages that the consumer has not finished.",
					lines:       []line{{"used", consumer.value("consumer_backlog_limit_ratio")}},
				},
				graph{
					title: "Clients", unit: count,
					description: "Pull requests waiting for messages, or 1 while a push consumer has a subscriber.",
					lines: []line{
						{"waiting pulls", consumer.value("consumer_waiting_requests")},
						{"push subscriber", consumer.value("consumer_push_bound")},
					},
				},
			}},
		},
	}
}
