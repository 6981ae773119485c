package fault

import (
	"path/filepath"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab"
)

// Faults in which a standalone server comes back with less than it had.

// TailLost cuts the last block in half after kill -9, as a power cut does to writes that were not synced.
var TailLost = Fault{
	Prepare: plainStream,
	Cause:   steps(killAll, halveBlock("1.blk"), startAll),
	Shows:   atVictim(booted, streamBelow(100)),
}

// Hole is TailLost after one clean restart. The index written then keeps the
// last sequence, and only the message count falls. Before 2.11 it is a lost tail.
var Hole = Fault{
	Prepare: steps(plainStream, stopVictim, startAll),
	Cause:   TailLost.Cause,
	Shows:   atVictim(booted, hasHole),
	Spares:  before("2.11"),
	Intact:  TailLost.Shows,
}

// BlockLost removes a block from the middle of a stream.
var BlockLost = Fault{
	Prepare: workedStream(jetstream.StreamConfig{}, 100, largeMessage),
	Cause:   steps(killAll, remove("msgs", "2.blk"), startAll),
	Shows:   atVictim(booted, hasHole),
}

// VolumeWiped empties the store while the server is down. The application then
// makes its stream and consumer again, as many do at start.
var VolumeWiped = Fault{
	Prepare: plainStream,
	Cause: steps(stopVictim, func(s *Scene) error { return removeAll(filepath.Join(s.Victim.StoreDir, "jetstream")) }, startAll,
		createStream(jetstream.StreamConfig{}), createConsumer, work(10, smallMessage)),
	Shows: atVictim(streamBelow(100)),
}

// StreamGone removes a stream's folder while the server is down.
var StreamGone = Fault{
	Prepare: plainStream,
	Cause:   steps(stopVictim, remove(), startAll),
	Shows:   atVictim(booted, streamIsGone, booted),
}

// ConsumerGone removes a durable consumer's folder while the server is down.
var ConsumerGone = Fault{
	Prepare: plainStream,
	Cause:   steps(stopVictim, remove("obs", Consumer), startAll),
	Shows:   atVictim(booted, streamIs(Stream, "no consumer", func(s natslab.Stream) bool { return len(s.Consumers) == 0 }), booted),
}
