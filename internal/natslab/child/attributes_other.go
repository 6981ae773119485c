//go:build !linux

package child

import "syscall"

// Without a parent-death signal, sharing the process group at least passes on Ctrl-C.
func attributes() *syscall.SysProcAttr { return nil }
