package collector

import (
	"github.com/jetstream-exporter/jetstream-exporter/collector/report"
	"github.com/jetstream-exporter/jetstream-exporter/collector/snapshot"
)

const metaArea = "Meta group"

var systems = &table[*report.System]{
	area: metaArea,
	rows: func(s *scrape) (rows []*report.System) {
		for _, system := range pointers(s.Systems) {
			if system.Meta != nil {
				rows = append(rows, system)
			}
		}
		return rows
	},
	labels: []label[*report.System]{{"system", func(s *report.System) string { return s.Name }}},
	families: []family[*report.System]{
		info("nats_jetstream_meta_leader_info", "The leader of the meta group. Absent while there is none.",
			func(s *report.System) bool { return s.Meta.Leader != "" },
			label[*report.System]{"server", func(s *report.System) string { return s.Meta.Leader }}),
		gauge("nats_jetstream_meta_members", "Members of the meta group.",
			func(s *report.System) value { return count(s.Meta.Size) }),
		gauge("nats_jetstream_meta_quorum_members", "Members needed for a quorum, from nats-server 2.15.",
			func(s *report.System) value { return count(s.Meta.Quorum).ifSet() }),
		gauge("nats_jetstream_meta_unwatched_members", "Members of the meta group that no source reads.",
			func(s *report.System) value { return count(s.Unwatched) }),
	},
}

type metaPeer struct {
	system string
	*snapshot.Peer
}

var metaPeers = &table[metaPeer]{
	area: metaArea,
	rows: func(s *scrape) (rows []metaPeer) {
		for _, system := range s.Systems {
			if !system.MetaLed {
				continue
			}
			for _, peer := range pointers(system.Meta.Peers) {
				rows = append(rows, metaPeer{system.Name, peer})
			}
		}
		return rows
	},
	labels: []label[metaPeer]{
		{"system", func(p metaPeer) string { return p.system }},
		{"server", func(p metaPeer) string { return p.Name }},
	},
	families: []family[metaPeer]{
		gauge("nats_jetstream_meta_peer_current", "1 if the meta leader takes this follower for up to date, else 0.",
			func(p metaPeer) value { return flag(p.Current) }),
		gauge("nats_jetstream_meta_peer_offline", "1 if the meta leader takes this follower for offline, else 0.",
			func(p metaPeer) value { return flag(p.Offline) }),
		gauge("nats_jetstream_meta_peer_lag_entries", "Raft entries that the follower is behind.",
			func(p metaPeer) value { return count(p.Lag) }),
		gauge("nats_jetstream_meta_peer_silence_seconds", "Time since the meta leader heard from the follower.",
			func(p metaPeer) value { return silence(p.Active) }),
	},
}
