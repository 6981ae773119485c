package status

import (
	"io"
	"iter"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/jetstream-exporter/jetstream-exporter/collector/config"
	"github.com/jetstream-exporter/jetstream-exporter/collector/report"
	"github.com/jetstream-exporter/jetstream-exporter/collector/snapshot"
)

// Stream is one stream, by its leader's figures.
type Stream struct {
	Place
	Labels  map[string]string `json:"labels,omitempty"`
	Created time.Time         `json:"created,omitzero"`
	Leader  string            `json:"leader,omitempty"`
	Holding
	Replicas []Replica `json:"replicas"`
	Links    []Link    `json:"links"`
	// ConsumerCount includes ephemerals, which Consumers may leave out.
	ConsumerCount int            `json:"consumer_count"`
	Consumers     lazy[Consumer] `json:"consumers"`
}

// Holding is what a copy of a stream holds.
type Holding struct {
	First    uint64 `json:"first_sequence,string"`
	Last     uint64 `json:"last_sequence,string"`
	Messages uint64 `json:"messages"`
	Bytes    uint64 `json:"bytes"`
}

// Replica is one copy of a stream.
type Replica struct {
	Server string `json:"server"`
	// State is nil if its server is not read.
	State *Holding `json:"state,omitzero"`
	// Role is leader, current, behind or offline, by the leader's word. Without a leader it is unknown.
	Role string `json:"role"`
}

// Link is a mirror or source.
type Link struct {
	Origin string `json:"origin"`
	Mirror bool   `json:"mirror"`
	Lag    uint64 `json:"lag"`
	Error  string `json:"error,omitempty"`
}

// Consumer is one consumer.
type Consumer struct {
	Name      string            `json:"name"`
	Labels    map[string]string `json:"labels,omitempty"`
	Delivered uint64            `json:"delivered_sequence,string"`
	AckFloor  uint64            `json:"ack_floor_sequence,string"`
	// Pending means nothing unless Led is set.
	Led         bool   `json:"led"`
	Pending     uint64 `json:"pending"`
	AckPending  uint32 `json:"ack_pending"`
	Redelivered uint32 `json:"redelivered"`
	// Drift is above 0 only for a consumer that is ahead of its stream.
	Drift   float64 `json:"drift"`
	Evicted uint64  `json:"evicted"`
	Paused  bool    `json:"paused,omitzero"`
}

// StreamOf converts a stream. Its consumers are converted only as they are read.
func StreamOf(s *report.Stream) Stream {
	return Stream{
		Place: PlaceOf(s), Labels: labelsOf(s.Treatment), Created: timeOf(s.Created), Leader: s.Leader, Holding: *holdingOf(&s.State),
		Replicas:      convert(s.Replicas, func(r *report.Replica) Replica { return Replica{r.Server, holdingOf(r.State), roleOf(r, s.Leader)} }),
		Links:         convert(s.Links, func(l *snapshot.Link) Link { return Link{l.Name, l.Mirror, l.Lag, l.Error} }),
		ConsumerCount: s.ConsumerCount, Consumers: convertLazily(s.Consumers, ConsumerOf),
	}
}

// ConsumerOf converts a consumer.
func ConsumerOf(c *report.Consumer) Consumer {
	return Consumer{
		Name: c.Name, Labels: labelsOf(c.Treatment), Delivered: c.Delivered.Stream, AckFloor: c.AckFloor.Stream,
		Led: c.Led, Pending: c.Pending, AckPending: c.AckPending, Redelivered: c.Redelivered, Drift: c.Drift, Evicted: c.Evicted, Paused: c.Paused,
	}
}

func labelsOf(t *config.Treatment) map[string]string {
	if t == nil {
		return nil
	}
	return labelMap(t.Labels)
}

func holdingOf(s *snapshot.State) *Holding {
	if s == nil {
		return nil
	}
	return &Holding{s.First, s.Last, s.Messages, s.Bytes}
}

func roleOf(r *report.Replica, leader string) string {
	switch {
	case r.Server == leader:
		return "leader"
	case r.Peer == nil:
		return "unknown"
	case r.Peer.Offline:
		return "offline"
	case r.Peer.Current:
		return "current"
	}
	return "behind"
}

// lazy is a JSON array that is never in memory as a whole.
type lazy[T any] iter.Seq[T]

func convertLazily[From, To any](from []From, one func(*From) To) lazy[To] {
	return func(yield func(To) bool) {
		for i := 0; i < len(from) && yield(one(&from[i])); i++ {
		}
	}
}

// MarshalJSONTo implements json.MarshalerTo.
func (items lazy[T]) MarshalJSONTo(encoder *jsontext.Encoder) error {
	if err := encoder.WriteToken(jsontext.BeginArray); err != nil {
		return err
	}
	var item T
	for item = range items {
		if err := json.MarshalEncode(encoder, &item); err != nil {
			return err
		}
	}
	return encoder.WriteToken(jsontext.EndArray)
}

// WriteJSON writes the summary, and the streams with their consumers unless streams is nil.
func (s *Summary) WriteJSON(w io.Writer, streams []report.Stream, options ...json.Options) error {
	document := struct {
		*Summary
		Streams lazy[Stream] `json:"streams,omitzero"`
	}{Summary: s}
	if streams != nil {
		document.Streams = convertLazily(streams, StreamOf)
	}
	return json.MarshalWrite(w, document, append(options, jsontext.AllowInvalidUTF8(true), json.Deterministic(true))...)
}
