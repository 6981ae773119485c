package collector

import (
	"iter"

	"github.com/jetstream-exporter/jetstream-exporter/collector/config"
)

type threshold struct {
	stream   stream
	consumer string
	labels   []config.Label
	config.Threshold
	exceeded bool
}

func thresholdRows(s *scrape) (rows []threshold) {
	add := func(object threshold, breaches iter.Seq2[config.Threshold, bool]) {
		for object.Threshold, object.exceeded = range breaches {
			rows = append(rows, object)
		}
	}
	for _, stream := range pointers(s.Streams) {
		if hasThresholds(stream.Treatment) {
			add(threshold{stream: stream, labels: stream.Treatment.Labels}, stream.Breaches())
		}
		for i := range stream.Consumers {
			if c := &stream.Consumers[i]; hasThresholds(c.Treatment) {
				add(threshold{stream: stream, consumer: c.Name, labels: c.Treatment.Labels}, c.Breaches(stream))
			}
		}
	}
	return rows
}

func hasThresholds(t *config.Treatment) bool { return t != nil && len(t.Thresholds) > 0 }

var thresholds = &table[threshold]{
	area:   "Thresholds",
	capped: true,
	rows:   thresholdRows,
	labels: streamLabels(func(t threshold) stream { return t.stream },
		label[threshold]{"consumer", func(t threshold) string { return t.consumer }},
		label[threshold]{"threshold", func(t threshold) string { return string(t.Figure) }}),
	metadata: func(t threshold) []config.Label { return t.labels },
	families: []family[threshold]{
		gauge("nats_jetstream_threshold_exceeded", "1 while the stream or consumer is past a threshold from the config file or its metadata, else 0.",
			func(t threshold) value { return flag(t.exceeded) }),
		gauge("nats_jetstream_threshold_limit", "The threshold's limit, in the unit of its figure.",
			func(t threshold) value { return count(t.Limit) }),
	},
}
