package poll

import (
	"cmp"
	"context"
	"reflect"
	"slices"
	"time"

	"github.com/go-kit/log/level"

	"github.com/jetstream-exporter/jetstream-exporter/collector/config"
	"github.com/jetstream-exporter/jetstream-exporter/collector/judge"
	"github.com/jetstream-exporter/jetstream-exporter/collector/ledger"
	"github.com/jetstream-exporter/jetstream-exporter/collector/report"
	"github.com/jetstream-exporter/jetstream-exporter/collector/snapshot"
	"github.com/jetstream-exporter/jetstream-exporter/collector/source"
)

const noAnswerYet = "no answer yet"

// feed is one open source and the targets that it last listed.
type feed struct {
	config  config.Source
	source  source.Source
	ctx     context.Context
	cancel  context.CancelFunc
	opened  time.Time
	targets []*target

	listed bool
	// err is why the source lists nothing.
	err    string
	errors uint64
}

// openFeeds makes the open sources those of the configuration. One that is unchanged stays connected.
func (p *Poller) openFeeds(ctx context.Context) {
	old := p.feeds
	p.feeds = nil
	for _, wanted := range p.config.Sources {
		same := func(f *feed) bool { return reflect.DeepEqual(f.config, wanted) }
		if slices.ContainsFunc(p.feeds, same) {
			continue
		}
		if i := slices.IndexFunc(old, same); i >= 0 {
			p.feeds, old = append(p.feeds, old[i]), slices.Delete(old, i, i+1)
			continue
		}
		f := &feed{config: wanted, source: p.Open(wanted, p.logger), opened: time.Now()}
		f.ctx, f.cancel = context.WithCancel(ctx)
		p.feeds = append(p.feeds, f)
		interval, timeout := p.config.StreamInterval(), p.config.Timeout
		p.workers.Go(func() { p.discover(f, interval, timeout) })
	}
	for _, f := range old {
		f.cancel()
	}
}

// discover keeps a feed's targets up to date. It runs in a goroutine of its own.
func (p *Poller) discover(f *feed, interval, timeout time.Duration) {
	defer f.source.Close()
	var last []source.Target
	for first := true; ; first = false {
		ctx, cancel := context.WithTimeout(f.ctx, timeout)
		found, err := f.source.Targets(ctx)
		cancel()
		if first || err != nil || len(found) == 0 || !slices.Equal(found, last) {
			p.post(f.ctx, func() { p.relist(f, found, err) })
		}
		if last = found; err != nil {
			last = nil
		}
		select {
		case <-f.ctx.Done():
			return
		case <-time.After(min(interval, time.Second)):
		}
	}
}

func (p *Poller) relist(f *feed, found []source.Target, err error) {
	was := f.err
	f.listed, f.err = true, ""
	if err != nil {
		f.err = err.Error()
	} else if len(found) == 0 {
		f.err = "no servers found"
	}
	if f.err != "" {
		f.errors++
		// The targets that it listed before may still answer, as when only DNS fails.
		if was != f.err {
			_ = level.Warn(p.logger).Log("msg", "Cannot read the source", "source", f.source.Name(), "err", f.err)
		}
		if len(found) == 0 {
			f.targets = slices.DeleteFunc(f.targets, func(t *target) bool { return t.err != "" && !t.busy })
			return
		}
	}
	known := f.targets
	f.targets = nil
	for _, listed := range found {
		t := newTarget()
		if i := slices.IndexFunc(known, func(t *target) bool { return t.source.Address() == listed.Address() }); i >= 0 {
			t = known[i]
		}
		t.source = listed
		f.targets = append(f.targets, t)
	}
}

// read asks a target in a goroutine of its own.
func (p *Poller) read(f *feed, t *target, query snapshot.Query) {
	began, asked, timeout := time.Now(), t.source, p.config.Timeout
	t.begin(query, began)
	p.workers.Go(func() {
		ctx, cancel := context.WithTimeout(f.ctx, timeout)
		snap, err := asked.Read(ctx, query)
		cancel()
		if err == nil {
			snap.Began, snap.Ended = began, time.Now()
		}
		p.post(f.ctx, func() {
			was := t.err
			t.end(snap, err)
			switch {
			case t.err == was || f.err != "" || f.ctx.Err() != nil:
			case t.err != "":
				_ = level.Warn(p.logger).Log("msg", "Cannot read the server", "target", asked.Address(), "err", t.err)
			default:
				_ = level.Info(p.logger).Log("msg", "The server answers again", "target", asked.Address())
			}
		})
	})
}

func (f *feed) route(t *target) ledger.Route {
	return ledger.Route{Source: f.source.Name(), Address: t.source.Address()}
}

func (f *feed) readings(now time.Time) []judge.Reading {
	if len(f.targets) == 0 {
		name := f.source.Name()
		return []judge.Reading{{Route: ledger.Route{Source: name, Address: name}, System: f.config.System, Error: cmp.Or(f.err, noAnswerYet)}}
	}
	readings := make([]judge.Reading, len(f.targets))
	for i, t := range f.targets {
		readings[i] = judge.Reading{
			Route: f.route(t), System: f.config.System, Local: t.source.Local(), Listens: f.config.NATS != nil,
			Latest: t.latest, Consumers: t.consumers, ReadingConsumers: t.readingConsumers(), Overdue: t.overdue(now),
		}
		if t.latest == nil {
			readings[i].Error = cmp.Or(t.err, noAnswerYet)
		}
	}
	return readings
}

func (f *feed) polls(cfg *config.Config, retired []ledger.Route) (polls []report.Poll) {
	if len(f.targets) == 0 {
		return []report.Poll{{Target: f.source.Name(), Error: cmp.Or(f.err, noAnswerYet), Errors: f.errors}}
	}
	for _, t := range f.targets {
		if slices.Contains(retired, f.route(t)) {
			continue
		}
		polls = append(polls, report.Poll{
			Target: t.source.Address(), Error: t.err, Errors: t.errors,
			Streams: t.streamReads.report(cfg.StreamInterval()), Consumers: t.consumerReads.report(cfg.PollInterval),
		})
	}
	return polls
}

// distinctPolls sorts the polls, and keeps the first of two sources that list one address.
func distinctPolls(polls []report.Poll) []report.Poll {
	slices.SortStableFunc(polls, func(a, b report.Poll) int { return cmp.Compare(a.Target, b.Target) })
	return slices.CompactFunc(polls, func(a, b report.Poll) bool { return a.Target == b.Target })
}
