package fault

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab"
)

// ScaledOntoStale scales a stream down to one copy while its leader does not answer. The meta
// leader keeps the first server on its list, though that was killed and has missed 20 messages.
var ScaledOntoStale = Fault{
	// With five, the meta group keeps its quorum while two of the stream's servers are away.
	Lab: natslab.Options{Servers: 5},
	// The server on which a stream began stays first on the list.
	Prepare: steps(loneStream, pickLeader, scaleTo(3), await(copiesAt(3, 100)), settle,
		avoidVictim, await(victimFollows)),
	Cause: steps(killVictim, settle, publish(20, smallMessage), await(copiesAt(2, 120)), pause(overOnePoll),
		scaleDownUnanswered, othersDropTheirCopies, startAll),
	Shows:  steps(atVictim(booted, leadsStream, streamAt(Stream, 100)), elsewhere(streamIsGone)),
	Harms:  sequencesAreReused,
	Spares: keepsLeadersCopy,
	Intact: steps(await(oneCopyIsLeft), publish(1, smallMessage), pickLeader, await(atVictim(streamHolds(Stream, 121)))),
}

// ScaledUpEmpty scales a stream up while its only holder does not answer. The two new
// replicas, both empty, elect one of themselves, and the stream starts again from 1.
var ScaledUpEmpty = Fault{
	Lab:     threeServers,
	Prepare: steps(loneStream, pickLeader, avoidVictim, await(victimLeavesMetaLead)),
	Cause:   steps(freezeVictim, scaleUpUnanswered, emptyReplicasElect, cure),
	Shows:   atAnother(leadsStream, streamBelow(100)),
	Harms:   steps(publish(1, smallMessage), await(atAnother(leadsStream, streamBelow(100)))),
	Spares:  waitsForTheHolder,
	Intact:  steps(settle, publish(1, smallMessage), await(everywhere(streamHolds(Stream, 101)))),
}

var waitsForTheHolder = since("2.12")

func victimLeavesMetaLead(s *Scene) error {
	jsz, err := s.Victim.Jsz()
	if err != nil || !leads(s.Victim, jsz.Meta) {
		return err
	}
	return errors.Join(errors.New("the victim led the meta group"), steps(metaLeaderStepsDown, settle)(s))
}

func scaleUpUnanswered(s *Scene) error {
	s.scaleUnanswered(3)
	return nil
}

func emptyReplicasElect(s *Scene) error {
	if waitsForTheHolder(s.Victim.Version) {
		return pause(longestElection)(s)
	}
	return steps(await(elsewhere(knowsLeaders)), publish(3, smallMessage))(s)
}

// overOnePoll lets an observer that looks every two seconds see a state.
const overOnePoll = 2500 * time.Millisecond

var keepsLeadersCopy = since("2.15")

// othersDropTheirCopies keeps the victim from catching up at the last moment.
func othersDropTheirCopies(s *Scene) error {
	if keepsLeadersCopy(s.Victim.Version) {
		return nil
	}
	return await(elsewhere(streamIsGone))(s)
}

// sequencesAreReused proves on 2.10 what happens there instead: the copy that is left takes no messages.
func sequencesAreReused(s *Scene) error {
	if outside("2.10", "2.11")(s.Victim.Version) {
		return steps(publish(1, smallMessage), await(atVictim(streamAt(Stream, 101))))(s)
	}
	return steps(publishIsRefused, atVictim(streamAt(Stream, 100)))(s)
}

// copiesAt succeeds if that many running servers have Stream at a last sequence.
func copiesAt(copies int, last uint64) Step {
	return func(s *Scene) error {
		level := slices.DeleteFunc(s.Lab.Awake(), func(server *natslab.Server) bool { return streamAt(Stream, last)(server) != nil })
		if len(level) != copies {
			return fmt.Errorf("%d copies are at %d, want %d", len(level), last, copies)
		}
		return nil
	}
}

func oneCopyIsLeft(s *Scene) error { return steps(pickLeader, elsewhere(streamIsGone))(s) }

func scaleTo(replicas int) Step {
	return func(s *Scene) error {
		return s.eventually(func(ctx context.Context) error {
			_, err := s.JS.UpdateStream(ctx, jetstream.StreamConfig{Name: Stream, Replicas: replicas})
			return err
		})
	}
}

func victimFollows(s *Scene) error { return s.replaceLeader(s.Victim) }

// replaceLeader succeeds once another server leads Stream.
func (s *Scene) replaceLeader(unwanted *natslab.Server) error {
	leader, err := s.Lab.Leader(Stream)
	if err != nil || leader != unwanted {
		return err
	}
	ctx, cancel := context.WithTimeout(s.ctx, 2*time.Second)
	defer cancel()
	_, err = natslab.Request(ctx, s.JS.Conn(), "$JS.API.STREAM.LEADER.STEPDOWN."+Stream, "")
	return errors.Join(errors.New(unwanted.Name+" led the stream"), err, steps(pause(handOver), settle)(s))
}

// scaleDownUnanswered suspends the stream's leader for longer than the two seconds that the meta leader waits for it.
func scaleDownUnanswered(s *Scene) error {
	i := slices.IndexFunc(s.Lab.Servers, func(server *natslab.Server) bool {
		jsz, err := server.Jsz()
		return err == nil && leads(server, jsz.Meta)
	})
	if i < 0 {
		return errors.New("there is no meta leader")
	}
	metaLeader := s.Lab.Servers[i]
	if err := s.moveClient(metaLeader); err != nil {
		return err
	}
	if err := s.eventually(func(context.Context) error { return s.replaceLeader(metaLeader) }); err != nil {
		return err
	}
	leader, err := s.leader()
	if err != nil {
		return err
	}
	if err := leader.Freeze(); err != nil {
		return err
	}
	s.scaleUnanswered(1)
	return leader.Thaw()
}

// scaleUnanswered asks once. No answer comes, as the server that would give it is away.
func (s *Scene) scaleUnanswered(replicas int) {
	ctx, cancel := context.WithTimeout(s.ctx, 3*time.Second)
	defer cancel()
	_, _ = s.JS.UpdateStream(ctx, jetstream.StreamConfig{Name: Stream, Replicas: replicas})
}
