package fault

import (
	"context"
	"errors"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab"
)

// DeleteMissed deletes a stream and makes it again while a follower is down. The follower
// catches up from a snapshot of the meta group, finds the same name there, and keeps the old
// stream. From 2.10 it keeps the old consumer too, which skips new messages once it leads.
var DeleteMissed = Fault{
	Lab:     threeServers,
	Prepare: steps(replicatedStream, pickBystander),
	// After kill -9 the follower still counts as a place for the new stream. The next meta leader takes the snapshot.
	// A meta leader that has not applied the delete yet would give the new stream the old one's Raft group.
	Cause: steps(avoidVictim, killVictim, deleteStream(Stream), await(elsewhere(streamIsGone)),
		createStream(jetstream.StreamConfig{Replicas: 3}), createConsumer,
		work(10, smallMessage), await(elsewhere(consumerAt(10))), changeMetaLeader, startAll,
		await(atVictim(knowsLeaders)), await(handConsumerToVictim)),
	Shows:  steps(atVictim(booted, streamAt(Stream, 100), leadsConsumer), elsewhere(streamAt(Stream, 10))),
	Harms:  steps(publish(1, smallMessage), await(elsewhere(streamAt(Stream, 11))), oldConsumerSkips, atVictim(streamAt(Stream, 100))),
	Spares: since("2.12"),
	Intact: steps(work(1, smallMessage), await(everywhere(streamAt(Stream, 11), consumerAt(11)))),
}

func oldConsumerSkips(s *Scene) error {
	if before("2.10")(s.Victim.Version) {
		return atVictim(consumerAt(10))(s)
	}
	return steps(nothingIsDelivered, atVictim(consumerAt(100)))(s)
}

func leadsConsumer(server *natslab.Server) error {
	return consumerIs("its own name as the consumer's leader", func(c jetstream.ConsumerInfo) bool { return leads(server, c.Cluster) })(server)
}

// handConsumerToVictim makes one try: before 2.11 a step-down cannot name the next leader.
func handConsumerToVictim(s *Scene) error {
	if err := steps(settle, atVictim(leadsConsumer))(s); err != nil {
		return errors.Join(err, changeConsumerLeader(s), pause(handOver)(s))
	}
	return nil
}

// handOver is how long the servers may go on naming a leader that has stepped down.
const handOver = 300 * time.Millisecond

// changeMetaLeader is for while the victim is away.
var changeMetaLeader = steps(metaLeaderStepsDown, othersElect)

func metaLeaderStepsDown(s *Scene) error {
	conn, err := s.Lab.ConnectTo(s.others()[0].URL(natslab.SystemUser))
	if err != nil {
		return err
	}
	err = s.eventually(func(ctx context.Context) error {
		_, err := natslab.Request(ctx, conn, "$JS.API.META.LEADER.STEPDOWN", "")
		return err
	})
	if err != nil {
		return err
	}
	return pause(handOver)(s)
}
