package wire

import (
	"io"
	"time"

	"github.com/jetstream-exporter/jetstream-exporter/collector/snapshot"
)

// Varz is a reply of /varz or VARZ.
type Varz struct {
	snapshot.Server
	// HasJetStream is false where JetStream is not configured, and may be after it has shut down.
	HasJetStream bool
}

type varz struct {
	ID      string `json:"server_id"`
	Name    string `json:"server_name"`
	Version string `json:"version"`
	Cluster struct {
		Name string `json:"name"`
	} `json:"cluster"`
	Gateway struct {
		Gateways []struct {
			Name string `json:"name"`
		} `json:"gateways"`
	} `json:"gateway"`
	JetStream struct {
		Config *struct{} `json:"config"`
	} `json:"jetstream"`

	Start             time.Time `json:"start"`
	Now               time.Time `json:"now"`
	ConfigLoaded      time.Time `json:"config_load_time"`
	CertificateExpiry time.Time `json:"tls_cert_not_after"`

	Memory      int64   `json:"mem"`
	MemoryLimit int64   `json:"gomemlimit"`
	CPU         float64 `json:"cpu"`
	Cores       uint64  `json:"cores"`
	MaxProcs    uint64  `json:"gomaxprocs"`

	Connections      uint64 `json:"connections"`
	TotalConnections uint64 `json:"total_connections"`
	MaxConnections   int64  `json:"max_connections"`
	Subscriptions    uint64 `json:"subscriptions"`
	MaxSubscriptions int64  `json:"max_subscriptions"`
	Routes           uint64 `json:"routes"`
	Remotes          uint64 `json:"remotes"`
	Leafnodes        uint64 `json:"leafnodes"`
	MaxPayload       int64  `json:"max_payload"`
	MaxPending       int64  `json:"max_pending"`

	InMessages        uint64 `json:"in_msgs"`
	InBytes           uint64 `json:"in_bytes"`
	OutMessages       uint64 `json:"out_msgs"`
	OutBytes          uint64 `json:"out_bytes"`
	InClientMessages  uint64 `json:"in_client_msgs"`
	InClientBytes     uint64 `json:"in_client_bytes"`
	OutClientMessages uint64 `json:"out_client_msgs"`
	OutClientBytes    uint64 `json:"out_client_bytes"`

	SlowConsumers         uint64           `json:"slow_consumers"`
	StaleConnections      uint64           `json:"stale_connections"`
	StalledClients        uint64           `json:"stalled_clients"`
	SlowConsumersBy       byConnectionKind `json:"slow_consumer_stats"`
	StaleConnectionsBy    byConnectionKind `json:"stale_connection_stats"`
	PinnedAccountFailures uint64           `json:"pinned_account_fails"`
	DiskWaits             struct {
		Waiters int64  `json:"waiters"`
		Waits   uint64 `json:"waits"`
		Total   uint64 `json:"wait_time"`
		Longest uint64 `json:"max_wait_time"`
	} `json:"disk_io_wait_stats"`
	HTTPRequests map[string]uint64 `json:"http_req_stats"`
}

type byConnectionKind struct {
	Clients  uint64 `json:"clients"`
	Routes   uint64 `json:"routes"`
	Gateways uint64 `json:"gateways"`
	Leafs    uint64 `json:"leafs"`
}

// Varz decodes a reply.
func (d *Decoder) Varz(r io.Reader, packing Packing) (Varz, error) {
	v, _, err := small[varz](d, r, packing)
	if err != nil {
		return Varz{}, err
	}
	if v.ID == "" || v.Version == "" {
		return Varz{}, Error("the reply is JSON, but not what /varz gives")
	}
	return Varz{v.convert(), v.JetStream.Config != nil}, nil
}

func (v varz) convert() snapshot.Server {
	server := snapshot.Server{
		ID: v.ID, Name: v.Name, Version: v.Version, Cluster: v.Cluster.Name,

		Start: snapshot.TimeOf(v.Start), Now: snapshot.TimeOf(v.Now),
		ConfigLoaded: snapshot.TimeOf(v.ConfigLoaded), CertificateExpiry: snapshot.TimeOf(v.CertificateExpiry),

		Memory: unsigned(v.Memory), MemoryLimit: unsigned(v.MemoryLimit),
		CPUPercent: v.CPU, Cores: v.Cores, MaxProcs: v.MaxProcs,

		Connections: v.Connections, TotalConnections: v.TotalConnections, MaxConnections: unsigned(v.MaxConnections),
		Subscriptions: v.Subscriptions, MaxSubscriptions: unsigned(v.MaxSubscriptions),
		Routes: v.Routes, Remotes: v.Remotes, Leafnodes: v.Leafnodes,
		MaxPayload: unsigned(v.MaxPayload), MaxPending: unsigned(v.MaxPending),

		Traffic: snapshot.Traffic{InMessages: v.InMessages, InBytes: v.InBytes, OutMessages: v.OutMessages, OutBytes: v.OutBytes},
		ClientTraffic: snapshot.Traffic{
			InMessages: v.InClientMessages, InBytes: v.InClientBytes, OutMessages: v.OutClientMessages, OutBytes: v.OutClientBytes,
		},

		SlowConsumers: v.SlowConsumers, StaleConnections: v.StaleConnections, StalledClients: v.StalledClients,
		SlowConsumersBy:       snapshot.ByConnectionKind(v.SlowConsumersBy),
		StaleConnectionsBy:    snapshot.ByConnectionKind(v.StaleConnectionsBy),
		PinnedAccountFailures: v.PinnedAccountFailures,
		DiskWaits: snapshot.DiskWaits{
			Waiters: unsigned(v.DiskWaits.Waiters), Waits: v.DiskWaits.Waits,
			Total: time.Duration(v.DiskWaits.Total), Longest: time.Duration(v.DiskWaits.Longest),
		},
		HTTPRequests: v.HTTPRequests,
	}
	for _, gateway := range v.Gateway.Gateways {
		server.Gateways = append(server.Gateways, gateway.Name)
	}
	return server
}
