package wire

import (
	"time"

	"github.com/jetstream-exporter/jetstream-exporter/collector/snapshot"
)

// StreamInfo is a stream of /jsz or of the JetStream API, with what the reply says around it.
type StreamInfo struct {
	snapshot.Stream
	// Whole is false if the name or the state is missing.
	Whole bool
	// Grouped is true if there is a cluster block, and Cluster is the name in it.
	Grouped bool
	Cluster string
	// At is when the server answered. Only the JetStream API says, from 2.10.
	At snapshot.Time

	hasState bool
}

func (d *Decoder) stream() (s StreamInfo) {
	d.admit(&d.tally.streams, MaxStreams, "streams")
	for key := range d.fields() {
		s.field(d, key)
	}
	return s
}

func (s *StreamInfo) field(d *Decoder, key []byte) {
	switch string(key) {
	case "name":
		s.Name = d.name()
	case "created":
		s.Created = d.time()
	case "ts":
		s.At = d.time()
	case "config":
		named := shared[streamConfig](&d.scanner, &d.streamConfigs, d.raw())
		if s.Config = named.config; s.Name == "" {
			s.Name = named.name
		}
	case "state":
		s.State, s.hasState = d.state()
	case "cluster":
		s.cluster(d)
	case "stream_raft_group":
		s.Assigned = len(d.text()) > 0
	case "mirror":
		s.Links = d.appendLink(s.Links, true)
	case "sources":
		for range d.elements() {
			s.Links = d.appendLink(s.Links, false)
		}
	case "consumer_detail":
		s.Consumers = d.consumerDetails()
	default:
		d.skip()
	}
	s.Whole = s.Name != "" && s.hasState
}

func (s *StreamInfo) cluster(d *Decoder) {
	s.Grouped = true
	for key := range d.fields() {
		switch string(key) {
		case "name":
			s.Cluster = d.name()
		case "leader":
			s.Leader = d.name()
		case "replicas":
			s.Peers = d.peerList()
		default:
			d.skip()
		}
	}
}

func (d *Decoder) consumerDetails() []snapshot.Consumer {
	for range d.elements() {
		consumer, whole := d.consumer()
		if !whole {
			d.fail(Error("the reply lists a consumer without its name or its position"))
		}
		d.consumers = append(d.consumers, consumer)
	}
	return take(&d.consumers)
}

func (d *Decoder) state() (s snapshot.State, whole bool) {
	var hasMessages, hasFirst, hasLast bool
	for key := range d.fields() {
		switch string(key) {
		case "messages":
			s.Messages, hasMessages = d.sequence(), true
		case "bytes":
			s.Bytes = d.count()
		case "first_seq":
			s.First, hasFirst = d.sequence(), true
		case "first_ts":
			s.FirstTime = d.time()
		case "last_seq":
			s.Last, hasLast = d.sequence(), true
		case "last_ts":
			s.LastTime = d.time()
		case "num_subjects":
			s.Subjects = d.count()
		case "consumer_count":
			s.Consumers = d.count()
		default:
			d.skip()
		}
	}
	return s, hasMessages && hasFirst && hasLast
}

func (d *Decoder) peerList() []snapshot.Peer {
	for range d.elements() {
		d.admitEntry()
		d.peers = append(d.peers, d.peer())
	}
	return take(&d.peers)
}

func (d *Decoder) peer() (p snapshot.Peer) {
	for key := range d.fields() {
		switch string(key) {
		case "name":
			p.Name = d.name()
		case "current":
			p.Current = d.flag()
		case "offline":
			p.Offline = d.flag()
		case "lag":
			p.Lag = d.count()
		case "active":
			p.Active = time.Duration(d.count())
		default:
			d.skip()
		}
	}
	return p
}
