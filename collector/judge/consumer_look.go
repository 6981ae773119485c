package judge

import (
	"maps"
	"slices"
	"time"

	"github.com/jetstream-exporter/jetstream-exporter/collector/invariant"
	"github.com/jetstream-exporter/jetstream-exporter/collector/report"
	"github.com/jetstream-exporter/jetstream-exporter/collector/snapshot"
)

// consumerLook is one judgement of one stream's consumers.
type consumerLook struct {
	judge   *Judge
	stream  *stream
	facts   *invariant.Stream
	subject report.Subject
	since   invariant.Since
	read    time.Time
	// complete is set if every server of the stream gave its list, and asked if all that are watched did.
	complete, asked bool
	// steady is set if the stream has a leader and no open doubt about its own history.
	steady bool
	// undecided is set if the stream's servers restarted, and it is not known yet whether the others did.
	undecided bool
	// held is set if some consumer's mark has to stay for now.
	held, changed, dropped bool
}

func (j *Judge) lookAtConsumers(s *stream, sys *system, facts *invariant.Stream) *consumerLook {
	all := &s.consumers
	look := &consumerLook{
		judge: j, stream: s, facts: facts, read: j.Now,
		subject: report.Subject{System: s.key.System, Account: s.key.Account, Stream: s.key.Name},
		steady:  facts.Leader != nil && s.memory != nil && !s.suspicions.pendingEvent(),
	}
	for _, read := range all.reads {
		if read.server.answering() {
			look.read = earlier(look.read, read.snapshot.Began)
		}
	}
	look.complete = len(all.reads) > 0
	look.asked = look.complete
	for _, name := range s.holders {
		listed := slices.ContainsFunc(all.reads, func(r consumerRead) bool {
			return r.server.Name == name && r.server.serving() && r.snapshot.Health.State != snapshot.HealthNotReady
		})
		look.complete, look.asked = look.complete && listed, look.asked && (listed || sys.servers[name] == nil)
	}
	if look.steady {
		look.since = sys.since(s.holders, s.memory.Consumers.Epoch)
		look.undecided = look.since.Holders == invariant.Restarted && look.since.Meta != invariant.Restarted && sys.awaitsWitness(s.memory.Consumers.Epoch)
	} else {
		facts.Mark = nil // nothing can be put down to a limit
	}
	look.since.Invisible = facts.Since.Invisible
	return look
}

// describe takes in the consumer's new configuration, and puts it in the form that the checks take.
func (l *consumerLook) describe(c *consumer) invariant.Consumer {
	j, all := l.judge, &l.stream.consumers
	if c.gathered != j.number {
		c.best = nil
	}
	retreat := all.retreat || c.treatment == nil
	if best := c.best; best != nil {
		// Restarts move the time of creation too, but never to after the last read.
		if c.mark != nil && best.Created != c.mark.Created && best.Created > all.judgedClock {
			c.mark, c.evicted, l.changed = nil, 0, true
			delete(l.stream.memory.Consumers.Marks, c.name)
			all.unconfigured = all.unconfigured || best.Config == nil
		}
		if best.Config != nil && best.Config != c.config {
			retreat = retreat || c.config == nil || !maps.Equal(c.config.Metadata, best.Config.Metadata)
			c.config = best.Config
		}
	}
	if retreat {
		object := l.stream.object()
		if object.Consumer = c.name; c.config != nil {
			object.ConsumerMetadata = c.config.Metadata
		}
		c.treatment = j.Config.Objects.Treat(object)
	}

	out := invariant.Consumer{
		Config: c.config, Since: l.since,
		Absent: c.gathered != j.number && l.complete && l.steady,
	}
	if c.best != nil {
		c.stranded = !c.named && c.unassigned(all.reads[c.read])
	}
	// A running server that counts one fewer has deleted it: on request, or else as an orphan.
	if all.deleted && !c.stranded {
		out.Since.Holders = invariant.StayedUp
	}
	if c.gathered == j.number {
		out.Leaders, out.Leaderless = int(c.leaders), !c.named && !c.led()
	}
	if l.steady {
		out.Mark = c.mark
	}
	if c.led() {
		read := all.reads[c.read]
		out.Consumer, out.Now, out.Before = c.best, read.snapshot.Server.Now, read.stream.State
		if out.Server = read.server.Name; read.server.AccountView && c.best.Leader != "" {
			out.Server = c.best.Leader
		}
	}
	return out
}

