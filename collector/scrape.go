package collector

import (
	"time"

	"github.com/jetstream-exporter/jetstream-exporter/collector/report"
)

// scrape is one look at a report.
type scrape struct {
	*report.Report
	now time.Time
	// dropped counts the series that the cap has kept out so far.
	dropped int
}
