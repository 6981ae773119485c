package natslab

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
)

const smallDisk = 16 << 20

// undoOnce returns undo in a form that Close also calls, unless the caller has.
func (l *Lab) undoOnce(undo func() error) func() error {
	undo = sync.OnceValue(undo)
	l.onClose(undo)
	return undo
}

// FillStore takes all the space of a store on UseSmallDisk. It never writes more than such a disk holds.
func (s *Server) FillStore() (cure func() error, err error) {
	ballast := filepath.Join(s.StoreDir, "ballast")
	if err := os.WriteFile(ballast, make([]byte, smallDisk), 0o600); !errors.Is(err, syscall.ENOSPC) {
		return nil, errors.Join(errors.New("the store did not fill up"), err)
	}
	return func() error { return os.Remove(ballast) }, nil
}

// DenyStoreWrites takes the write permission from the whole store. That does not
// bind root, except after EnterNamespace.
func (s *Server) DenyStoreWrites() (cure func() error, err error) {
	chmod := func(mode fs.FileMode) error {
		return filepath.WalkDir(s.StoreDir, func(path string, _ fs.DirEntry, err error) error {
			if err == nil {
				err = os.Chmod(path, mode)
			}
			if errors.Is(err, fs.ErrNotExist) { // a temporary file of the server or the probe
				return nil
			}
			return err
		})
	}
	return s.lab.undoOnce(func() error { return chmod(0o700) }), chmod(0o500)
}

// RemoveStore deletes the store folder and all in it. The cure makes it again, empty.
func (s *Server) RemoveStore() (cure func() error, err error) {
	// Moved first, so that nothing can write into it while it is being emptied.
	gone := s.StoreDir + ".removed"
	if err := os.Rename(s.StoreDir, gone); err != nil {
		return nil, err
	}
	return func() error { return os.MkdirAll(filepath.Join(s.StoreDir, "jetstream"), 0o750) }, os.RemoveAll(gone)
}

// UseLoopDisk puts the store on an ext4 image, for FreezeStore. Call it before
// Start. It needs real root, mkfs.ext4 and mount.
func (s *Server) UseLoopDisk() error {
	image := s.StoreDir + ".img"
	if err := run("mkfs.ext4", "-q", image, "64M"); err != nil {
		return err
	}
	if err := run("mount", "-o", "loop", image, s.StoreDir); err != nil {
		return err
	}
	s.onLoopDisk = true
	s.lab.onClose(func() error { return run("umount", "--lazy", s.StoreDir) })
	return nil
}

// FreezeStore blocks every write to a store on UseLoopDisk. Call the cure before
// closing the lab: a process that waits on a frozen disk cannot be killed.
func (s *Server) FreezeStore() (cure func() error, err error) {
	if !s.onLoopDisk {
		return nil, errors.New("only a store on UseLoopDisk may be frozen: any other shares its file system")
	}
	return sync.OnceValue(func() error { return run("fsfreeze", "--unfreeze", s.StoreDir) }), run("fsfreeze", "--freeze", s.StoreDir)
}

func run(program string, args ...string) error {
	if output, err := exec.Command(program, args...).CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w: %s", program, err, output)
	}
	return nil
}
