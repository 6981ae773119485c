package check

import (
	"encoding/json"
	"errors"
	"io"
	"strings"
	"testing"
	"unicode"

	"github.com/jetstream-exporter/jetstream-exporter/collector/config"
	"github.com/jetstream-exporter/jetstream-exporter/collector/invariant"
	"github.com/jetstream-exporter/jetstream-exporter/collector/report"
	"github.com/jetstream-exporter/jetstream-exporter/collector/snapshot"
	"github.com/jetstream-exporter/jetstream-exporter/internal/status"
	"github.com/jetstream-exporter/jetstream-exporter/internal/status/statustest"
)

func write(t *testing.T, r *report.Report, asJSON bool) (output string, code int) {
	t.Helper()
	var out strings.Builder
	code, err := Write(&out, r, asJSON)
	if err != nil {
		t.Fatal(err)
	}
	return out.String(), code
}

type trouble func(*report.Report)

func found(id invariant.ID) trouble {
	return func(r *report.Report) { r.Findings = append(r.Findings, statustest.Finding(r, id, 0, 37_554_699)) }
}

func suspected(id invariant.ID) trouble {
	return func(r *report.Report) { r.Suspicions = append(r.Suspicions, statustest.Finding(r, id, 0, 1)) }
}

func TestExitCodes(t *testing.T) {
	down := func(r *report.Report) { r.Servers[0].Error = "connection refused" }
	downForAShard := func(r *report.Report) { r.Servers, r.Polls[0].Error = nil, "timed out" }
	consumersFail := func(r *report.Report) { r.Polls[0].Error = "timed out" }
	retiredFails := func(r *report.Report) { r.Polls = append(r.Polls, report.Poll{Target: "old:8222", Error: "timed out"}) }
	unhealthy := func(r *report.Report) {
		r.Servers[0].Snapshot.Health = snapshot.Health{State: snapshot.HealthFailing, Error: "no meta leader"}
	}
	readOnly := func(r *report.Report) { r.Stores[0].Errors = map[report.StoreReason]string{report.ReadOnly: "EROFS"} }
	blind := func(r *report.Report) { r.Stores[0].Probed, r.Stores[0].BlindSpot = false, "too far" }
	unknown := func(r *report.Report) { r.Tallies[0].Objects[invariant.Unknown] = 1200 }
	breach := func(r *report.Report) {
		r.Streams[0].Treatment = &config.Treatment{Thresholds: []config.Threshold{{Figure: config.BytesHigh, Limit: 1000}}}
	}
	unguarded := func(r *report.Report) {
		r.Streams[0].Treatment = &config.Treatment{Checks: invariant.Options{Off: []invariant.ID{"stream_reset"}}}
		r.Streams[0].Consumers[0].Treatment = r.Streams[0].Treatment
	}
	for _, c := range []struct {
		code     int
		says     string
		troubles []trouble
	}{
		{0, "HEALTHY: No loss found\nLooked once at 1 stream and 1 consumer in 1 account.\n", nil},
		{0, "HEALTHY", []trouble{retiredFails}},
		{0, "No store probe for n1: too far", []trouble{blind}},
		{0, "A loss-class check is switched off for 1 object", []trouble{unguarded}},
		{0, "consumer_ahead       1,200 objects", []trouble{unknown}},
		{0, "Cannot be confirmed in one look", []trouble{suspected("consumer_stalled")}},
		{1, "WARNING: a suspected loss, which one look cannot confirm", []trouble{suspected("consumer_ahead")}},
		{1, "WARNING  stream ORDERS (account APP, system main)", []trouble{found("no_leader")}},
		{1, "WARNING: 1 unhealthy server", []trouble{unhealthy, suspected("consumer_ahead")}},
		{1, "n1: no meta leader", []trouble{unhealthy}},
		{1, "bytes_high 30,000, limit 1,000", []trouble{breach}},
		{2, "37,554,699", []trouble{found("consumer_ahead")}},
		{2, "18,446,744,073,709,551,615 -> 300", []trouble{found("consumer_ahead"), down}},
		{2, "read_only: EROFS", []trouble{readOnly, down}},
		{3, "n1: connection refused", []trouble{down, found("no_leader"), suspected("consumer_ahead")}},
		{3, "n1:8222: timed out", []trouble{downForAShard}},
		{3, "n1: its consumers: timed out", []trouble{consumersFail}},
		{3, "Nothing has been read", []trouble{func(r *report.Report) { *r = report.Report{} }}},
	} {
		r := statustest.Healthy("", 1)
		for _, cause := range c.troubles {
			cause(r)
		}
		if text, code := write(t, r, false); code != c.code || !strings.Contains(text, c.says) {
			t.Errorf("want %d and %q, got %d and\n%s", c.code, c.says, code, text)
		}
		var summary status.Summary
		output, code := write(t, r, true)
		if err := json.Unmarshal([]byte(output), &summary); err != nil || code != c.code || exitCodes[summary.Status] != c.code {
			t.Errorf("%q as JSON: got %d, %q, %v", c.says, code, summary.Status, err)
		}
	}
}

func TestManyFindingsStayReadable(t *testing.T) {
	r := statustest.Healthy("", 1000)
	for i := range 1000 {
		r.Findings = append(r.Findings, statustest.Finding(r, "consumer_ahead", i, uint64(i)))
	}
	text, _ := write(t, r, false)
	if strings.Count(text, "\n") > 20 || !strings.Contains(text, "consumer_ahead: consumer worker-000999") || !strings.Contains(text, "and 996 more") {
		t.Errorf("on one stream:\n%s", text)
	}
	for i := range r.Findings {
		r.Findings[i].Stream = r.Findings[i].Consumer
	}
	if text, _ = write(t, r, false); strings.Count(text, "\n") > 100 || !strings.Contains(text, "1,000 streams") || !strings.Contains(text, "and 970 more") {
		t.Errorf("on a thousand:\n%s", text)
	}
}

func TestNamesStayInert(t *testing.T) {
	r := statustest.Troubled(statustest.Hostile)
	text, _ := write(t, r, false)
	asJSON, _ := write(t, r, true)
	if strings.ContainsFunc(text+asJSON, func(r rune) bool { return r != '\n' && !unicode.IsGraphic(r) }) {
		t.Errorf("a control character got through: %q", text+asJSON)
	}
	plain, _ := write(t, statustest.Troubled(""), false)
	if strings.Count(text, "\n") != strings.Count(plain, "\n") || !strings.Contains(text, `注文\x1b[2J`) {
		t.Errorf("a name forged a line, or cannot be read:\n%s", text)
	}
	var summary status.Summary
	if err := json.Unmarshal([]byte(asJSON), &summary); err != nil || summary.Findings[0].Stream != r.Streams[0].Name {
		t.Errorf("JSON must keep names exact: %v, %+v", err, summary.Findings)
	}
}

func TestAFailedWriteIsReported(t *testing.T) {
	reader, writer := io.Pipe()
	_ = reader.Close()
	if _, err := Write(writer, statustest.Healthy("", 1), false); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("got %v", err)
	}
}
