package collector

import (
	"maps"
	"slices"

	"github.com/jetstream-exporter/jetstream-exporter/collector/report"
	"github.com/jetstream-exporter/jetstream-exporter/collector/snapshot"
)

const serverArea = "Servers"

type server struct {
	*report.Server
	// varz and jsz are nil while the server is down.
	varz *snapshot.Server
	jsz  *snapshot.JetStream
	// part is a kind of connection or a path, in the tables that split a server by one.
	part string
}

func serverRows(s *scrape, keep func(server) bool) (rows []server) {
	for i := range s.Servers {
		row := server{Server: &s.Servers[i]}
		if row.Up() {
			row.varz, row.jsz = &row.Snapshot.Server, &row.Snapshot.JetStream
		}
		if keep(row) {
			rows = append(rows, row)
		}
	}
	return rows
}

// seen reports whether the server's own figures are known. A plain account sees none.
func (s server) seen() bool { return s.Up() && !s.Snapshot.AccountView }

func serverPartRows(s *scrape, parts func(server) []string) (rows []server) {
	for _, row := range serverRows(s, server.seen) {
		for _, row.part = range parts(row) {
			rows = append(rows, row)
		}
	}
	return rows
}

var serverLabels = []label[server]{
	{"system", func(s server) string { return s.System }},
	{"server", func(s server) string { return s.Name }},
}

var servers = &table[server]{
	area:   serverArea,
	rows:   func(s *scrape) []server { return serverRows(s, always) },
	labels: serverLabels,
	families: []family[server]{
		gauge("nats_jetstream_up", "1 if the server answered its last read, else 0. Its address stands in until its name is known.",
			func(s server) value { return flag(s.Up()) }),
		info("nats_jetstream_server_info", "What the server is. Through a plain account, it is the server connected to.", server.Up,
			label[server]{"version", func(s server) string { return s.varz.Version }},
			label[server]{"nats_cluster", func(s server) string { return s.varz.Cluster }},
			label[server]{"domain", func(s server) string { return s.jsz.Domain }},
			label[server]{"server_id", func(s server) string { return s.varz.ID }}),
		counter("nats_jetstream_server_restarts_total", "Restarts of the server that the exporter has seen.",
			func(s server) value { return count(s.Restarts).when(s.seen() || !s.Up()) }),
	},
}

