package poll

import (
	"time"

	"github.com/jetstream-exporter/jetstream-exporter/collector/config"
	"github.com/jetstream-exporter/jetstream-exporter/collector/judge"
	"github.com/jetstream-exporter/jetstream-exporter/collector/snapshot"
	"github.com/jetstream-exporter/jetstream-exporter/collector/source"
)

const (
	// rereadGap spaces the reads that the judge asks for, and maxRereads bounds those of consumers in one poll interval.
	rereadGap  = 500 * time.Millisecond
	maxRereads = 4

	// restartWithin is how long a server that went down is asked at that rate. Publishers refill a lost tail soon after it is back.
	restartWithin = 2 * time.Minute

	// Up to these sizes every read brings configuration.
	fewStreams   = 200
	fewConsumers = 1000
	// Beyond them, reading the configuration of new consumers takes at most one part in
	// configShare of the time, and that of all is read after configEvery.
	configShare = 100
	configEvery = 10 * time.Minute
)

// target is the schedule of one server. Its reads never overlap.
type target struct {
	source source.Target
	want   judge.Want

	// These are owed as soon as the pace allows.
	streamsOwed, consumersOwed, streamConfigOwed bool
	// followUp is the read of streams that comes straight after one of consumers, for them to be compared with.
	followUp bool
	rereads  int

	busy  bool
	query snapshot.Query

	streamReads, consumerReads pace
	configRead                 time.Time
	configTook                 time.Duration

	latest, consumers *snapshot.Snapshot
	err               string
	errors            uint64
	// wentDown is when it stopped answering, until it is ready again.
	wentDown time.Time
	// consumersFail keeps err standing while only the reads of streams succeed.
	consumersFail bool
}

func newTarget() *target { return &target{streamsOwed: true, consumersOwed: true} }

// tick notes that a poll of streams or of consumers is due.
func (t *target) tick(streams, consumers bool) {
	t.streamsOwed = t.streamsOwed || streams
	if consumers {
		t.consumersOwed, t.streamConfigOwed, t.rereads = true, true, 0
	}
}

// plan says what should be read next, and from when on. hold delays a follow-up.
func (t *target) plan(cfg *config.Config, hold time.Duration) (query snapshot.Query, at time.Time, wanted bool) {
	if t.busy {
		return query, at, false
	}
	query.Config = t.latest == nil || t.streamConfigOwed || t.want.StreamConfig || t.latest.JetStream.Streams <= fewStreams
	switch {
	case t.followUp:
		return query, t.consumerReads.ended.Add(hold), true
	case t.streamsOwed:
		at, wanted = t.streamReads.next(), true
	case t.want.Streams && t.latest != nil, time.Since(t.wentDown) < restartWithin:
		at, wanted = t.streamReads.reread(), true
	}

	// Streams come first: they show whether the server is there, and which accounts it has.
	reread := t.want.Consumers && t.rereads < maxRereads
	if t.latest == nil || cfg.Stores.ProbeOnly || t.latest.JetStream.Disabled && t.consumers != nil || !t.consumersOwed && !reread {
		return query, at, wanted
	}
	from := t.consumerReads.next()
	if !t.consumersOwed {
		from = t.consumerReads.reread()
	}
	if wanted && at.Before(from) && time.Now().Before(from) {
		return query, at, true
	}
	return snapshot.Query{Consumers: true, Config: t.needsConsumerConfig(), Only: ownedAccounts(t.latest, cfg.Shard)}, from, true
}

func (t *target) needsConsumerConfig() bool {
	age := time.Since(t.configRead)
	return t.consumers == nil || t.latest.JetStream.Consumers <= fewConsumers ||
		age >= configEvery || t.want.ConsumerConfig && age >= configShare*t.configTook
}

// ownedAccounts lists the shard's accounts that have consumers, or nil where there is one shard.
func ownedAccounts(snap *snapshot.Snapshot, shard config.Shard) []string {
	if shard.Count <= 1 {
		return nil
	}
	owned := []string{}
	for _, account := range snap.Accounts {
		if len(account.Streams) > 0 && shard.Owns(account.ID) {
			owned = append(owned, account.ID)
		}
	}
	return owned
}

func (t *target) pace() *pace {
	if t.query.Consumers {
		return &t.consumerReads
	}
	return &t.streamReads
}

func (t *target) begin(query snapshot.Query, now time.Time) {
	t.busy, t.query = true, query
	t.pace().began = now
	if !query.Consumers {
		t.streamsOwed, t.followUp, t.want.Streams = false, false, false
		t.streamConfigOwed = t.streamConfigOwed && !query.Config
		return
	}
	if !t.consumersOwed {
		t.rereads++
	}
	t.consumersOwed, t.want.Consumers = false, false
}

func (t *target) end(snap *snapshot.Snapshot, err error) {
	t.busy = false
	t.pace().end(err == nil)
	if err == nil && snap.Health.State != snapshot.HealthNotReady {
		t.wentDown = time.Time{}
	} else if t.latest != nil && t.wentDown.IsZero() {
		t.wentDown = time.Now()
	}
	if err != nil {
		t.latest, t.consumers, t.err = nil, nil, err.Error()
		t.errors++
		// Consumers that cannot be read wait for their next poll, so that streams are still judged in between.
		t.consumersOwed, t.consumersFail = t.consumersOwed || !t.query.Consumers && !t.consumersFail, t.query.Consumers
		if !t.query.Consumers {
			// It is down, not slow, and is wanted as soon as it is back.
			t.streamReads.took, t.consumerReads.took = [2]time.Duration{}, [2]time.Duration{}
		}
		return
	}
	if !t.query.Consumers {
		streams, silent := countStreams(snap)
		t.streamReads.large, t.streamReads.waited = streams > manyStreams, silent > 0 && streams <= manyStreams
	}
	if t.consumersFail = t.consumersFail && !t.query.Consumers; !t.consumersFail {
		t.err = ""
	}
	if t.query.Only == nil {
		// A server that has finished booting has consumers to show.
		t.consumersOwed = t.consumersOwed || t.latest != nil && t.latest.Health.State == snapshot.HealthNotReady && snap.Health.State != snapshot.HealthNotReady
		t.latest = snap
	}
	if t.query.Consumers {
		t.consumers, t.followUp = snap, true
		if snap.Query.Config {
			t.configRead, t.configTook = snap.Ended, snap.Ended.Sub(snap.Began)
		}
	}
}

func countStreams(snap *snapshot.Snapshot) (answering, silent int) {
	for i := range snap.Accounts {
		answering, silent = answering+len(snap.Accounts[i].Streams), silent+len(snap.Accounts[i].Silent)
	}
	return answering, silent
}

// awaited reports whether a round should wait for this target's answer.
func (t *target) awaited(now time.Time) bool {
	if t.latest == nil {
		return t.errors == 0 && !t.overdue(now)
	}
	return t.busy && !t.overdue(now)
}

func (t *target) readingConsumers() bool { return t.busy && t.query.Consumers }

// overdue reports whether the read under way is taking much longer than those before.
func (t *target) overdue(now time.Time) bool { return t.busy && t.pace().overdue(now) }
