// Package poll decides when to ask whom, hands the answers to the judge, and publishes the report.
package poll

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-kit/log"

	"github.com/jetstream-exporter/jetstream-exporter/collector/config"
	"github.com/jetstream-exporter/jetstream-exporter/collector/judge"
	"github.com/jetstream-exporter/jetstream-exporter/collector/ledger"
	"github.com/jetstream-exporter/jetstream-exporter/collector/probe"
	"github.com/jetstream-exporter/jetstream-exporter/collector/report"
	"github.com/jetstream-exporter/jetstream-exporter/collector/source"
)

const (
	// gatherFor is the longest that a round waits for a server, and so the most that one can delay the others.
	gatherFor         = time.Second
	firstReportWithin = 2 * time.Second
)

// Poller reads the sources in the background. Run owns all but the fields that say otherwise.
type Poller struct {
	// Open makes a source. Tests may replace it before Run.
	Open func(config.Source, log.Logger) source.Source

	config *config.Config
	logger log.Logger
	judge  *judge.Judge
	store  *ledger.Store // nil where nothing is kept
	probes probe.Set
	feeds  []*feed

	// streamsDue and consumersDue are when the next polls begin. All targets share them, so that replicas are read together.
	streamsDue, consumersDue time.Time
	// roundDue is when the judge is next called, whoever has answered. It is zero while there is no news.
	roundDue time.Time
	// settled is set when no doubt is waiting for a read.
	settled bool
	started time.Time
	brief   bool
	// stores are those of the round before.
	stores []report.Store

	// These are shared with other goroutines.
	events  chan func()
	workers sync.WaitGroup
	latest  atomic.Pointer[report.Report]
}

// New returns a poller that keeps its ledger in stateDir, or nowhere if that is empty.
func New(cfg *config.Config, stateDir string, logger log.Logger) *Poller {
	p := &Poller{Open: source.New, config: cfg, logger: logger, events: make(chan func())}
	memory := ledger.New()
	if stateDir != "" {
		memory, p.store = ledger.Open(stateDir, logger)
	}
	p.judge = judge.New(memory)
	// Findings from before a restart are served from the first scrape on.
	p.latest.Store(&report.Report{Config: cfg, Findings: memory.Findings.Latched()})
	return p
}

// Latest returns the last report. Any goroutine may call it.
func (p *Poller) Latest() *report.Report { return p.latest.Load() }

// Reconfigure changes what is read and exported, and keeps the ledger. Any goroutine may call it while Run runs.
func (p *Poller) Reconfigure(ctx context.Context, cfg *config.Config) {
	p.post(ctx, func() {
		p.config = cfg
		p.openFeeds(ctx)
		p.streamsDue, p.consumersDue = time.Time{}, time.Time{}
	})
}

// Run polls until the context ends.
func (p *Poller) Run(ctx context.Context) { p.run(ctx, func() bool { return false }) }

// Look reads everything once, and again for as long as that can settle a doubt.
func (p *Poller) Look(ctx context.Context) *report.Report {
	p.brief = true
	deadline := time.Now().Add(3 * p.config.Timeout)
	p.run(ctx, func() bool {
		return !p.Latest().Time.IsZero() && (p.complete() && p.settled || time.Now().After(deadline))
	})
	return p.Latest()
}

func (p *Poller) run(ctx context.Context, done func() bool) {
	ctx, cancel := context.WithCancel(ctx)
	defer func() {
		cancel()
		if p.store != nil {
			p.store.Close()
		}
		p.workers.Wait()
	}()
	p.started = time.Now()
	p.probes.Changed = func() { p.post(ctx, func() {}) }
	p.openFeeds(ctx)
	timer := time.NewTimer(0)
	defer timer.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case event := <-p.events:
			event()
			p.news()
		case <-timer.C:
		}
		if now := time.Now(); !p.roundDue.IsZero() && (!now.Before(p.roundDue) || !p.awaiting(now)) {
			if p.round(now); done() {
				return
			}
		}
		timer.Reset(time.Until(p.schedule(time.Now())))
	}
}

