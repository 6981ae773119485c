package ledger

import (
	"github.com/jetstream-exporter/jetstream-exporter/collector/invariant"
	"github.com/jetstream-exporter/jetstream-exporter/collector/report"
	"github.com/jetstream-exporter/jetstream-exporter/collector/snapshot"
)

// version is that of the format below. It is released: these types, and those they embed, may gain a field
// whose absence is harmless. Any other change needs a new version and a migration. testdata holds a folder of each version.
const version = 1

// A segment is one gzip file of JSON values: a header, then entries.
type header struct {
	Version int `json:"version"`
	// Full is set if the segment replaces all before it. Otherwise it holds what changed.
	Full bool `json:"full,omitzero"`
}

// entry has one of its fields set. It replaces any earlier entry for the same thing.
type entry struct {
	Servers   *serversEntry   `json:"servers,omitzero"`
	Findings  *findingsEntry  `json:"findings,omitzero"`
	Stream    *streamEntry    `json:"stream,omitzero"`
	Consumers *consumersEntry `json:"consumers,omitzero"`
	Dropped   *StreamKey      `json:"dropped,omitzero"`
}

type serversEntry struct {
	Epoch   uint64    `json:"epoch"`
	Servers []*Server `json:"list"`
}

type findingsEntry struct {
	Latched []*latch         `json:"latched"`
	Ended   []report.Finding `json:"ended"`
}

type streamEntry struct {
	StreamKey
	Epoch         uint64               `json:"epoch"`
	Holders       []string             `json:"holders"`
	Intent        bool                 `json:"intent,omitzero"`
	Created       snapshot.Time        `json:"created"`
	Seen          snapshot.Time        `json:"seen"`
	Memory        bool                 `json:"memory,omitzero"`
	MaxPerSubject uint64               `json:"max_per_subject,omitzero"`
	Limited       bool                 `json:"limited,omitzero"`
	Consumed      bool                 `json:"consumed,omitzero"`
	DenyDelete    bool                 `json:"deny_delete,omitzero"`
	DenyPurge     bool                 `json:"deny_purge,omitzero"`
	Deletes       bool                 `json:"deletes,omitzero"`
	PurgedTo      uint64               `json:"purged_to,omitzero"`
	Messages      uint64               `json:"messages"`
	Consumers     uint64               `json:"consumers"`
	Subjects      uint64               `json:"subjects"`
	First         uint64               `json:"first"`
	Last          uint64               `json:"last"`
	FirstTime     snapshot.Time        `json:"first_time"`
	LastTime      snapshot.Time        `json:"last_time"`
	Links         map[string]linkEntry `json:"links,omitempty"`
}

type linkEntry struct {
	Copied   uint64 `json:"copied"`
	CopyLast uint64 `json:"copy_last"`
	Quiet    uint8  `json:"quiet"`
}

// consumersEntry has one list for each field, which is half the size and time of a list of objects.
type consumersEntry struct {
	StreamKey
	Epoch      uint64          `json:"epoch"`
	Names      []string        `json:"names"`
	Created    []snapshot.Time `json:"created"`
	Deliveries []uint64        `json:"deliveries"`
	AckFloors  []uint64        `json:"ack_floors"`
}

func newStreamEntry(key StreamKey, s *Stream) *streamEntry {
	mark, state, rules := s.Mark, s.Mark.State, s.Mark.Rules
	e := &streamEntry{
		StreamKey: key, Epoch: s.Epoch, Holders: s.Holders, Intent: s.Intent,
		Created: mark.Created, Seen: mark.Seen, Memory: mark.Memory, PurgedTo: mark.PurgedTo, Deletes: mark.Deletes,
		MaxPerSubject: rules.MaxPerSubject, Limited: rules.Limited, Consumed: rules.Consumed, DenyDelete: rules.DenyDelete, DenyPurge: rules.DenyPurge,
		Messages: state.Messages, Subjects: state.Subjects, Consumers: state.Consumers,
		First: state.First, Last: state.Last, FirstTime: state.FirstTime, LastTime: state.LastTime,
	}
	if len(s.Links) > 0 {
		e.Links = map[string]linkEntry{}
		for name, link := range s.Links {
			e.Links[name] = linkEntry(link)
		}
	}
	return e
}

func (e *streamEntry) restore(s *Stream) {
	s.Epoch, s.Holders, s.Intent, s.Links = e.Epoch, e.Holders, e.Intent, nil
	s.Mark = invariant.Mark{
		Created: e.Created, Seen: e.Seen, Memory: e.Memory, PurgedTo: e.PurgedTo, Deletes: e.Deletes,
		Rules: invariant.Rules{MaxPerSubject: e.MaxPerSubject, Limited: e.Limited, Consumed: e.Consumed, DenyDelete: e.DenyDelete, DenyPurge: e.DenyPurge},
		State: snapshot.State{
			Messages: e.Messages, Subjects: e.Subjects, Consumers: e.Consumers,
			First: e.First, Last: e.Last, FirstTime: e.FirstTime, LastTime: e.LastTime,
		},
	}
	if len(e.Links) > 0 {
		s.Links = map[string]invariant.LinkMark{}
		for name, link := range e.Links {
			s.Links[name] = invariant.LinkMark(link)
		}
	}
}

// fill reuses the entry's lists.
func (e *consumersEntry) fill(key StreamKey, c Consumers) {
	*e = consumersEntry{key, c.Epoch, e.Names[:0], e.Created[:0], e.Deliveries[:0], e.AckFloors[:0]}
	for name, mark := range c.Marks {
		if mark.Lasting {
			e.Names = append(e.Names, name)
			e.Created = append(e.Created, mark.Created)
			e.Deliveries = append(e.Deliveries, mark.Deliveries)
			e.AckFloors = append(e.AckFloors, mark.AckFloor)
		}
	}
}

func (e *consumersEntry) restore() Consumers {
	c := Consumers{Epoch: e.Epoch, Marks: make(map[string]*invariant.ConsumerMark, len(e.Names))}
	for i, name := range e.Names {
		c.Marks[name] = &invariant.ConsumerMark{Created: e.Created[i], Deliveries: e.Deliveries[i], AckFloor: e.AckFloors[i], Lasting: true}
	}
	return c
}
