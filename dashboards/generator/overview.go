package main

import "fmt"

func overviewBoard() board {
	violations := func(matcher string) string { return account.findings("invariant_violation", matcher) }
	return board{
		name: "overview", description: "Is anything lost or at risk?",
		variables: account, offersAll: true, findings: violations,
		rows: []row{
			{"Is anything lost?", []panel{
				figure{
					title: "Losses", unit: exact, alarm: "red",
					description: "Findings that mean data is lost or being skipped. Each stays for a while after its condition ends: an hour by default.",
					expr:        howMany(finding.each(violations(isLoss))),
				},
				figure{
					title: "Other findings", unit: exact, alarm: "orange",
					description: "Findings outside the loss class, such as stalled consumers, stuck replicas and unread messages evicted.",
					expr:        howMany(finding.each(violations(notLoss))),
				},
				figure{
					title: "Failing stores", unit: exact, alarm: "red",
					description: "Servers whose store cannot be written, or that report a store error themselves.",
					expr:        howMany(server.each(system.series("store_error")) + " == 1"),
				},
				figure{
					title: "Unprobed stores", unit: exact, alarm: "orange",
					description: "Servers whose store no exporter or sidecar probes. A read-only disk may go unseen there.",
					expr:        howMany(server.each(system.series("store_probed")) + " == 0"),
				},
				figure{
					title: "Servers down", unit: exact, alarm: "orange",
					description: "Servers that no exporter can read.",
					expr:        "sum(1 - " + server.each(system.series("up")) + ")",
				},
				figure{
					title: "Data age", unit: seconds,
					description: "Time since the last good read of streams, for the stalest target of any exporter. The variables do not apply.",
					expr:        `max(jetstream_exporter_data_age_seconds{read="streams"})`,
				},
				findingsTable("Losses", "Loss-class findings.", account.findings("invariant_violation_size", isLoss)),
				findingsTable("Other findings", "Findings outside the loss class.", account.findings("invariant_violation_size", notLoss)),
				graph{
					title: "Findings over time", unit: exact, width: 12,
					description: "Objects with a finding, by invariant.",
					lines:       []line{{"{{invariant}}", "count by (invariant) (" + finding.each(account.findings("invariant_violation")) + ")"}},
				},
				ranking{
					title: "Store errors", columns: server.with("reason"), value: "Failing", unit: "bool_yes_no",
					description: "Stores that fail now, and why.",
					expr:        system.series("store_error") + " == 1",
				},
			}},
			{"What is at risk?", []panel{
				ranking{
					title: "Backlogs nearest their stream's limit", columns: consumer, value: "Limit used", unit: ratio,
					description: "Share of max_msgs, max_bytes or max_age that a consumer's backlog has used. At 100% the stream removes messages that the consumer has not finished.",
					expr:        account.series("consumer_backlog_limit_ratio") + " > 0",
				},
				ranking{
					title: "Largest backlogs", columns: consumer, value: "Pending", unit: exact,
					description: "Messages not yet delivered.",
					expr:        account.series("consumer_pending_messages") + " > 0",
				},
				ranking{
					title: "Evicted before delivery", columns: consumer, value: "Messages", unit: exact,
					description: "Messages that limits removed before the consumer was handed them, since the exporter began to count.",
					expr:        account.series("consumer_evicted_messages_total") + " > 0",
				},
				ranking{
					title: "Fullest stores", columns: server, value: "Used", unit: ratio,
					description: "The highest of: the probed file system, the file store's limit and the memory store's limit.",
					expr:        fullestStore(),
				},
				ranking{
					title: "Replicas furthest behind", columns: stream.with("server"), value: "Raft entries", unit: exact,
					description: "Lag by the leader's word. A few entries are normal under load.",
					expr:        account.series("replica_lag_entries"),
				},
				ranking{
					title: "Checks without a verdict", columns: labels{"invariant"}, value: "Objects", unit: exact,
					description: "Objects that a check cannot judge now, on the exporter that has most. The variables do not apply.",
					expr:        `nats_jetstream_invariant_objects{verdict="unknown"}`,
				},
			}},
			{"Load", []panel{
				graph{
					title: "Publishing", unit: perSec,
					description: "Messages stored per second, over all streams.",
					lines:       []line{{"stored", "sum(" + stream.each(growth(account.series("stream_last_sequence"))) + ")"}},
				},
				graph{
					title: "Stored bytes", unit: bytes,
					description: "Bytes over all replicas.",
					lines: []line{
						{"file", accountTotal("account_storage_bytes")},
						{"memory", accountTotal("account_memory_bytes")},
					},
				},
				graph{
					title: "Streams and consumers", unit: count,
					description: "Ephemeral consumers are included.",
					lines: []line{
						{"streams", accountTotal("account_streams")},
						{"consumers", accountTotal("account_consumers")},
					},
				},
				ranking{
					title: "Largest streams", columns: stream, value: "Size", unit: bytes,
					description: "Bytes in one replica.",
					expr:        account.series("stream_bytes"),
				},
				ranking{
					title: "Busiest streams", columns: stream, value: "Stored", unit: perSec,
					description: "Messages stored per second.",
					expr:        growth(account.series("stream_last_sequence")),
				},
			}},
		},
	}
}

func accountTotal(name string) string { return "sum(" + account.each(account.series(name)) + ")" }

// fullestStore matches by name, because `or` would keep only the first of a server's three ratios.
func fullestStore() string {
	const ratios = "nats_jetstream_(server_file_|server_memory_)?store_usage_ratio"
	return system.selector(fmt.Sprintf("__name__=~%q", ratios))
}
