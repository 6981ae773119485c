package collector

import "github.com/jetstream-exporter/jetstream-exporter/collector/report"

const storeArea = "Stores"

type store struct {
	*report.Store
	reason report.StoreReason
}

func storeRows(s *scrape, reasons ...report.StoreReason) (rows []store) {
	for i := range s.Stores {
		for _, reason := range reasons {
			rows = append(rows, store{&s.Stores[i], reason})
		}
	}
	return rows
}

var storeLabels = []label[store]{
	{"system", func(s store) string { return s.System }},
	{"server", func(s store) string { return s.Server }},
}

var stores = &table[store]{
	area:    storeArea,
	sidecar: true,
	rows:    func(s *scrape) []store { return storeRows(s, "") },
	labels:  storeLabels,
	families: []family[store]{
		gauge("nats_jetstream_store_probed", "1 if this exporter probes the store. 0 marks a blind spot, unless another exporter or sidecar says 1.",
			func(s store) value { return flag(s.Probed) }),
		gauge("nats_jetstream_store_size_bytes", "Size of the file system that holds a probed store.",
			func(s store) value { return count(s.Size).ifSet() }),
		gauge("nats_jetstream_store_free_bytes", "Free space on the file system that holds a probed store.",
			func(s store) value { return count(s.Free).when(s.Size > 0) }),
		gauge("nats_jetstream_store_usage_ratio", "Share of that file system that is not free.",
			func(s store) value { return ratio(s.Size-min(s.Free, s.Size), s.Size) }),
	},
}

var storeErrors = &table[store]{
	area:    storeArea,
	sidecar: true,
	rows:    func(s *scrape) []store { return storeRows(s, report.StoreReasons...) },
	labels:  storeLabels,
	families: []family[store]{
		gauge("nats_jetstream_store_error", "1 while the store fails for this reason, else 0: read_only, no_space, permission, io_error, hung, missing, write_error or jetstream_disabled.",
			func(s store) value {
				_, failing := s.Errors[s.reason]
				return flag(failing)
			}).by(label[store]{"reason", func(s store) string { return string(s.reason) }}),
	},
}
