package sources

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab"
	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab/labtest"
	"github.com/jetstream-exporter/jetstream-exporter/test/harness"
)

func TestBadSourcesAreDownAndLoggedOnce(t *testing.T) {
	lab := labtest.Start(t, natslab.Options{})
	orders(t, labtest.JetStream(t, lab), 1, 3)
	server := lab.Servers[0]
	closed, err := lab.ReserveAddr()
	must(t, err)
	const monitor, login = "--nats.monitor-url=", "http://user:secret@"
	answering := func(code int, body string) string {
		mock := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(code)
			_, _ = io.WriteString(w, body)
		}))
		t.Cleanup(mock.Close)
		return monitor + login + mock.Listener.Addr().String()
	}
	causes := map[string]string{
		monitor + login + "127.0.0.1:port":                  "malformed URL",
		monitor + login + server.ClientAddr:                 "NATS client port",
		monitor + login + closed:                            "connection refused",
		answering(200, "<html>"):                            "HTML",
		answering(500, "oops"):                              "HTTP status 500",
		answering(200, `{"server_id":`):                     "cut short",
		answering(200, ""):                                  "is empty",
		"--nats.url=nats://secret@" + closed:                "no server accepts",
		"--nats.url=nats://app:secret@" + server.ClientAddr: "refuses these credentials",
	}
	flags := []string{"--poll.interval=250ms", monitor + login + server.MonitorAddr, "--nats.url=" + server.URL(natslab.SystemUser)}
	for flag := range causes {
		flags = append(flags, flag)
	}
	exporter := harness.Start(t, flags...)
	samples := exporter.WaitUntil(patience, func(samples harness.Samples) error {
		failures := samples.Select("jetstream_exporter_poll_errors_total", nil)
		var repeated int
		for _, sample := range failures {
			if sample.Value >= 8 {
				repeated++
			}
		}
		if repeated != len(causes) {
			return fmt.Errorf("want %d that failed often:\n%v", len(causes), failures)
		}
		_, err := samples.Value(lastSequence, nil)
		return err
	})
	if must(t, wantUp(samples, 1)); len(samples.Select(up, nil)) != 1+len(causes) {
		t.Errorf("want %d down:\n%v", len(causes), samples.Select(up, nil))
	}

	log := exporter.Log()
	for _, cause := range causes {
		if count := strings.Count(log, cause); count != 1 {
			t.Errorf("%q is logged %d times", cause, count)
		}
	}
	if lines := strings.Count(log, "Cannot read"); lines != len(causes) {
		t.Errorf("%d lines are about %d bad sources", lines, len(causes))
	}
	shown := map[string]string{"the log": log}
	for _, path := range []string{"/metrics", "/"} {
		code, body, err := exporter.Get(path)
		if must(t, err); code != http.StatusOK || !strings.Contains(body, closed) {
			t.Errorf("%s answers %d, or does not show %s", path, code, closed)
		}
		shown[path] = body
	}
	shown["check"], _ = harness.Run(t, append([]string{"check"}, flags...)...)
	for where, text := range shown {
		if at := strings.Index(text, "secret"); at >= 0 {
			t.Errorf("%s shows a password: %s", where, text[max(at-80, 0):at+6])
		}
	}
}
