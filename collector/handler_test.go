package collector

import (
	"bufio"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-kit/log"
	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"github.com/jetstream-exporter/jetstream-exporter/collector/report"
)

func newHandler(r *report.Report) *handler {
	return NewHandler(func() *report.Report { return r }, NewRegistry(), log.NewNopLogger()).(*handler)
}

func get(h http.Handler, accept expfmt.Format, encoding string) *httptest.ResponseRecorder {
	request := httptest.NewRequest(http.MethodGet, "/metrics", nil)
	request.Header = http.Header{"Accept": {string(accept)}, "Accept-Encoding": {encoding}}
	response := httptest.NewRecorder()
	h.ServeHTTP(response, request)
	return response
}

// decode reads a response as its headers say, and returns the JetStream series.
func decode(t *testing.T, response *httptest.ResponseRecorder) map[string]float64 {
	t.Helper()
	if length := response.Header().Get("Content-Length"); length != fmt.Sprint(response.Body.Len()) {
		t.Errorf("Content-Length is %q for %d bytes", length, response.Body.Len())
	}
	var body io.Reader = response.Body
	if response.Header().Get("Content-Encoding") == "gzip" {
		unzipped, err := gzip.NewReader(body)
		must(t, err)
		unzipped.Multistream(false) // not every client reads a second member
		body = unzipped
	}
	all, families := map[string]float64{}, map[string]bool{}
	decoder := expfmt.NewDecoder(body, expfmt.ResponseFormat(response.Header()))
	for {
		var family dto.MetricFamily
		err := decoder.Decode(&family)
		if errors.Is(err, io.EOF) {
			break
		}
		must(t, err)
		if families[family.GetName()] || family.GetHelp() == "" {
			t.Errorf("%s comes twice, or without help", family.GetName())
		}
		families[family.GetName()] = true
		samples, err := expfmt.ExtractSamples(&expfmt.DecodeOptions{}, &family)
		must(t, err)
		for _, s := range samples {
			if strings.HasPrefix(family.GetName(), "nats_") {
				all[s.Metric.String()] = float64(s.Value)
			}
		}
	}
	if !families["go_gc_duration_seconds"] {
		t.Error("the registry's families are missing")
	}
	return all
}

func TestEveryFormatGivesTheSameSeries(t *testing.T) {
	r := largeReport(3, 300)
	names := map[string]string{"bad\xffbyte": "bad\uFFFDbyte"}
	for _, name := range []string{`q"uo\te`, "new\nline", "}{,=#", "заказы📦", "\x1b[31m\x00", "<b>&$%+"} {
		names[name] = name
	}
	i := 0
	for name := range names {
		r.Streams[1].Consumers[i].Name, r.Streams[1].Consumers[i].Pending = name, 77
		i++
	}
	h := newHandler(r)
	want := decode(t, get(h, "", ""))
	for _, name := range names {
		metric := model.Metric{"__name__": "nats_jetstream_consumer_pending_messages", "system": "nats-0", "account": "$G", "stream": "STREAM_00001", "consumer": model.LabelValue(name)}
		if want[metric.String()] != 77 {
			t.Errorf("%s is missing", metric)
		}
	}
	for _, format := range formats {
		for _, encoding := range []string{"identity", "gzip"} {
			response := get(h, format, encoding)
			if got := expfmt.ResponseFormat(response.Header()).FormatType(); got != format.FormatType() {
				t.Errorf("asked for %s, got %s", format, response.Header().Get("Content-Type"))
			}
			if got := decode(t, response); !maps.Equal(got, want) {
				t.Errorf("%s, %s: %d series differ from the %d of plain text", format, encoding, len(got), len(want))
			}
		}
	}
}

func TestNegotiation(t *testing.T) {
	h := newHandler(fullReport())
	for offer, want := range map[string]string{"": "", "gzip": "gzip", "zstd, GZIP;q=0.5": "gzip", "gzip;q=0": "", "br": "", ";;,": ""} {
		if got := get(h, "", offer).Header().Get("Content-Encoding"); got != want {
			t.Errorf("Accept-Encoding %q gave %q, want %q", offer, got, want)
		}
	}
	prometheus2 := expfmt.Format("application/openmetrics-text;version=1.0.0,application/openmetrics-text;version=0.0.1;q=0.75,text/plain;version=0.0.4;q=0.5,*/*;q=0.1")
	for _, accept := range []expfmt.Format{prometheus2, "*/*", "text/html", "nonsense"} {
		if got := get(h, accept, "").Header().Get("Content-Type"); !strings.HasPrefix(got, "text/plain; version=0.0.4") {
			t.Errorf("Accept %q gave %q", accept, got)
		}
	}
}