func (l *consumerLook) check(c *consumer, described *invariant.Consumer) {
	subject := l.subject
	subject.Consumer = c.name
	h := l.judge.hearing(&c.suspicions, subject, c.treatment, l.read, l.stream.consumers.tally)
	h.reads = 2
	if c.config != nil {
		h.ackWait = c.config.AckWait
	}
	for _, i := range consumerChecks {
		if check := invariant.Catalogue[i]; !described.Absent || check == &invariant.ConsumerVanished {
			h.weigh(i, "", check.Consumer(l.facts, described))
		}
	}
	h.close()
}

// remember moves the consumer's mark and reports it, or forgets one that is gone.
func (l *consumerLook) remember(c *consumer, described *invariant.Consumer) {
	j, s, all := l.judge, l.stream, &l.stream.consumers
	pending := c.suspicions.pendingEvent() || l.undecided && described.Absent && c.mark != nil && c.mark.Lasting
	l.held = l.held || pending
	// Only a lasting consumer may yet be on a server that is down.
	deleted := l.steady && (l.asked || c.copies > 1 && !l.since.AnyRestart && len(all.reads) > 0)
	if c.gathered != j.number && !pending && (deleted || c.mark == nil || !c.mark.Lasting) {
		j.dismiss(&c.suspicions)
		delete(all.byName, c.name)
		if l.dropped = true; c.mark != nil {
			delete(s.memory.Consumers.Marks, c.name)
			l.changed = l.changed || c.mark.Lasting
		}
		return
	}
	if len(c.suspicions) > 0 {
		all.suspects = append(all.suspects, c)
	}
	if described.Consumer != nil && l.steady && !pending {
		evicted, _ := invariant.Evicted(l.facts, described)
		c.evicted += evicted
		l.moveMark(c, described.NewMark(l.facts))
	} else if c.mark != nil && c.mark.Lasting && c.gathered == j.number {
		l.held = true
	}
	if c.gathered == j.number && !c.treatment.Excluded {
		l.report(c)
	}
}

func (l *consumerLook) moveMark(c *consumer, mark invariant.ConsumerMark) {
	if c.mark == nil {
		remembered := &l.stream.memory.Consumers
		if remembered.Marks == nil {
			remembered.Marks = map[string]*invariant.ConsumerMark{}
		}
		c.mark = new(invariant.ConsumerMark)
		remembered.Marks[c.name] = c.mark
	} else if c.config == nil {
		mark.Lasting = c.mark.Lasting
	}
	old := c.mark
	l.changed = l.changed || mark.Lasting != old.Lasting ||
		mark.Lasting && (mark.Created != old.Created || mark.Deliveries != old.Deliveries || mark.AckFloor != old.AckFloor)
	*c.mark = mark
}

func (l *consumerLook) report(c *consumer) {
	j, s, all := l.judge, l.stream, &l.stream.consumers
	all.count++
	switch {
	case c.best == nil:
		return
	case c.config == nil && !j.Saved:
		all.unconfigured = true
		return
	case c.config != nil && !c.config.Durable:
		if all.ephemerals++; !j.Config.Series.Ephemerals {
			return
		}
	}
	config := c.config
	if config == nil {
		config = unknownConsumerConfig
	}
	position, last := c.best.Delivered.Stream, all.reads[c.read].stream.State.Last
	if best := s.best(); best != nil {
		last = best.State.Last
	}
	var drift float64
	if position < last {
		drift = -float64(last - position)
	} else if slices.ContainsFunc(c.suspicions, func(s suspicion) bool { return s.confirmed && s.subject.Invariant == invariant.ConsumerAhead.ID }) {
		drift = float64(position - last)
	}
	all.rows = append(all.rows, report.Consumer{Consumer: c.best, Config: config, Treatment: c.treatment, Led: c.led(), Drift: drift, Evicted: c.evicted})
}

func (l *consumerLook) finish() {
	j, s, all := l.judge, l.stream, &l.stream.consumers
	if l.dropped && all.sorted != nil {
		all.sorted = slices.DeleteFunc(all.sorted, func(c *consumer) bool { return all.byName[c.name] != c })
	}
	all.due, all.retreat = false, false
	if len(all.reads) > 0 {
		all.judgedRead, all.clock = l.read, all.reads[0].snapshot.Server.Now
	}
	if !l.steady {
		return
	}
	all.removals = invariant.Removals{Holes: l.facts.Leader.State.Holes() > 0}
	all.judgedClock = all.clock
	if remembered := &s.memory.Consumers; l.asked && !l.held {
		l.changed = l.changed || remembered.Epoch != j.ledger.Epoch && len(remembered.Marks) > 0
		remembered.Epoch, all.deleted = j.ledger.Epoch, false
	}
	if l.changed {
		j.ledger.ConsumersChanged(s.key)
	}
}

// unknownConsumerConfig stands in where a saved reply has none.
var unknownConsumerConfig = &snapshot.ConsumerConfig{}
