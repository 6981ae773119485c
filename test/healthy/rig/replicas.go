package rig

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab"
)

// Replicas reads each server's copy. A server that has none, or does not answer, proves nothing.
func Replicas(lab *natslab.Lab, stream string) (copies []natslab.Stream, last uint64) {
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

// ReplicasAgree fails if the servers' own figures for a stream at rest differ.
func ReplicasAgree(lab *natslab.Lab, stream string) error {
	copies, _ := Replicas(lab, stream)
	for _, replica := range copies {
		a, b := copies[0].State, replica.State
		if a.LastSeq != b.LastSeq || a.Msgs != b.Msgs || a.Msgs > 0 && (a.FirstSeq != b.FirstSeq || a.Bytes != b.Bytes) {
			return fmt.Errorf("one replica stays at %d messages from %d to %d, another at %d from %d to %d",
				a.Msgs, a.FirstSeq, a.LastSeq, b.Msgs, b.FirstSeq, b.LastSeq)
		}
	}
	return nil
}

// noConsumerSkips fails if a consumer's leader is past every replica in a later read,
// though the stream has taken a message since it was made or restored.
func noConsumerSkips(lab *natslab.Lab, stream string) error {
	earlier, _ := Replicas(lab, stream)
	later, _ := Replicas(lab, stream)
	if len(later) == 0 {
		return nil
	}
	furthest := slices.MaxFunc(later, func(a, b natslab.Stream) int { return cmp.Compare(a.State.LastSeq, b.State.LastSeq) })
	for _, replica := range earlier {
		for _, c := range replica.Consumers {
			leads := c.Cluster != nil && len(c.Cluster.Replicas) > 0 // only a leader lists them
			if state := furthest.State; leads && c.Delivered.Consumer > 0 && c.Delivered.Stream > state.LastSeq && state.LastTime.After(furthest.Created) {
				return fmt.Errorf("consumer %s stands at %d, and its stream at %d", c.Name, c.Delivered.Stream, state.LastSeq)
			}
		}
	}
	return nil
}
