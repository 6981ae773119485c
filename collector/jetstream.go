package collector

var serverJetStreams = &table[server]{
	area: "JetStream on each server",
	rows: func(s *scrape) []server {
		return serverRows(s, func(s server) bool { return s.seen() && !s.jsz.Disabled })
	},
	labels: serverLabels,
	families: []family[server]{
		gauge("nats_jetstream_server_memory_store_bytes", "Bytes in memory streams.",
			func(s server) value { return count(s.jsz.Memory) }),
		gauge("nats_jetstream_server_memory_store_reserved_bytes", "Bytes that memory streams reserve through max_bytes.",
			func(s server) value { return count(s.jsz.ReservedMemory) }),
		gauge("nats_jetstream_server_memory_store_max_bytes", "Limit on the bytes in memory streams.",
			func(s server) value { return count(s.jsz.MaxMemory).ifSet() }),
		gauge("nats_jetstream_server_memory_store_usage_ratio", "Bytes in memory streams as a share of their limit.",
			func(s server) value { return ratio(s.jsz.Memory, s.jsz.MaxMemory) }),
		gauge("nats_jetstream_server_memory_promised_ratio", "The sum of max_bytes over memory streams, as a share of what the server can hold: the lower of the memory store's limit and GOMEMLIMIT. Above 1 they cannot all fill.",
			func(s server) value { return ratio(s.MemoryPromised, lowerLimit(s.jsz.MaxMemory, s.varz.MemoryLimit)) }),
		gauge("nats_jetstream_server_unbounded_memory_streams", "Memory streams without max_bytes.",
			func(s server) value { return count(s.UnboundedMemoryStreams) }),

		gauge("nats_jetstream_server_file_store_bytes", "Bytes in file streams.",
			func(s server) value { return count(s.jsz.Storage) }),
		gauge("nats_jetstream_server_file_store_reserved_bytes", "Bytes that file streams reserve through max_bytes.",
			func(s server) value { return count(s.jsz.ReservedStorage) }),
		gauge("nats_jetstream_server_file_store_max_bytes", "Limit on the bytes in file streams.",
			func(s server) value { return count(s.jsz.MaxStorage).ifSet() }),
		gauge("nats_jetstream_server_file_store_usage_ratio", "Bytes in file streams as a share of their limit.",
			func(s server) value { return ratio(s.jsz.Storage, s.jsz.MaxStorage) }),
		gauge("nats_jetstream_server_sync_interval_seconds", "How often the server syncs its files to disk.",
			func(s server) value { return seconds(s.jsz.SyncInterval).ifSet() }),

		gauge("nats_jetstream_server_accounts", "Accounts with JetStream.",
			func(s server) value { return count(s.jsz.Accounts) }),
		gauge("nats_jetstream_server_streams", "Stream replicas on the server.",
			func(s server) value { return count(s.jsz.Streams) }),
		gauge("nats_jetstream_server_consumers", "Consumer replicas on the server.",
			func(s server) value { return count(s.jsz.Consumers) }),
		gauge("nats_jetstream_server_stream_leaders", "Streams that the server leads.",
			func(s server) value { return count(s.StreamLeaders) }),
		gauge("nats_jetstream_server_consumer_leaders", "Consumers that the server leads.",
			func(s server) value { return count(s.ConsumerLeaders) }),
		gauge("nats_jetstream_server_messages", "Messages in the server's stream replicas.",
			func(s server) value { return count(s.jsz.Messages) }),
		gauge("nats_jetstream_server_message_bytes", "Bytes in the server's stream replicas.",
			func(s server) value { return count(s.jsz.Bytes) }),

		gauge("nats_jetstream_server_ha_assets", "Raft groups on the server, the meta group included.",
			func(s server) value { return count(s.jsz.HAAssets) }),
		gauge("nats_jetstream_server_max_ha_assets", "Limit on Raft groups.",
			func(s server) value { return count(s.jsz.MaxHAAssets).ifSet() }),
		gauge("nats_jetstream_server_ha_asset_usage_ratio", "Raft groups as a share of their limit.",
			func(s server) value { return ratio(s.jsz.HAAssets, s.jsz.MaxHAAssets) }),
		gauge("nats_jetstream_server_max_ack_pending_messages", "Server-wide limit on a consumer's max_ack_pending.",
			func(s server) value { return count(s.jsz.MaxAckPending).ifSet() }),
		gauge("nats_jetstream_server_default_max_consumers", "Limit on the consumers of a stream that sets none.",
			func(s server) value { return count(s.jsz.DefaultMaxConsumers).ifSet() }),

		gauge("nats_jetstream_server_api_level", "The JetStream API level, from nats-server 2.11.",
			func(s server) value { return count(s.jsz.APILevel).ifSet() }),
		counter("nats_jetstream_server_api_requests_total", "JetStream API requests.",
			func(s server) value { return count(s.jsz.APITotal) }),
		counter("nats_jetstream_server_api_errors_total", "JetStream API requests that were answered with an error. Failed publishes are not among them.",
			func(s server) value { return count(s.jsz.APIErrors) }),
		gauge("nats_jetstream_server_api_inflight_requests", "JetStream API requests being served.",
			func(s server) value { return count(s.jsz.APIInflight) }),

		gauge("nats_jetstream_server_meta_pending_operations", "Operations queued for the meta group on this server.",
			func(s server) value { return count(s.jsz.Meta.Pending).when(s.jsz.Clustered) }),
		gauge("nats_jetstream_server_meta_pending_requests", "Queued API requests other than info requests. 0 before nats-server 2.14.",
			func(s server) value { return count(s.jsz.Meta.PendingRequests).when(s.jsz.Clustered) }),
		gauge("nats_jetstream_server_meta_pending_infos", "Queued info requests. 0 before nats-server 2.14.",
			func(s server) value { return count(s.jsz.Meta.PendingInfos).when(s.jsz.Clustered) }),
		gauge("nats_jetstream_server_meta_snapshot_pending_entries", "Entries of the meta log since its last snapshot.",
			func(s server) value { return count(s.jsz.Meta.SnapshotPendingEntries).when(s.jsz.Clustered) }),
		gauge("nats_jetstream_server_meta_snapshot_pending_bytes", "Bytes of the meta log since its last snapshot.",
			func(s server) value { return count(s.jsz.Meta.SnapshotPendingBytes).when(s.jsz.Clustered) }),
		gauge("nats_jetstream_server_meta_snapshot_timestamp_seconds", "When the last snapshot of the meta log was taken.",
			func(s server) value { return serverTime(s.jsz.Meta.SnapshotAt) }),
		gauge("nats_jetstream_server_meta_snapshot_duration_seconds", "How long that snapshot took.",
			func(s server) value { return seconds(s.jsz.Meta.SnapshotTook).ifSet() }),
	},
}

// lowerLimit is the tighter of two limits, where 0 is none.
func lowerLimit(a, b uint64) uint64 {
	if a == 0 || b == 0 {
		return max(a, b)
	}
	return min(a, b)
}
