//go:build slow

package chaos

import (
	"fmt"
	"slices"
	"strings"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab"
)

// figureChecks fail if the servers' own figures show what an invariant claims. They take a stream that is at rest.
var figureChecks = map[string]func(lab *natslab.Lab, stream string) error{
	"consumer_ahead":    noConsumerAhead,
	"replica_diverged":  replicasAgree,
	"messages_vanished": replicasAgree,
	"state_impossible":  figuresPossible,
	"origin_reset":      mirrorNotAhead,
}

// replicas reads each server's copy. A server that has none, or does not answer, proves nothing.
func replicas(lab *natslab.Lab, stream string) (copies []natslab.Stream, last uint64) {
	for _, server := range lab.Awake() {
		if replica, err := server.Stream(stream); err == nil {
			copies = append(copies, replica)
			if replica.Cluster == nil || replica.Cluster.Leader == server.Name {
				last = replica.State.LastSeq
			}
		}
	}
	return copies, last
}

func noConsumerAhead(lab *natslab.Lab, stream string) error {
	copies, last := replicas(lab, stream)
	for _, replica := range copies {
		for _, c := range replica.Consumers {
			if c.Delivered.Consumer > 0 && c.Delivered.Stream > last {
				return fmt.Errorf("consumer %s stays at %d, and its stream at %d", c.Name, c.Delivered.Stream, last)
			}
		}
	}
	return nil
}

func replicasAgree(lab *natslab.Lab, stream string) error {
	copies, _ := replicas(lab, stream)
	for _, replica := range copies {
		a, b := copies[0].State, replica.State
		if a.LastSeq != b.LastSeq || a.Msgs != b.Msgs || a.Msgs > 0 && (a.FirstSeq != b.FirstSeq || a.Bytes != b.Bytes) {
			return fmt.Errorf("one replica stays at %d messages from %d to %d, another at %d from %d to %d",
				a.Msgs, a.FirstSeq, a.LastSeq, b.Msgs, b.FirstSeq, b.LastSeq)
		}
	}
	return nil
}

func figuresPossible(lab *natslab.Lab, stream string) error {
	copies, _ := replicas(lab, stream)
	for _, replica := range copies {
		if s := replica.State; s.FirstSeq+s.Msgs > s.LastSeq+1 {
			return fmt.Errorf("the stream counts %d messages from %d to %d", s.Msgs, s.FirstSeq, s.LastSeq)
		}
		for _, c := range replica.Consumers {
			if floor := c.AckFloor.Stream; c.Delivered.Consumer > 0 && floor > c.Delivered.Stream && floor >= replica.State.FirstSeq {
				return fmt.Errorf("consumer %s has acknowledged %d and delivered %d", c.Name, floor, c.Delivered.Stream)
			}
		}
	}
	return nil
}

func mirrorNotAhead(lab *natslab.Lab, stream string) error {
	copies, last := replicas(lab, stream)
	origins, originLast := replicas(lab, strings.TrimSuffix(stream, copySuffix))
	if len(copies) > 0 && len(origins) > 0 && copies[0].Config.Mirror != nil && last > originLast {
		return fmt.Errorf("the mirror stays at %d, and its origin at %d", last, originLast)
	}
	return nil
}

// ackedAreGone fails if a replica keeps a message that all its consumers have acknowledged.
func ackedAreGone(lab *natslab.Lab, stream string) error {
	copies, _ := replicas(lab, stream)
	for _, replica := range copies {
		unacked := func(c jetstream.ConsumerInfo) bool { return c.AckFloor.Stream < replica.State.FirstSeq }
		if replica.State.Msgs > 0 && len(replica.Consumers) > 0 && !slices.ContainsFunc(replica.Consumers, unacked) {
			return fmt.Errorf("sequence %d is acknowledged and still there", replica.State.FirstSeq)
		}
	}
	return nil
}
