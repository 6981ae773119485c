package main

func serverBoard() board {
	return board{
		name: "server", description: "One server: its store, memory, traffic and part in the cluster.",
		variables: server,
		findings:  func(matcher string) string { return server.findings("invariant_violation", matcher) },
		rows: []row{
			{"Now", []panel{
				figure{
					title: "Down", unit: "bool_yes_no", alarm: "red",
					description: "Yes if no exporter can read the server.",
					expr:        "1 - " + server.value("up"),
				},
				figure{
					title: "Unhealthy", unit: "bool_yes_no", alarm: "red",
					description: "The server's own word, from /healthz. It can call itself healthy while it loses data.",
					expr:        "1 - " + server.value("server_healthy"),
				},
				figure{
					title: "Store failing", unit: "bool_yes_no", alarm: "red",
					description: "Yes if the store cannot be written, or the server reports a store error.",
					expr:        server.value("store_error"),
				},
				figure{
					title: "Store unprobed", unit: "bool_yes_no", alarm: "orange",
					description: "Yes if no exporter or sidecar probes the store. A read-only disk may then go unseen.",
					expr:        "1 - " + server.value("store_probed"),
				},
				figure{title: "Uptime", unit: seconds, description: "Time since the server started.", expr: server.age("server_start_timestamp_seconds")},
				figure{title: "Restarts", unit: exact, description: "Restarts that the exporter has seen.", expr: server.value("server_restarts_total")},
				findingsTable("Findings", "Findings that name this server, and those of its system that name none.", server.findings("invariant_violation_size")),
			}},
			{"Store", []panel{
				graph{
					title: "Store errors", unit: "bool_yes_no",
					description: "When the store failed, and why. Empty if it did not.",
					lines:       []line{{"{{reason}}", labels{"reason"}.each(server.series("store_error")) + " == 1"}},
				},
				graph{
					title: "File store", unit: bytes,
					description: "Reserved is the sum of the streams' max_bytes. Free space comes from the probe.",
					lines: []line{
						{"used", server.value("server_file_store_bytes")},
						{"reserved", server.value("server_file_store_reserved_bytes")},
						{"limit", server.value("server_file_store_max_bytes")},
						{"free on disk", server.value("store_free_bytes")},
					},
				},
				graph{
					title: "Memory store", unit: bytes,
					description: "Reserved is the sum of the streams' max_bytes.",
					lines: []line{
						{"used", server.value("server_memory_store_bytes")},
						{"reserved", server.value("server_memory_store_reserved_bytes")},
						{"limit", server.value("server_memory_store_max_bytes")},
					},
				},
			}},
			{"Process", []panel{
				graph{
					title: "Memory", unit: bytes, description: "Resident memory beside GOMEMLIMIT, if it is set.",
					lines: []line{{"resident", server.value("server_memory_bytes")}, {"limit", server.value("server_memory_limit_bytes")}},
				},
				graph{
					title: "CPU", unit: ratio, description: "CPU in use as a share of GOMAXPROCS.",
					lines: []line{{"used", server.value("server_cpu_usage_ratio")}},
				},
				graph{
					title: "Clients", unit: count, description: "Open connections and subscriptions.",
					lines: []line{{"connections", server.value("server_connections")}, {"subscriptions", server.value("server_subscriptions")}},
				},
				graph{
					title: "Messages", unit: perSec, description: "Over all connections, routes included.",
					lines: []line{{"received", server.rate("server_received_messages_total")}, {"sent", server.rate("server_sent_messages_total")}},
				},
				graph{
					title: "Bytes", unit: byteRate, description: "Over all connections, routes included.",
					lines: []line{{"received", server.rate("server_received_bytes_total")}, {"sent", server.rate("server_sent_bytes_total")}},
				},
				graph{
					title: "Slow consumers", unit: perSec, description: "Connections that could not keep up with what was sent to them.",
					lines: []line{{"slow", server.rate("server_slow_consumers_total")}},
				},
			}},
			{"JetStream", []panel{
				graph{
					title: "API", unit: perSec, description: "JetStream API requests. Failed publishes are not among the errors.",
					lines: []line{{"requests", server.rate("server_api_requests_total")}, {"errors", server.rate("server_api_errors_total")}},
				},
				graph{
					title: "Replicas and leaders", unit: count, description: "What the server holds, and how much of it it leads.",
					lines: []line{
						{"streams", server.value("server_streams")},
						{"streams led", server.value("server_stream_leaders")},
						{"consumers", server.value("server_consumers")},
						{"consumers led", server.value("server_consumer_leaders")},
					},
				},
				graph{
					title: "Meta group", unit: count, description: "Leading is 1 while this server leads. Lag is in Raft entries, while it follows. Empty on a standalone server.",
					lines: []line{
						{"members", system.value("meta_members")},
						{"leading", server.value("meta_leader_info")},
						{"lag", server.value("meta_peer_lag_entries")},
					},
				},
			}},
		},
	}
}
