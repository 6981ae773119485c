package wire

import (
	"strings"
	"time"

	"github.com/jetstream-exporter/jetstream-exporter/collector/snapshot"
)

// origin is a mirror or a source, as configured or as it goes.
type origin struct {
	Name     string `json:"name"`
	External struct {
		API string `json:"api"`
	} `json:"external"`
	Filter     string `json:"filter_subject"`
	Transforms []struct {
		Source string `json:"src"`
	} `json:"subject_transforms"`

	StartSeq uint64    `json:"opt_start_seq"`
	StartAt  time.Time `json:"opt_start_time"`

	Lag    uint64   `json:"lag"`
	Seq    uint64   `json:"seq"`
	Active int64    `json:"active"`
	Error  APIError `json:"error"`
}

func (o origin) filters() (filters []string) {
	if o.Filter != "" {
		filters = append(filters, o.Filter)
	}
	for _, transform := range o.Transforms {
		filters = append(filters, transform.Source)
	}
	return filters
}

func (o origin) configured(mirror bool) snapshot.Origin {
	return snapshot.Origin{
		Name: o.Name, API: o.External.API, Mirror: mirror, Filtered: len(o.filters()) > 0,
		StartSeq: o.StartSeq, StartAt: snapshot.TimeOf(o.StartAt),
	}
}

func (d *Decoder) appendLink(links []snapshot.Link, mirror bool) []snapshot.Link {
	o := next[origin](&d.scanner)
	if !d.admitEntry() || o.Name == "" {
		return links
	}
	return append(links, snapshot.Link{
		Name: o.Name, API: o.External.API, Mirror: mirror, Filter: strings.Join(o.filters(), ","),
		Lag: o.Lag, Seq: o.Seq, Active: time.Duration(o.Active), Error: o.Error.Description,
	})
}
