package fault

import (
	"fmt"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab"
)

// Faults in which a standalone server's figures go wrong for good, with no file touched.

// PendingPurged purges, by its subject, a message that awaits its acknowledgement. The
// consumer goes on waiting for it, so its ack floor stays where it is whatever else is acknowledged.
var PendingPurged = Fault{
	Prepare: steps(workedStream(jetstream.StreamConfig{Subjects: []string{Stream, cancelled}}, 100, smallMessage),
		configureConsumer(jetstream.ConsumerConfig{AckWait: time.Second})),
	Cause: steps(publishCancelled, takeWithoutAck, purge(jetstream.WithPurgeSubject(cancelled)), consume(jetstream.Msg.Ack), keepPublishing),
	Shows: atVictim(floorLeftBehind(105)),
	// By then the message is long overdue.
	Harms:  await(atVictim(floorLeftBehind(130))),
	Spares: since("2.11"),
	Intact: await(atVictim(consumerIs("an ack floor above 101", func(c jetstream.ConsumerInfo) bool { return c.AckFloor.Stream > 101 }))),
}

// keepPublishing sends ten messages a second until the scene or the lab ends.
func keepPublishing(s *Scene) error {
	go func() {
		for s.ctx.Err() == nil && !s.JS.Conn().IsClosed() {
			_ = publish(1, smallMessage)(s) // a busy machine can make one time out
			time.Sleep(100 * time.Millisecond)
		}
	}()
	return nil
}

const cancelled = Stream + ".cancelled"

func publishCancelled(s *Scene) error {
	_, err := s.JS.Publish(s.ctx, cancelled, make([]byte, smallMessage))
	return err
}

func floorLeftBehind(delivered uint64) look {
	return consumerIs(fmt.Sprint("an ack floor of 100, and all else acknowledged up to ", delivered), func(c jetstream.ConsumerInfo) bool {
		return c.AckFloor.Stream == 100 && c.NumAckPending == 1 && c.Delivered.Stream >= delivered
	})
}

// EvictedCounted restarts a server cleanly while a consumer is behind its stream's first
// message. 2.9 then counts all from the consumer's place as pending, whether it is there or not.
var EvictedCounted = Fault{
	Prepare: steps(createStream(jetstream.StreamConfig{MaxMsgs: 10}), createConsumer),
	Cause:   steps(publish(100, smallMessage), await(atVictim(countsPending(10))), stopVictim, startAll),
	Shows:   atVictim(booted, streamHolds(Stream, 10), countsPending(100)),
	Harms:   steps(publish(10, smallMessage), await(atVictim(streamHolds(Stream, 10), countsPending(110)))),
	Spares:  since("2.10"),
	Intact:  atVictim(streamHolds(Stream, 10), countsPending(10)),
}

func countsPending(count uint64) look {
	return consumerIs(fmt.Sprint(count, " pending"), func(c jetstream.ConsumerInfo) bool { return c.NumPending == count })
}

// SkippedCounted gives an interest stream one message before it has a consumer, which the stream skips.
// After kill -9 and a clean restart, it counts one message too many once the rest are acknowledged.
var SkippedCounted = Fault{
	Prepare: steps(createStream(jetstream.StreamConfig{Retention: jetstream.InterestPolicy}), publish(1, smallMessage),
		createConsumer, publish(10, smallMessage)),
	Cause:  steps(killAll, startAll, stopVictim, startAll, acknowledge(10)),
	Shows:  atVictim(booted, emptiedButCounts(1)),
	Harms:  steps(work(10, smallMessage), await(atVictim(consumerAt(21), emptiedButCounts(1)))),
	Spares: outside("2.10", "2.11"),
	Intact: await(atVictim(consumerAt(11), emptiedButCounts(0))),
}

func emptiedButCounts(messages uint64) look {
	return streamIs(Stream, fmt.Sprint(messages, " messages in no sequences"), func(s natslab.Stream) bool {
		return s.State.FirstSeq == s.State.LastSeq+1 && s.State.Msgs == messages
	})
}
