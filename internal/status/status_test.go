package status

import (
	"bytes"
	"flag"
	"os"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/jetstream-exporter/jetstream-exporter/collector/report"
	"github.com/jetstream-exporter/jetstream-exporter/internal/status/statustest"
)

var update = flag.Bool("update", false, "rewrite testdata/report.json")

// The format is public, so every change to it must show in review.
func TestJSONFormat(t *testing.T) {
	r := statustest.Troubled("")
	r.Time = time.Date(2027, 1, 1, 12, 0, 0, 0, time.UTC)
	for _, findings := range [][]report.Finding{r.Findings, r.Suspicions, r.Ended} {
		for i := range findings {
			findings[i].Since = r.Time
		}
	}
	r.Ended[0].Until, r.Tallies = r.Time, r.Tallies[:2]
	var got bytes.Buffer
	if err := Summarize(r).WriteJSON(&got, r.Streams, jsontext.WithIndent("  ")); err != nil {
		t.Fatal(err)
	}
	const golden = "testdata/report.json"
	if *update {
		if err := os.WriteFile(golden, got.Bytes(), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if want, err := os.ReadFile(golden); err != nil || !bytes.Equal(got.Bytes(), want) {
		t.Errorf("differs from %s (%v); -update rewrites it:\n%s", golden, err, &got)
	}
}

func TestIncidentsPutCauseBeforeEffect(t *testing.T) {
	a, b := Place{"s", "A", "ORDERS"}, Place{"s", "B", "ORDERS"}
	incidents := Incidents([]Finding{
		{Place: a, Invariant: "consumer_ahead", Loss: true, Consumer: "small", Size: 1},
		{Place: a, Invariant: "consumer_ahead", Loss: true, Consumer: "large", Size: 9},
		{Place: a, Invariant: "stream_reset", Loss: true},
		{Place: b, Invariant: "no_leader"},
		{Place: a, Invariant: "no_leader"},
	})
	if len(incidents) != 2 || !incidents[0].Loss() || incidents[1].Loss() {
		t.Fatalf("got %+v", incidents)
	}
	if kinds := incidents[0].Kinds; kinds[0].Worst().Invariant != "stream_reset" || kinds[1].Worst().Consumer != "large" || kinds[2].Worst().Invariant != "no_leader" {
		t.Errorf("got %+v, %+v, %+v", kinds[0].Worst(), kinds[1].Worst(), kinds[2].Worst())
	}
}

func TestDuration(t *testing.T) {
	for d, want := range map[time.Duration]string{
		0: "0s", 250 * time.Millisecond: "250ms", 59 * time.Second: "59s", 61500 * time.Millisecond: "1m 1s", 90 * time.Minute: "1h 30m", 50 * time.Hour: "2d 2h",
	} {
		if got := Duration(d); got != want {
			t.Errorf("%v: got %s", d, got)
		}
	}
}
