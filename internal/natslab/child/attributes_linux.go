package child

import "syscall"

// A process group of its own keeps Ctrl-C for the parent, which cleans up in order.
func attributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}
