package main

func streamBoard() board {
	perServer := func(name string) []line { return []line{{"{{server}}", server.each(stream.series(name))}} }
	leaders := func(name string) []line {
		return []line{{"{{consumer}}", labels{"consumer"}.leading(stream.series(name))}}
	}
	origin := labels{"kind", "origin", "origin_api", "filter"}
	return board{
		name: "stream", description: "One stream: its range, limits, consumers, replicas and origins.",
		variables: stream,
		findings:  func(matcher string) string { return stream.series("invariant_violation", matcher) },
		rows: []row{
			{"Now", []panel{
				figure{
					title: "Losses", unit: exact, alarm: "red",
					description: "Loss-class findings on this stream and its consumers.",
					expr:        howMany(finding.each(stream.series("invariant_violation", isLoss))),
				},
				figure{title: "Messages", unit: exact, description: "Messages in the stream.", expr: stream.value("stream_messages")},
				figure{title: "Size", unit: bytes, description: "Bytes in one replica.", expr: stream.value("stream_bytes")},
				figure{title: "Consumers", unit: exact, description: "Ephemeral ones are included.", expr: stream.value("stream_consumers")},
				figure{
					title: "Oldest message", unit: seconds,
					description: "Its age. An empty stream has none.",
					expr:        stream.age("stream_first_message_timestamp_seconds"),
				},
				figure{
					title: "Limit used", unit: ratio,
					description: "Share of max_msgs or max_bytes, if either is set. A stream that discards old messages normally sits at 100%.",
					expr:        stream.value("stream_usage_ratio"),
				},
				findingsTable("Findings", "Findings on this stream and its consumers.", stream.series("invariant_violation_size")),
			}},
			{"Contents", []panel{
				graph{
					title: "Sequences", unit: exact, width: 12,
					description: "The stream's range, and its furthest consumer. The last sequence never falls, and no consumer passes it, unless data was lost or the stream was replaced.",
					lines: []line{
						{"last", stream.value("stream_last_sequence")},
						{"first", stream.value("stream_first_sequence")},
						{"furthest consumer", stream.value("consumer_delivered_stream_sequence")},
					},
				},
				graph{
					title: "Publishing", unit: perSec, width: 12,
					description: "Messages stored per second.",
					lines:       []line{{"stored", "max(" + growth(stream.series("stream_last_sequence")) + ")"}},
				},
				graph{
					title: "Messages", unit: count, description: "Messages beside max_msgs, if it is set.",
					lines: []line{{"messages", stream.value("stream_messages")}, {"limit", stream.value("stream_max_messages")}},
				},
				graph{
					title: "Size", unit: bytes, description: "Bytes in one replica beside max_bytes, if it is set.",
					lines: []line{{"size", stream.value("stream_bytes")}, {"limit", stream.value("stream_max_bytes")}},
				},
				graph{
					title: "Age", unit: seconds, description: "Ages of the oldest and newest message beside max_age, if it is set.",
					lines: []line{
						{"oldest", stream.age("stream_first_message_timestamp_seconds")},
						{"newest", stream.age("stream_last_message_timestamp_seconds")},
						{"limit", stream.value("stream_max_age_seconds")},
					},
				},
			}},
			{"Consumers", []panel{
				ranking{
					title: "Backlogs", columns: consumer, value: "Pending", unit: exact,
					description: "Messages not yet delivered.",
					expr:        stream.series("consumer_pending_messages"),
				},
				graph{
					title: "Largest backlogs", unit: count, width: 12, lines: leaders("consumer_pending_messages"),
					description: "Messages not yet delivered, for the consumers with most at the end of the time range.",
				},
				graph{
					title: "Unacknowledged", unit: count, lines: leaders("consumer_ack_pending_messages"),
					description: "Messages delivered and not yet acknowledged, for the consumers with most at the end of the time range.",
				},
				graph{
					title: "Limit used by backlogs", unit: ratio, lines: leaders("consumer_backlog_limit_ratio"),
					description: "At 100% the stream removes messages that the consumer has not finished. Shown for the highest at the end of the time range.",
				},
				graph{
					title: "Evicted before delivery", unit: count, lines: leaders("consumer_evicted_messages_total"),
					description: "Running count of messages that limits removed before delivery, for the consumers with most at the end of the time range.",
				},
			}},
			{"Replicas", []panel{
				graph{
					title: "Leader", unit: "bool_yes_no", width: 12, lines: perServer("stream_leader_info"),
					description: "The server that leads the stream. A gap means that none was in sight.",
				},
				graph{
					title: "Messages in each replica", unit: exact, width: 12, lines: perServer("replica_messages"),
					description: "By each server's own word. On a quiet stream they must agree.",
				},
				graph{
					title: "Sequence drift", unit: exact, width: 12, lines: perServer("replica_sequence_drift"),
					description: "The replica's last sequence minus the leader's. Servers are read moments apart, so it flutters under load.",
				},
				graph{
					title: "Raft lag", unit: count, width: 12, lines: perServer("replica_lag_entries"),
					description: "Entries that the replica is behind, by the leader's word.",
				},
			}},
			{"Mirror and sources", []panel{
				graph{
					title: "Origin lag", unit: count, width: 12,
					description: "Messages yet to be copied, by the stream's own word. It may say 0 while stalled: the mirror_stalled finding compares with the origin.",
					lines:       []line{{"{{origin}} {{filter}}", origin.leading(stream.series("origin_lag_messages"))}},
				},
				graph{
					title: "Origin silence", unit: seconds, width: 12,
					description: "Time since the stream heard from its origin.",
					lines:       []line{{"{{origin}} {{filter}}", origin.leading(stream.series("origin_silence_seconds"))}},
				},
			}},
		},
	}
}
