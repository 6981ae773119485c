package collector

import (
	"github.com/jetstream-exporter/jetstream-exporter/collector/config"
	"github.com/jetstream-exporter/jetstream-exporter/collector/snapshot"
)

type link struct {
	stream stream
	*snapshot.Link
}

var links = &table[link]{
	area:   "Mirrors and sources",
	capped: true,
	rows: func(s *scrape) []link {
		return flatten(s.Streams, func(s stream) []snapshot.Link { return s.Links },
			func(s stream, l *snapshot.Link) link { return link{s, l} })
	},
	labels: streamLabels(func(l link) stream { return l.stream },
		label[link]{"kind", func(l link) string { return choose(l.Mirror, "mirror", "source") }},
		label[link]{"origin", func(l link) string { return l.Name }},
		label[link]{"origin_api", func(l link) string { return l.API }},
		label[link]{"filter", func(l link) string { return l.Filter }}),
	metadata: func(l link) []config.Label { return metadataLabels(l.stream.Treatment) },
	families: []family[link]{
		gauge("nats_jetstream_origin_lag_messages", "Messages that the stream has yet to copy from its origin, by its own word. The kind is mirror or source.",
			func(l link) value { return count(l.Lag) }),
		gauge("nats_jetstream_origin_silence_seconds", "Time since the stream heard from its origin. Absent if it never has.",
			func(l link) value { return silence(l.Active) }),
		gauge("nats_jetstream_origin_error", "1 while the server reports an error for the mirror or source, else 0.",
			func(l link) value { return flag(l.Error != "") }),
	},
}
