package fault

import (
	"slices"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab"
)

// Faults in which nothing breaks, and a reader misses messages all the same.

// Evicted is how many messages UnreadEvicted removes before the consumer gets them.
const Evicted = 500

// UnreadEvicted publishes 600 messages into a stream that keeps 100, while its consumer is idle.
var UnreadEvicted = Fault{
	Prepare: workedStream(jetstream.StreamConfig{MaxMsgs: 100}, 100, smallMessage),
	Cause:   publish(Evicted+100, smallMessage),
	Shows:   atVictim(streamIs(Stream, "unread messages gone", func(s natslab.Stream) bool { return s.State.FirstSeq > 101 })),
}

// MirrorOriginRecreated deletes a mirror's origin and makes it again with ten
// messages. The mirror reports no lag, and never gets them.
var MirrorOriginRecreated = originRecreated(jetstream.StreamConfig{Name: Copy, Mirror: &jetstream.StreamSource{Name: Stream}}, nil)

// SourceOriginRecreated is the same for a stream that sources the origin. From
// 2.15 a source notices the new origin and starts over.
var SourceOriginRecreated = originRecreated(jetstream.StreamConfig{Name: Copy, Sources: []*jetstream.StreamSource{{Name: Stream}}}, since("2.15"))

func originRecreated(config jetstream.StreamConfig, spares func(string) bool) Fault {
	return Fault{
		Prepare: copiedStream(config),
		Cause:   steps(deleteStream(Stream), createStream(jetstream.StreamConfig{}), publish(10, smallMessage)),
		Shows:   atVictim(streamBelow(100), streamHolds(Copy, 100)),
		// The first pause lets the last contact with the old origin grow stale.
		Harms:  steps(pause(2*heartbeat), await(atVictim(copyInContact)), pause(heartbeat), atVictim(streamHolds(Copy, 100))),
		Spares: spares,
		Intact: await(atVictim(streamHolds(Copy, 110))),
	}
}

// MirrorRewound is what 2.10 and 2.11 make of MirrorOriginRecreated once the mirror
// is back in contact: it takes the origin's last sequence, and keeps its 100 messages.
var MirrorRewound = Fault{
	Prepare: MirrorOriginRecreated.Prepare,
	Cause:   MirrorOriginRecreated.Cause,
	Shows:   atVictim(streamAt(Copy, 10), streamHolds(Copy, 100)),
	Spares:  outside("2.10", "2.12"),
	Intact:  steps(MirrorOriginRecreated.Harms, atVictim(streamAt(Copy, 100))),
}

// MirrorFull publishes more than a mirror that discards new messages has room for.
var MirrorFull = Fault{
	Prepare: copiedStream(jetstream.StreamConfig{Name: Copy, Mirror: &jetstream.StreamSource{Name: Stream}, MaxMsgs: 100, Discard: jetstream.DiscardNew}),
	Cause:   publish(50, smallMessage),
	Shows:   atVictim(streamAt(Stream, 150), streamAt(Copy, 100)),
	Harms:   steps(pause(heartbeat), atVictim(streamHolds(Copy, 100))),
}

func copiedStream(config jetstream.StreamConfig) Step {
	return steps(createStream(jetstream.StreamConfig{}), publish(100, smallMessage), createStream(config), await(atVictim(streamHolds(Copy, 100))))
}

// heartbeat is a little more than the time between an origin's signs of life.
const heartbeat = 1500 * time.Millisecond

var copyInContact = streamIs(Copy, "contact with the origin and no lag", func(s natslab.Stream) bool {
	return slices.ContainsFunc(append(s.Sources, s.Mirror), func(origin *jetstream.StreamSourceInfo) bool {
		return origin != nil && origin.Lag == 0 && origin.Active >= 0 && origin.Active < heartbeat
	})
})
