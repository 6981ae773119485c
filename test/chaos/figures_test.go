//go:build slow

package chaos

import (
	"fmt"
	"slices"
	"strings"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab"
	"github.com/jetstream-exporter/jetstream-exporter/test/healthy/rig"
)

// figureChecks fail if the servers' own figures show what an invariant claims. They take a stream that is at rest.
var figureChecks = map[string]func(lab *natslab.Lab, stream string) error{
	"consumer_ahead":    noConsumerAhead,
	"replica_diverged":  rig.ReplicasAgree,
	"messages_vanished": rig.ReplicasAgree,
	"state_impossible":  figuresPossible,
	"origin_reset":      mirrorNotAhead,

	// After kill -9 a server can stay like this for good.
	"acked_retained":     ackedAreGone,
	"pending_miscounted": pendingPossible,
	"ack_floor_stuck":    ackFloorFollows,
	"replica_stuck":      rig.ReplicasAgree,
	"mirror_stalled":     copyKeepsUp,
	"no_leader":          oneLeaderEach,
	"leaders_disagree":   oneLeaderEach,
}

func noConsumerAhead(lab *natslab.Lab, stream string) error {
	copies, last := rig.Replicas(lab, stream)
	for _, replica := range copies {
		for _, c := range replica.Consumers {
			if c.Delivered.Consumer > 0 && c.Delivered.Stream > last {
				return fmt.Errorf("consumer %s stays at %d, and its stream at %d", c.Name, c.Delivered.Stream, last)
			}
		}
	}
	return nil
}

func countPossible(lab *natslab.Lab, stream string) error {
	copies, _ := rig.Replicas(lab, stream)
	for _, replica := range copies {
		if s := replica.State; s.FirstSeq+s.Msgs > s.LastSeq+1 {
			return fmt.Errorf("the stream counts %d messages from %d to %d", s.Msgs, s.FirstSeq, s.LastSeq)
		}
	}
	return nil
}

func figuresPossible(lab *natslab.Lab, stream string) error {
	copies, _ := rig.Replicas(lab, stream)
	for _, replica := range copies {
		for _, c := range replica.Consumers {
			if floor := c.AckFloor.Stream; c.Delivered.Consumer > 0 && floor > c.Delivered.Stream && floor >= replica.State.FirstSeq {
				return fmt.Errorf("consumer %s has acknowledged %d and delivered %d", c.Name, floor, c.Delivered.Stream)
			}
		}
	}
	return countPossible(lab, stream)
}

func mirrorNotAhead(lab *natslab.Lab, stream string) error {
	copies, last := rig.Replicas(lab, stream)
	origins, originLast := rig.Replicas(lab, strings.TrimSuffix(stream, copySuffix))
	if len(copies) > 0 && len(origins) > 0 && copies[0].Config.Mirror != nil && last > originLast {
		return fmt.Errorf("the mirror stays at %d, and its origin at %d", last, originLast)
	}
	return nil
}

// copyKeepsUp fails if the origin's newest message is far newer than the copy's.
func copyKeepsUp(lab *natslab.Lab, stream string) error {
	copies, _ := rig.Replicas(lab, stream)
	origins, _ := rig.Replicas(lab, strings.TrimSuffix(stream, copySuffix))
	if len(copies) > 0 && len(origins) > 0 && origins[0].State.LastTime.Sub(copies[0].State.LastTime) > replaying/2 {
		return fmt.Errorf("the copy's last message is from %v, and its origin's from %v", copies[0].State.LastTime, origins[0].State.LastTime)
	}
	return nil
}

// oneLeaderEach fails unless exactly one server claims the stream, and one each of its consumers.
func oneLeaderEach(lab *natslab.Lab, stream string) error {
	claims := map[string]int{}
	for _, server := range lab.Awake() {
		count := func(what string, cluster *jetstream.ClusterInfo) {
			n := claims[what]
			if len(lab.Servers) == 1 || cluster != nil && cluster.Leader == server.Name {
				n++
			}
			claims[what] = n
		}
		if replica, err := server.Stream(stream); err == nil {
			count("the stream", replica.Cluster)
			for _, c := range replica.Consumers {
				count("consumer "+c.Name, c.Cluster)
			}
		}
	}
	for what, n := range claims {
		if n != 1 {
			return fmt.Errorf("%d servers claim to lead %s", n, what)
		}
	}
	return nil
}

// pendingPossible allows for the messages that one trade adds between the reads of a stream and of its consumer.
func pendingPossible(lab *natslab.Lab, stream string) error {
	copies, _ := rig.Replicas(lab, stream)
	for _, replica := range copies {
		for _, c := range replica.Consumers {
			if c.NumPending > replica.State.Msgs+maxBurst {
				return fmt.Errorf("consumer %s counts %d pending in a stream of %d", c.Name, c.NumPending, replica.State.Msgs)
			}
		}
	}
	return nil
}

// ackFloorFollows fails if the worker's ack floor is further behind than the messages that it leaves for a redelivery explain.
func ackFloorFollows(lab *natslab.Lab, stream string) error {
	const farBehind = 200
	copies, _ := rig.Replicas(lab, stream)
	for _, replica := range copies {
		if c, err := replica.Consumer(worker); err == nil && c.Delivered.Stream > c.AckFloor.Stream+farBehind {
			return fmt.Errorf("the ack floor stays at %d, with %d delivered", c.AckFloor.Stream, c.Delivered.Stream)
		}
	}
	return nil
}

// ackedAreGone fails if a replica keeps a message that all its consumers have acknowledged.
// Of a consumer that has delivered nothing, only the leader's copy has an ack floor.
func ackedAreGone(lab *natslab.Lab, stream string) error {
	copies, _ := rig.Replicas(lab, stream)
	floors := map[string]uint64{}
	for _, replica := range copies {
		for _, c := range replica.Consumers {
			floors[c.Name] = max(floors[c.Name], c.AckFloor.Stream)
		}
	}
	for _, replica := range copies {
		unacked := func(c jetstream.ConsumerInfo) bool { return floors[c.Name] < replica.State.FirstSeq }
		if replica.State.Msgs > 0 && len(replica.Consumers) > 0 && !slices.ContainsFunc(replica.Consumers, unacked) {
			return fmt.Errorf("sequence %d is acknowledged and still there", replica.State.FirstSeq)
		}
	}
	return nil
}
