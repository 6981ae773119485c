// Package service tests the exporter as a process: how it starts, stops, reloads and keeps its state.
package service

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/crypto/bcrypt"

	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab"
	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab/blackbox"
	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab/fault"
	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab/labtest"
	"github.com/jetstream-exporter/jetstream-exporter/test/harness"
)

const patience = natslab.Patience

var (
	must  = labtest.Must
	reset = harness.Labels{"invariant": "stream_reset", "stream": fault.Stream}
)

// stage prepares a fault on a lab of its own. The function that it returns causes it.
func stage(t *testing.T, f fault.Fault) (lab *natslab.Lab, cause func()) {
	lab = labtest.New(t, f.Lab)
	scene, err := f.Stage(t.Context(), lab)
	must(t, err)
	return lab, func() {
		t.Helper()
		must(t, f.Cause(scene))
		must(t, f.Confirm(scene))
	}
}

func waitForStream(e *harness.Exporter) {
	e.WaitSeries(patience, "nats_jetstream_consumer_pending_messages", harness.Labels{"stream": fault.Stream})
}

func TestUsage(t *testing.T) {
	t.Parallel()
	for args, want := range map[string]struct {
		text string
		code int
	}{
		"--help":                      {"--nats.monitor-url", 0},
		"--version":                   {"jetstream-exporter, version", 0},
		"--no-such-flag":              {"--no-such-flag", 3},
		"--log.level=loud":            {"debug,info,warn,error", 3},
		"--config.file=absent.yaml":   {"absent.yaml", 1},
		"check-config absent.yaml":    {"absent.yaml", 1},
		"--web.config.file=absent.ym": {"absent.ym", 1},
	} {
		if output, code := harness.Run(t, strings.Fields(args)...); code != want.code || !strings.Contains(output, want.text) {
			t.Errorf("%s: exit %d, want %d with %q:\n%s", args, code, want.code, want.text, output)
		}
	}
}

func TestItStartsWhileNATSIsDownAndStopsCleanly(t *testing.T) {
	t.Parallel()
	lab := labtest.New(t, natslab.Options{})
	e := harness.Watch(t, lab, harness.Monitor, "--log.format=json")
	e.WaitValue(patience, "nats_jetstream_up", harness.Labels{"server": lab.Servers[0].MonitorURL()}, 0)
	if code, _, err := e.Get("/-/ready"); code != http.StatusOK {
		t.Errorf("/-/ready answered %d, %v", code, err)
	}
	must(t, lab.Start())
	e.WaitValue(patience, "nats_jetstream_up", harness.Labels{"server": lab.Servers[0].Name}, 1)
	if up := e.Scrape().Select("nats_jetstream_up", nil); len(up) != 1 {
		t.Errorf("the URL still stands in: %v", up)
	}
	e.Stop()
	for line := range strings.Lines(e.Log()) {
		var fields struct{ Level, Msg string }
		if json.Unmarshal([]byte(line), &fields) != nil || fields.Level == "" || fields.Msg == "" {
			t.Errorf("not a JSON log line: %s", line)
		}
	}
}

func TestWebConfigGuardsEveryPath(t *testing.T) {
	t.Parallel()
	hash, err := bcrypt.GenerateFromPassword([]byte("secret"), bcrypt.MinCost)
	must(t, err)
	file := filepath.Join(t.TempDir(), "web.yaml")
	must(t, os.WriteFile(file, fmt.Appendf(nil, "basic_auth_users:\n  prometheus: %s\n", hash), 0o600))
	e := harness.Watch(t, labtest.New(t, natslab.Options{}), harness.Monitor, "--web.config.file="+file)
	for _, path := range []string{"/metrics", "/", "/report.json"} {
		if code, _, err := e.Get(path); code != http.StatusUnauthorized {
			t.Errorf("%s answered %d, %v", path, code, err)
		}
	}
	reply, err := http.Get("http://prometheus:secret@" + e.Addr + "/metrics")
	must(t, err)
	must(t, reply.Body.Close())
	if reply.StatusCode != http.StatusOK {
		t.Errorf("with the password: %s", reply.Status)
	}
}

