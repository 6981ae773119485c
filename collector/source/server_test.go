package source

import (
	"testing"

	"github.com/jetstream-exporter/jetstream-exporter/collector/snapshot"
)

func TestOnlyALargeHealthyServerIsSparedTheFullHealthCheck(t *testing.T) {
	server := snapshot.Server{ID: "run", Version: "2.15.3"}
	large, small := &census{streams: manyStreams + 1}, &census{streams: manyStreams}
	for name, c := range map[string]struct {
		reader *serverReader
		query  snapshot.Query
		want   string
	}{
		"large":                {&serverReader{census: large, healthyRun: "run"}, snapshot.Query{}, enabledOnly},
		"with configuration":   {&serverReader{census: large, healthyRun: "run"}, snapshot.Query{Config: true}, ""},
		"restarted or failing": {&serverReader{census: large, healthyRun: "earlier"}, snapshot.Query{}, ""},
		"small":                {&serverReader{census: small, healthyRun: "run"}, snapshot.Query{}, ""},
	} {
		if got := c.reader.healthOption(server, c.query); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
