package fault

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab"
)

// look checks one server's own figures.
type look func(*natslab.Server) error

func (l look) at(servers ...*natslab.Server) (err error) {
	for _, server := range servers {
		err = errors.Join(err, l(server))
	}
	return err
}

func all(looks []look) look {
	return func(server *natslab.Server) error {
		for _, l := range looks {
			if err := l(server); err != nil {
				return err
			}
		}
		return nil
	}
}

func everywhere(looks ...look) Step {
	return func(s *Scene) error { return all(looks).at(s.Lab.Servers...) }
}

func atVictim(looks ...look) Step {
	return func(s *Scene) error { return all(looks).at(s.Victim) }
}

func elsewhere(looks ...look) Step {
	return func(s *Scene) error { return all(looks).at(s.others()...) }
}

// atAnother succeeds if any one server but the victim passes.
func atAnother(looks ...look) Step {
	return func(s *Scene) (errs error) {
		for _, server := range s.others() {
			err := all(looks)(server)
			if err == nil {
				return nil
			}
			errs = errors.Join(errs, err)
		}
		return errs
	}
}

// streamIs checks a stream against a condition, which want puts into words.
func streamIs(name, want string, holds func(natslab.Stream) bool) look {
	return func(server *natslab.Server) error {
		stream, err := server.Stream(name)
		if err == nil && !holds(stream) {
			err = fmt.Errorf("want %s, but %s has %s", want, server.Name, describe(stream))
		}
		return err
	}
}

func streamAt(name string, last uint64) look {
	return streamIs(name, fmt.Sprint("last sequence ", last), func(s natslab.Stream) bool { return s.State.LastSeq == last })
}

func streamBelow(last uint64) look {
	return streamIs(Stream, fmt.Sprint("a last sequence below ", last), func(s natslab.Stream) bool { return s.State.LastSeq < last })
}

var hasHole = streamIs(Stream, "last sequence 100 and fewer messages than that", func(s natslab.Stream) bool {
	return s.State.LastSeq == 100 && s.State.Msgs < 100
})

func streamHolds(name string, messages uint64) look {
	return streamIs(name, fmt.Sprint(messages, " messages"), func(s natslab.Stream) bool { return s.State.Msgs == messages })
}

func consumerIs(want string, holds func(jetstream.ConsumerInfo) bool) look {
	return streamIs(Stream, want, func(s natslab.Stream) bool {
		consumer, err := s.Consumer(Consumer)
		return err == nil && holds(consumer)
	})
}

func consumerAt(sequence uint64) look {
	return consumerIs(fmt.Sprint("the consumer at ", sequence), func(c jetstream.ConsumerInfo) bool {
		return c.Delivered.Stream == sequence && c.AckFloor.Stream == sequence
	})
}

var knowsLeaders = streamIs(Stream, "a leader for it and its consumers", func(s natslab.Stream) bool {
	return led(s.Cluster) && !slices.ContainsFunc(s.Consumers, func(c jetstream.ConsumerInfo) bool { return !led(c.Cluster) })
})

func led(group *jetstream.ClusterInfo) bool { return group != nil && group.Leader != "" }

func leadsStream(server *natslab.Server) error {
	return streamIs(Stream, "its own name as leader", func(s natslab.Stream) bool { return leads(server, s.Cluster) })(server)
}

func knowsMetaLeader(server *natslab.Server) error {
	jsz, err := server.Jsz()
	if err == nil && !led(jsz.Meta) {
		err = fmt.Errorf("%s knows no meta leader", server.Name)
	}
	return err
}

func streamIsGone(server *natslab.Server) error {
	if _, err := server.Stream(Stream); !errors.Is(err, natslab.ErrNotListed) {
		return errors.Join(errors.New("the stream is not known to be gone"), err)
	}
	return nil
}

// booted tells a server that lacks something from one that is starting or stopping.
func booted(server *natslab.Server) error { return server.Accepting() }

// Figures describes every stream and consumer as each server that is awake reports it.
func (s *Scene) Figures() string {
	var lines []string
	for _, server := range s.Lab.Awake() {
		jsz, err := server.Jsz()
		switch {
		case err != nil:
			lines = append(lines, fmt.Sprintf("%s: %v", server.Name, err))
		case jsz.Disabled:
			lines = append(lines, server.Name+": JetStream is disabled")
		}
		for _, account := range jsz.Accounts {
			for _, stream := range account.Streams {
				lines = append(lines, server.Name+": "+describe(stream))
			}
		}
	}
	return strings.Join(lines, "\n")
}

func describe(s natslab.Stream) string {
	var b strings.Builder
	state := s.State
	fmt.Fprintf(&b, "%s first=%d@%s last=%d@%s messages=%d bytes=%d deleted=%d subjects=%d created=%s",
		s.Name, state.FirstSeq, clock(state.FirstTime), state.LastSeq, clock(state.LastTime),
		state.Msgs, state.Bytes, state.NumDeleted, state.NumSubjects, clock(s.Created))
	if s.Cluster != nil && s.Cluster.Name != "" {
		fmt.Fprintf(&b, " leader=%q", s.Cluster.Leader)
		for _, peer := range s.Cluster.Replicas {
			fmt.Fprintf(&b, " %s(current=%t lag=%d)", peer.Name, peer.Current, peer.Lag)
		}
	}
	for _, origin := range append(s.Sources, s.Mirror) {
		if origin != nil {
			fmt.Fprintf(&b, " origin(lag=%d active=%s)", origin.Lag, origin.Active.Round(time.Millisecond))
		}
	}
	for _, c := range s.Consumers {
		fmt.Fprintf(&b, " | %s delivered=%d/%d ack_floor=%d pending=%d", c.Name, c.Delivered.Stream, c.Delivered.Consumer, c.AckFloor.Stream, c.NumPending)
	}
	return b.String()
}

func clock(t time.Time) string {
	if t.Unix() <= 0 {
		return fmt.Sprint("year", t.Year())
	}
	return t.UTC().Format("15:04:05.000")
}
