package poll

import (
	"time"

	"github.com/jetstream-exporter/jetstream-exporter/collector/report"
)

const (
	// restShare makes a server's time between reads of one kind at least this many times what one takes.
	restShare = 4
	// largeRestShare is that for the reads of streams where there are more than manyStreams.
	// A small server's reads take what the network does, which is no reason to ask less.
	largeRestShare, manyStreams = 10, 1000
	// lateAfter is the least time after which a read is overdue.
	lateAfter = time.Second
)

// pace keeps reads of one kind from taking much of a slow server's time.
type pace struct {
	began, ended time.Time
	// took are the durations of the last two reads.
	took [2]time.Duration
	// large is set for the streams of a server that has many. waited is set if
	// the last read took its time waiting for a leader, which costs the server nothing.
	large, waited bool

	total     uint64
	succeeded time.Time
	good      time.Duration
}

func (p *pace) end(ok bool) {
	p.ended = time.Now()
	p.took = [2]time.Duration{p.ended.Sub(p.began), p.took[0]}
	if ok {
		p.total, p.succeeded, p.good = p.total+1, p.ended, p.took[0]
	}
}

// cost is what a read takes. One slow reply, as after a pause of the server, is no reason to slow down.
func (p *pace) cost() time.Duration {
	if p.waited {
		return 0
	}
	return min(p.took[0], p.took[1])
}

// rest is the least time from the start of one regular read to the next.
func (p *pace) rest() time.Duration {
	if p.large {
		return largeRestShare * p.cost()
	}
	return restShare * p.cost()
}

// next is the earliest time for a regular read.
func (p *pace) next() time.Time { return p.began.Add(p.rest()) }

// reread is the earliest time for a read ahead of schedule.
func (p *pace) reread() time.Time { return p.ended.Add(max(rereadGap, p.cost())) }

func (p *pace) overdue(now time.Time) bool {
	return now.Sub(p.began) > max(lateAfter, 3*max(p.took[0], p.took[1]))
}

func (p *pace) report(configured time.Duration) report.Reads {
	paced := p.rest()
	return report.Reads{Total: p.total, Succeeded: p.succeeded, Took: p.good, Interval: max(configured, paced), Paced: paced > configured}
}
