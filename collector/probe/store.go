package probe

import (
	"errors"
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
	// hadFolder is set once the jetstream folder was seen, and noFolderSince while it is gone.
	hadFolder     bool
	noFolderSince time.Time
	// Once the probe has succeeded here, a failure is the store's, not the way the exporter was set up.
	succeeded bool
	// verified is set once the folder was seen to hold the server's streams.
	verified bool
}

// advance collects an attempt that has ended, and begins the next if it is due.
func (s *store) advance(site Site, interval time.Duration, changed func()) {
	select {
	case s.last = <-s.running:
		s.running = nil
		s.verified = s.verified || s.last.verified
		s.succeeded = s.succeeded || s.last.err == nil
		if !s.last.noFolder {
			s.hadFolder, s.noFolderSince = true, time.Time{}
		} else if s.noFolderSince.IsZero() {
			s.noFolderSince = time.Now()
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
		result := probe(root, s.explicit, streams)
		done <- result
		if changed != nil && (last.root == "" || (last.err == nil) != (result.err == nil) || last.noFolder != result.noFolder) {
			changed()
		}
	}(s.last)
}

func probe(root string, explicit bool, streams []string) attempt {
	verified := holds(root, streams)
	if len(streams) > 0 && !verified {
		return attempt{root: root, err: errOtherStore}
	}
	result := try(root, explicit)
	if result.err != nil {
		time.Sleep(retryAfter)
		result = try(root, explicit)
	}
	result.verified = verified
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
	case err == nil && s.missed(site):
		reason, err = report.Missing, errors.New("the server runs, but its jetstream folder is gone from "+s.last.root)
	case err == nil:
		out.Probed = true
		return
	}
	if s.excused(reason, site) {
		out.BlindSpot = err.Error()
		return
	}
	out.Probed = true
	out.Errors = map[report.StoreReason]string{reason: err.Error()}
}

// excused reports whether a failure may be the exporter's own limit rather than a fault of the store.
func (s *store) excused(reason report.StoreReason, site Site) bool {
	switch {
	case reason == "":
		return true
	case reason == report.Hung, s.last.diskFault:
		return false
	case !s.explicit && !s.succeeded:
		return true // the mount may be read-only on purpose
	case reason == report.Permission:
		return !s.succeeded
	case reason == report.Missing && !s.explicit:
		return !s.missed(site)
	}
	return false
}

// missed reports whether a running server lacks its jetstream folder. One that starts makes it.
func (s *store) missed(site Site) bool {
	snap := site.Snapshot
	return s.last.noFolder && snap != nil && snap.Began.After(s.noFolderSince) && snap.Health.State != snapshot.HealthNotReady &&
		(s.hadFolder || filepath.Dir(filepath.Clean(snap.JetStream.StoreDir)) == s.last.root)
}
