package collector

import (
	"math"
	"slices"
	"time"

	"github.com/jetstream-exporter/jetstream-exporter/collector/invariant"
	"github.com/jetstream-exporter/jetstream-exporter/collector/snapshot"
)

// This file works out the warnings that come before a loss, so that a rule is one comparison.

// unattendedAfter is how long a consumer must have been still before it counts as having no client.
// A busy pull consumer often has no request waiting, because each is filled at once.
const unattendedAfter = 5 * time.Minute

func higher(a, b value) value { return value{max(a.number, b.number), a.present || b.present} }

func averageSize(state snapshot.State) uint64 { return state.Bytes / max(state.Messages, 1) }

func full(s stream, c *snapshot.StreamConfig) value {
	byMessages := c.MaxMessages > 0 && s.State.Messages >= c.MaxMessages
	byBytes := c.MaxBytes > 0 && s.State.Bytes+averageSize(s.State) >= c.MaxBytes
	return flag(byMessages || byBytes).when(c.DiscardNew && (c.MaxMessages > 0 || c.MaxBytes > 0))
}

// backlog is what the consumer has yet to finish. The stream was read later, and may hold less by now.
func (c consumer) backlog() uint64 {
	held := c.stream.State.Messages
	return min(min(c.Pending, held)+uint64(c.AckPending), held) // a miscounted Pending can be near 2^64
}

// backlogLimitRatio takes messages to be of one size and evenly spread in time.
func backlogLimitRatio(c consumer) value {
	limits, state := c.stream.Config, &c.stream.State
	if limits == nil || !c.Led || (limits.MaxMessages == 0 && limits.MaxBytes == 0 && limits.MaxAge == 0) {
		return absent
	}
	backlog := c.backlog()
	if backlog == 0 {
		return count(0)
	}
	share := float64(backlog) / float64(state.Messages)
	var age float64
	if state.FirstTime != 0 && state.LastTime != 0 {
		age = max(0, float64(c.stream.Now.Sub(state.LastTime))+share*float64(state.LastTime.Sub(state.FirstTime)))
	}
	bySize := higher(ratio(backlog, limits.MaxMessages), ratio(share*float64(state.Bytes), float64(limits.MaxBytes)))
	return higher(bySize, ratio(age, float64(limits.MaxAge)))
}

func unattendedMessages(c consumer) value {
	still := c.stream.ConsumersNow.Sub(max(c.Delivered.At, c.AckFloor.At)) >= unattendedAfter
	return count(c.backlog()).ifSet().when(c.Led && still && c.Waiting == 0 && !c.PushBound && !c.Paused)
}

func ackWindowExcess(c consumer) value {
	limits := c.stream.Config
	if limits == nil || limits.MaxMessages == 0 || limits.DiscardNew || c.Config.AckNone {
		return absent
	}
	if c.Config.MaxAckPending == 0 {
		return count(math.Inf(1))
	}
	return count(c.Config.MaxAckPending - limits.MaxMessages).when(c.Config.MaxAckPending > limits.MaxMessages)
}

// evictionAccepted lets rules spare a consumer whose owner has said that limits may take its messages.
func evictionAccepted(c consumer) value {
	return flag(c.Treatment != nil && slices.Contains(c.Treatment.Checks.Off, invariant.UnreadEvicted.ID)).ifSet()
}
