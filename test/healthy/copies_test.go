package healthy

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

type (
	origin     = jetstream.StreamSource
	transforms = []jetstream.SubjectTransformConfig
)

// copyScenarios are mirrors and sources that rightly differ from their origins.
var copyScenarios = []scenario{
	{
		// The origin always ends with messages that the copies leave out.
		name: "COPY_FILTERED",
		setup: func(s *scene) {
			s.create(streamConfig{})
			s.on("MIRROR").open(streamConfig{Mirror: &origin{Name: s.name, FilterSubject: s.subject("a")}})
			s.on("SOURCE").create(streamConfig{Sources: []*origin{{Name: s.name, FilterSubject: s.subject("a")}}})
		},
		round: func(s *scene) {
			last := s.publish("a", 3)
			s.publish("b", 5)
			s.on("MIRROR").holds(uint64(3 * s.rounds))
			s.on("MIRROR").drain(worker, last)
			s.on("SOURCE").holds(uint64(3 * s.rounds))
		},
	},
	{
		name: "COPY_TRANSFORMED", since: "2.10",
		setup: func(s *scene) {
			s.create(streamConfig{})
			rename := func(tail string) *origin {
				return &origin{Name: s.name, SubjectTransforms: transforms{{Source: s.subject(tail), Destination: "renamed." + tail}}}
			}
			s.on("MIRROR").create(streamConfig{Mirror: rename("a")})
			s.on("SOURCE").create(streamConfig{Sources: []*origin{rename("a"), rename("b")}})
		},
		round: func(s *scene) {
			for _, tail := range []string{"a", "b", "c"} {
				s.publish(tail, 2)
			}
			s.on("MIRROR").holds(uint64(2 * s.rounds))
			s.on("SOURCE").holds(uint64(4 * s.rounds))
		},
	},
	{
		// The copy has messages of its own, and is far beyond each origin.
		name: "FAN_IN",
		setup: func(s *scene) {
			s.on("BUSY").create(streamConfig{})
			s.on("EMPTY").create(streamConfig{})
			s.create(streamConfig{Sources: []*origin{{Name: s.on("BUSY").stream()}, {Name: s.on("EMPTY").stream()}}})
		},
		round: func(s *scene) {
			s.on("BUSY").publish("a", 2)
			s.publish("a", 6)
			s.holds(uint64(8 * s.rounds))
		},
	},
	{
		// Publishers write to both origins, and the copy drops the second of each pair.
		name: "FAN_IN_TWICE", since: "2.10",
		setup: func(s *scene) {
			s.on("EAST").create(streamConfig{})
			s.on("WEST").create(streamConfig{})
			s.create(streamConfig{Duplicates: time.Hour, Sources: []*origin{{Name: s.on("EAST").stream()}, {Name: s.on("WEST").stream()}}})
		},
		round: func(s *scene) {
			id := fmt.Sprint("round ", s.rounds)
			s.on("EAST").publish("a", 1, jetstream.MsgIDHeader, id)
			s.holds(uint64(s.rounds))
			s.linger()
			s.linger()
			s.on("WEST").publish("a", 1, jetstream.MsgIDHeader, id)
			s.await(func(ctx context.Context) error {
				info, err := s.stage.client.Info(ctx, s.stream())
				if err == nil && slices.ContainsFunc(info.Sources, func(o *jetstream.StreamSourceInfo) bool { return o.Active <= 0 }) {
					err = errors.New("a source is not in touch with its origin")
				}
				return err
			})
		},
	},
	{
		// It skips the sequences of other subjects, and is too small to show them as holes.
		name: "COPY_OF_LATEST",
		setup: func(s *scene) {
			s.create(streamConfig{})
			s.on("MIRROR").open(streamConfig{MaxMsgs: 1, Mirror: &origin{Name: s.name, FilterSubject: s.subject("a")}})
		},
		round: func(s *scene) {
			s.publish("b", 5)
			s.on("MIRROR").drain(worker, s.publish("a", 1))
		},
	},
	{
		// The mirror's leader skips what was purged, and its followers stay at 0.
		name: "COPY_OF_NOTHING",
		setup: func(s *scene) {
			s.create(streamConfig{})
			s.publish("a", 10)
			s.purge("")
			s.on("MIRROR").create(streamConfig{Mirror: &origin{Name: s.name}})
			s.on("MIRROR").reaches(10)
		},
	},
	{
		name: "COPY_START",
		setup: func(s *scene) {
			s.create(streamConfig{})
			s.publish("a", 10)
			now := time.Now()
			s.on("SEQ").create(streamConfig{Mirror: &origin{Name: s.name, OptStartSeq: 8}})
			s.on("TIME").create(streamConfig{Sources: []*origin{{Name: s.name, OptStartTime: &now}}})
			s.on("FUTURE").create(streamConfig{Mirror: &origin{Name: s.name, OptStartSeq: 5000}})
		},
		round: func(s *scene) {
			last := s.publish("a", 3)
			s.on("SEQ").holds(last - 7)
			s.on("TIME").holds(last - 10)
		},
	},
	{
		// The origin loses its newest messages, or all, before and after they are copied.
		name: "ORIGIN_PURGED",
		setup: func(s *scene) {
			s.create(streamConfig{})
			s.publish("a", 10)
			s.purge("")
			s.on("MIRROR").create(streamConfig{Mirror: &origin{Name: s.name}})
			s.on("SOURCE").create(streamConfig{Sources: []*origin{{Name: s.name}}})
		},
		round: func(s *scene) {
			last := s.publish("a", 4)
			s.on("MIRROR").reaches(last)
			s.on("SOURCE").holds(uint64(4 * s.rounds))
			s.deleteMessage(last)
			s.linger()
			s.purge("")
		},
	},
	{
		name: "COPY_TRIMMED",
		setup: func(s *scene) {
			s.create(streamConfig{})
			s.on("SHORT").create(streamConfig{MaxMsgs: 2, Mirror: &origin{Name: s.name}})
			s.on("PURGED").create(streamConfig{Mirror: &origin{Name: s.name}})
		},
		round: func(s *scene) {
			last := s.publish("a", 5)
			s.on("SHORT").reaches(last)
			s.on("PURGED").reaches(last)
			s.on("PURGED").purge(`{"keep":1}`)
			s.on("PURGED").holds(1)
		},
	},
	{
		// A new mirror takes its origin's old sequences, timestamps and holes.
		name: "COPY_REMADE", soundSince: "2.10",
		setup: func(s *scene) { s.create(streamConfig{}) },
		round: func(s *scene) {
			last := s.publish("a", 5)
			s.deleteMessage(last - 2)
			s.on("MIRROR").delete()
			s.on("MIRROR").create(streamConfig{Mirror: &origin{Name: s.name}})
			s.on("MIRROR").holds(uint64(4 * s.rounds))
		},
	},
	{
		// The right way to start an origin again: its copies go first, and come back after it.
		name: "BOTH_REMADE",
		round: func(s *scene) {
			for _, stream := range []*scene{s.on("MIRROR"), s.on("SOURCE"), s} {
				stream.delete()
			}
			s.create(streamConfig{})
			last := s.publish("a", []int{3, 12, 7}[s.rounds%3])
			s.on("MIRROR").create(streamConfig{Mirror: &origin{Name: s.name}})
			s.on("SOURCE").create(streamConfig{Sources: []*origin{{Name: s.name}}})
			s.on("MIRROR").reaches(last)
			s.on("SOURCE").holds(last)
		},
	},
	{
		name:  "SOURCE_SWAPPED",
		setup: func(s *scene) { s.create(streamConfig{}) },
		round: func(s *scene) {
			before, next := s.info().State.Msgs, s.on(fmt.Sprint(s.rounds))
			next.create(streamConfig{})
			last := next.publish("a", []int{2, 9}[s.rounds%2])
			s.update(func(c *streamConfig) { c.Sources = []*origin{{Name: next.stream()}} })
			s.holds(before + last)
			s.on(fmt.Sprint(s.rounds - 1)).delete()
		},
	},
	{
		name: "MIRROR_PROMOTED", since: "2.12",
		setup: func(s *scene) {
			s.on("OLD").create(streamConfig{})
			s.create(streamConfig{Mirror: &origin{Name: s.on("OLD").stream()}})
			s.reaches(s.on("OLD").publish("a", 5))
		},
		round: func(s *scene) {
			s.update(func(c *streamConfig) { c.Mirror, c.Subjects = nil, []string{s.subject(">")} })
			s.holds(s.publish("a", 3))
		},
	},
}
