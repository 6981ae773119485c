package main

import (
	"time"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
)

// cpuTime sums the user and system time of the processes.
// It reads their CPU clocks, as clock_getcpuclockid(3) names them, because /proc counts only in 10 ms ticks.
func cpuTime(pids ...int) (total time.Duration, err error) {
	for _, pid := range pids {
		var used unix.Timespec
		if err := unix.ClockGettime(int32(^pid<<3|2), &used); err != nil {
			return 0, err
		}
		total += time.Duration(used.Nano())
	}
	return total, nil
}

// peakMemory is the most resident bytes that the process has had since it started.
func peakMemory(pid int) (uint64, error) {
	process, err := procfs.NewProc(pid)
	if err != nil {
		return 0, err
	}
	status, err := process.NewStatus()
	return status.VmHWM, err
}

func cpuDuring(do func() error, pids ...int) (time.Duration, error) {
	before, err := cpuTime(pids...)
	if err != nil {
		return 0, err
	}
	if err := do(); err != nil {
		return 0, err
	}
	after, err := cpuTime(pids...)
	return after - before, err
}
