package probe

import (
	"errors"
	"io/fs"
	"path/filepath"
	"time"

	"github.com/jetstream-exporter/jetstream-exporter/collector/report"
	"github.com/jetstream-exporter/jetstream-exporter/collector/snapshot"
)

// retryAfter spaces the second try that confirms a failure.
const retryAfter = 200 * time.Millisecond

// store is one probed folder. Only one attempt runs at a time, so a frozen disk piles nothing up.
type store struct {
	path     string
	explicit bool

	running chan attempt
	began   time.Time

	last attempt
	// failingSince is when the current run of failures began.
	failingSince time.Time
	// Once the probe has succeeded here, a failure is the store's, not the way the exporter was set up.
	succeeded bool
	// verified is set once the folder was seen to hold the server's streams.
	verified bool
}

// attempt is how one probe ended. Its root is empty before the first.
type attempt struct {
	root     string
	space    space
	err      error
	verified bool
}

// advance collects an attempt that has ended, and begins the next if it is due.
func (s *store) advance(site Site, interval time.Duration, changed func()) {
	select {
	case s.last = <-s.running:
		s.running = nil
		s.verified = s.verified || s.last.verified
		if s.last.err == nil {
			s.succeeded, s.failingSince = true, time.Time{}
		} else if s.failingSince.IsZero() {
			s.failingSince = time.Now()
		}
	default:
	}
	if s.running != nil || time.Since(s.began) < interval*3/4 {
		return
	}
	var streams []string
	if !s.explicit && !s.verified {
		streams = someStreams(site.Snapshot)
	}
	done := make(chan attempt, 1)
	s.running, s.began = done, time.Now()
	go func(last attempt) {
		root := filepath.Dir(s.path)
		if s.explicit {
			root = rootOf(s.path)
		}
		result := probe(root, streams)
		done <- result
		if changed != nil && (last.root == "" || (last.err == nil) != (result.err == nil)) {
			changed()
		}
	}(s.last)
}

func probe(root string, streams []string) attempt {
	result := attempt{root: root, verified: holds(root, streams)}
	if len(streams) > 0 && !result.verified {
		result.err = errOtherStore
		return result
	}
	if result.space, result.err = try(root); result.err != nil {
		time.Sleep(retryAfter)
		result.space, result.err = try(root)
	}
	return result
}

// someStreams lists a few folders that the server's store must have.
func someStreams(snap *snapshot.Snapshot) (paths []string) {
	if snap == nil {
		return nil
	}
	for _, account := range snap.Accounts {
		for _, stream := range account.Streams {
			if stream.Config != nil && !stream.Config.Memory {
				if paths = append(paths, filepath.Join(account.ID, "streams", stream.Name)); len(paths) == 5 {
					return paths
				}
			}
		}
	}
	return paths
}

// describe fills in what the probe knows.
func (s *store) describe(out *report.Store, site Site, timeout time.Duration) {
	out.Path, out.Free, out.Size = s.last.root, s.last.space.free, s.last.space.size
	err := s.last.err
	reason := reasonOf(err)
	switch {
	case s.running != nil && time.Since(s.began) > timeout:
		reason, err = report.Hung, errors.New("a small write has not returned after "+timeout.String())
	case s.last.root == "":
		out.BlindSpot = "the first probe has not ended"
		return
	case err == nil:
		out.Probed = true
		return
	}
	if s.excused(reason, err, site) {
		out.BlindSpot = err.Error()
		return
	}
	out.Probed = true
	out.Errors = map[report.StoreReason]string{reason: err.Error()}
}

// excused reports whether a failure may be the exporter's own limit rather than a fault of the store.
func (s *store) excused(reason report.StoreReason, err error, site Site) bool {
	switch {
	case reason == "":
		return true
	case !s.explicit && !s.succeeded:
		return true // the mount may be read-only on purpose
	case reason == report.Permission:
		return !s.succeeded
	case errors.Is(err, fs.ErrNotExist) || errors.Is(err, errNoRoot) && !s.explicit:
		// Only a running server misses its folder: one that starts makes it.
		snap := site.Snapshot
		return snap == nil || snap.Began.Before(s.failingSince) || snap.Health.State == snapshot.HealthNotReady
	}
	return false
}
