package web

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/jetstream-exporter/jetstream-exporter/collector/report"
	"github.com/jetstream-exporter/jetstream-exporter/collector/snapshot"
	"github.com/jetstream-exporter/jetstream-exporter/internal/status"
)

// picture sets a stream's range against its replicas and consumers, on one axis of sequences.
type picture struct {
	Lanes []lane
	// Unshown counts the consumers that have no lane.
	Unshown   int
	Low, High uint64
}

// lane is one line of a picture.
type lane struct {
	Kind, Name, Figures string
	Bars                []bar
	Bad                 bool
}

// bar covers the sequences after From, up to To. Its class is its meaning: held, former, read, unread, missed or wrong.
type bar struct {
	Class    string
	From, To uint64
}

const maxConsumerLanes = 4

// draw shows the stream as it is now, under what it was before a fall. The stream is nil if it is gone.
func draw(stream *report.Stream, kinds []status.Kind) *picture {
	p := &picture{}
	blamed := map[string]bool{}
	var involved []string
	for _, kind := range kinds {
		if before, found := formerState(kind.Worst()); found && len(p.Lanes) == 0 {
			p.Lanes = append(p.Lanes, rangeLane("stream", "before", "former", before))
		}
		for _, f := range kind[:min(len(kind), maxConsumerLanes)] {
			blamed[f.Server], involved = true, append(involved, f.Consumer)
		}
	}
	if stream != nil {
		p.addCopies(stream, blamed)
		p.addConsumers(stream, involved)
	}
	if len(p.Lanes) == 0 {
		return nil
	}
	p.Low = math.MaxUint64
	for _, lane := range p.Lanes {
		for _, bar := range lane.Bars {
			p.Low, p.High = min(p.Low, bar.From), max(p.High, bar.To)
		}
	}
	return p
}

// formerState reads the stream's earlier range from a finding that remembers one.
func formerState(f *status.Finding) (state snapshot.State, found bool) {
	for _, figure := range f.Figures {
		before, err := strconv.ParseUint(figure.Before, 10, 64)
		switch {
		case err != nil:
		case figure.Name == "first sequence":
			state.First = before
		case figure.Name == "last sequence":
			state.Last, found = before, true
		case figure.Name == "messages":
			state.Messages = before
		}
	}
	return state, found
}

func rangeLane(kind, name, class string, state snapshot.State) lane {
	figures := "empty, at " + status.Number(state.Last)
	if state.Messages > 0 {
		figures = status.Number(state.First) + " – " + status.Number(state.Last)
	}
	if state.Messages > 0 && state.Holes() > 0 {
		figures += " less " + status.Number(state.Holes())
	}
	return lane{Kind: kind, Name: name, Figures: figures, Bars: []bar{{class, state.Removed(), state.Last}}}
}

func (p *picture) addCopies(stream *report.Stream, blamed map[string]bool) {
	p.Lanes = append(p.Lanes, rangeLane("stream", "now", "held", stream.State))
	for _, replica := range stream.Replicas {
		l, class := lane{Kind: "replica", Name: replica.Server, Figures: "not read"}, "held"
		if blamed[replica.Server] {
			class = "wrong"
		}
		if replica.State != nil {
			l = rangeLane("replica", replica.Server, class, *replica.State)
		}
		l.Bad = blamed[replica.Server]
		p.Lanes = append(p.Lanes, l)
	}
}

// addConsumers shows those that have findings, and then those that are furthest behind.
func (p *picture) addConsumers(stream *report.Stream, involved []string) {
	rank := func(c *report.Consumer) uint { return uint(slices.Index(involved, c.Name)) } // -1 wraps to the last place
	order := func(a, b *report.Consumer) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a.Delivered.Stream, b.Delivered.Stream), cmp.Compare(a.Name, b.Name))
	}
	var shown []*report.Consumer
	for i := range stream.Consumers {
		c := &stream.Consumers[i]
		at, _ := slices.BinarySearchFunc(shown, c, order)
		shown = slices.Insert(shown, at, c)[:min(len(shown)+1, maxConsumerLanes)]
	}
	for _, c := range shown {
		p.Lanes = append(p.Lanes, consumerLane(c, stream.State))
	}
	p.Unshown = max(stream.ConsumerCount-len(shown), 0)
}

func consumerLane(c *report.Consumer, stream snapshot.State) lane {
	at := c.Delivered.Stream
	l := lane{Kind: "consumer", Name: c.Name, Figures: "at " + status.Number(at), Bad: c.Drift > 0 && at > stream.Last}
	reached := min(at, stream.Last)
	l.Bars = []bar{{"read", min(stream.Removed(), reached), reached}}
	switch {
	case l.Bad:
		l.Figures += " (" + status.Number(at-stream.Last) + " ahead)"
		l.Bars = append(l.Bars, bar{"wrong", stream.Last, at})
	case c.Evicted > 0 && at < stream.Removed():
		l.Bars = append(l.Bars, bar{"missed", at, stream.Removed()}, bar{"unread", stream.Removed(), stream.Last})
	case at < stream.Last:
		l.Bars = append(l.Bars, bar{"unread", at, stream.Last})
	}
	return l
}

// thinnest is the least width of a bar, in percent, so that a small range beside a huge one still shows.
const thinnest = 0.6

// X places a sequence on the axis.
func (p *picture) X(sequence uint64) string { return percent(p.share(max(sequence, p.Low) - p.Low)) }

// Width measures a bar.
func (p *picture) Width(b bar) string { return percent(p.share(b.To-b.From) + thinnest) }

func (p *picture) share(sequences uint64) float64 {
	return (100 - thinnest) * float64(sequences) / float64(max(p.High-p.Low, 1))
}

func percent(n float64) string { return fmt.Sprintf("%.2f%%", n) }
