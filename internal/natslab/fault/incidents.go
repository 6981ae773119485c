package fault

import (
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab"
)

var threeServers = natslab.Options{Servers: 3}

// ReadOnlyReset is nats-server issue 6211. The store turns read-only, the
// messages expire, and the next flush finds the state inconsistent and zeroes
// it. It needs natslab.EnterNamespace.
var ReadOnlyReset = Fault{
	Prepare: workedStream(jetstream.StreamConfig{}, 50, smallMessage),
	Cause: steps(
		// The age limit comes only now, so that the healthy state lasts however long it is needed.
		expireAfter(4*time.Second), work(50, smallMessage), ReadOnlyStore.Cause,
		await(atVictim(streamIs(Stream, "all expired", func(s natslab.Stream) bool { return s.State.Msgs == 0 }))),
		forceFlush,
	),
	Shows: atVictim(consumerAt(100), streamIs(Stream, "last sequence 0 with its timestamp kept", func(s natslab.Stream) bool {
		return s.State.LastSeq == 0 && s.State.LastTime.Unix() > 0
	})),
	Spares: outside("2.10", "2.14"),
	Intact: steps(pause(time.Second), atVictim(streamAt(Stream, 100))),
}

func expireAfter(age time.Duration) Step {
	return func(s *Scene) error {
		_, err := s.JS.UpdateStream(s.ctx, jetstream.StreamConfig{Name: Stream, MaxAge: age})
		return err
	}
}

// forceFlush asks for a snapshot, which makes the server write its state now instead of within minutes.
func forceFlush(s *Scene) error {
	request := fmt.Appendf(nil, `{"deliver_subject":%q}`, nats.NewInbox())
	_, err := s.JS.Conn().Request("$JS.API.STREAM.SNAPSHOT."+Stream, request, 10*time.Second)
	return err
}

// ConsumerAhead is numaflow issue 1883. After kill -9 a replicated stream has
// lost its messages and starts again from 1, while its consumer stays at 1,000
// and skips all that is published. Harms leaves it 700 ahead.
var ConsumerAhead = Fault{
	Lab:     threeServers,
	Prepare: steps(workedStream(jetstream.StreamConfig{Replicas: 3, MaxMsgs: 100}, 1000, smallMessage), padMetaLog),
	Cause:   steps(crashAndLoseMessages, startAll),
	Shows:   everywhere(streamBelow(1000), consumerAt(1000), knowsLeaders),
	Harms:   steps(settle, publish(300, smallMessage), await(everywhere(streamAt(Stream, 300))), nothingIsDelivered),
}

// Overtake follows ConsumerAhead: the stream passes the consumer, and the server has no trace of the loss left.
var Overtake = steps(publish(900, smallMessage), await(everywhere(streamAt(Stream, 1200))))

// crashAndLoseMessages takes the stream's Raft log as well, from which the messages would be replayed.
func crashAndLoseMessages(s *Scene) error {
	stream, err := s.Victim.Stream(Stream)
	if err != nil {
		return err
	}
	if stream.RaftGroup == "" {
		return errors.New("the stream is not replicated")
	}
	if err := s.Lab.Kill(); err != nil {
		return err
	}
	return s.Lab.Each(func(server *natslab.Server) error {
		return errors.Join(removeAll(streamPath(server, "msgs", "*")), removeAll(filepath.Join(server.RaftDir(), stream.RaftGroup)))
	})
}
