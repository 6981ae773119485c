package collector

import (
	"github.com/jetstream-exporter/jetstream-exporter/collector/config"
	"github.com/jetstream-exporter/jetstream-exporter/collector/report"
	"github.com/jetstream-exporter/jetstream-exporter/collector/snapshot"
)

type advisory = *report.AdvisoryCount

// scope is what an advisory is about.
type scope uint8

const (
	ofSystem scope = iota
	ofStream
	ofConsumer
)

func scopeOf(a advisory) scope {
	switch {
	case a.Consumer != "":
		return ofConsumer
	case a.Stream != "":
		return ofStream
	}
	return ofSystem
}

var (
	advisoryAccount  = label[advisory]{"account", func(a advisory) string { return a.Account }}
	advisoryStream   = label[advisory]{"stream", func(a advisory) string { return a.Stream }}
	advisoryConsumer = label[advisory]{"consumer", func(a advisory) string { return a.Consumer }}
	advisoryServer   = label[advisory]{"server", func(a advisory) string { return a.Server }}

	scopeLabels = map[scope][]label[advisory]{
		ofStream:   {advisoryAccount, advisoryStream},
		ofConsumer: {advisoryAccount, advisoryStream, advisoryConsumer},
	}
)

func announced(name, help string, kind snapshot.AdvisoryKind, about scope) family[advisory] {
	return counter(name, help, func(a advisory) value { return count(a.Count).when(a.Kind == kind && scopeOf(a) == about) }).
		by(scopeLabels[about]...)
}

// advisoryTable holds the advisories that are about streams and consumers, or else those that are not.
func advisoryTable(ofObjects bool, families ...family[advisory]) *table[advisory] {
	t := &table[advisory]{
		area:   "Advisories",
		capped: ofObjects,
		rows: func(s *scrape) (rows []advisory) {
			for _, a := range pointers(s.Advisories) {
				if (a.Kind != snapshot.OutOfStorage && scopeOf(a) != ofSystem) == ofObjects {
					rows = append(rows, a)
				}
			}
			return rows
		},
		labels:   []label[advisory]{{"system", func(a advisory) string { return a.System }}},
		families: families,
	}
	if ofObjects {
		t.metadata = func(a advisory) []config.Label { return a.Labels }
	}
	return t
}

var objectAdvisories = advisoryTable(true,
	announced("nats_jetstream_consumer_max_deliveries_total", "Messages that reached max_deliver and were given up on. Only a plain account hears of them.",
		snapshot.MaxDeliveries, ofConsumer),
	announced("nats_jetstream_consumer_terminated_messages_total", "Messages that were terminated. Only a plain account hears of them.",
		snapshot.Terminated, ofConsumer),
	announced("nats_jetstream_consumer_leader_elections_total", "Leaders elected for the consumer.", snapshot.LeaderElected, ofConsumer),
	announced("nats_jetstream_consumer_quorum_losses_total", "Times that the consumer lost its quorum.", snapshot.QuorumLost, ofConsumer),
	announced("nats_jetstream_stream_leader_elections_total", "Leaders elected for the stream.", snapshot.LeaderElected, ofStream),
	announced("nats_jetstream_stream_quorum_losses_total", "Times that the stream lost its quorum.", snapshot.QuorumLost, ofStream),
)

var systemAdvisories = advisoryTable(false,
	announced("nats_jetstream_meta_leader_elections_total", "Leaders elected for the meta group. Only the system account hears of them.",
		snapshot.LeaderElected, ofSystem),
	counter("nats_jetstream_server_out_of_storage_total", "Times that the server ran out of storage, with the stream that it was writing if it says. Only the system account hears of them.",
		func(a advisory) value { return count(a.Count).when(a.Kind == snapshot.OutOfStorage) }).
		by(advisoryServer, advisoryAccount, advisoryStream),
)
