// Package harness runs the real exporter in a test, against a natslab.Lab.
// Its methods end the test on an error.
package harness

import (
	"errors"
	"fmt"
	"os/exec"
	"syscall"
	"testing"
	"time"

	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab"
	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab/blackbox"
	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab/labtest"
)

// The parts of blackbox that every test needs.
type (
	Labels  = blackbox.Labels
	Sample  = blackbox.Sample
	Samples = blackbox.Samples
	Source  = blackbox.Source
)

// The exporter's three sources.
const (
	Monitor       = blackbox.Monitor
	SystemAccount = blackbox.SystemAccount
	PlainAccount  = blackbox.PlainAccount
)

// Exporter is a blackbox.Exporter that belongs to a test.
type Exporter struct {
	*blackbox.Exporter
	t testing.TB
}

// Watch starts an exporter that reads lab through source, every 250 ms unless flags set --poll.interval.
func Watch(t testing.TB, lab *natslab.Lab, source Source, flags ...string) *Exporter {
	t.Helper()
	return Start(t, blackbox.WithDefaults(append(source.Flags(lab), flags...), "--poll.interval=250ms")...)
}

// Start starts an exporter with these flags, on a port and a state folder of its own.
func Start(t testing.TB, flags ...string) *Exporter {
	t.Helper()
	e := New(t, flags...)
	e.Start()
	return e
}

// New is Start without starting. A failed test prints the exporter's log.
func New(t testing.TB, flags ...string) *Exporter {
	t.Helper()
	e, err := blackbox.New(flags...)
	labtest.Must(t, err)
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("the exporter's log:\n%s", e.Log())
		}
		if err := e.Close(); err != nil {
			t.Errorf("closing the exporter: %v", err)
		}
	})
	return &Exporter{e, t}
}

// Run runs the exporter to its end, as for `check`, and returns its output and exit code.
func Run(t testing.TB, args ...string) (output string, code int) {
	t.Helper()
	binary, err := blackbox.Binary()
	labtest.Must(t, err)
	cmd := exec.CommandContext(t.Context(), binary, args...)
	cmd.Dir = t.TempDir()
	out, err := cmd.CombinedOutput()
	if _, exited := errors.AsType[*exec.ExitError](err); !exited {
		labtest.Must(t, err)
	}
	return string(out), cmd.ProcessState.ExitCode()
}

// Start starts the exporter again, on the same port and state.
func (e *Exporter) Start() { e.t.Helper(); labtest.Must(e.t, e.Exporter.Start()) }

// Stop sends SIGTERM and expects exit code 0.
func (e *Exporter) Stop() { e.t.Helper(); labtest.Must(e.t, e.Exporter.Stop()) }

// Kill is kill -9.
func (e *Exporter) Kill() { e.t.Helper(); labtest.Must(e.t, e.Exporter.Kill()) }

// Restart is Stop, then Start.
func (e *Exporter) Restart() { e.t.Helper(); e.Stop(); e.Start() }

// Reload sends SIGHUP.
func (e *Exporter) Reload() { e.t.Helper(); labtest.Must(e.t, e.Signal(syscall.SIGHUP)) }

// Scrape reads /metrics once.
func (e *Exporter) Scrape() Samples {
	e.t.Helper()
	samples, err := e.Exporter.Scrape()
	labtest.Must(e.t, err)
	return samples
}

// WaitUntil scrapes until check passes, and returns that scrape.
func (e *Exporter) WaitUntil(timeout time.Duration, check func(Samples) error) Samples {
	e.t.Helper()
	for deadline := time.Now().Add(timeout); ; time.Sleep(100 * time.Millisecond) {
		samples := e.Scrape()
		err := check(samples)
		if err == nil {
			return samples
		}
		if time.Now().After(deadline) {
			e.t.Fatalf("after %s: %v\nfindings:\n%v", timeout, err, samples.Violations())
		}
	}
}

// WaitSeries waits for a series that has these labels, and returns the first.
func (e *Exporter) WaitSeries(timeout time.Duration, name string, labels Labels) Sample {
	e.t.Helper()
	return e.WaitUntil(timeout, func(samples Samples) error {
		if len(samples.Select(name, labels)) == 0 {
			return fmt.Errorf("no series %s%v", name, labels)
		}
		return nil
	}).Select(name, labels)[0]
}

// WaitValue waits until exactly one series has these labels, and it has this value.
func (e *Exporter) WaitValue(timeout time.Duration, name string, labels Labels, want float64) {
	e.t.Helper()
	e.WaitUntil(timeout, func(samples Samples) error {
		got, err := samples.Value(name, labels)
		if err == nil && got != want {
			err = fmt.Errorf("%s%v is %v, want %v", name, labels, got, want)
		}
		return err
	})
}
