package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab/child"
)

// warmTimeout is how long a contender has to export the load for the first time.
const warmTimeout = 3 * time.Minute

// result is what one contender cost.
type result struct {
	contender
	err error

	scrape, cpu       time.Duration // the median scrape, and the mean of a cycle
	peak              uint64
	servers           window
	series, consumers int
	extras            []extra
}

// failure is whatever went wrong with any measurement.
func (r result) failure() error {
	err := r.err
	for _, e := range r.extras {
		err = errors.Join(err, e.err)
	}
	return err
}

// extra is one use of our exporter other than the usual scrape.
type extra struct {
	name      string
	took, cpu time.Duration
	// peak is the process's up to then.
	peak  uint64
	bytes int
	err   error
}

func (b *bench) measure(ctx context.Context, r *result) (err error) {
	addr, err := b.lab.ReserveAddr()
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp(b.lab.Dir, "contender-")
	if err != nil {
		return err
	}
	command, logPath := r.command(addr, filepath.Join(dir, "state")), filepath.Join(dir, "log")
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Dir = dir
	process, err := child.Start(cmd, logPath)
	if err != nil {
		return err
	}
	defer func() {
		if err = errors.Join(err, process.End(syscall.SIGKILL)); err != nil {
			log, _ := os.ReadFile(logPath) // only to explain the error
			progress("%s failed: %v\n%s", r.name, err, log[max(0, len(log)-2000):])
		}
	}()

	base := "http://" + addr
	if err := b.warmUp(ctx, r.contender, base, process); err != nil {
		return err
	}
	if r.cpu, err = cpuDuring(func() error { return b.scrapeCycles(ctx, r, base) }, process.PID()); err != nil {
		return err
	}
	r.cpu /= time.Duration(b.cycles)
	if r.peak, err = peakMemory(process.PID()); err != nil || !r.ours() {
		return err
	}
	return b.measureExtras(ctx, r, base, process.PID())
}

func (b *bench) warmUp(ctx context.Context, c contender, base string, process *child.Process) error {
	for deadline := time.Now().Add(warmTimeout); process.Running(); {
		scraped, err := fetch(ctx, base+"/metrics", asText)
		if err == nil {
			var consumers int
			if _, consumers, err = scraped.count(c.consumerFamily); err == nil && consumers < c.warm {
				err = fmt.Errorf("it exports %d consumers, not %d", consumers, c.warm)
			}
		}
		switch {
		case err == nil && c.ours():
			// It has just polled. Begin between two polls, so that each cycle holds exactly one.
			return sleep(ctx, b.cycle/2)
		case err == nil || time.Now().After(deadline):
			return err
		}
		if err := sleep(ctx, b.cycle/15); err != nil {
			return err
		}
	}
	return errors.Join(errors.New("it exited"), process.Wait())
}

// scrapeCycles scrapes at a different point of each cycle, as an unsynchronised Prometheus would.
func (b *bench) scrapeCycles(ctx context.Context, r *result, base string) (err error) {
	cycle := b.cycle
	if !r.ours() && !b.latency {
		cycle = 0 // a peer works only when it is scraped, so there is nothing to wait for
	}
	var (
		times []time.Duration
		last  reply
	)
	began := time.Now()
	r.servers, err = b.watchServers(ctx, b.cycles, func(i int) (err error) {
		start := began.Add(time.Duration(i) * cycle)
		if err := sleep(ctx, time.Until(start.Add(time.Duration(i)*cycle/time.Duration(b.cycles)))); err != nil {
			return err
		}
		if last, err = fetch(ctx, base+"/metrics", asText); err != nil {
			return err
		}
		times = append(times, last.took)
		return sleep(ctx, time.Until(start.Add(cycle)))
	})
	if err != nil {
		return err
	}
	slices.Sort(times)
	r.scrape = (times[len(times)/2] + times[(len(times)-1)/2]) / 2
	r.series, r.consumers, err = last.count(r.consumerFamily)
	return err
}

func (b *bench) measureExtras(ctx context.Context, r *result, base string, pid int) error {
	for _, request := range []struct {
		name, path string
		header     http.Header
		after      time.Duration
	}{
		{"`/metrics`, text, not compressed", "/metrics", http.Header{}, 0},
		{"`/metrics`, protobuf, the first time", "/metrics", asProtobuf, 0},
		{"`/metrics`, protobuf, a cycle later", "/metrics", asProtobuf, b.cycle},
		{"`/`", "/", asBrowser, 0},
		{"`/report.json`", "/report.json", asBrowser, 0},
	} {
		if err := sleep(ctx, request.after); err != nil {
			return err
		}
		e := extra{name: request.name}
		e.cpu, e.err = cpuDuring(func() error {
			got, err := fetch(ctx, base+request.path, request.header)
			e.took, e.bytes = got.took, len(got.body)
			return err
		}, pid)
		if e.err == nil {
			e.peak, e.err = peakMemory(pid)
		}
		r.extras = append(r.extras, e)
	}
	check := extra{name: "`check`"}
	check.err = b.measureCheck(ctx, r.contender, &check)
	r.extras = append(r.extras, check)
	return nil
}

func (b *bench) measureCheck(ctx context.Context, c contender, check *extra) error {
	cmd := exec.CommandContext(ctx, b.binary, append([]string{"check"}, c.source.Flags(b.lab)...)...)
	log := filepath.Join(b.lab.Dir, "check-"+time.Now().Format("150405.000000"))
	began := time.Now()
	process, err := child.Start(cmd, log)
	if err != nil {
		return err
	}
	// The peak in rusage would include this process's own from before the exec, so watch /proc.
	for process.Running() {
		if peak, err := peakMemory(process.PID()); err == nil {
			check.peak = max(check.peak, peak)
		}
		time.Sleep(5 * time.Millisecond)
	}
	check.took, check.cpu = time.Since(began), cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime()
	output, err := os.ReadFile(log)
	check.bytes = len(output)
	const warning = 1 // as when a loaded cluster fails a health check
	if failure := process.Wait(); failure != nil && cmd.ProcessState.ExitCode() != warning {
		return fmt.Errorf("%w: %.300q", failure, output)
	}
	return err
}
