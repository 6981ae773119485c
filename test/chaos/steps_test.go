//go:build slow

package chaos

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab"
	"github.com/jetstream-exporter/jetstream-exporter/test/healthy/rig"
)

// steps are chosen with equal odds, so the common ones stand several times.
var steps = slices.Concat(
	slices.Repeat([]func(*run){onStream((*run).purge), onStream((*run).deleteMessage), onStream((*run).stepDown)}, 3),
	slices.Repeat([]func(*run){onStream((*run).update), onStream((*run).changeConsumer), (*run).restartOne, (*run).revive}, 2),
	[]func(*run){
		onStream((*run).recreate), onStream((*run).backUpOrRestore), onStream((*run).backUpOrRestore), onStream((*run).scale),
		(*run).restartAll, (*run).lastWords, (*run).takeOneDown, (*run).killExporters,
	},
)

// onStream takes a step on a random stream, with its traffic held.
func onStream(step func(*run, *stream)) func(*run) {
	return func(r *run) {
		s := pick(r, r.inPlay())
		s.mu.Lock()
		defer s.mu.Unlock()
		step(r, s)
	}
}

// try makes one attempt at a step that may fail without harm, as it does while servers are down.
func (r *run) try(s *stream, what string, operation func(context.Context) error) error {
	err := r.client.Once(operation)
	r.note(s.name+" "+what, err)
	return err
}

func (r *run) request(s *stream, verb, body string) error {
	return r.try(s, verb+" "+body, func(ctx context.Context) error { return r.client.API(ctx, verb+"."+s.name, body) })
}

// insist sees a step through, or else retires the stream: what it should hold is then unknown.
func (r *run) insist(s *stream, what string, operation func(context.Context) error) {
	if s.retired.Load() || r.try(s, what, operation) == nil {
		return
	}
	r.startServers()
	err := r.client.Do(operation)
	r.note(s.name+" "+what+" again", err)
	if err != nil {
		r.t.Logf("%s is retired, as the server will not %s: %v", s.name, what, err)
		s.retired.Store(true)
	}
}

func (r *run) purge(s *stream) {
	subject, below := s.name+"."+pick(r, tails), 1+r.random.Uint64N(s.record.highest+1)
	var request string
	switch r.random.IntN(5) {
	case 0:
		subject, below = "", 0
	case 1:
		subject, below, request = "", 0, `{"keep":5}`
	case 2:
		subject, request = "", fmt.Sprintf(`{"seq":%d}`, below+1)
		below++
	case 3:
		below, request = 0, fmt.Sprintf(`{"filter":%q}`, subject)
	case 4:
		below, request = 0, fmt.Sprintf(`{"filter":%q,"keep":2}`, subject)
	}
	s.record.purge(subject, below)
	if r.request(s, "STREAM.PURGE", request) != nil {
		s.record.doubtUntil = time.Now().Add(natslab.Patience)
	}
}

func (r *run) deleteMessage(s *stream) {
	if s.record.highest == 0 {
		return
	}
	seq := s.record.highest - r.random.Uint64N(min(s.record.highest, 10))
	delete(s.record.owed, seq)
	_ = r.request(s, "STREAM.MSG.DELETE", fmt.Sprintf(`{"seq":%d,"no_erase":%t}`, seq, r.oneIn(2)))
}

func (r *run) stepDown(s *stream) {
	if len(r.lab.Servers) == 1 {
		return
	}
	switch r.random.IntN(4) {
	case 0:
		r.note("meta leader steps down", r.client.Once(func(ctx context.Context) error { return r.client.SystemAPI(ctx, "META.LEADER.STEPDOWN", "") }))
	case 1:
		_ = r.try(s, "consumer leader steps down", func(ctx context.Context) error {
			return r.client.API(ctx, "CONSUMER.LEADER.STEPDOWN."+s.name+"."+worker, "")
		})
	default:
		_ = r.request(s, "STREAM.LEADER.STEPDOWN", "")
	}
}

func (r *run) reconfigure(s *stream, what string, change func(*jetstream.StreamConfig)) {
	_ = r.try(s, what, func(ctx context.Context) error {
		info, err := r.client.Info(ctx, s.name)
		if err != nil {
			return err
		}
		change(&info.Config)
		_, err = r.client.JS.UpdateStream(ctx, info.Config)
		return err
	})
}

func (r *run) update(s *stream) {
	limit := 10 + r.random.Int64N(100)
	r.reconfigure(s, fmt.Sprint("update ", limit), func(c *jetstream.StreamConfig) {
		c.Description = fmt.Sprint(limit)
		if c.MaxMsgs > 0 {
			c.MaxMsgs = limit
		}
		if c.MaxMsgsPerSubject > 0 {
			c.MaxMsgsPerSubject = 1 + limit%5
		}
	})
}

