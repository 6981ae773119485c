// Package judge lines up what the servers said, runs the invariants against the ledger,
// and makes the report. It reads no clock and does no I/O: the poller hands it both.
package judge

import (
	"time"

	"github.com/jetstream-exporter/jetstream-exporter/collector/config"
	"github.com/jetstream-exporter/jetstream-exporter/collector/invariant"
	"github.com/jetstream-exporter/jetstream-exporter/collector/ledger"
	"github.com/jetstream-exporter/jetstream-exporter/collector/probe"
	"github.com/jetstream-exporter/jetstream-exporter/collector/report"
	"github.com/jetstream-exporter/jetstream-exporter/collector/snapshot"
)

// Round is what the poller knows at one moment.
type Round struct {
	Now    time.Time
	Config *config.Config
	// Readings are in the order of the configuration. Every source has at least one.
	Readings   []Reading
	Advisories []Advisories
	// Probe says what is known of each site's store, as probe.Set does.
	Probe func(*config.Config, []probe.Site) []report.Store
	// Brief is set where the exporter only looks once, and Saved where the snapshots are files that cannot be read again.
	Brief, Saved bool
}

// Reading is the state of one target.
type Reading struct {
	ledger.Route
	// System is the configured name, if any.
	System string
	Local  bool
	// Listens is set if the source hears advisories.
	Listens bool
	// Latest is the last read of all streams. It is nil if that failed, and Error then says why.
	Latest *snapshot.Snapshot
	Error  string
	// Consumers is the last read of consumers. ReadingConsumers is set while the next is under way.
	Consumers        *snapshot.Snapshot
	ReadingConsumers bool
	// Overdue is set while a read takes much longer than usual. Latest is then too old to judge by.
	Overdue bool
}

// Advisories is what one source heard since the round before.
type Advisories struct {
	Source string
	Counts map[snapshot.Advisory]uint64
}

// Outcome is the result of a round.
type Outcome struct {
	Report *report.Report
	// New are the findings that this round made.
	New []report.Finding
	// Wants says what should be read ahead of schedule.
	Wants map[ledger.Route]Want
	// Retired are the targets that do not answer and are not missed.
	Retired []ledger.Route
}

// Want is what the judge needs from one target in order to settle a doubt.
type Want struct {
	// Streams and Consumers ask for a read soon.
	Streams, Consumers bool
	// StreamConfig and ConsumerConfig ask that the next read brings configuration.
	StreamConfig, ConsumerConfig bool
	// Waiting is set while a doubt will be settled by reads that are asked for, now or in a moment.
	Waiting bool
}

// Judge carries what one round needs from the one before. It is used from one goroutine.
type Judge struct {
	ledger *ledger.Ledger
	// started is when the first round was.
	started time.Time
	// stoodStill is a moment in the last long time without a round, as when the exporter was suspended.
	stoodStill time.Time

	servers    []*server
	systems    map[string]*system
	streams    map[ledger.StreamKey]*stream
	sorted     []*stream // nil when streams came or went
	advisories map[advisoryKey]advisoryCount
	// clashes counts the rounds in which a route led to the twin of a known server.
	clashes map[ledger.Route]int

	// The rest belongs to the round under way.
	Round
	number  uint64
	outcome Outcome
	tally   tally
	subject invariant.Stream
	batch   []invariant.Consumer
	byName  map[ledger.StreamKey][]*stream
}

// New returns a judge that goes on from what a ledger holds.
func New(l *ledger.Ledger) *Judge {
	j := &Judge{
		ledger: l, systems: map[string]*system{}, streams: map[ledger.StreamKey]*stream{},
		advisories: map[advisoryKey]advisoryCount{}, clashes: map[ledger.Route]int{},
	}
	for _, known := range l.Servers {
		j.servers = append(j.servers, &server{Server: known})
	}
	for key, remembered := range l.Streams {
		j.streams[key] = recall(key, remembered)
	}
	return j
}

// Judge takes in a round.
func (j *Judge) Judge(round Round) Outcome {
	if j.started.IsZero() {
		j.started = round.Now
	} else if round.Now.Sub(j.Now) > lateSight+round.Config.Timeout {
		j.stoodStill = j.Now.Add(lateSight)
	}
	j.Round, j.tally, j.byName = round, tally{}, nil
	j.number++
	j.outcome = Outcome{Report: &report.Report{Time: round.Now, Config: round.Config}, Wants: map[ledger.Route]Want{}}

	strangers := j.identifyServers()
	j.groupSystems(strangers)
	j.judgeStores(strangers)
	j.gatherStreams()
	j.hearAdvisories()
	for _, sys := range j.systems {
		j.judgeSystem(sys)
	}
	for _, s := range j.sortedStreams() {
		j.judgeStream(s)
	}
	j.ledger.Findings.Expire(round.Now, round.Config.KeepLosses)
	j.fillReport(strangers)

	outcome := j.outcome
	j.Readings, j.outcome = nil, Outcome{}
	return outcome
}

func earlier(a, b time.Time) time.Time {
	if a.Before(b) {
		return a
	}
	return b
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
