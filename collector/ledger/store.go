package ledger

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"time"

	"github.com/go-kit/log"
	"github.com/go-kit/log/level"

	"github.com/jetstream-exporter/jetstream-exporter/collector/report"
)

const (
	// saveEvery spaces saves of marks. With rounds 2 s apart, a change is on disk within 5 s.
	saveEvery = 3 * time.Second
	// patience is how long a round waits for the disk, which may be the very one that failed.
	patience = time.Second
	// hungAfter is when a write that has not returned counts as failed.
	hungAfter = 10 * time.Second
	// loadPatience is how long monitoring waits at start. A million consumers load in about two seconds.
	loadPatience = 10 * time.Second
	// A full segment is written when the changes since the last one outgrow it, or are this many.
	maxSegments = 200
	minGrowth   = 1 << 20
)

// Store keeps a ledger in a folder. Whatever the disk does, its methods return promptly.
type Store struct {
	ledger  *Ledger
	folder  *folder
	encoder encoder
	logger  log.Logger

	status report.Ledger
	// stranded are damaged files that could not even be renamed.
	stranded []string

	// busy is the disk work under way, if any, and since when it began.
	busy  chan outcome
	since time.Time
	// segments and fullSize describe the folder. With no segments, the next is a full one.
	segments int
	fullSize uint64
}

// outcome is how a piece of disk work ended.
type outcome struct {
	err      error
	written  uint64
	full     bool
	setAside []string
}

// Open loads the ledger that is in a folder. What cannot be read is left out, and shows in Status.
func Open(path string, logger log.Logger) (*Ledger, *Store) {
	s := &Store{ledger: New(), folder: &folder{path: path}, logger: log.With(logger, "dir", path)}
	type loaded struct {
		ledger   *Ledger
		damaged  []damage
		setAside []string
	}
	done := make(chan loaded, 1)
	go func() {
		ledger, damaged := s.folder.load()
		done <- loaded{ledger, damaged, s.folder.setAside()}
	}()
	select {
	case result := <-done:
		s.ledger = result.ledger
		for _, d := range result.damaged {
			_ = level.Error(s.logger).Log("msg", "A state file cannot be read; it is kept, and monitoring goes on without it", "file", d.file, "err", d.err)
			if !slices.Contains(result.setAside, d.file) {
				s.stranded = append(s.stranded, d.file)
			}
		}
		s.status.Corrupt = slices.Concat(result.setAside, s.stranded)
	case <-time.After(loadPatience):
		// Saving now would replace history that was never read, so this run saves nothing.
		s.busy, s.since = make(chan outcome), time.Now().Add(-hungAfter)
	}
	return s.ledger, s
}

// Save writes what changed, if it is time to. It waits a moment for a change of findings
// to reach the disk, so that none is reported and then forgotten.
func (s *Store) Save() {
	urgent := s.ledger.Findings.changed || s.ledger.urgent
	var wait time.Duration
	if urgent {
		wait = patience
	}
	if !s.finish(wait) {
		return
	}
	// While there are damaged files, saving is also how their removal is noticed.
	due := s.ledger.changed() || s.segments == 0 || len(s.status.Corrupt) > 0
	if due && (urgent || time.Since(s.since) >= saveEvery) {
		s.begin()
		s.finish(wait)
	}
}

// Close saves what is left and frees the folder.
func (s *Store) Close() {
	if s.finish(patience) && s.ledger.changed() {
		s.begin()
	}
	if s.finish(hungAfter / 2) {
		s.folder.release()
	}
}

// Status tells how the state on disk fares.
func (s *Store) Status() report.Ledger { return s.status }

func (s *Store) begin() {
	full := s.segments == 0 || s.segments >= maxSegments || s.status.Size > 4*s.fullSize+minGrowth
	segment, err := s.encoder.encode(s.ledger, full)
	s.ledger.forgetChanges()
	done := make(chan outcome, 1)
	s.busy, s.since = done, time.Now()
	look := len(s.status.Corrupt) > 0
	go func() {
		if err == nil {
			err = s.folder.write(segment, full)
		}
		result := outcome{err: err, written: uint64(len(segment)), full: full}
		if look {
			result.setAside = s.folder.setAside()
		}
		done <- result
	}()
}

// finish waits up to wait for the work under way, and reports whether the disk is free.
func (s *Store) finish(wait time.Duration) bool {
	if s.busy == nil {
		return true
	}
	if len(s.busy) == 0 && time.Since(s.since) >= hungAfter {
		s.fail(errors.New("the disk does not answer"))
		return false
	}
	if len(s.busy) > 0 {
		wait = hungAfter
	}
	select {
	case result := <-s.busy:
		s.busy = nil
		s.settle(result)
		return true
	case <-time.After(wait):
		return false
	}
}

func (s *Store) settle(result outcome) {
	if result.err != nil {
		s.segments = 0
		s.folder.release() // the folder may have been replaced
		s.fail(result.err)
		return
	}
	if s.status.Unwritable != "" {
		_ = level.Info(s.logger).Log("msg", "State is being saved again")
	}
	if result.full {
		s.segments, s.fullSize, s.status.Size, s.stranded = 0, result.written, 0, nil
	}
	s.segments++
	s.status.Size += result.written
	s.status.Written += result.written
	s.status.Saved, s.status.Unwritable = time.Now(), ""
	s.status.Corrupt = slices.Concat(result.setAside, s.stranded)
}

func (s *Store) fail(err error) {
	// Temporary names differ at each try, so only the cause is kept.
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	} else if linkErr, ok := errors.AsType[*os.LinkError](err); ok {
		err = linkErr.Err
	}
	if s.status.Unwritable != err.Error() {
		s.status.Unwritable = err.Error()
		_ = level.Error(s.logger).Log("msg", "State cannot be saved; monitoring goes on, but a restart would forget its history", "err", err)
	}
}
