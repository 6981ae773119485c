//go:build stack

package remedies

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab"
	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab/fault"
	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab/labtest"
)

const takeBackup = `nats backup stream --no-progress -- "$STREAM" "$BACKUP"`

func TestConsumerAheadMadeAgain(t *testing.T) {
	onBothVersions(t, func(t *testing.T, version string) {
		s := stage(t, fault.ConsumerAhead, version).strike("consumer_ahead")
		s.follow("JetStreamConsumerAhead", "Diagnosis", "Save the evidence", "Make the consumer again")
		s.wantFlow(99) // all that max_msgs keeps beside the new message
	})
}

func TestConsumerAheadReset(t *testing.T) {
	t.Parallel()
	s := stage(t, fault.ConsumerAhead, current).strike("consumer_ahead")
	s.set("FROM", "291")
	s.follow("JetStreamConsumerAhead", "Save the evidence", "Reset the consumer")
	s.wantFlow(10)
}

func TestConsumerMadeAgainKeepsMessagesUnderAnyRetentionAndName(t *testing.T) {
	const stream, consumer = `-O"R'$(false);ü`, "@b`false`&{x}"
	onBothVersions(t, func(t *testing.T, version string) {
		for _, retention := range []jetstream.RetentionPolicy{jetstream.InterestPolicy, jetstream.WorkQueuePolicy} {
			s := stage(t, fault.Fault{Prepare: func(s *fault.Scene) error {
				made, err := s.JS.CreateStream(t.Context(), jetstream.StreamConfig{Name: stream, Subjects: []string{fault.Stream}, Retention: retention})
				labtest.Must(t, err)
				_, err = made.CreateConsumer(t.Context(), jetstream.ConsumerConfig{Durable: consumer})
				labtest.Must(t, err)
				_, err = s.JS.Publish(t.Context(), fault.Stream, nil)
				return err
			}}, version)
			s.set("STREAM", stream)
			s.set("CONSUMER", consumer)
			s.follow("JetStreamConsumerAhead", "Diagnosis", "Save the evidence", "Make the consumer again")
			if got := s.delivered(stream, consumer); got != 1 {
				t.Errorf("%v: %d unread messages were kept, want 1", retention, got)
			}
		}
	})
}

func TestStreamReset(t *testing.T) {
	onBothVersions(t, func(t *testing.T, version string) {
		s := stage(t, fault.TailLost, version).strike("stream_reset")
		ahead := s.follow("JetStreamStreamReset", "Diagnosis", "Save the evidence", "List the consumers that are ahead")
		if version == current {
			// From 2.14 a lone server pulls its consumers back when it starts.
			if ahead != "" {
				t.Errorf("listed as ahead: %q", ahead)
			}
			s.wantFlow(0)
			return
		}
		s.set("CONSUMER", strings.TrimSpace(ahead))
		s.follow("JetStreamConsumerAhead", "Save the evidence", "Make the consumer again")
		s.wantFlow(50)
	})
}

func TestMessagesVanished(t *testing.T) {
	onBothVersions(t, func(t *testing.T, version string) {
		s := stage(t, fault.Hole, version)
		s.set("BACKUP", "nightly")
		s.run(takeBackup)
		if gaps := s.strike("messages_vanished").follow("JetStreamMessagesVanished", "Diagnosis"); !strings.Contains(gaps, "51") {
			t.Errorf("the hole from 51 on is not listed:\n%s", gaps)
		}
		s.addContext("SPARE", labtest.Start(t, natslab.Options{Version: s.Victim.Version}).URL(natslab.AppUser))
		s.set("SEQUENCE", "75")
		if message := s.follow("JetStreamMessagesVanished", "Read the messages from a backup"); !strings.Contains(message, `"seq": 75`) {
			t.Errorf("the lost message was not read:\n%s", message)
		}
		s.wantFlow(0)
	})
}

func TestStreamVanished(t *testing.T) {
	onBothVersions(t, func(t *testing.T, version string) {
		s := stage(t, fault.StreamGone, version)
		s.set("BACKUP", "nightly")
		s.run(takeBackup)
		s.strike("stream_vanished").follow("JetStreamStreamVanished", "Diagnosis", "Restore a backup")
		s.wantFlow(0)
		s.wantMessages(fault.Stream, 101)
	})
}

func TestReplicaDiverged(t *testing.T) {
	const alert = "JetStreamReplicaDiverged"
	onBothVersions(t, func(t *testing.T, version string) {
		s := stage(t, fault.ReplicaHole, version).strike("replica_diverged")
		s.follow(alert, "Diagnosis")
		for leader := s.Victim; leader == s.Victim; {
			s.follow(alert, "Move the leader to a good copy")
			labtest.Must(t, s.Lab.WaitSettled())
			s.eventually(func(context.Context) (err error) {
				leader, err = s.Lab.Leader(fault.Stream)
				return err
			})
		}
		s.follow(alert, "Keep only the leader's copy")
		s.eventually(func(context.Context) error {
			_, err := s.try(`nats stream info --json -- "$STREAM" | jq -e '.cluster.leader and (.cluster.replicas | length == 0)'`)
			return err
		})
		s.follow(alert, "Replicate it again")
		s.wantFlow(0)
		s.wantMessages(fault.Stream, 101)
	})
}

// The recount is not tried on impossible figures: this shows only that it loses nothing.
// Only nats-server 2.10 and 2.11 are known to show an impossible state, in a mirror.
func TestStateImpossibleMirror(t *testing.T) {
	t.Parallel()
	stage(t, fault.MirrorRewound, older).strike("state_impossible").copyAgain()
}

func TestStateImpossibleRecount(t *testing.T) {
	onBothVersions(t, func(t *testing.T, version string) {
		s := stage(t, fault.TailLost, version)
		labtest.Must(t, s.Victim.Stop())
		labtest.Must(t, os.Remove(filepath.Join(s.Victim.StreamDir(natslab.AppAccount, fault.Stream), "msgs", "index.db")))
		labtest.Must(t, s.Victim.Start())
		s.wantFlow(0)
		s.wantMessages(fault.Stream, 101)
	})
}

func TestOriginReset(t *testing.T) {
	for name, f := range map[string]fault.Fault{"mirror": fault.MirrorOriginRecreated, "source": fault.SourceOriginRecreated} {
		t.Run(name, func(t *testing.T) {
			onBothVersions(t, func(t *testing.T, version string) {
				stage(t, f, version).strike("origin_reset").copyAgain()
			})
		})
	}
}

func (s *scene) copyAgain() {
	s.t.Helper()
	s.set("STREAM", fault.Copy)
	s.set("NEW", "SECOND")
	s.follow("JetStreamOriginReset", "Diagnosis", "Start a second copy", "Make the copy again")
	ack, err := s.JS.Publish(s.t.Context(), fault.Stream, nil)
	labtest.Must(s.t, err)
	s.wantMessages("SECOND", ack.Sequence)
	s.wantMessages(fault.Copy, ack.Sequence)
}

// wantMessages waits until every server's copy of a stream has this many messages.
func (s *scene) wantMessages(stream string, want uint64) {
	s.t.Helper()
	s.eventually(func(context.Context) error {
		return s.Lab.Each(func(server *natslab.Server) error {
			held, err := server.Stream(stream)
			if err == nil && held.State.Msgs != want {
				err = fmt.Errorf("%s has %d messages on %s, want %d", stream, held.State.Msgs, server.Name, want)
			}
			return err
		})
	})
}
