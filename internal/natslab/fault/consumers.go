package fault

import (
	"os"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab"
)

// Faults in which a consumer stands still, goes back or miscounts.

// PoisonMessage has a client turn down the same message again and again, while it acknowledges the rest.
var PoisonMessage = Fault{
	Prepare: steps(plainStream, configureConsumer(jetstream.ConsumerConfig{AckWait: 500 * time.Millisecond})),
	Cause: steps(publish(10, smallMessage), consume(func(message jetstream.Msg) error {
		if meta, err := message.Metadata(); err != nil || meta.Sequence.Stream == 101 {
			return message.NakWithDelay(100 * time.Millisecond)
		}
		return message.Ack()
	})),
	Shows: atVictim(consumerIs("redeliveries above an ack floor of 100", func(c jetstream.ConsumerInfo) bool {
		return c.AckFloor.Stream == 100 && c.NumRedelivered == 1 && c.Delivered.Stream == 110
	})),
}

// ConsumerRewound gives a consumer an older state file during a restart, as if its last writes were never synced.
var ConsumerRewound = Fault{
	Prepare: steps(workedStream(jetstream.StreamConfig{}, 50, smallMessage), keepCopy("obs"), work(50, smallMessage), await(atVictim(consumerAt(100)))),
	Cause:   steps(stopVictim, restoreCopy("obs"), startAll),
	Shows:   atVictim(booted, streamAt(Stream, 100), consumerAt(50)),
}

// AckedRetained gives a work queue its acknowledged messages back during a
// restart, as if their removal was never synced. No consumer will take them.
var AckedRetained = Fault{
	Prepare: steps(createStream(jetstream.StreamConfig{Retention: jetstream.WorkQueuePolicy}), createConsumer, publish(100, smallMessage),
		keepCopy("msgs"), acknowledge(100), await(atVictim(consumerAt(100), streamHolds(Stream, 0)))),
	Cause: steps(stopVictim, restoreCopy("msgs"), startAll),
	Shows: atVictim(booted, consumerAt(100), streamHolds(Stream, 100)),
	Harms: steps(nothingIsDelivered, atVictim(streamHolds(Stream, 100))),
}

// backlogOnDisk is three blocks of unread messages. The restart empties the server's cache of them.
var backlogOnDisk = steps(createStream(jetstream.StreamConfig{}), createConsumer, publish(100, largeMessage), stopVictim, startAll)

// UnreadableBlock puts a folder in the place of a block, so that reading it
// fails as on a bad sector. The consumer gets as far as that block.
var UnreadableBlock = Fault{
	Prepare: backlogOnDisk,
	Cause: steps(remove("msgs", "2.blk"), func(s *Scene) error { return os.Mkdir(streamPath(s.Victim, "msgs", "2.blk"), 0o700) },
		consume(jetstream.Msg.Ack)),
	Shows: stalledAtSecondBlock,
	Harms: steps(pause(time.Second), await(stalledAtSecondBlock)),
}

var stalledAtSecondBlock = atVictim(consumerAt(messagesPerBlock), consumerIs("a waiting client and pending messages", func(c jetstream.ConsumerInfo) bool {
	return c.NumWaiting > 0 && c.NumPending > 0
}))

// PendingMiscounted cuts a block short under a running server, which notices at
// the next read. Before 2.12 its consumers go on counting the lost messages.
var PendingMiscounted = Fault{
	Prepare: backlogOnDisk,
	Cause:   steps(halveBlock("2.blk"), readMessage(2*messagesPerBlock-1)),
	Shows:   atVictim(hasHole, consumerIs("100 pending", func(c jetstream.ConsumerInfo) bool { return c.NumPending == 100 })),
	Spares:  since("2.12"),
	Intact: await(atVictim(hasHole, streamIs(Stream, "as many pending as it holds", func(s natslab.Stream) bool {
		return len(s.Consumers) == 1 && s.Consumers[0].NumPending == s.State.Msgs
	}))),
}