func (r *run) scale(s *stream) {
	if replicas := r.replicas(); len(r.lab.Servers) > 1 {
		r.reconfigure(s, fmt.Sprint("scale to ", replicas), func(c *jetstream.StreamConfig) { c.Replicas = replicas })
	}
}

func (r *run) replicas() int { return min(pick(r, []int{1, 3, 3}), len(r.lab.Servers)) }

// changeConsumer deletes a consumer and makes it again. The worker is missing only if that fails.
func (r *run) changeConsumer(s *stream) {
	config := workerConfig
	if s.kind.config.Retention != jetstream.WorkQueuePolicy {
		config = pick(r, []jetstream.ConsumerConfig{
			workerConfig,
			{Durable: "extra", FilterSubject: s.name + ".a"},
			{Durable: "extra", DeliverPolicy: jetstream.DeliverNewPolicy},
			{Durable: "extra", DeliverPolicy: jetstream.DeliverByStartSequencePolicy, OptStartSeq: s.record.highest + 500},
			{Name: "brief", InactiveThreshold: 2 * time.Second},
		})
	}
	name := config.Durable + config.Name
	_ = r.try(s, fmt.Sprintf("remake consumer %s, to deliver %s", name, config.DeliverPolicy), func(ctx context.Context) error {
		deleted := rig.Ignore(r.client.JS.DeleteConsumer(ctx, s.name, name), jetstream.ErrConsumerNotFound)
		_, err := r.client.JS.CreateOrUpdateConsumer(ctx, s.name, config)
		return errors.Join(deleted, err)
	})
}

var workerConfig = jetstream.ConsumerConfig{Durable: worker, AckWait: 2 * time.Second}

// create begins a new life of the stream.
func (r *run) create(s *stream, k kind) {
	config := k.config
	config.Name, config.Subjects, config.Replicas = s.name, []string{s.name + ".>"}, r.replicas()
	s.kind, s.record, s.backup = k, newRecord(), nil
	r.insist(s, fmt.Sprintf("create %s R%d", k.name, config.Replicas), func(ctx context.Context) error {
		if _, err := r.client.JS.CreateStream(ctx, config); err != nil {
			return err
		}
		_, err := r.client.JS.CreateOrUpdateConsumer(ctx, s.name, workerConfig)
		return err
	})
	r.createCopy(s)
}

func (r *run) createCopy(s *stream) {
	config := jetstream.StreamConfig{Name: s.copyName(), Replicas: r.replicas()}
	switch origin := (&jetstream.StreamSource{Name: s.name}); s.kind.copy {
	case "mirror":
		config.Mirror = origin
	case "source":
		config.Sources = append(config.Sources, origin)
	default:
		return
	}
	r.insist(s, fmt.Sprintf("create a %s R%d", s.kind.copy, config.Replicas), func(ctx context.Context) error {
		_, err := r.client.JS.CreateStream(ctx, config)
		return err
	})
}

// endLife readies a stream to be deleted, and reports whether it can be. Its copy goes first, or it would be ahead of its origin.
func (r *run) endLife(s *stream) bool {
	for _, name := range s.names() {
		err := rig.Ask(func(ctx context.Context) error { _, err := r.client.Info(ctx, name); return err })
		if err != nil && (!s.kind.inMemory() || !errors.Is(err, jetstream.ErrStreamNotFound)) {
			return false
		}
	}
	s.audit()
	r.letPoll()
	if r.pagePending() {
		return false // its evidence must stay
	}
	r.changeUnseen = true
	if s.kind.copy != "" {
		r.insist(s, "delete the copy", func(ctx context.Context) error { return r.client.DeleteStream(ctx, s.copyName()) })
	}
	return true
}

func (r *run) recreate(s *stream) {
	if !r.endLife(s) {
		return
	}
	r.insist(s, "delete", func(ctx context.Context) error { return r.client.DeleteStream(ctx, s.name) })
	if r.oneIn(3) {
		r.pause(time.Second)
	}
	r.create(s, pick(r, kinds))
}

func (r *run) backUpOrRestore(s *stream) {
	switch {
	case s.kind.inMemory():
		r.recreate(s)
	case s.backup == nil:
		_ = r.try(s, "back up", func(ctx context.Context) error {
			saved, err := r.client.Backup(ctx, s.name)
			if err == nil {
				s.backup = &backup{saved, s.record.clone()}
			}
			return err
		})
	default:
		// A restore that falls in one unwatched gap with a restart cannot be told from a lost tail.
		r.revive()
		if !r.endLife(s) {
			return
		}
		r.insist(s, fmt.Sprint("restore to ", s.backup.record.highest), func(ctx context.Context) error { return r.client.Restore(ctx, s.backup.Backup) })
		s.record, s.backup, s.restored = s.backup.record, nil, true
		r.restored = time.Now()
		r.createCopy(s)
	}
}
