package rig

import (
	"fmt"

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
