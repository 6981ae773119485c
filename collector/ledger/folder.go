package ledger

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/google/renameio/v2"
	"golang.org/x/sys/unix"
)

const (
	segmentSuffix = ".json.gz"
	corruptMark   = ".corrupt-"
	lockName      = "lock"
)

// folder is the state folder: numbered segments, each written whole or not at all, so that
// kill -9 tears nothing. Its methods block for as long as the disk does.
type folder struct {
	path string
	lock *os.File
	last uint64 // the number of the newest segment
}

// damage is a segment that could not be read.
type damage struct {
	file string
	err  error
}

func segmentName(number uint64) string { return fmt.Sprintf("%012d%s", number, segmentSuffix) }

func segmentNumber(name string) (uint64, bool) {
	digits, isSegment := strings.CutSuffix(name, segmentSuffix)
	number, err := strconv.ParseUint(digits, 10, 64)
	return number, isSegment && err == nil
}

// load reads every segment in order, and sets aside those that are damaged.
func (f *folder) load() (*Ledger, []damage) {
	ledger := New()
	var damaged []damage
	files, _ := os.ReadDir(f.path) // a folder that cannot be read shows as one that cannot be written
	for _, file := range files {
		if _, ok := segmentNumber(file.Name()); !ok {
			continue
		}
		path := filepath.Join(f.path, file.Name())
		if err := applyFile(ledger, path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			if kept := path + corruptMark + strconv.FormatInt(time.Now().Unix(), 10); os.Rename(path, kept) == nil {
				path = kept
			}
			damaged = append(damaged, damage{path, err})
		}
	}
	return ledger, damaged
}

func applyFile(ledger *Ledger, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(ledger.apply(file), file.Close())
}

// claim makes the folder and locks it, since two exporters would erase each other's segments.
func (f *folder) claim() error {
	if err := os.MkdirAll(f.path, 0o750); err != nil {
		return err
	}
	lock, err := os.OpenFile(filepath.Join(f.path, lockName), os.O_CREATE|os.O_RDWR, 0o640)
	if err != nil {
		return err
	}
	if err := unix.Flock(int(lock.Fd()), unix.LOCK_EX|unix.LOCK_NB); err != nil {
		if errors.Is(err, unix.EWOULDBLOCK) {
			err = errors.New("another exporter is using it")
		}
		return errors.Join(err, lock.Close())
	}
	f.lock = lock
	return nil
}

func (f *folder) release() {
	if f.lock != nil {
		_ = f.lock.Close() // nothing was written to it
		f.lock = nil
	}
}

// write adds a segment. A full one replaces the others, and what a killed writer left.
func (f *folder) write(segment []byte, full bool) error {
	var replaced []string
	if full {
		if f.lock == nil {
			if err := f.claim(); err != nil {
				return err
			}
		}
		files, err := os.ReadDir(f.path)
		if err != nil {
			return err
		}
		for _, file := range files {
			name := file.Name()
			number, isSegment := segmentNumber(name)
			f.last = max(f.last, number)
			if isSegment || strings.HasPrefix(name, ".") && strings.Contains(name, segmentSuffix) {
				replaced = append(replaced, name)
			}
		}
	}
	f.last++
	if err := renameio.WriteFile(filepath.Join(f.path, segmentName(f.last)), segment, 0o640, renameio.WithTempDir(f.path)); err != nil {
		return err
	}
	// The rename must outlast a power cut before anything that it replaces is removed.
	if err := syncFolder(f.path); err != nil {
		return err
	}
	for _, name := range replaced {
		_ = os.Remove(filepath.Join(f.path, name)) // the next full segment tries again
	}
	return nil
}

func syncFolder(path string) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}

// setAside lists the damaged files that are kept in the folder.
func (f *folder) setAside() (paths []string) {
	files, _ := os.ReadDir(f.path) // as in load
	for _, file := range files {
		if strings.Contains(file.Name(), segmentSuffix+corruptMark) {
			paths = append(paths, filepath.Join(f.path, file.Name()))
		}
	}
	return paths
}
