//go:build slow

package chaos

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab"
	"github.com/jetstream-exporter/jetstream-exporter/test/healthy/rig"
)

// A record is what one life of a stream has acknowledged. It owes nothing to the exporter or to /jsz.
type record struct {
	highest uint64
	// owed are the messages that the stream must still hold.
	owed map[uint64]message
	// doubtUntil is how long a purge that went unanswered may still take new messages.
	doubtUntil time.Time
}

type message struct{ subject, body string }

func newRecord() record { return record{owed: map[uint64]message{}} }

func (r record) clone() record {
	r.owed = maps.Clone(r.owed)
	return r
}

// acknowledge takes in a publish, and fails if its sequence had been given out before.
func (r *record) acknowledge(seq uint64, sent message, kept bool) (loss error) {
	if seq <= r.highest {
		loss = fmt.Errorf("sequence %d was acknowledged after %d", seq, r.highest)
	}
	r.highest = seq
	if kept && time.Now().After(r.doubtUntil) {
		r.owed[seq] = sent
	}
	return loss
}

// purge releases the messages of one subject, or of all, below a sequence, or all.
func (r *record) purge(subject string, below uint64) {
	maps.DeleteFunc(r.owed, func(seq uint64, m message) bool {
		return (subject == "" || m.subject == subject) && (below == 0 || seq < below)
	})
}

// replaying is how long a leader may lack what it has acknowledged, while it applies its log.
const replaying = 10 * time.Second

// errUnanswered marks an audit that proves nothing.
var errUnanswered = errors.New("the stream does not answer")

// audit notes a loss if the stream, with its traffic held, goes on lacking what it owes.
func (s *stream) audit() {
	if s.kind.inMemory() {
		return
	}
	if err := natslab.Eventually(replaying, s.honoursRecord); !errors.Is(err, errUnanswered) {
		s.lose(err)
	}
}

func (s *stream) honoursRecord() error {
	var handle jetstream.Stream
	err := rig.Ask(func(ctx context.Context) (err error) {
		if s.kind.copy != "" {
			if _, err := s.client.Info(ctx, s.copyName()); errors.Is(err, jetstream.ErrStreamNotFound) {
				return fmt.Errorf("its copy: %w", err)
			}
		}
		if _, err = s.client.Info(ctx, s.name); err == nil {
			handle, err = s.client.JS.Stream(ctx, s.name)
		}
		return err
	})
	switch {
	case errors.Is(err, jetstream.ErrStreamNotFound):
		return err
	case err != nil:
		return errors.Join(errUnanswered, err)
	}
	if last := handle.CachedInfo().State.LastSeq; last < s.record.highest {
		return fmt.Errorf("the last sequence is %d, though %d was acknowledged", last, s.record.highest)
	}
	for _, seq := range slices.Sorted(maps.Keys(s.record.owed)) {
		var stored *jetstream.RawStreamMsg
		err := rig.Ask(func(ctx context.Context) (err error) { stored, err = handle.GetMsg(ctx, seq); return err })
		switch {
		case errors.Is(err, jetstream.ErrMsgNotFound):
			return fmt.Errorf("acknowledged message %d is gone", seq)
		case err != nil:
			return errors.Join(errUnanswered, err)
		case string(stored.Data) != s.record.owed[seq].body:
			return fmt.Errorf("message %d is not the one that was acknowledged", seq)
		}
	}
	return nil
}
