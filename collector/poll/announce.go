package poll

import (
	"slices"

	"github.com/go-kit/log"
	"github.com/go-kit/log/level"

	"github.com/jetstream-exporter/jetstream-exporter/collector/report"
)

// maxLines bounds the findings that one round logs one by one.
const maxLines = 50

// announceStores logs the store errors that began or ended.
func announceStores(logger log.Logger, before, now []report.Store) {
	for _, store := range now {
		var known map[report.StoreReason]string
		if i := slices.IndexFunc(before, func(s report.Store) bool { return s.System == store.System && s.Server == store.Server }); i >= 0 {
			known = before[i].Errors
		}
		about := log.With(logger, "system", store.System, "server", store.Server)
		for reason, words := range store.Errors {
			if _, told := known[reason]; !told {
				_ = level.Error(about).Log("msg", "Store error", "reason", reason, "err", words)
			}
		}
		if len(known) > 0 && len(store.Errors) == 0 {
			_ = level.Info(about).Log("msg", "The store error is over")
		}
	}
}

// announceFindings logs one line for each invariant and stream, however many consumers share the cause.
func announceFindings(logger log.Logger, findings []report.Finding) {
	var firsts []report.Finding
	alike := map[report.Subject]int{}
	for _, finding := range findings {
		cause := finding.Subject
		cause.Consumer = ""
		if alike[cause]++; alike[cause] == 1 {
			firsts = append(firsts, finding)
		}
	}
	for _, finding := range firsts[:min(len(firsts), maxLines)] {
		line := level.Warn(logger)
		if finding.Loss() {
			line = level.Error(logger)
		}
		line = log.With(line, "msg", "Invariant violated", "invariant", finding.Invariant, "system", finding.System)
		for _, label := range [][2]string{{"account", finding.Account}, {"stream", finding.Stream}, {"consumer", finding.Consumer}, {"server", finding.Server}} {
			if label[1] != "" {
				line = log.With(line, label[0], label[1])
			}
		}
		cause := finding.Subject
		if cause.Consumer = ""; alike[cause] > 1 {
			line = log.With(line, "other_consumers", alike[cause]-1)
		}
		_ = line.Log("evidence", finding.Evidence.Summary)
	}
	if len(firsts) > maxLines {
		_ = level.Error(logger).Log("msg", "More streams have findings; the status page lists them", "count", len(firsts)-maxLines)
	}
}
