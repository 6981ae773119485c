package fault

import (
	"path/filepath"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab"
)

// Faults of a stream with one copy, in a cluster.

// Orphaned takes the meta group's log from every server. The stream's holder
// goes on listing it, and half a minute later deletes it as an orphan.
var Orphaned = Fault{
	Lab:     threeServers,
	Prepare: steps(loneStream, pickLeader),
	Cause: steps(killAll, func(s *Scene) error {
		return s.Lab.Each(func(server *natslab.Server) error { return removeAll(filepath.Join(server.RaftDir(), "_meta_")) })
	}, startAll),
	Shows: atVictim(booted, knowsMetaLeader, streamIsGone),
}

// HolderReplaced removes a dead server from the cluster. Its stream starts
// again on another under the same time of creation, and publishers carry on.
var HolderReplaced = Fault{
	Lab:     threeServers,
	Prepare: steps(loneStream, pickLeader),
	Cause:   steps(avoidVictim, stopVictim, removeVictim, publish(10, smallMessage)),
	Shows:   atAnother(leadsStream, streamBelow(100)),
}

// LockedBlockCut halves a block under a running server, in a stream that denies deletes and purges.
var LockedBlockCut = Fault{
	Prepare: steps(workedStream(jetstream.StreamConfig{DenyDelete: true, DenyPurge: true}, 100, largeMessage), stopVictim, startAll),
	Cause:   steps(halveBlock("2.blk"), readMessage(2*messagesPerBlock-1)),
	Shows:   atVictim(hasHole),
}
