package wire

import (
	"io"
	"math"
	"time"

	"github.com/jetstream-exporter/jetstream-exporter/collector/snapshot"
)

// ErrNotJsz is for valid JSON that is something else.
const ErrNotJsz Error = "the reply is JSON, but not what /jsz gives"

// Jsz is a reply of /jsz or of the system account's JSZ.
type Jsz struct {
	// Server has ID and Now, and from the system account also Name, Version and Cluster.
	Server    snapshot.Server
	JetStream snapshot.JetStream
	Accounts  []snapshot.Account
	// Total is how many accounts the server has, whether listed or not.
	Total uint64

	hasTotal, hasStreams bool
}

// Jsz decodes a reply, bare or in the system account's envelope.
func (d *Decoder) Jsz(r io.Reader) (Jsz, error) {
	return decode(d, r, func() (j Jsz) {
		from := d.enveloped(func(key []byte) { j.field(d, key) })
		if j.Server.ID == "" || j.Server.Now == 0 || !j.hasStreams {
			d.fail(ErrNotJsz)
		}
		j.Server.Name, j.Server.Version, j.Server.Cluster = from.Name, from.Version, from.Cluster
		if !j.hasTotal {
			j.Total = j.JetStream.Accounts
		}
		return j
	})
}

func (j *Jsz) field(d *Decoder, key []byte) {
	js := &j.JetStream
	switch string(key) {
	case "server_id":
		j.Server.ID = d.name()
	case "now":
		j.Server.Now = d.time()
	case "disabled":
		js.Disabled = d.flag()
	case "config":
		config := next[jetStreamConfig](&d.scanner)
		js.MaxMemory, js.MaxStorage = unsigned(config.MaxMemory), unsigned(config.MaxStorage)
		js.StoreDir, js.Domain, js.SyncInterval = config.StoreDir, config.Domain, time.Duration(config.SyncInterval)
	case "limits":
		limits := next[serverLimits](&d.scanner)
		js.MaxHAAssets, js.MaxAckPending = unsigned(limits.MaxHAAssets), unsigned(limits.MaxAckPending)
		js.DefaultMaxConsumers = unsigned(limits.DefaultMaxConsumers)
	case "memory":
		js.Memory = d.count()
	case "storage":
		js.Storage = d.count()
	case "reserved_memory":
		js.ReservedMemory = d.wrappedCount()
	case "reserved_storage":
		js.ReservedStorage = d.wrappedCount()
	case "accounts":
		js.Accounts = d.count()
	case "total":
		j.Total, j.hasTotal = d.count(), true
	case "ha_assets":
		js.HAAssets = d.count()
	case "api":
		api := d.apiStats()
		js.APILevel, js.APITotal, js.APIErrors, js.APIInflight = api.level, api.total, api.errors, api.inflight
	case "streams":
		js.Streams, j.hasStreams = d.count(), true
	case "consumers":
		js.Consumers = d.count()
	case "messages":
		js.Messages = d.count()
	case "bytes":
		js.Bytes = d.count()
	case "meta_cluster":
		js.Meta, js.Clustered = d.meta(), true
	case "account_details":
		for range d.elements() {
			j.Accounts = append(j.Accounts, d.account())
		}
	default:
		d.skip()
	}
}

type jetStreamConfig struct {
	MaxMemory    int64  `json:"max_memory"`
	MaxStorage   int64  `json:"max_storage"`
	StoreDir     string `json:"store_dir"`
	SyncInterval int64  `json:"sync_interval"`
	Domain       string `json:"domain"`
}

type serverLimits struct {
	MaxAckPending       int64 `json:"max_ack_pending"`
	MaxHAAssets         int64 `json:"max_ha_assets"`
	DefaultMaxConsumers int64 `json:"default_max_consumers"`
}

// wrappedCount reads a signed figure that the server cast to unsigned, so that -1 came out huge.
func (d *Decoder) wrappedCount() uint64 {
	if n := d.count(); n <= math.MaxInt64 {
		return n
	}
	return 0
}

type apiStats struct{ level, total, errors, inflight uint64 }

func (d *Decoder) apiStats() (api apiStats) {
	for key := range d.fields() {
		switch string(key) {
		case "level":
			api.level = d.count()
		case "total":
			api.total = d.count()
		case "errors":
			api.errors = d.count()
		case "inflight":
			api.inflight = d.wrappedCount()
		default:
			d.skip()
		}
	}
	return api
}

type metaSnapshot struct {
	PendingEntries uint64    `json:"pending_entries"`
	PendingBytes   uint64    `json:"pending_size"`
	At             time.Time `json:"last_time"`
	Took           int64     `json:"last_duration"`
}

func (d *Decoder) meta() (m snapshot.Meta) {
	for key := range d.fields() {
		switch string(key) {
		case "leader":
			m.Leader = d.name()
		case "cluster_size":
			m.Size = d.count()
		case "quorum_needed":
			m.Quorum = d.count()
		case "replicas":
			m.Peers = d.peerList()
		case "pending":
			m.Pending = d.count()
		case "pending_requests":
			m.PendingRequests = d.count()
		case "pending_infos":
			m.PendingInfos = d.count()
		case "snapshot":
			last := next[metaSnapshot](&d.scanner)
			m.SnapshotPendingEntries, m.SnapshotPendingBytes = last.PendingEntries, last.PendingBytes
			m.SnapshotAt, m.SnapshotTook = snapshot.TimeOf(last.At), time.Duration(last.Took)
		default:
			d.skip()
		}
	}
	return m
}

func (d *Decoder) account() (a snapshot.Account) {
	d.admit(&d.tally.accounts, MaxAccounts, "accounts")
	for key := range d.fields() {
		switch string(key) {
		case "id":
			a.ID = d.name()
		case "name":
			a.Name = d.name()
		case "memory":
			a.Memory = d.count()
		case "storage":
			a.Storage = d.count()
		case "reserved_memory": // of an account, this is its limit
			a.MaxMemory = d.wrappedCount()
		case "reserved_storage":
			a.MaxStorage = d.wrappedCount()
		case "api":
			api := d.apiStats()
			a.APITotal, a.APIErrors = api.total, api.errors
		case "stream_detail":
			a.Streams = d.streamDetails()
		default:
			d.skip()
		}
	}
	if a.ID == "" {
		d.fail(Error("the reply lists an account without its ID"))
	}
	return a
}

func (d *Decoder) streamDetails() []snapshot.Stream {
	for range d.elements() {
		info := d.stream()
		if !info.Whole {
			d.fail(Error("the reply lists a stream without its name or its state"))
		}
		d.streams = append(d.streams, info.Stream)
	}
	return take(&d.streams)
}
