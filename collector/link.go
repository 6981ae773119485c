package collector

import (
	"cmp"
	"slices"

	"github.com/jetstream-exporter/jetstream-exporter/collector/config"
	"github.com/jetstream-exporter/jetstream-exporter/collector/snapshot"
)

type link struct {
	stream stream
	snapshot.Link
}

// linkRows gives sources with the same labels one row, with the worst of their figures.
// A stream may copy the same subjects of one origin twice, to different destinations.
func linkRows(s *scrape) (rows []link) {
	for _, stream := range pointers(s.Streams) {
		if len(stream.Links) == 0 {
			continue
		}
		for i, l := range slices.SortedFunc(slices.Values(stream.Links), compareLinks) {
			if i == 0 || compareLinks(rows[len(rows)-1].Link, l) != 0 {
				rows = append(rows, link{stream, l})
				continue
			}
			twin := &rows[len(rows)-1]
			twin.Lag, twin.Active, twin.Error = max(twin.Lag, l.Lag), max(twin.Active, l.Active), cmp.Or(twin.Error, l.Error)
		}
	}
	return rows
}

func compareLinks(a, b snapshot.Link) int {
	return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.API, b.API), cmp.Compare(a.Filter, b.Filter))
}

var links = &table[link]{
	area:   "Mirrors and sources",
	capped: true,
	rows:   linkRows,
	labels: streamLabels(func(l link) stream { return l.stream },
		label[link]{"kind", func(l link) string { return choose(l.Mirror, "mirror", "source") }},
		label[link]{"origin", func(l link) string { return l.Name }},
		label[link]{"origin_api", func(l link) string { return l.API }},
		label[link]{"filter", func(l link) string { return l.Filter }}),
	metadata: func(l link) []config.Label { return metadataLabels(l.stream.Treatment) },
	families: []family[link]{
		gauge("nats_jetstream_origin_lag_messages", "Messages that the stream has yet to copy from its origin, by its own word. The kind is mirror or source. Of sources with the same labels, the worst counts.",
			func(l link) value { return count(l.Lag) }),
		gauge("nats_jetstream_origin_silence_seconds", "Time since the stream heard from its origin. Absent if it never has.",
			func(l link) value { return silence(l.Active) }),
		gauge("nats_jetstream_origin_error", "1 while the server reports an error for the mirror or source, else 0.",
			func(l link) value { return flag(l.Error != "") }),
	},
}