func TestReloadKeepsTheLedgerAndSurvivesABadFile(t *testing.T) {
	t.Parallel()
	lab, cause := stage(t, fault.TailLost)
	_, err := labtest.JetStream(t, lab).CreateStream(t.Context(), jetstream.StreamConfig{Name: "SCRATCH"})
	must(t, err)
	file := filepath.Join(t.TempDir(), "config.yaml")
	write := func(text string) { must(t, os.WriteFile(file, []byte(text), 0o600)) }
	write("timeout: 10s\n")
	e := harness.Watch(t, lab, harness.Monitor, "--config.file="+file)
	waitForStream(e)

	write("timeout: 10s\nexclud: []\n")
	e.Reload()
	e.WaitValue(patience, "jetstream_exporter_config_last_reload_successful", nil, 0)
	must(t, natslab.Eventually(patience, func() error { // the line follows the metric
		if !strings.Contains(e.Log(), "exclud") {
			return errors.New("the log does not name the bad key")
		}
		return nil
	}))
	if len(e.Scrape().Select("nats_jetstream_stream_messages", nil)) != 2 {
		t.Error("a bad file must change nothing")
	}

	write("exclude:\n  - stream: SCRATCH\n")
	e.Reload()
	e.WaitValue(patience, "jetstream_exporter_config_last_reload_successful", nil, 1)
	e.WaitValue(patience, "nats_jetstream_stream_replicas", nil, 1) // just one such series is left
	cause()
	e.WaitSeries(patience, blackbox.Violation, reset)

	reply, err := http.Post(e.URL("/-/reload"), "", nil)
	must(t, err)
	must(t, reply.Body.Close())
	if reply.StatusCode != http.StatusForbidden {
		t.Errorf("POST /-/reload is off by default, but answered %s", reply.Status)
	}
}

func TestAFindingOutlivesKill9AndAnUnreachableServer(t *testing.T) {
	t.Parallel()
	lab, cause := stage(t, fault.TailLost)
	e := harness.Watch(t, lab, harness.Monitor)
	waitForStream(e)
	cause()
	e.WaitSeries(patience, blackbox.Violation, reset)
	e.Kill()
	must(t, lab.Kill())
	e.Start()
	if len(e.Scrape().Select(blackbox.Violation, reset)) != 1 {
		t.Error("the first scrape after a restart lacks the finding")
	}
	if n := strings.Count(e.Log(), "invariant=stream_reset"); n != 1 {
		t.Errorf("the finding was logged %d times", n)
	}
}

func TestBadStateNeverStopsMonitoring(t *testing.T) {
	t.Parallel()
	for metric, spoil := range map[string]func(dir string) error{
		"jetstream_exporter_ledger_unwritable": func(dir string) error { return os.WriteFile(dir, nil, 0o600) },
		"jetstream_exporter_ledger_corrupt_files": func(dir string) error {
			if err := os.Mkdir(dir, 0o700); err != nil {
				return err
			}
			return os.WriteFile(filepath.Join(dir, "000000000001.json.gz"), make([]byte, 4096), 0o600)
		},
	} {
		t.Run(metric, func(t *testing.T) {
			t.Parallel()
			lab, cause := stage(t, fault.TailLost)
			e := harness.New(t, append(harness.Monitor.Flags(lab), "--poll.interval=250ms")...)
			must(t, spoil(e.StateDir))
			e.Start()
			waitForStream(e)
			e.WaitValue(patience, metric, nil, 1)
			cause()
			e.WaitSeries(patience, blackbox.Violation, reset)
		})
	}
}

func TestASidecarHasTheCentralExportersLabels(t *testing.T) {
	t.Parallel()
	lab := labtest.Start(t, natslab.Options{Servers: 3})
	server := lab.Servers[1]
	central := harness.Watch(t, lab, harness.SystemAccount, "--store.dir=off")
	sidecar := harness.Start(t, "--store.probe-only", "--store.dir="+server.StoreDir, "--nats.monitor-url="+server.MonitorURL(), "--poll.interval=250ms")
	labels := central.WaitSeries(patience, "nats_jetstream_store_probed", harness.Labels{"server": server.Name}).Labels
	central.WaitValue(patience, "nats_jetstream_store_probed", labels, 0)
	sidecar.WaitValue(patience, "nats_jetstream_store_probed", labels, 1)
	for _, sample := range sidecar.Scrape() {
		if strings.HasPrefix(sample.Name, "nats_jetstream_") && !strings.HasPrefix(sample.Name, "nats_jetstream_store_") {
			t.Errorf("the sidecar exports %v", sample)
		}
	}
}
