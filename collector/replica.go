package collector

import (
	"github.com/jetstream-exporter/jetstream-exporter/collector/config"
	"github.com/jetstream-exporter/jetstream-exporter/collector/report"
	"github.com/jetstream-exporter/jetstream-exporter/collector/snapshot"
)

type replica struct {
	stream stream
	*report.Replica
}

// byLeader is the leader's word on a replica. The leader's own is made up, so that an election changes no label set.
func byLeader(figure func(*snapshot.Peer) value) func(replica) value {
	return func(r replica) value {
		switch {
		case r.Peer != nil:
			return figure(r.Peer)
		case r.Server == r.stream.Leader:
			return figure(&snapshot.Peer{Current: true})
		}
		return absent
	}
}

func replicaDrift(r replica) value {
	if r.State == nil || r.stream.Leader == "" {
		return absent
	}
	// Subtract as integers: a float is inexact above 2^53.
	own, leaders := r.State.Last, r.stream.State.Last
	if own < leaders {
		return count(-float64(leaders - own))
	}
	return count(own - leaders)
}

var replicas = &table[replica]{
	area:   "Replicas",
	capped: true,
	rows: func(s *scrape) []replica {
		return flatten(s.Streams, func(s stream) []report.Replica { return s.Replicas },
			func(s stream, r *report.Replica) replica { return replica{s, r} })
	},
	labels: streamLabels(func(r replica) stream { return r.stream },
		label[replica]{"server", func(r replica) string { return r.Server }}),
	metadata: func(r replica) []config.Label { return metadataLabels(r.stream.Treatment) },
	families: []family[replica]{
		gauge("nats_jetstream_replica_sequence_drift", "The replica's last sequence minus the leader's. Servers are read moments apart, so it flutters under load. Absent if the replica's server is not read.",
			replicaDrift),
		gauge("nats_jetstream_replica_messages", "Messages in the replica, by its own server's word.",
			func(r replica) value {
				if r.State == nil {
					return absent
				}
				return count(r.State.Messages)
			}),
		gauge("nats_jetstream_replica_lag_entries", "Raft entries that the replica is behind, by the leader's word.",
			byLeader(func(p *snapshot.Peer) value { return count(p.Lag) })),
		gauge("nats_jetstream_replica_current", "1 if the leader takes the replica for up to date, else 0.",
			byLeader(func(p *snapshot.Peer) value { return flag(p.Current) })),
		gauge("nats_jetstream_replica_offline", "1 if the leader takes the replica for offline, else 0.",
			byLeader(func(p *snapshot.Peer) value { return flag(p.Offline) })),
		gauge("nats_jetstream_replica_silence_seconds", "Time since the leader heard from the replica.",
			byLeader(func(p *snapshot.Peer) value { return silence(p.Active) })),
	},
}