var serverProcesses = &table[server]{
	area:   serverArea,
	rows:   func(s *scrape) []server { return serverRows(s, server.seen) },
	labels: serverLabels,
	families: []family[server]{
		gauge("nats_jetstream_server_healthy", "1 if the form of /healthz that changes nothing says ok, else 0.",
			func(s server) value {
				state := s.Snapshot.Health.State
				return flag(state == snapshot.HealthOK).when(state != snapshot.HealthUnknown)
			}),
		gauge("nats_jetstream_server_enabled", "1 if JetStream is running on the server, else 0.",
			func(s server) value { return flag(!s.jsz.Disabled) }),
		gauge("nats_jetstream_server_start_timestamp_seconds", "When the server started.",
			func(s server) value { return serverTime(s.varz.Start) }),
		gauge("nats_jetstream_server_config_load_timestamp_seconds", "When the server last loaded its configuration.",
			func(s server) value { return serverTime(s.varz.ConfigLoaded) }),
		gauge("nats_jetstream_server_certificate_expiry_timestamp_seconds", "When the server's TLS certificate expires, on versions that say.",
			func(s server) value { return serverTime(s.varz.CertificateExpiry) }),

		gauge("nats_jetstream_server_memory_bytes", "Resident memory of the server process.",
			func(s server) value { return count(s.varz.Memory) }),
		gauge("nats_jetstream_server_memory_limit_bytes", "The server's GOMEMLIMIT.",
			func(s server) value { return count(s.varz.MemoryLimit).ifSet() }),
		gauge("nats_jetstream_server_memory_usage_ratio", "Resident memory as a share of GOMEMLIMIT.",
			func(s server) value { return ratio(s.varz.Memory, s.varz.MemoryLimit) }),
		gauge("nats_jetstream_server_cpu_cores_used", "CPU that the server is using, in cores.",
			func(s server) value { return ratio(s.varz.CPUPercent, 100) }),
		gauge("nats_jetstream_server_cpu_usage_ratio", "CPU in use as a share of GOMAXPROCS.",
			func(s server) value { return ratio(s.varz.CPUPercent, 100*float64(s.varz.MaxProcs)) }),
		gauge("nats_jetstream_server_cpu_cores", "Cores of the server's machine.",
			func(s server) value { return count(s.varz.Cores) }),
		gauge("nats_jetstream_server_gomaxprocs", "The server's GOMAXPROCS.",
			func(s server) value { return count(s.varz.MaxProcs).ifSet() }),

		gauge("nats_jetstream_server_connections", "Open client connections.",
			func(s server) value { return count(s.varz.Connections) }),
		gauge("nats_jetstream_server_max_connections", "Limit on client connections.",
			func(s server) value { return count(s.varz.MaxConnections).ifSet() }),
		gauge("nats_jetstream_server_connection_usage_ratio", "Client connections as a share of their limit.",
			func(s server) value { return ratio(s.varz.Connections, s.varz.MaxConnections) }),
		counter("nats_jetstream_server_accepted_connections_total", "Client connections accepted.",
			func(s server) value { return count(s.varz.TotalConnections) }),
		gauge("nats_jetstream_server_subscriptions", "Subscriptions.",
			func(s server) value { return count(s.varz.Subscriptions) }),
		gauge("nats_jetstream_server_max_subscriptions", "Limit on the subscriptions of one connection.",
			func(s server) value { return count(s.varz.MaxSubscriptions).ifSet() }),
		gauge("nats_jetstream_server_routes", "Route connections. There can be several to one server.",
			func(s server) value { return count(s.varz.Routes) }),
		gauge("nats_jetstream_server_remotes", "Other servers of the cluster that this one has routes to.",
			func(s server) value { return count(s.varz.Remotes) }),
		gauge("nats_jetstream_server_leafnodes", "Leaf node connections.",
			func(s server) value { return count(s.varz.Leafnodes) }),
		gauge("nats_jetstream_server_configured_gateways", "Remote clusters in the server's gateway configuration.",
			func(s server) value { return count(len(s.varz.Gateways)) }),
		gauge("nats_jetstream_server_max_payload_bytes", "Limit on the size of a message.",
			func(s server) value { return count(s.varz.MaxPayload).ifSet() }),
		gauge("nats_jetstream_server_max_pending_bytes", "Limit on the bytes buffered for one connection.",
			func(s server) value { return count(s.varz.MaxPending).ifSet() }),

		counter("nats_jetstream_server_received_messages_total", "Messages received, over all connections.",
			func(s server) value { return count(s.varz.Traffic.InMessages) }),
		counter("nats_jetstream_server_received_bytes_total", "Bytes received, over all connections.",
			func(s server) value { return count(s.varz.Traffic.InBytes) }),
		counter("nats_jetstream_server_sent_messages_total", "Messages sent, over all connections.",
			func(s server) value { return count(s.varz.Traffic.OutMessages) }),
		counter("nats_jetstream_server_sent_bytes_total", "Bytes sent, over all connections.",
			func(s server) value { return count(s.varz.Traffic.OutBytes) }),
		counter("nats_jetstream_server_client_received_messages_total", "Messages received from clients. Absent until the server reports client traffic.",
			func(s server) value { return s.clientTraffic(s.varz.ClientTraffic.InMessages) }),
		counter("nats_jetstream_server_client_received_bytes_total", "Bytes received from clients. Absent until the server reports client traffic.",
			func(s server) value { return s.clientTraffic(s.varz.ClientTraffic.InBytes) }),
		counter("nats_jetstream_server_client_sent_messages_total", "Messages sent to clients. Absent until the server reports client traffic.",
			func(s server) value { return s.clientTraffic(s.varz.ClientTraffic.OutMessages) }),
		counter("nats_jetstream_server_client_sent_bytes_total", "Bytes sent to clients. Absent until the server reports client traffic.",
			func(s server) value { return s.clientTraffic(s.varz.ClientTraffic.OutBytes) }),

		counter("nats_jetstream_server_slow_consumers_total", "Times that a connection could not keep up with what was sent to it.",
			func(s server) value { return count(s.varz.SlowConsumers) }),
		counter("nats_jetstream_server_stale_connections_total", "Connections closed for not answering pings.",
			func(s server) value { return count(s.varz.StaleConnections) }),
		counter("nats_jetstream_server_stalled_clients_total", "Times that a publisher was held back for a slow receiver.",
			func(s server) value { return count(s.varz.StalledClients) }),
		counter("nats_jetstream_server_pinned_account_failures_total", "Logins refused because their account is not pinned.",
			func(s server) value { return count(s.varz.PinnedAccountFailures) }),

		gauge("nats_jetstream_server_disk_waiters", "Operations waiting now for one of the server's disk slots.",
			func(s server) value { return count(s.varz.DiskWaits.Waiters) }),
		counter("nats_jetstream_server_disk_waits_total", "Operations that had to wait for a disk slot.",
			func(s server) value { return count(s.varz.DiskWaits.Waits) }),
		counter("nats_jetstream_server_disk_wait_seconds_total", "Time spent waiting for a disk slot.",
			func(s server) value { return seconds(s.varz.DiskWaits.Total) }),
		gauge("nats_jetstream_server_disk_longest_wait_seconds", "The longest wait for a disk slot.",
			func(s server) value { return seconds(s.varz.DiskWaits.Longest) }),
	},
}

// clientTraffic is absent on versions that do not count clients apart.
func (s server) clientTraffic(n uint64) value {
	return count(n).when(s.varz.ClientTraffic != snapshot.Traffic{})
}

func (s server) ofKind(by snapshot.ByConnectionKind) value {
	return count(map[string]uint64{"client": by.Clients, "route": by.Routes, "gateway": by.Gateways, "leaf": by.Leafs}[s.part])
}

var serverConnectionKinds = &table[server]{
	area: serverArea,
	rows: func(s *scrape) []server {
		return serverPartRows(s, func(server) []string { return []string{"client", "gateway", "leaf", "route"} })
	},
	labels: append(slices.Clip(serverLabels), label[server]{"kind", func(s server) string { return s.part }}),
	families: []family[server]{
		counter("nats_jetstream_server_slow_consumers_by_kind_total", "Slow consumers by kind of connection: client, route, gateway or leaf.",
			func(s server) value { return s.ofKind(s.varz.SlowConsumersBy) }),
		counter("nats_jetstream_server_stale_connections_by_kind_total", "Stale connections by kind: client, route, gateway or leaf.",
			func(s server) value { return s.ofKind(s.varz.StaleConnectionsBy) }),
	},
}

var serverPaths = &table[server]{
	area: serverArea,
	rows: func(s *scrape) []server {
		return serverPartRows(s, func(s server) []string { return slices.Sorted(maps.Keys(s.varz.HTTPRequests)) })
	},
	labels: append(slices.Clip(serverLabels), label[server]{"path", func(s server) string { return s.part }}),
	families: []family[server]{
		counter("nats_jetstream_server_monitor_requests_total", "Requests to the monitoring port.",
			func(s server) value { return count(s.varz.HTTPRequests[s.part]) }),
	},
}
