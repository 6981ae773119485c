package web

import (
	"encoding/json"
	"html"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"
	"unicode"

	"github.com/jetstream-exporter/jetstream-exporter/collector/config"
	"github.com/jetstream-exporter/jetstream-exporter/collector/report"
	"github.com/jetstream-exporter/jetstream-exporter/collector/snapshot"
	"github.com/jetstream-exporter/jetstream-exporter/internal/status/statustest"
)

// prefix stands for a proxy that serves the exporter below a path.
const prefix = "/behind/proxy"

func get(r *report.Report, path string) *httptest.ResponseRecorder {
	reply := httptest.NewRecorder()
	http.StripPrefix(prefix, NewHandler(func() *report.Report { return r })).ServeHTTP(reply, httptest.NewRequest(http.MethodGet, prefix+path, nil))
	return reply
}

func wantPage(t *testing.T, r *report.Report, path string, code int, inOrder ...string) string {
	t.Helper()
	reply := get(r, path)
	rest := reply.Body.String()
	if reply.Code != code {
		t.Fatalf("%s: got %d: %.500s", path, reply.Code, rest)
	}
	for _, want := range inOrder {
		var found bool
		if _, rest, found = strings.Cut(rest, want); !found {
			t.Fatalf("%s lacks %q, or has it too early", path, want)
		}
	}
	return reply.Body.String()
}

func TestVerdicts(t *testing.T) {
	wantPage(t, &report.Report{}, "/", 200, "verdict starting", "Nothing has been read yet")
	r := statustest.Healthy("", 1)
	wantPage(t, r, "/", 200, "verdict healthy", "No loss found")
	r.Suspicions = []report.Finding{statustest.Finding(r, "consumer_ahead", 0, 1)}
	wantPage(t, r, "/", 200, "verdict healthy", "Being watched")
	r.Config = &config.Config{Stores: config.Stores{ProbeOnly: true}}
	wantPage(t, r, "/", 200, "No store error found", "1 store and no streams")
	r.Time = r.Time.Add(-time.Hour)
	wantPage(t, r, "/", 200, "verdict warning", "This report is old")
}

func TestAServerThatAnswersMayStillBeInTrouble(t *testing.T) {
	r := statustest.Healthy("", 1)
	r.Servers[0].Snapshot.Health = snapshot.Health{State: snapshot.HealthFailing, Error: "no meta leader"}
	wantPage(t, r, "/", 200, "verdict warning", "1 unhealthy server", "no meta leader", "runbooks/JetStreamServerUnhealthy")
	r.Polls[0].Error = "timed out"
	wantPage(t, r, "/", 200, "verdict unreadable", "its consumers: timed out")
}

func TestTheWorstComesFirst(t *testing.T) {
	wantPage(t, statustest.Troubled(""), "/", 200, "verdict critical", "1 stream with lost or skipped messages", "read-only file system",
		"runbooks/JetStreamStoreReadOnly", "ORDERS", `class="former"`, "worker-000001", "runbooks/JetStreamConsumerAhead", "18,446,744,073,709,551,615", "37,554,699",
		"The same for 1 more", "connection refused", "100, limit 10", "Ended recently", "unread evicted", "Blind spots", "it is on another machine", "disk full",
		`id="streams"`, "not understood", "1,200")
}

var link = regexp.MustCompile(`(?:href|src)="([^"]*)"`)

// TestEveryLinkOpens crawls the site, with hostile text in every name and behind a path prefix.
func TestEveryLinkOpens(t *testing.T) {
	r := statustest.Troubled(statustest.Hostile)
	seen := map[string]bool{"/": true, "/metrics": true}
	for queue := []string{"/"}; len(queue) > 0; queue = queue[1:] {
		path := queue[0]
		reply := get(r, path)
		page := reply.Body.String()
		if reply.Code != http.StatusOK || reply.Header().Get("Content-Security-Policy") == "" {
			t.Errorf("%s: got %d with %v", path, reply.Code, reply.Header())
		}
		if !strings.HasPrefix(reply.Header().Get("Content-Type"), "text/html") {
			continue
		}
		// A hidden field must hold a name exactly, and shows nothing.
		shown := regexp.MustCompile(`<input type="hidden"[^>]*>`).ReplaceAllString(page, "")
		if strings.Contains(page, "<script") || strings.Contains(page, "ZgotmplZ") || strings.ContainsFunc(shown, func(r rune) bool { return r != '\n' && r != '\t' && !unicode.IsGraphic(r) }) {
			t.Errorf("%s: hostile text got through", path)
		}
		base, _ := url.Parse(prefix + path)
		for _, match := range link.FindAllStringSubmatch(page, -1) {
			target, err := base.Parse(html.UnescapeString(match[1]))
			if err != nil {
				t.Fatal(err)
			}
			if target.Host != "" && strings.HasPrefix(path, "/runbooks/") {
				continue // a runbook may cite an issue
			}
			next, inside := strings.CutPrefix(target.RequestURI(), prefix)
			if !inside || target.Host != "" {
				t.Errorf("%s: %s leaves the exporter", path, match[1])
			} else if !seen[next] {
				seen[next], queue = true, append(queue, next)
			}
		}
	}
	if len(seen) < len(runbookIndex().Alerts)+5 {
		t.Errorf("reached only %v", seen)
	}
}

