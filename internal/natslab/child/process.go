// Package child runs programs as child processes that can be stopped, killed
// and frozen, on ports that stay theirs between runs.
package child

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"time"
)

const stopTimeout = 60 * time.Second

// Process is one run of a program.
type Process struct {
	cmd  *exec.Cmd
	done chan struct{}
	err  error // valid once done is closed
}

// Start runs cmd with its output appended to the file at logPath. On Linux the
// process is killed when this one ends, however it ends.
func Start(cmd *exec.Cmd, logPath string) (*Process, error) {
	log, err := os.OpenFile(logPath, os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err != nil {
		return nil, err
	}
	defer func() { _ = log.Close() }()
	cmd.Stdout, cmd.Stderr = log, log
	cmd.SysProcAttr = attributes()

	p := &Process{cmd: cmd, done: make(chan struct{})}
	started := make(chan error)
	go func() {
		// The kernel ties the parent-death signal to the thread that forked.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := cmd.Start()
		started <- err
		if err == nil {
			p.err = cmd.Wait()
			close(p.done)
		}
	}()
	if err := <-started; err != nil {
		return nil, err
	}
	return p, nil
}

// PID is the process ID.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Running is false once the process has ended, and for a nil Process.
func (p *Process) Running() bool {
	if p == nil {
		return false
	}
	select {
	case <-p.done:
		return false
	default:
		return true
	}
}

// Signal sends sig and does not wait.
func (p *Process) Signal(sig syscall.Signal) error {
	if !p.Running() {
		return os.ErrProcessDone
	}
	return p.cmd.Process.Signal(sig)
}

// Suspend stops a process that runs, and waits until all its threads have stopped. On a busy machine they go on for a while after the signal.
func (p *Process) Suspend() error {
	if err := p.Signal(syscall.SIGSTOP); err != nil {
		return err
	}
	_, err := syscall.Wait4(p.PID(), nil, syscall.WUNTRACED, nil)
	return err
}

// Wait blocks until the process ends. An *exec.ExitError says it did not exit 0.
func (p *Process) Wait() error {
	<-p.done
	return p.err
}

// End sends sig and waits for the process to go, whatever its exit status. One
// that is not running is left alone; one that outstays a minute is killed.
func (p *Process) End(sig syscall.Signal) error {
	if err := p.Signal(sig); errors.Is(err, os.ErrProcessDone) {
		return nil
	} else if err != nil {
		return err
	}
	_ = p.Signal(syscall.SIGCONT) // a frozen process would never see sig
	select {
	case <-p.done:
		return nil
	case <-time.After(stopTimeout):
		_ = p.Signal(syscall.SIGKILL)
		return fmt.Errorf("process %d still ran %s after signal %q", p.PID(), stopTimeout, sig)
	}
}
