package web

import (
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/jetstream-exporter/jetstream-exporter/collector/report"
	"github.com/jetstream-exporter/jetstream-exporter/internal/status"
)

// Page sizes.
const (
	cardsPerPage = 10
	linesPerPage = 10
	rowsPerPage  = 25
)

// staleAfter is the age at which a report no longer says how things are now.
const staleAfter = time.Minute

// overview is the page at /.
type overview struct {
	frame
	*status.Summary
	Stale  bool
	Shard  string
	Search string

	Incidents    page[status.Incident]
	Breached     page[status.Breach]
	Suspected    page[status.Finding]
	Past         page[status.Finding]
	Unapplied    page[status.Ignored]
	ServerRows   page[status.Server]
	StreamRows   page[streamRow]
	ConsumerRows page[consumerRow]

	report *report.Report
}

func newOverview(r *report.Report, query url.Values) *overview {
	summary, words := status.Summarize(r), newSearch(query.Get("q"))
	o := &overview{
		frame: frame{Title: summary.Headline(), Root: "./"}, Summary: summary, Search: query.Get("q"), report: r,
		Stale:        !r.Time.IsZero() && time.Since(r.Time) > staleAfter,
		Incidents:    paginate(query, "findings", cardsPerPage, slices.Values(status.Incidents(summary.Findings))),
		Breached:     paginate(query, "thresholds", linesPerPage, slices.Values(summary.Breaches)),
		Suspected:    paginate(query, "unconfirmed", linesPerPage, slices.Values(summary.Unconfirmed)),
		Past:         paginate(query, "ended", linesPerPage, slices.Values(summary.Ended)),
		Unapplied:    paginate(query, "ignored", linesPerPage, slices.Values(summary.Ignored)),
		ServerRows:   paginate(query, "servers", rowsPerPage, slices.Values(summary.Servers)),
		StreamRows:   paginate(query, "streams", rowsPerPage, words.streams(r.Streams)),
		ConsumerRows: paginate(query, "consumers", rowsPerPage, words.consumers(r.Streams)),
	}
	if r.Config != nil && r.Config.Shard.Count > 1 {
		o.Shard = "This is shard " + status.Number(r.Config.Shard.Index) + " of " + status.Number(r.Config.Shard.Count) + ": other accounts are on other shards."
	}
	return o
}

// Picture draws the incident's stream, or returns nil if there is nothing to draw.
func (o *overview) Picture(incident status.Incident) *picture {
	var stream *report.Stream
	if found := streamAt(o.report, incident.Place); found != nil {
		stream = &found[0]
	}
	return draw(stream, incident.Kinds)
}

// streamAt returns the report's streams narrowed to the one at that place, or nil.
func streamAt(r *report.Report, place status.Place) []report.Stream {
	for i := range r.Streams {
		if status.PlaceOf(&r.Streams[i]) == place {
			return r.Streams[i : i+1]
		}
	}
	return nil
}

// streamView is the page of one stream. Its findings outlive it, so Stream may be nil.
type streamView struct {
	frame
	status.Place
	Stream  *status.Stream
	Picture *picture
	Search  string

	Findings  page[*status.Finding]
	Past      page[status.Finding]
	Consumers page[consumerRow]
}

func newStreamView(r *report.Report, query url.Values) *streamView {
	place := status.Place{System: query.Get("system"), Account: query.Get("account"), Stream: query.Get("name")}
	summary, found := status.Summarize(r), streamAt(r, place)
	elsewhere := func(f status.Finding) bool { return f.Place != place }
	var kinds []status.Kind
	for _, incident := range status.Incidents(slices.DeleteFunc(summary.Findings, elsewhere)) {
		kinds = incident.Kinds
	}
	v := &streamView{
		frame: frame{Title: strings.TrimSpace(place.Stream + " " + place.System), Root: "./"}, Place: place, Search: query.Get("q"),
		Findings:  paginate(query, "findings", cardsPerPage, slices.Values(slices.Concat(kinds...))),
		Past:      paginate(query, "ended", linesPerPage, slices.Values(slices.DeleteFunc(summary.Ended, elsewhere))),
		Consumers: paginate(query, "consumers", rowsPerPage, newSearch(query.Get("q")).consumers(found)),
	}
	if found != nil {
		v.Stream, v.Picture = new(status.StreamOf(&found[0])), draw(&found[0], kinds)
	}
	return v
}
