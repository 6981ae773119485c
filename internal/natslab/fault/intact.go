package fault

import (
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab"
)

// Faults of the server's own making: only legal requests, restarts and kill -9,
// with no file touched. Those with a kill need Cause within 30 s of Prepare, or a
// timer in the server saves what it would have lost.

// RestoreUndone kills the only holder of a stream that was just restored. As it
// boots it replays the delete that came before the restore, and makes the stream again, empty.
var RestoreUndone = Fault{
	Lab:     threeServers,
	Prepare: steps(loneStream, restoreFromBackup, padMetaLog, pickLeader),
	Cause:   steps(killVictim, startAll),
	Shows:   atVictim(booted, streamAt(Stream, 0), knowsMetaLeader),
	Harms:   steps(publish(1, smallMessage), atVictim(streamAt(Stream, 1))),
	Spares:  outside("2.12", "2.15"),
	Intact:  steps(publish(1, smallMessage), atVictim(streamAt(Stream, 101), streamHolds(Stream, 101))),
}

// NewestForgotten kills all servers while a stream is the last thing that the meta group
// has written. The next meta leader sends out its state before it has applied that entry.
var NewestForgotten = Fault{
	// On one thread the leader always sends first. On more it is a race.
	Lab:     natslab.Options{Servers: 3, Env: []string{"GOMAXPROCS=1"}},
	Prepare: steps(padMetaLog, replicatedMessages(jetstream.LimitsPolicy)),
	Cause:   steps(killAll, startAll),
	Shows:   everywhere(booted, knowsMetaLeader, streamIsGone),
	Harms:   steps(publishIsRefused, await(everywhere(streamIsGone))),
	Spares:  since("2.11"),
	Intact:  cameBackWhole,
}

// A server that is current may still be applying its log.
var cameBackWhole = steps(settle, await(everywhere(streamHolds(Stream, 100))))

// PurgeUndone kills a follower after a purge that kept five messages, a kind of purge
// that it skips when it replays its log. 2.10 had not saved it. 2.9 drops its copy
// of the meta group's newest stream at boot, and builds it again from the log.
var PurgeUndone = Fault{
	Lab: threeServers,
	Prepare: steps(replicatedMessages(jetstream.LimitsPolicy), purge(jetstream.WithPurgeKeep(5)),
		publish(100, smallMessage), await(everywhere(streamHolds(Stream, 105))), pickBystander),
	Cause:  steps(killVictim, startAll),
	Shows:  steps(atVictim(booted, streamHolds(Stream, 200), knowsLeaders), elsewhere(streamHolds(Stream, 105))),
	Harms:  steps(settle, atVictim(streamHolds(Stream, 200))),
	Spares: since("2.11"),
	Intact: steps(settle, await(everywhere(streamHolds(Stream, 105)))),
}

// AcksMissed stops a follower of a work queue while all but the first message are
// acknowledged. The consumer's next leader compacts its log, so the follower
// catches up from a snapshot. It removes only what is below the ack floor, which is nothing.
var AcksMissed = Fault{
	Lab: threeServers,
	Prepare: steps(replicatedMessages(jetstream.WorkQueuePolicy), configureConsumer(jetstream.ConsumerConfig{AckWait: time.Hour}),
		settle, takeWithoutAck, padMetaLog, pickFollower),
	Cause: steps(avoidVictim, stopVictim, settle, acknowledge(99), await(elsewhere(streamHolds(Stream, 1))),
		settle, changeConsumerLeader, settle, startAll),
	Shows:  steps(atVictim(booted, oneAckAwaited, streamHolds(Stream, 100), knowsLeaders), elsewhere(streamHolds(Stream, 1))),
	Harms:  steps(settle, atVictim(streamHolds(Stream, 100))),
	Spares: outside("2.10", "2.11"),
	Intact: await(everywhere(oneAckAwaited, streamHolds(Stream, 1))),
}

var oneAckAwaited = consumerIs("all delivered and one not acknowledged", func(c jetstream.ConsumerInfo) bool {
	return c.Delivered.Stream == 100 && c.NumAckPending == 1
})

// AcksUndone kills a standalone server whose work queue is half done. The
// consumer's state was saved and the removals were not, so those messages stay for good.
var AcksUndone = Fault{
	Prepare: steps(createStream(jetstream.StreamConfig{Retention: jetstream.WorkQueuePolicy}), createConsumer),
	// The work comes just before the kill: an idle server saves the removals within seconds.
	Cause:  steps(publish(100, smallMessage), acknowledge(50), await(halfDone), pause(consumerFlush), killAll, startAll),
	Shows:  atVictim(booted, consumerAt(50), streamHolds(Stream, 100)),
	Harms:  steps(acknowledge(50), await(atVictim(consumerAt(100), streamHolds(Stream, 50)))),
	Spares: since("2.10"),
	Intact: await(halfDone),
}

var halfDone = atVictim(consumerAt(50), streamHolds(Stream, 50))

// replicatedMessages is a stream with 100 messages on each of three servers.
func replicatedMessages(retention jetstream.RetentionPolicy) Step {
	return steps(createStream(jetstream.StreamConfig{Replicas: 3, Retention: retention}),
		publish(100, smallMessage), await(everywhere(streamHolds(Stream, 100))))
}
