package collector

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"mime"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/go-kit/log"
	"github.com/go-kit/log/level"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/common/expfmt"

	"github.com/jetstream-exporter/jetstream-exporter/collector/exposition"
	"github.com/jetstream-exporter/jetstream-exporter/collector/report"
)

type handler struct {
	latest   func() *report.Report
	own      prometheus.Gatherer
	logger   log.Logger
	scrapers *scrapers

	// encoding lets one scrape encode at a time. Those behind it find its chunks ready.
	// It is never held while writing, so a slow scraper delays nobody.
	encoding sync.Mutex
	encoders map[expfmt.FormatType]*exposition.Encoder
}

// NewHandler serves /metrics: the families of the latest report, then those that own gathers.
func NewHandler(latest func() *report.Report, own prometheus.Gatherer, logger log.Logger) http.Handler {
	return &handler{
		latest: latest, own: own, logger: logger,
		scrapers: newScrapers(),
		encoders: map[expfmt.FormatType]*exposition.Encoder{
			expfmt.TypeTextPlain:  exposition.NewEncoder(exposition.Text),
			expfmt.TypeProtoDelim: exposition.NewEncoder(exposition.Protobuf),
		},
	}
}

var formats = []expfmt.Format{expfmt.NewFormat(expfmt.TypeTextPlain), expfmt.NewFormat(expfmt.TypeProtoDelim)}

func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	scraper := h.scrapers.admit(w)
	if scraper == nil {
		w.Header().Set("Retry-After", "1")
		http.Error(w, fmt.Sprintf("Refused: %d scrapes are running already.", h.scrapers.limit), http.StatusServiceUnavailable)
		return
	}
	defer scraper.leave()

	format := expfmt.NegotiateAccept(r.Header, formats...)
	body, err := h.encode(r.Context(), format.FormatType())
	if err != nil {
		if r.Context().Err() == nil {
			_ = level.Error(h.logger).Log("msg", "Cannot encode metrics", "err", err)
		}
		http.Error(w, "Cannot encode metrics. The log says why.", http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", string(format))
	w.Header().Set("Vary", "Accept, Accept-Encoding")
	if err := send(scraper, w.Header(), body, acceptsGzip(r.Header)); err != nil {
		_ = level.Debug(h.logger).Log("msg", "Scrape was cut short", "client", r.RemoteAddr, "err", err)
	}
}

func (h *handler) encode(ctx context.Context, format expfmt.FormatType) (exposition.Body, error) {
	own, err := h.own.Gather()
	if err != nil { // what it did gather is still good, and the report matters more
		_ = level.Warn(h.logger).Log("msg", "Cannot gather all of the exporter's own metrics", "err", err)
	}
	h.encoding.Lock()
	defer h.encoding.Unlock()
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return h.encoders[format].Encode(fill(h.latest(), time.Now()), own)
}

func send(w io.Writer, header http.Header, body exposition.Body, gzip bool) (err error) {
	var (
		content io.Reader
		length  int
	)
	if gzip {
		header.Set("Content-Encoding", "gzip")
		content, length = body.Gzip()
	} else if content, length, err = body.Plain(); err != nil {
		return err
	}
	header.Set("Content-Length", strconv.Itoa(length))

	buffered := bufio.NewWriterSize(w, 64<<10)
	if _, err := io.Copy(buffered, content); err != nil {
		return err
	}
	return buffered.Flush()
}

func acceptsGzip(header http.Header) bool {
	for offer := range strings.SplitSeq(strings.Join(header.Values("Accept-Encoding"), ","), ",") {
		if coding, params, err := mime.ParseMediaType(offer); err == nil && coding == "gzip" {
			quality, err := strconv.ParseFloat(params["q"], 64)
			return err != nil || quality > 0
		}
	}
	return false
}
