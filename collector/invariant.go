package collector

import (
	"strconv"

	"github.com/jetstream-exporter/jetstream-exporter/collector/config"
	"github.com/jetstream-exporter/jetstream-exporter/collector/invariant"
	"github.com/jetstream-exporter/jetstream-exporter/collector/report"
)

const invariantArea = "Invariants"

var violations = &table[*report.Finding]{
	area: invariantArea,
	rows: func(s *scrape) []*report.Finding { return pointers(s.Findings) },
	labels: []label[*report.Finding]{
		{"system", func(f *report.Finding) string { return f.System }},
		{"invariant", func(f *report.Finding) string { return string(f.Invariant) }},
		{"account", func(f *report.Finding) string { return f.Account }},
		{"stream", func(f *report.Finding) string { return f.Stream }},
		{"consumer", func(f *report.Finding) string { return f.Consumer }},
		{"server", func(f *report.Finding) string { return f.Server }},
	},
	metadata: func(f *report.Finding) []config.Label { return f.Labels },
	families: []family[*report.Finding]{
		gauge("nats_jetstream_invariant_violation", "1 while a finding is latched. Absent otherwise.",
			func(*report.Finding) value { return count(1) }),
		gauge("nats_jetstream_invariant_violation_size", "Messages or sequences affected when the finding was confirmed, or 0 if that is not known.",
			func(f *report.Finding) value { return count(f.Evidence.Size) }),
		gauge("nats_jetstream_invariant_violation_since_timestamp_seconds", "When the violation was first seen.",
			func(f *report.Finding) value { return ownTime(f.Since) }),
	},
}

// tally is one invariant's counts. Every shard has its own, so shard tells them apart; it is empty without sharding.
type tally struct {
	*report.Tally
	shard   string
	verdict invariant.Verdict
}

func tallyRows(s *scrape, verdicts ...invariant.Verdict) (rows []tally) {
	shard := choose(s.Config.Shard.Count > 1, strconv.Itoa(s.Config.Shard.Index), "")
	for i := range s.Tallies {
		for _, verdict := range verdicts {
			rows = append(rows, tally{&s.Tallies[i], shard, verdict})
		}
	}
	return rows
}

var tallyLabels = []label[tally]{
	{"invariant", func(t tally) string { return string(t.Invariant.ID) }},
	{"shard", func(t tally) string { return t.shard }},
}

var tallies = &table[tally]{
	area:   invariantArea,
	rows:   func(s *scrape) []tally { return tallyRows(s, invariant.Violated) },
	labels: tallyLabels,
	families: []family[tally]{
		counter("nats_jetstream_invariant_violations_total", "Findings since the exporter started, over all systems. Starts at 0 for every invariant.",
			func(t tally) value { return count(t.Violations) }),
	},
}

var verdicts = &table[tally]{
	area:   invariantArea,
	rows:   func(s *scrape) []tally { return tallyRows(s, invariant.Holds, invariant.Violated, invariant.Unknown) },
	labels: tallyLabels,
	families: []family[tally]{
		gauge("nats_jetstream_invariant_objects", "Objects, over all systems, by verdict: holds, violated or unknown.",
			func(t tally) value { return count(t.Objects[t.verdict]) }).
			by(label[tally]{"verdict", func(t tally) string { return t.verdict.String() }}),
	},
}