func TestFailingRegistryDoesNotHideTheReport(t *testing.T) {
	h := newHandler(fullReport())
	h.own = prometheus.GathererFunc(func() ([]*dto.MetricFamily, error) { return nil, errors.New("no /proc") })
	if response := get(h, "", ""); !strings.Contains(response.Body.String(), "nats_jetstream_invariant_violation{") {
		t.Errorf("got %d %s", response.Code, response.Body)
	}
}

func TestScrapesPastTheLimitAreRefused(t *testing.T) {
	h := newHandler(fullReport())
	h.encoding.Lock()
	var admitted sync.WaitGroup
	for range h.scrapers.limit {
		admitted.Go(func() {
			if code := get(h, "", "gzip").Code; code != http.StatusOK {
				t.Errorf("a scrape within the limit got %d", code)
			}
		})
	}
	waitForScrapers(t, h, h.scrapers.limit)
	if response := get(h, "", ""); response.Code != http.StatusServiceUnavailable || response.Header().Get("Retry-After") == "" {
		t.Errorf("got %d %v", response.Code, response.Header())
	}
	h.encoding.Unlock()
	admitted.Wait()
	waitForScrapers(t, h, 0)
}

func waitForScrapers(t *testing.T, h *handler, want int) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(time.Millisecond) {
		h.scrapers.mu.Lock()
		got := len(h.scrapers.running)
		h.scrapers.mu.Unlock()
		if got == want {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("%d scrapes are running, want %d", got, want)
		}
	}
}

// stall begins a scrape too large for the sockets' buffers, and reads only its header.
// The channel is closed when the handler returns.
func stall(t *testing.T, adjust func(*scrapers)) (*handler, net.Conn, <-chan struct{}) {
	t.Helper()
	h, ended := newHandler(largeReport(10, 100)), make(chan struct{})
	h.scrapers.stall, h.scrapers.yield, h.scrapers.total = time.Hour, time.Hour, time.Hour
	adjust(h.scrapers)
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		defer close(ended)
		h.ServeHTTP(w, r)
	}))
	server.Config.ConnState = func(conn net.Conn, _ http.ConnState) { _ = conn.(*net.TCPConn).SetWriteBuffer(4096) }
	server.Start()
	t.Cleanup(server.Close)

	conn, err := net.Dial("tcp", server.Listener.Addr().String())
	must(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	_, err = io.WriteString(conn, "GET /metrics HTTP/1.1\r\nHost: exporter\r\n\r\n")
	must(t, err)
	_, _ = bufio.NewReader(conn).ReadString('\n') // on a slow machine a short limit can strike first
	return h, conn, ended
}

func waitForEnd(t *testing.T, h *handler, ended <-chan struct{}) {
	t.Helper()
	select {
	case <-ended:
	case <-time.After(30 * time.Second):
		t.Fatal("the stalled scrape is still held")
	}
	waitForScrapers(t, h, 0)
}

func TestStalledScraperBlocksNobodyAndIsFreedByDisconnecting(t *testing.T) {
	h, conn, ended := stall(t, func(*scrapers) {})
	if len(decode(t, get(h, "", "gzip"))) == 0 {
		t.Error("the other scrape is empty")
	}
	waitForScrapers(t, h, 1)
	must(t, conn.Close())
	waitForEnd(t, h, ended)
}

func TestStalledScraperIsCutOff(t *testing.T) {
	h, _, ended := stall(t, func(s *scrapers) { s.stall = 300 * time.Millisecond })
	waitForEnd(t, h, ended)
}

func TestStalledScraperYieldsItsPlace(t *testing.T) {
	h, _, ended := stall(t, func(s *scrapers) { s.limit, s.yield = 1, 0 })
	if code := get(h, "", "gzip").Code; code != http.StatusOK {
		t.Errorf("got %d", code)
	}
	waitForEnd(t, h, ended)
}

func TestScrapeHasATotalTimeLimit(t *testing.T) {
	h, _, ended := stall(t, func(s *scrapers) { s.total = 500 * time.Millisecond })
	waitForEnd(t, h, ended)
}