func TestRunbooks(t *testing.T) {
	r := &report.Report{}
	wantPage(t, r, "/runbooks/JetStreamConsumerAhead", 200, `<h2 id="meaning">`, "<pre><code")
	wantPage(t, r, "/runbooks/Absent", 404, "There is no runbook for", "JetStreamStreamReset")
	wantPage(t, r, "/runbooks/..%2Frules.go", 404)
	wantPage(t, r, "/templates/frame.html", 404)
	if location := get(r, "/runbooks").Header().Get("Location"); location != "runbooks/" {
		t.Errorf("redirected to %q", location)
	}
}

func withFindings(consumers int) *report.Report {
	r := statustest.Healthy("", consumers)
	for i := range consumers {
		r.Findings = append(r.Findings, statustest.Finding(r, "consumer_ahead", i, 1))
	}
	return r
}

const ordersPage = "/stream?system=main&account=APP&name=ORDERS"

func TestPagingAndSearch(t *testing.T) {
	r := withFindings(10_010)
	for _, page := range []string{
		wantPage(t, r, "/", 200, "The same for 10,009 more", "1–25 of 10,010", `href="?consumers=2#consumers"`),
		wantPage(t, r, "/?consumers=2", 200, "worker-000025", "worker-000049", "26–50 of 10,010", "Previous", "Next"),
		wantPage(t, r, "/?consumers=99999999999999999999", 200, "worker-010009", "10,001–10,010 of 10,010"),
		wantPage(t, r, "/?consumers=-1", 200, "1–25 of"),
		wantPage(t, r, "/?q=orders+WORKER-0042", 200, "No stream to show", "worker-004200", "1–25 of 100", "q=orders"),
		wantPage(t, r, "/?q=app", 200, `aria-label="Streams"`, "1–25 of 10,010"),
		wantPage(t, r, "/?q=.*", 200, "No stream to show", "No consumer to show"),
		wantPage(t, r, ordersPage+"&findings=2&q=009999", 200, "worker-000010", "11–20 of 10,010", "worker-009999"),
	} {
		if len(page) > 50_000 {
			t.Errorf("a page has %d bytes", len(page))
		}
	}
}

func TestFindingsOutliveTheirStream(t *testing.T) {
	r := withFindings(1)
	r.Streams = nil
	wantPage(t, r, "/", 200, `class="former"`, "worker-000000")
	wantPage(t, r, ordersPage, 200, "no such stream", "worker-000000")
	wantPage(t, r, "/stream?name=ABSENT", 404, "no such stream")
}

func TestJSON(t *testing.T) {
	r := statustest.Healthy("\xff", 3)
	r.Config = &config.Config{Sources: []config.Source{{NATS: &config.NATS{URL: "nats://app:hunter2@n1", Token: config.Secret{Value: "hunter2"}}}}}
	var document struct {
		Streams []struct{ Consumers []struct{ Pending int } }
	}
	whole := wantPage(t, r, "/report.json", 200)
	if err := json.Unmarshal([]byte(whole), &document); err != nil || len(document.Streams[0].Consumers) != 3 {
		t.Errorf("got %+v, %v", document, err)
	}
	if strings.Contains(whole+wantPage(t, r, "/", 200), "hunter2") {
		t.Error("a secret is served")
	}
	if summary := wantPage(t, r, "/report.json?summary", 200, `"consumers":3`); strings.Contains(summary, "worker") {
		t.Errorf("the summary lists consumers: %s", summary)
	}
	wantPage(t, &report.Report{}, "/report.json", 200, `"status":"starting"`, `"findings":[]`, `"streams":[]`)
}

// discard is a client that keeps nothing, so that a benchmark counts only the handler's memory.
type discard struct{ bytes int }

func (*discard) Header() http.Header           { return http.Header{} }
func (*discard) WriteHeader(int)               {}
func (d *discard) Write(b []byte) (int, error) { d.bytes += len(b); return len(b), nil }

func Benchmark100kConsumers(b *testing.B) {
	healthy := statustest.Healthy("", 100_000)
	for _, c := range []struct {
		name, path string
		report     *report.Report
	}{
		{"page", "/", healthy}, {"search", "/?q=worker-0999", healthy}, {"json", "/report.json", healthy}, {"page with a finding each", "/", withFindings(100_000)},
	} {
		b.Run(c.name, func(b *testing.B) {
			handler, client := NewHandler(func() *report.Report { return c.report }), &discard{}
			b.ReportAllocs()
			for b.Loop() {
				client.bytes = 0
				handler.ServeHTTP(client, httptest.NewRequest(http.MethodGet, c.path, nil))
			}
			b.ReportMetric(float64(client.bytes), "bytes/reply")
		})
	}
}
