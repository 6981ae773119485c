package fault

import (
	"context"
	"errors"
	"path/filepath"
	"slices"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab"
)

// UpdateForgotten kills all servers before the meta group has a snapshot with a stream's last update. As each
// replays its log, the update replaces the entry that made the stream, and then finds none to change.
// Half a minute later they delete their copies as orphans.
var UpdateForgotten = Fault{
	Lab:     threeServers,
	Prepare: replicatedMessages(jetstream.LimitsPolicy),
	Cause:   steps(updateStream, killAll, startAll),
	Shows:   everywhere(booted, knowsMetaLeader, streamIsGone),
	Harms:   publishIsRefused,
	Spares:  keepsUpdated,
	Intact:  cameBackWhole,
}

// UpdateHalfForgotten is UpdateForgotten with a snapshot on one server, from a clean stop. That
// one keeps the stream, without a leader, until it next catches up from a snapshot of the others'.
var UpdateHalfForgotten = Fault{
	Lab:     threeServers,
	Prepare: steps(UpdateForgotten.Prepare, pickBystander, await(stopVictimWithSnapshot), startAll, settle),
	Cause: steps(avoidVictim, updateStream, settle, stopVictim, killAll, startAll, await(elsewhere(keptNoOrphan)),
		atVictim(hasRaftGroup), stopVictim, othersElect, padMetaLog, changeMetaLeader, startAll),
	Shows:  UpdateForgotten.Shows,
	Harms:  UpdateForgotten.Harms,
	Spares: UpdateForgotten.Spares,
	Intact: UpdateForgotten.Intact,
}

var keepsUpdated = outside("2.11", "2.12")

// stopVictimWithSnapshot makes one try: the snapshot of the meta group races with the rest of the shutdown.
func stopVictimWithSnapshot(s *Scene) error {
	snapshots := filepath.Join(s.Victim.RaftDir(), "_meta_", "snapshots", "*")
	old, _ := filepath.Glob(snapshots) // the pattern is well formed
	if err := stopVictim(s); err != nil || keepsUpdated(s.Victim.Version) {
		return err
	}
	if saved, _ := filepath.Glob(snapshots); slices.Equal(saved, old) {
		return errors.Join(errors.New("the server saved no snapshot"), steps(startAll, settle)(s))
	}
	return nil
}

var hasRaftGroup = streamIs(Stream, "a Raft group", func(s natslab.Stream) bool { return s.RaftGroup != "" })

func keptNoOrphan(server *natslab.Server) error {
	if hasRaftGroup(server) == nil {
		return nil
	}
	return streamIsGone(server)
}

// updateStream sends the configuration that Stream already has. It does so twice, since a replay may leave out the newest entry.
var updateStream = steps(scaleTo(3), scaleTo(3))

// ConsumerForgotten is NewestForgotten for a consumer with one copy. Its holder
// deletes it as soon as there is a meta leader.
var ConsumerForgotten = Fault{
	Lab:     NewestForgotten.Lab,
	Prepare: steps(loneStream, padMetaLog, pickLeader, loneConsumer),
	Cause:   steps(killAll, startAll),
	Shows:   atVictim(booted, knowsMetaLeader, hasNoConsumer),
	Harms:   consumerIsNotFound,
	Spares:  since("2.11"),
	Intact:  steps(settle, work(1, smallMessage), await(atVictim(consumerAt(101)))),
}

var loneConsumer = steps(createConsumer, acknowledge(100), await(atVictim(consumerAt(100))), pause(consumerFlush))

var hasNoConsumer = streamIs(Stream, "no consumer", func(s natslab.Stream) bool { return len(s.Consumers) == 0 })

func consumerIsNotFound(s *Scene) error {
	return s.eventually(func(ctx context.Context) error {
		if _, err := s.JS.Consumer(ctx, Stream, Consumer); !errors.Is(err, jetstream.ErrConsumerNotFound) {
			return errors.Join(errors.New("the consumer is not known to be gone"), err)
		}
		return nil
	})
}
