// Package blackbox runs the real exporter as a child process and sees it only
// as Prometheus does.
package blackbox

import (
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab"
	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab/child"
)

// Binary builds cmd/exporter, once per process, and returns its path. Each
// checkout has a fixed place in the user's cache, so that an unchanged exporter
// is not linked again and no temporary file is left behind.
var Binary = sync.OnceValues(func() (string, error) {
	root, err := child.Go(nil, "list", "-m", "-f", "{{.Dir}}")
	if err != nil {
		return "", err
	}
	dir, unlock, err := child.LockCache("exporter", fmt.Sprintf("%08x", crc32.ChecksumIEEE([]byte(root))))
	if err != nil {
		return "", err
	}
	defer unlock()
	built := filepath.Join(dir, "built")
	if _, err := child.Go(nil, "build", "-buildvcs=false", "-o", built, filepath.Join(root, "cmd", "exporter")); err != nil {
		return "", err
	}
	// Another process may be about to run the previous build: replace it in one step.
	path, staged := filepath.Join(dir, "jetstream-exporter"), filepath.Join(dir, "staged")
	_ = os.Remove(staged)
	if err := os.Link(built, staged); err != nil {
		return "", err
	}
	return path, os.Rename(staged, path)
})

// Exporter is an exporter whose address and state outlast its processes.
type Exporter struct {
	// Flags are passed at the next start, with --web.listen-address and
	// --state.dir unless they are among them.
	Flags []string
	// Env is added to the environment.
	Env []string
	// Addr is the host:port it listens on.
	Addr string
	// StateDir holds its ledger.
	StateDir string

	dir     string
	port    *child.Port
	process *child.Process
}

// New prepares an exporter and does not start it.
func New(flags ...string) (*Exporter, error) {
	port, err := child.ReservePort()
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "exporter-")
	if err != nil {
		port.Release()
		return nil, err
	}
	return &Exporter{Flags: flags, Addr: port.Addr(), StateDir: filepath.Join(dir, "state"), dir: dir, port: port}, nil
}

// Start runs the exporter and returns once it answers HTTP.
func (e *Exporter) Start() error {
	binary, err := Binary()
	if err != nil {
		return err
	}
	flags := WithDefaults(e.Flags, "--web.listen-address="+e.Addr, "--state.dir="+e.StateDir)
	cmd := exec.Command(binary, flags...)
	cmd.Env = append(os.Environ(), e.Env...)
	if e.process, err = child.Start(cmd, e.logPath()); err != nil {
		return err
	}
	err = natslab.Eventually(natslab.Patience, func() error {
		if !e.Running() {
			return nil
		}
		_, _, err := e.Get("/-/healthy")
		return err
	})
	if err == nil && !e.Running() {
		err = errors.Join(fmt.Errorf("the exporter exited:\n%s", e.Log()), e.process.Wait())
	}
	return err
}

// WithDefaults adds each default, given as --name=value, that flags do not set.
func WithDefaults(flags []string, defaults ...string) []string {
	flags = slices.Clone(flags)
	for _, flag := range defaults {
		name, _, _ := strings.Cut(flag, "=")
		if !slices.ContainsFunc(flags, func(f string) bool { return f == name || strings.HasPrefix(f, name+"=") }) {
			flags = append(flags, flag)
		}
	}
	return flags
}

// Running is true while the process exists.
func (e *Exporter) Running() bool { return e.process.Running() }

// PID is the ID of the latest process.
func (e *Exporter) PID() int { return e.process.PID() }

// Signal sends sig and does not wait.
func (e *Exporter) Signal(sig syscall.Signal) error { return e.process.Signal(sig) }

// Suspend stops the process until SIGCONT.
func (e *Exporter) Suspend() error { return e.process.Suspend() }

// Stop sends SIGTERM, and fails unless the exporter then exits 0.
func (e *Exporter) Stop() error {
	if e.process == nil {
		return nil
	}
	return errors.Join(e.process.End(syscall.SIGTERM), e.process.Wait())
}

// Kill is kill -9.
func (e *Exporter) Kill() error { return e.process.End(syscall.SIGKILL) }

// Close kills the exporter and removes its state and log.
func (e *Exporter) Close() error {
	defer e.port.Release()
	return errors.Join(e.Kill(), os.RemoveAll(e.dir))
}

func (e *Exporter) logPath() string { return filepath.Join(e.dir, "log") }

// Log is the output of all its runs.
func (e *Exporter) Log() string {
	text, _ := os.ReadFile(e.logPath()) // absent before the first start
	return string(text)
}

// URL is the address of a path, such as "/metrics".
func (e *Exporter) URL(path string) string { return "http://" + e.Addr + path }

// Get fetches a path.
func (e *Exporter) Get(path string) (code int, body string, err error) {
	return natslab.Get(e.URL(path))
}

// Scrape fetches and parses /metrics.
func (e *Exporter) Scrape() (Samples, error) {
	body, err := natslab.Fetch(e.URL("/metrics"))
	if err != nil {
		return nil, err
	}
	return Parse(body)
}
