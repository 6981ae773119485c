package collector

import (
	"net/http"
	"os"
	"slices"
	"sync"
	"time"
)

// scrapers limits the scrapes in flight, each of which holds on to a response.
type scrapers struct {
	limit int
	// A scraper that takes no data is cut off after stall, or after yield if another needs its place.
	// One that takes a little at a time is cut off after total.
	stall, yield, total time.Duration

	mu      sync.Mutex
	running []*scraper
}

func newScrapers() *scrapers {
	return &scrapers{limit: 16, stall: 10 * time.Second, yield: time.Second, total: 2 * time.Minute}
}

// scraper writes one response under the limits.
type scraper struct {
	all      *scrapers
	response http.ResponseWriter
	admitted time.Time
	// writing is when the write in progress began, or zero. all.mu guards it.
	writing time.Time
}

// admit returns nil if there is no room.
func (all *scrapers) admit(w http.ResponseWriter) *scraper {
	all.mu.Lock()
	defer all.mu.Unlock()
	now := time.Now()
	if len(all.running) == all.limit {
		stalled := slices.IndexFunc(all.running, func(s *scraper) bool { return !s.writing.IsZero() && now.Sub(s.writing) >= all.yield })
		if stalled < 0 {
			return nil
		}
		all.running[stalled].setDeadline(now)
		all.running = slices.Delete(all.running, stalled, stalled+1)
	}
	s := &scraper{all: all, response: w, admitted: now}
	all.running = append(all.running, s)
	return s
}

func (s *scraper) leave() {
	s.all.mu.Lock()
	defer s.all.mu.Unlock()
	s.all.running = slices.DeleteFunc(s.all.running, func(other *scraper) bool { return other == s })
}

func (s *scraper) Write(p []byte) (int, error) {
	if !s.beginWrite() {
		return 0, os.ErrDeadlineExceeded
	}
	return s.response.Write(p)
}

// beginWrite returns false if the scraper has lost its place.
func (s *scraper) beginWrite() bool {
	s.all.mu.Lock()
	defer s.all.mu.Unlock()
	if !slices.Contains(s.all.running, s) {
		return false
	}
	s.writing = time.Now()
	s.setDeadline(s.writing.Add(min(s.all.stall, s.all.total-s.writing.Sub(s.admitted))))
	return true
}

func (s *scraper) setDeadline(at time.Time) {
	// It fails only on a closed connection, where the write fails too, or on a writer that cannot block.
	_ = http.NewResponseController(s.response).SetWriteDeadline(at)
}