// post has Run call a function.
func (p *Poller) post(ctx context.Context, event func()) {
	select {
	case p.events <- event:
	case <-ctx.Done():
	}
}

// news makes sure that a round follows.
func (p *Poller) news() {
	if p.roundDue.IsZero() {
		p.roundDue = time.Now().Add(min(gatherFor, p.config.StreamInterval()))
	}
}

// targets lists every target of every source.
func (p *Poller) targets() (all []*target) {
	for _, f := range p.feeds {
		all = append(all, f.targets...)
	}
	return all
}

// awaiting reports whether an answer is about to come that the next round should have.
func (p *Poller) awaiting(now time.Time) bool {
	return slices.ContainsFunc(p.feeds, func(f *feed) bool { return !f.listed && now.Sub(f.opened) < gatherFor }) ||
		slices.ContainsFunc(p.targets(), func(t *target) bool { return t.awaited(now) })
}

// complete reports whether the last round had an answer or an error from everything.
func (p *Poller) complete() bool {
	return !p.probes.Pending() && !slices.ContainsFunc(p.feeds, func(f *feed) bool { return !f.listed }) &&
		!slices.ContainsFunc(p.targets(), func(t *target) bool {
			return t.err == "" && (t.latest == nil || t.consumers == nil && !p.config.Stores.ProbeOnly)
		})
}

// schedule begins the reads that are due, and returns when to look again.
func (p *Poller) schedule(now time.Time) time.Time {
	streams, consumers := !now.Before(p.streamsDue), !now.Before(p.consumersDue)
	if consumers {
		p.consumersDue = now.Add(p.config.PollInterval)
	}
	if streams || consumers {
		p.streamsDue = now.Add(p.config.StreamInterval())
		p.news() // even if nobody answers
	}
	next := slices.MinFunc([]time.Time{p.streamsDue, p.consumersDue}, time.Time.Compare)
	// A leader's streams are compared with the consumers of every replica, so their read waits a moment for those.
	var hold time.Duration
	if slices.ContainsFunc(p.targets(), func(t *target) bool { return t.readingConsumers() && !t.overdue(now) }) {
		hold = p.config.StreamInterval() / 2
	}
	for _, f := range p.feeds {
		for _, t := range f.targets {
			t.tick(streams, consumers)
			if query, at, wanted := t.plan(p.config, hold); wanted && now.Before(at) {
				next = slices.MinFunc([]time.Time{next, at}, time.Time.Compare)
			} else if wanted {
				p.read(f, t, query)
			}
		}
	}
	if !p.roundDue.IsZero() && p.roundDue.Before(next) {
		return p.roundDue
	}
	return next
}

// round judges what has come in, and publishes the report once its findings are on disk.
func (p *Poller) round(now time.Time) {
	p.roundDue = time.Time{}
	round := judge.Round{Now: now, Config: p.config, Probe: p.probes.Probe, Brief: p.brief}
	for _, f := range p.feeds {
		round.Readings = append(round.Readings, f.readings(now)...)
		if counts := f.source.Advisories(); len(counts) > 0 {
			round.Advisories = append(round.Advisories, judge.Advisories{Source: f.source.Name(), Counts: counts})
		}
	}
	outcome := p.judge.Judge(round)

	p.settled = true
	for _, f := range p.feeds {
		for _, t := range f.targets {
			t.want = outcome.Wants[f.route(t)]
			p.settled = p.settled && !t.want.Waiting && !t.want.Streams
		}
		outcome.Report.Polls = append(outcome.Report.Polls, f.polls(p.config, outcome.Retired)...)
	}
	outcome.Report.Polls = distinctPolls(outcome.Report.Polls)
	if p.store != nil {
		p.store.Save()
		outcome.Report.Ledger = p.store.Status()
	}
	announceFindings(p.logger, outcome.New)
	announceStores(p.logger, p.stores, outcome.Report.Stores)
	p.stores = outcome.Report.Stores
	// The first report waits a moment for consumers and stores, so that "ready" means a whole one.
	if !p.Latest().Time.IsZero() || p.complete() && p.settled || now.Sub(p.started) >= firstReportWithin {
		p.latest.Store(outcome.Report)
	}
}
