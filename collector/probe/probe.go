// Package probe finds out whether a JetStream store can be written.
// Up to nats-server 2.12 nothing else shows a read-only disk.
package probe

import (
	"cmp"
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
)

// space is a file system's bytes.
type space struct{ free, size uint64 }

// attempt is how one probe ended. Its root is empty before the first.
type attempt struct {
	root  string
	space space
	err   error
	// noFolder is set if the root has no jetstream folder, and verified if that holds the server's streams.
	noFolder, verified bool
	// diskFault is set for a failure that no way of setting up the exporter explains.
	diskFault bool
}

// try creates, writes, syncs and removes a file beside the jetstream folder; a file inside it would fail
// a standalone server's /healthz. With no such folder it writes only if the root was named explicitly.
func try(root string, explicit bool) attempt {
	result := attempt{root: root}
	var beside, inside unix.Stat_t
	var disk unix.Statfs_t
	err := unix.Stat(filepath.Join(root, storeFolder), &inside)
	if result.noFolder = errors.Is(err, fs.ErrNotExist); result.noFolder && explicit {
		err = nil
	}
	if err = cmp.Or(err, unix.Stat(root, &beside), unix.Statfs(root, &disk)); err != nil {
		result.err = &fs.PathError{Op: "look at", Path: filepath.Join(root, storeFolder), Err: err}
		return result
	}
	if !result.noFolder && inside.Dev != beside.Dev {
		result.err = errOtherDisk
		return result
	}
	result.space, result.err = space{disk.Bavail * uint64(disk.Bsize), disk.Blocks * uint64(disk.Bsize)}, writeAndRemove(root)
	result.diskFault = errors.Is(result.err, syscall.ENOSPC) || errors.Is(result.err, syscall.EIO) ||
		errors.Is(result.err, syscall.EROFS) && readOnlyForAll(beside)
	return result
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
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR):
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
