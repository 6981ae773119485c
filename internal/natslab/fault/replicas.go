package fault

import (
	"errors"
	"slices"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab"
)

var replicatedStream = steps(workedStream(jetstream.StreamConfig{Replicas: 3}, 100, smallMessage), pickFollower)

// ReplicaHole removes a block from the middle of a follower's copy. The leader goes on calling it current.
var ReplicaHole = Fault{
	Lab:     threeServers,
	Prepare: steps(workedStream(jetstream.StreamConfig{Replicas: 3}, 100, largeMessage), pickFollower),
	Cause:   steps(stopVictim, remove("msgs", "2.blk"), dropIndex, startAll),
	Shows:   atVictim(booted, hasHole, knowsLeaders),
	Harms:   steps(settle, atVictim(hasHole)),
}

// MemorySplit restarts two replicas of a memory stream while the third is
// frozen. The two write a new history of the same length, and the third rejoins
// with the old one. From 2.12 two empty replicas elect no leader by themselves.
var MemorySplit = Fault{
	Lab: threeServers,
	Prepare: steps(createStream(jetstream.StreamConfig{Replicas: 3, Storage: jetstream.MemoryStorage}),
		publish(100, smallMessage), await(everywhere(oldHistory)), padMetaLog, pickFollower),
	Cause: steps(freezeVictim, onOthers((*natslab.Server).Kill), onOthers((*natslab.Server).Start), writeNewHistory, cure),
	Shows: steps(elsewhere(newHistory, knowsLeaders), atVictim(oldHistory, knowsLeaders)),
	Harms: steps(pause(3*time.Second), elsewhere(newHistory), atVictim(oldHistory)),

	Spares: emptyReplicasWait,
	Intact: steps(settle, await(everywhere(oldHistory))),
}

var (
	emptyReplicasWait = since("2.12")

	oldHistory = streamIs(Stream, "the 100 small messages", func(s natslab.Stream) bool {
		return s.State.Msgs == 100 && s.State.Bytes < 100*2*smallMessage
	})
	newHistory = streamIs(Stream, "the 100 larger messages", func(s natslab.Stream) bool {
		return s.State.Msgs == 100 && s.State.Bytes > 100*2*smallMessage
	})
	leaderless = streamIs(Stream, "no leader", func(s natslab.Stream) bool { return !led(s.Cluster) })
)

const longestElection = 10 * time.Second

func writeNewHistory(s *Scene) error {
	if emptyReplicasWait(s.Victim.Version) {
		return steps(pause(longestElection), await(elsewhere(leaderless)))(s)
	}
	return steps(await(elsewhere(knowsLeaders)), avoidVictim, publish(100, 2*smallMessage))(s)
}

// PairBroken kills one of a stream's two servers. The meta group keeps its quorum, and the stream does not.
var PairBroken = Fault{
	Lab:     threeServers,
	Prepare: steps(createStream(jetstream.StreamConfig{Replicas: 2}), publish(100, smallMessage), pickLeader),
	Cause:   steps(avoidVictim, killVictim),
	Shows:   atAnother(leaderless, knowsMetaLeader),
	Harms:   publishIsRefused,
}

// QuorumLost kills two servers of three.
var QuorumLost = Fault{
	Lab:     threeServers,
	Prepare: replicatedStream,
	Cause: func(s *Scene) error {
		s.Cure = s.Lab.Start
		return onOthers((*natslab.Server).Kill)(s)
	},
	Shows: atVictim(leaderless),
	Harms: publishIsRefused,
}

// MetaQuorumLost is QuorumLost as the meta group shows it, some seconds later.
var MetaQuorumLost = Fault{
	Lab:     QuorumLost.Lab,
	Prepare: QuorumLost.Prepare,
	Cause:   QuorumLost.Cause,
	Shows: atVictim(func(server *natslab.Server) error {
		jsz, err := server.Jsz()
		if err == nil && led(jsz.Meta) {
			err = errors.New("it still names a meta leader")
		}
		return err
	}),
}

// PeerLost stops one server of three. All goes on working, one failure away from
// QuorumLost. After kill -9 the others would take over a minute to call it offline.
var PeerLost = Fault{
	Lab:     threeServers,
	Prepare: replicatedStream,
	Cause:   stopVictim,
	Shows:   victimIsOffline,
}

func victimIsOffline(s *Scene) error {
	offline := func(peer *jetstream.PeerInfo) bool { return peer.Name == s.Victim.Name && peer.Offline }
	for _, server := range s.others() {
		jsz, err := server.Jsz()
		if err == nil && leads(server, jsz.Meta) && slices.ContainsFunc(jsz.Meta.Replicas, offline) {
			return nil
		}
	}
	return errors.New("no meta leader reports the server as offline")
}

func leads(server *natslab.Server, group *jetstream.ClusterInfo) bool {
	return group != nil && group.Leader == server.Name
}

// SplitBrain changes the route password on the only holder of a stream. The cluster
// gives that server up and makes the stream again on another, and both take messages for it.
var SplitBrain = Fault{
	Lab:     natslab.Options{Servers: 3, RoutePassword: "old-secret"},
	Prepare: steps(loneStream, pickLeader),
	Cause:   steps(avoidVictim, cutOff, othersElect, removeVictim, deleteStream(Stream), addStream(jetstream.StreamConfig{})),
	Shows:   steps(atVictim(booted, leadsStream), atAnother(leadsStream)),
	Harms: steps(publish(1, smallMessage), joinVictim, publish(1, smallMessage),
		await(atVictim(leadsStream, streamAt(Stream, 101))), await(atAnother(leadsStream, streamAt(Stream, 1)))),
}

// loneStream has 100 messages on one server of a cluster.
var loneStream = steps(createStream(jetstream.StreamConfig{}), publish(100, smallMessage))

// FrozenReplica suspends a follower while the stream moves on.
var FrozenReplica = Fault{
	Lab:     threeServers,
	Prepare: replicatedStream,
	Cause:   steps(avoidVictim, freezeVictim, publish(100, smallMessage)),
	Shows:   victimLags,
}

func victimLags(s *Scene) error {
	behind := func(peer *jetstream.PeerInfo) bool {
		return peer.Name == s.Victim.Name && !peer.Current && peer.Lag > 0
	}
	for _, server := range s.others() {
		stream, err := server.Stream(Stream)
		if err == nil && leads(server, stream.Cluster) && slices.ContainsFunc(stream.Cluster.Replicas, behind) {
			return nil
		}
	}
	return errors.New("no leader reports the frozen replica as behind")
}
