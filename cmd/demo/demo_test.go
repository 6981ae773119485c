//go:build slow

package main

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab"
	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab/child"
	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab/labtest"
)

// running is the built demo, with a temporary folder and a port of its own.
type running struct {
	*child.Process
	addr, temp, log string
}

func startDemo(t *testing.T, args ...string) running {
	t.Parallel()
	dir := t.TempDir()
	binary := filepath.Join(dir, "demo")
	_, err := child.Go(nil, "build", "-buildvcs=false", "-o", binary, ".")
	labtest.Must(t, err)
	port, err := child.ReservePort()
	labtest.Must(t, err)
	t.Cleanup(port.Release)

	r := running{addr: port.Addr(), temp: t.TempDir(), log: filepath.Join(dir, "log")}
	cmd := exec.Command(binary, append(args, "--listen="+r.addr)...)
	cmd.Env = append(os.Environ(), "TMPDIR="+r.temp)
	r.Process, err = child.Start(cmd, r.log)
	labtest.Must(t, err)
	t.Cleanup(func() {
		labtest.Must(t, r.End(syscall.SIGTERM))
		t.Log(r.output(t))
	})
	return r
}

func (r running) output(t *testing.T) string {
	text, err := os.ReadFile(r.log)
	labtest.Must(t, err)
	return string(text)
}

func (r running) waitFor(t *testing.T, text string) {
	for deadline := time.Now().Add(5 * natslab.Patience); !strings.Contains(r.output(t), text); time.Sleep(100 * time.Millisecond) {
		if !r.Running() || time.Now().After(deadline) {
			t.Fatalf("the demo never said %q", text)
		}
	}
}

func (r running) endsCleanly(t *testing.T) {
	labtest.Must(t, r.Wait())
	left, err := os.ReadDir(r.temp)
	labtest.Must(t, err)
	if len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
	if listener, err := net.Listen("tcp", r.addr); err != nil {
		t.Errorf("the exporter's port is still taken: %v", err)
	} else {
		labtest.Must(t, listener.Close())
	}
}

func TestOnceShowsHealthyServersBesideTheFindings(t *testing.T) {
	demo := startDemo(t, "--once")
	demo.endsCleanly(t)
	story := regexp.MustCompile(`(?s)no findings.*ends at 300, consumer billing is at 1000\s+/healthz +n1 200 ok, n2 200 ok, n3 200 ok` +
		`.*consumer_ahead.*stream_reset.*store_error\{reason="(read_only|missing)",server="n1"\} 1`)
	output := demo.output(t)
	if !story.MatchString(output) {
		t.Errorf("the output does not match %s", story)
	}
	if strings.Contains(output, `stream="EVENTS"`) {
		t.Error("there is a finding about the undamaged stream")
	}
}

func TestStaysUpUntilInterrupted(t *testing.T) {
	demo := startDemo(t)
	demo.waitFor(t, "Ctrl-C")
	labtest.Fetch(t, "http://"+demo.addr+"/metrics")
	labtest.Must(t, demo.Signal(syscall.SIGINT))
	demo.endsCleanly(t)
}

func TestInterruptedInTheMiddleOfAFault(t *testing.T) {
	demo := startDemo(t)
	demo.waitFor(t, "All three are killed")
	labtest.Must(t, demo.Signal(syscall.SIGINT))
	demo.endsCleanly(t)
}
