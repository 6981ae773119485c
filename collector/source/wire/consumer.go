package wire

import (
	"math"

	"github.com/jetstream-exporter/jetstream-exporter/collector/snapshot"
)

// consumer reads a ConsumerInfo. It is whole if it has a name and both positions.
func (d *Decoder) consumer() (c snapshot.Consumer, whole bool) {
	var read consumerReader
	d.admit(&d.tally.consumers, MaxConsumers, "consumers")
	for key := range d.fields() {
		read.field(d, key)
	}
	return read.Consumer, read.whole()
}

type consumerReader struct {
	snapshot.Consumer
	hasDelivered, hasAckFloor bool
}

func (c *consumerReader) whole() bool { return c.Name != "" && c.hasDelivered && c.hasAckFloor }

func (c *consumerReader) field(d *Decoder, key []byte) {
	switch string(key) {
	case "name":
		c.Name = d.name()
	case "created":
		c.Created = d.time()
	case "config":
		c.Config = d.consumerConfig()
	case "delivered":
		c.Delivered, c.hasDelivered = d.position()
	case "ack_floor":
		c.AckFloor, c.hasAckFloor = d.position()
	case "num_ack_pending":
		c.AckPending = d.smallCount()
	case "num_redelivered":
		c.Redelivered = d.smallCount()
	case "num_waiting":
		c.Waiting = d.smallCount()
	case "num_pending":
		c.Pending = d.count()
	case "push_bound":
		c.PushBound = d.flag()
	case "paused":
		c.Paused = d.flag()
	case "cluster":
		c.cluster(d)
	default:
		d.skip()
	}
}

func (c *consumerReader) cluster(d *Decoder) {
	for key := range d.fields() {
		switch string(key) {
		case "leader":
			c.Leader = d.name()
		case "replicas":
			for range d.elements() {
				c.Peers = min(c.Peers, math.MaxUint8-1) + 1
				d.skip()
			}
		default:
			d.skip()
		}
	}
}

func (d *Decoder) position() (p snapshot.Position, whole bool) {
	var hasStream, hasConsumer bool
	for key := range d.fields() {
		switch string(key) {
		case "stream_seq":
			p.Stream, hasStream = d.sequence(), true
		case "consumer_seq":
			p.Consumer, hasConsumer = d.sequence(), true
		case "last_active":
			p.At = d.time()
		default:
			d.skip()
		}
	}
	return p, hasStream && hasConsumer
}
