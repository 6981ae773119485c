package collector

import (
	"time"

	"github.com/jetstream-exporter/jetstream-exporter/collector/exposition"
	"github.com/jetstream-exporter/jetstream-exporter/collector/report"
)

// scrape is one look at a report.
type scrape struct {
	*report.Report
	now time.Time
	// dropped counts the series that the cap keeps out.
	dropped int
}

// fill binds every table to the report.
func fill(r *report.Report, now time.Time) []exposition.Table {
	s := &scrape{Report: r, now: now}
	filled := make([]exposition.Table, len(tables))
	var capped []*exposition.Table
	for i, t := range tables {
		if r.Config.Stores.ProbeOnly && !t.inSidecar() {
			continue
		}
		filled[i] = t.fill(s)
		if t.isCapped() {
			capped = append(capped, &filled[i])
		}
	}
	s.dropped = applyCap(capped, r.Config.Series.Max)
	return filled
}

func (t *table[Row]) fill(s *scrape) exposition.Table {
	rows := t.rows(s)
	filled := exposition.Table{Rows: len(rows), Labels: func(labels []exposition.Label, i int) []exposition.Label {
		labels = appendLabels(labels, t.labels, rows[i])
		if t.metadata != nil {
			for _, l := range t.metadata(rows[i]) {
				labels = appendLabel(labels, l.Name, l.Value)
			}
		}
		return labels
	}}
	for _, f := range t.families {
		if !f.detail || s.Config.Series.ConsumerDetail {
			filled.Families = append(filled.Families, f.fill(rows))
		}
	}
	return filled
}

func (f family[Row]) fill(rows []Row) exposition.Family {
	of := f.value
	filled := exposition.Family{Name: f.name, Help: f.help, Type: f.kind, Value: func(i int) (float64, bool) {
		v := of(rows[i])
		return v.number, v.present
	}}
	if len(f.labels) > 0 {
		filled.Labels = func(labels []exposition.Label, i int) []exposition.Label {
			return appendLabels(labels, f.labels, rows[i])
		}
	}
	return filled
}

func appendLabels[Row any](labels []exposition.Label, declared []label[Row], row Row) []exposition.Label {
	for _, l := range declared {
		labels = appendLabel(labels, l.name, l.value(row))
	}
	return labels
}

func appendLabel(labels []exposition.Label, name, value string) []exposition.Label {
	if value == "" {
		return labels
	}
	return append(labels, exposition.Label{Name: name, Value: value})
}

// applyCap shortens the tables to the rows that fit in limit series, and counts the series left out.
// Once one row does not fit, none after it is let in, so an object has all its series or none.
func applyCap(tables []*exposition.Table, limit int) (dropped int) {
	cells := 0
	for _, t := range tables {
		cells += t.Rows * len(t.Families)
	}
	if limit <= 0 || cells <= limit {
		return 0
	}
	for _, t := range tables {
		for row := range t.Rows {
			series := 0
			for i := range t.Families {
				if _, present := t.Families[i].Value(row); present {
					series++
				}
			}
			if dropped == 0 && series <= limit {
				limit -= series
				continue
			}
			dropped += series
			t.Rows = min(t.Rows, row)
		}
	}
	return dropped
}
