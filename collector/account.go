package collector

import (
	"github.com/jetstream-exporter/jetstream-exporter/collector/report"
	"github.com/jetstream-exporter/jetstream-exporter/collector/snapshot"
)

const accountArea = "Accounts"

type account = *report.Account

var accounts = &table[account]{
	area: accountArea,
	rows: func(s *scrape) []account { return pointers(s.Accounts) },
	labels: []label[account]{
		{"system", func(a account) string { return a.System }},
		{"account", func(a account) string { return a.ID }},
	},
	families: []family[account]{
		info("nats_jetstream_account_info", "The account's name. In operator mode the account label is its public key.", always[account],
			label[account]{"account_name", func(a account) string { return a.Name }}),
		gauge("nats_jetstream_account_memory_bytes", "Bytes in the account's memory streams, over all replicas.",
			func(a account) value { return count(a.Memory) }),
		gauge("nats_jetstream_account_max_memory_bytes", "Limit on the bytes in the account's memory streams.",
			func(a account) value { return count(a.MaxMemory).ifSet() }),
		gauge("nats_jetstream_account_memory_usage_ratio", "Bytes in memory streams as a share of the account's limit.",
			func(a account) value { return ratio(a.Memory, a.MaxMemory) }),
		gauge("nats_jetstream_account_storage_bytes", "Bytes in the account's file streams, over all replicas.",
			func(a account) value { return count(a.Storage) }),
		gauge("nats_jetstream_account_max_storage_bytes", "Limit on the bytes in the account's file streams.",
			func(a account) value { return count(a.MaxStorage).ifSet() }),
		gauge("nats_jetstream_account_storage_usage_ratio", "Bytes in file streams as a share of the account's limit.",
			func(a account) value { return ratio(a.Storage, a.MaxStorage) }),
		gauge("nats_jetstream_account_streams", "Streams in the account.",
			func(a account) value { return count(a.StreamCount) }),
		gauge("nats_jetstream_account_max_streams", "Limit on the account's streams. Only a plain account sees it.",
			func(a account) value { return count(a.MaxStreams).ifSet() }),
		gauge("nats_jetstream_account_stream_usage_ratio", "Streams as a share of the account's limit.",
			func(a account) value { return ratio(uint64(a.StreamCount), a.MaxStreams) }),
		gauge("nats_jetstream_account_stream_replicas", "Replicas of the account's streams.",
			func(a account) value { return count(a.ReplicaCount) }),
		gauge("nats_jetstream_account_consumers", "Consumers in the account.",
			func(a account) value { return count(a.ConsumerCount) }),
		gauge("nats_jetstream_account_max_consumers", "The account's limit on the consumers of one stream. Only a plain account sees it.",
			func(a account) value { return count(a.MaxConsumers).ifSet() }),
		counter("nats_jetstream_account_api_requests_total", "The account's JetStream API requests.",
			func(a account) value { return count(a.APITotal) }),
		counter("nats_jetstream_account_api_errors_total", "The account's JetStream API requests that were answered with an error.",
			func(a account) value { return count(a.APIErrors) }),
	},
}

type tier struct {
	account account
	*snapshot.Tier
}

var tiers = &table[tier]{
	area: accountArea,
	rows: func(s *scrape) []tier {
		return flatten(s.Accounts, func(a account) []snapshot.Tier { return a.Tiers },
			func(a account, t *snapshot.Tier) tier { return tier{a, t} })
	},
	labels: []label[tier]{
		{"system", func(t tier) string { return t.account.System }},
		{"account", func(t tier) string { return t.account.ID }},
		{"tier", func(t tier) string { return t.Name }},
	},
	families: []family[tier]{
		gauge("nats_jetstream_account_tier_memory_bytes", "Bytes in the memory streams of one tier, such as R3. Only a plain account sees tiers.",
			func(t tier) value { return count(t.Memory) }),
		gauge("nats_jetstream_account_tier_max_memory_bytes", "Limit on the bytes in the tier's memory streams.",
			func(t tier) value { return count(t.MaxMemory).ifSet() }),
		gauge("nats_jetstream_account_tier_memory_usage_ratio", "Bytes in memory streams as a share of the tier's limit.",
			func(t tier) value { return ratio(t.Memory, t.MaxMemory) }),
		gauge("nats_jetstream_account_tier_storage_bytes", "Bytes in the file streams of one tier.",
			func(t tier) value { return count(t.Storage) }),
		gauge("nats_jetstream_account_tier_max_storage_bytes", "Limit on the bytes in the tier's file streams.",
			func(t tier) value { return count(t.MaxStorage).ifSet() }),
		gauge("nats_jetstream_account_tier_storage_usage_ratio", "Bytes in file streams as a share of the tier's limit.",
			func(t tier) value { return ratio(t.Storage, t.MaxStorage) }),
	},
}
