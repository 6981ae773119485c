package faults

import (
	"context"
	"sync"
	"testing"
	"time"
)

// sighting is when something was first seen.
type sighting struct {
	seen chan struct{}
	at   time.Time

	mu   sync.Mutex
	last error
}

// watch looks until look succeeds or the test ends, often enough to time it to 100 ms or 1%.
func watch(t *testing.T, look func() error) *sighting {
	s := &sighting{seen: make(chan struct{}), last: context.DeadlineExceeded}
	ctx := t.Context()
	go func() {
		for began := time.Now(); ctx.Err() == nil; time.Sleep(max(100*time.Millisecond, time.Since(began)/100)) {
			err := look()
			if err == nil {
				s.at = time.Now()
				close(s.seen)
				return
			}
			s.mu.Lock()
			s.last = err
			s.mu.Unlock()
		}
	}()
	return s
}

func (s *sighting) wait(timeout time.Duration) (time.Time, error) {
	select {
	case <-s.seen:
		return s.at, nil
	case <-time.After(max(timeout, time.Second)):
		s.mu.Lock()
		defer s.mu.Unlock()
		return time.Time{}, s.last
	}
}
