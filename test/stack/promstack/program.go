// Package promstack runs a real Prometheus and Alertmanager, found on PATH, for the length of a test.
package promstack

import (
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab"
	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab/child"
	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab/labtest"
)

// serve starts a program with a config file and a port of its own, and returns its host:port once it is ready.
// A failed test prints its log.
func serve(t testing.TB, program, config string, flags ...string) string {
	t.Helper()
	port, err := child.ReservePort()
	labtest.Must(t, err)
	t.Cleanup(port.Release)

	cmd := exec.Command(program, append(flags, "--config.file=config.yaml", "--web.listen-address="+port.Addr(), "--log.level=warn")...)
	cmd.Dir = t.TempDir()
	labtest.Must(t, os.WriteFile(filepath.Join(cmd.Dir, "config.yaml"), []byte(config), 0o600))
	logPath := filepath.Join(cmd.Dir, "log")
	process, err := child.Start(cmd, logPath)
	labtest.Must(t, err)
	t.Cleanup(func() {
		labtest.Must(t, process.End(syscall.SIGKILL))
		if log, err := os.ReadFile(logPath); err == nil && t.Failed() {
			t.Logf("log of %s:\n%s", program, log)
		}
	})

	labtest.Must(t, natslab.Eventually(natslab.Patience, func() error {
		if !process.Running() {
			t.Fatalf("%s did not start", program)
		}
		_, err := natslab.Fetch("http://" + port.Addr() + "/-/ready")
		return err
	}))
	return port.Addr()
}
