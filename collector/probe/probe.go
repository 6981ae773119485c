// Package probe finds out whether a JetStream store can be written.
// Up to nats-server 2.12 nothing else shows a read-only disk.
package probe

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/jetstream-exporter/jetstream-exporter/collector/report"
)

const storeFolder = "jetstream"

var (
	errOtherDisk  = errors.New("the jetstream folder is a mount of its own, so a file beside it would test another disk")
	errOtherStore = errors.New("the folder that the server names does not hold its streams on this machine")
	errNoRoot     = errors.New("the folder does not exist")
)

// space is a file system's bytes.
type space struct{ free, size uint64 }

// try creates, writes, syncs and removes a file beside the jetstream folder.
// A file inside it would fail a standalone server's /healthz.
func try(root string) (space, error) {
	var beside, inside unix.Stat_t
	if err := unix.Stat(root, &beside); errors.Is(err, fs.ErrNotExist) {
		return space{}, fmt.Errorf("%s: %w", root, errNoRoot)
	} else if err != nil {
		return space{}, &fs.PathError{Op: "stat", Path: root, Err: err}
	}
	store := filepath.Join(root, storeFolder)
	if err := unix.Stat(store, &inside); err != nil {
		return space{}, &fs.PathError{Op: "stat", Path: store, Err: err}
	}
	if inside.Dev != beside.Dev {
		return space{}, errOtherDisk
	}
	var disk unix.Statfs_t
	if err := unix.Statfs(root, &disk); err != nil {
		return space{}, &fs.PathError{Op: "statfs", Path: root, Err: err}
	}
	return space{disk.Bavail * uint64(disk.Bsize), disk.Blocks * uint64(disk.Bsize)}, writeAndRemove(root)
}

func writeAndRemove(dir string) error {
	// One name for each user: a killed exporter leaves at most one file, which the next can replace.
	path := filepath.Join(dir, fmt.Sprintf(".jetstream-exporter-probe-%d", os.Getuid()))
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC|unix.O_NOFOLLOW, 0o600)
	if err != nil {
		return err
	}
	// Random bytes need a block even where the file system compresses.
	block := make([]byte, 4096)
	_, _ = rand.Read(block) // documented never to fail
	if _, err = file.Write(block); err == nil {
		err = file.Sync()
	}
	err = errors.Join(err, file.Close())
	// The other exporter of a pair may have removed it first.
	if removal := os.Remove(path); !errors.Is(removal, fs.ErrNotExist) {
		err = errors.Join(err, removal)
	}
	return err
}

// reasonOf names a failure. It is empty for one that says nothing about the store.
func reasonOf(err error) report.StoreReason {
	switch {
	case errors.Is(err, errOtherDisk), errors.Is(err, errOtherStore), errors.Is(err, syscall.EMFILE), errors.Is(err, syscall.ENOMEM):
		return ""
	case errors.Is(err, syscall.EROFS):
		return report.ReadOnly
	case errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT):
		return report.NoSpace
	case errors.Is(err, fs.ErrPermission):
		return report.Permission
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, errNoRoot), errors.Is(err, syscall.ENOTDIR):
		return report.Missing
	}
	return report.IOError
}

// rootOf accepts a store's folder with or without its last part, /jetstream.
func rootOf(path string) string {
	path = filepath.Clean(path)
	if _, err := os.Stat(filepath.Join(path, storeFolder)); filepath.Base(path) == storeFolder && err != nil {
		return filepath.Dir(path)
	}
	return path
}

// holds reports whether any of the streams, given as paths below the jetstream folder, is in the store.
func holds(root string, streams []string) bool {
	for _, stream := range streams {
		// The server's folders are often closed to other users, and that shows them to exist.
		if _, err := os.Stat(filepath.Join(root, storeFolder, stream)); err == nil || errors.Is(err, fs.ErrPermission) {
			return true
		}
	}
	return false
}
