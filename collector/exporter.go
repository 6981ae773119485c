package collector

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/collectors/version"

	"github.com/jetstream-exporter/jetstream-exporter/collector/report"
)

const exporterArea = "The exporter itself"

// The options of the gauges that whoever reloads the configuration registers and sets.
var (
	ReloadSuccessful = prometheus.GaugeOpts{
		Name: "jetstream_exporter_config_last_reload_successful",
		Help: "1 if the configuration last loaded cleanly. 0 if a reload failed and the one before is still running.",
	}
	ReloadTimestamp = prometheus.GaugeOpts{
		Name: "jetstream_exporter_config_last_reload_success_timestamp_seconds",
		Help: "When the running configuration was loaded.",
	}
)

// NewRegistry returns a registry with the build, Go and process metrics, to be passed to NewHandler.
func NewRegistry() *prometheus.Registry {
	registry := prometheus.NewRegistry()
	registry.MustRegister(
		version.NewCollector("jetstream_exporter"),
		collectors.NewGoCollector(),
		collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
	)
	return registry
}

// registered describes the families that come from the registry rather than a report.
var registered = []Family{
	{Name: ReloadSuccessful.Name, Help: ReloadSuccessful.Help, Type: "gauge", Area: exporterArea},
	{Name: ReloadTimestamp.Name, Help: ReloadTimestamp.Help, Type: "gauge", Area: exporterArea},
	{
		Name: "jetstream_exporter_build_info", Help: "The exporter's version and build.", Type: "gauge", Area: exporterArea,
		Labels: []string{"branch", "goarch", "goos", "goversion", "revision", "tags", "version"},
	},
}

func (s *scrape) age(of time.Time) value {
	return seconds(s.now.Sub(of).Round(time.Millisecond)).when(!of.IsZero())
}

var exporter = &table[*scrape]{
	area:    exporterArea,
	sidecar: true,
	rows:    func(s *scrape) []*scrape { return []*scrape{s} },
	families: []family[*scrape]{
		gauge("jetstream_exporter_ready", "1 once the first round of polling has ended, else 0.",
			func(s *scrape) value { return flag(!s.Time.IsZero()) }),
		gauge("jetstream_exporter_report_age_seconds", "Time since the report behind this scrape was made. It grows only if the exporter is stuck.",
			func(s *scrape) value { return s.age(s.Time) }),
		gauge("jetstream_exporter_probe_only", "1 for a sidecar that only probes a store, else 0.",
			func(s *scrape) value { return flag(s.Config.Stores.ProbeOnly) }),
		gauge("jetstream_exporter_shard_index", "Which shard this is, from 0.",
			func(s *scrape) value { return count(s.Config.Shard.Index).when(!s.Config.Stores.ProbeOnly) }),
		gauge("jetstream_exporter_shards", "How many shards there should be. 1 without sharding.",
			func(s *scrape) value { return count(max(s.Config.Shard.Count, 1)).when(!s.Config.Stores.ProbeOnly) }),
		gauge("jetstream_exporter_series_limit", "The cap on stream and consumer series.",
			func(s *scrape) value { return count(s.Config.Series.Max).ifSet() }),
		gauge("jetstream_exporter_series_dropped", "Series left out of this scrape by the cap. Their objects are still checked.",
			func(s *scrape) value { return count(s.dropped) }),

		gauge("jetstream_exporter_ledger_unwritable", "1 while state cannot be saved, else 0. Checks go on from memory.",
			func(s *scrape) value { return flag(s.Ledger.Unwritable != "") }),
		gauge("jetstream_exporter_ledger_corrupt_files", "State files that could not be read and were set aside. They count until they are removed.",
			func(s *scrape) value { return count(len(s.Ledger.Corrupt)) }),
		gauge("jetstream_exporter_ledger_last_save_timestamp_seconds", "When state was last saved. It is saved only when it changes.",
			func(s *scrape) value { return ownTime(s.Ledger.Saved) }),
		gauge("jetstream_exporter_ledger_size_bytes", "Size of the state on disk.",
			func(s *scrape) value { return count(s.Ledger.Size) }),
		counter("jetstream_exporter_ledger_written_bytes_total", "Bytes of state written.",
			func(s *scrape) value { return count(s.Ledger.Written) }),
	},
}

var polls = &table[*report.Poll]{
	area:    exporterArea,
	sidecar: true,
	rows:    func(s *scrape) []*report.Poll { return pointers(s.Polls) },
	labels:  []label[*report.Poll]{{"target", func(p *report.Poll) string { return p.Target }}},
	families: []family[*report.Poll]{
		gauge("jetstream_exporter_poll_failing", "1 if the last read of the target failed, else 0. Every shard has its own.",
			func(p *report.Poll) value { return flag(p.Error != "") }),
		counter("jetstream_exporter_poll_errors_total", "Reads of the target that failed.",
			func(p *report.Poll) value { return count(p.Errors) }),
	},
}

// read is one speed of polling one target.
type read struct {
	scrape       *scrape
	target, what string
	*report.Reads
}

var reads = &table[read]{
	area:    exporterArea,
	sidecar: true,
	rows: func(s *scrape) (rows []read) {
		for _, p := range pointers(s.Polls) {
			rows = append(rows, read{s, p.Target, "streams", &p.Streams})
			if !s.Config.Stores.ProbeOnly {
				rows = append(rows, read{s, p.Target, "consumers", &p.Consumers})
			}
		}
		return rows
	},
	labels: []label[read]{
		{"target", func(r read) string { return r.target }},
		{"read", func(r read) string { return r.what }},
	},
	families: []family[read]{
		counter("jetstream_exporter_polls_total", "Reads that succeeded. The read label is streams or consumers.",
			func(r read) value { return count(r.Total) }),
		gauge("jetstream_exporter_poll_duration_seconds", "How long the last good read took.",
			func(r read) value { return seconds(r.Took).when(r.Total > 0) }),
		gauge("jetstream_exporter_poll_last_success_timestamp_seconds", "When the last good read ended.",
			func(r read) value { return ownTime(r.Succeeded) }),
		gauge("jetstream_exporter_data_age_seconds", "Time since the last good read ended.",
			func(r read) value { return r.scrape.age(r.Succeeded) }),
		gauge("jetstream_exporter_poll_interval_seconds", "The time between reads now.",
			func(r read) value { return seconds(r.Interval).ifSet() }),
		gauge("jetstream_exporter_poll_paced", "1 while reads are further apart than configured because the server answers slowly, else 0.",
			func(r read) value { return flag(r.Paced) }),
	},
}
