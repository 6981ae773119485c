package invariant

import (
	"strconv"

	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/jetstream-exporter/jetstream-exporter/collector/snapshot"
)

// Evidence is what a finding rests on.
type Evidence struct {
	// Summary is one sentence with the figures that matter.
	Summary string `json:"summary"`
	// Size is how many messages or sequences are affected, or 0 if that is not known.
	Size uint64 `json:"size,omitzero,string"`
	// Server is where the figures were read.
	Server  string   `json:"server,omitempty"`
	Figures []Figure `json:"figures,omitempty"`
}

// Figure is one value behind a finding. Sequences are decimal strings, so they stay exact in any JSON reader.
type Figure struct {
	Name string `json:"name"`
	// Before is empty where the finding needs no history.
	Before string `json:"before,omitempty"`
	After  string `json:"after"`
}

// say formats a summary, with thousands separators.
var say = message.NewPrinter(language.English).Sprintf

func figure(name string, n uint64) Figure {
	return Figure{Name: name, After: strconv.FormatUint(n, 10)}
}

func change(name string, before, after uint64) Figure {
	return Figure{Name: name, Before: strconv.FormatUint(before, 10), After: strconv.FormatUint(after, 10)}
}

func stateFigures(prefix string, s snapshot.State) []Figure {
	return []Figure{
		figure(prefix+"first sequence", s.First),
		figure(prefix+"last sequence", s.Last),
		figure(prefix+"messages", s.Messages),
	}
}

// sinceMark sets the leader's figures beside the remembered ones.
func (s *Stream) sinceMark(summary string, size uint64) Evidence {
	before, now := s.Mark.State, s.Leader.State
	return Evidence{Summary: summary, Size: size, Server: s.Leader.Server, Figures: []Figure{
		change("first sequence", before.First, now.First),
		change("last sequence", before.Last, now.Last),
		change("messages", before.Messages, now.Messages),
		{Name: "created", Before: s.Mark.Created.String(), After: s.Leader.Created.String()},
		{Name: "read at", Before: s.Mark.Seen.String(), After: s.Leader.Now.String()},
	}}
}

// against sets the consumer's figures beside its stream's.
func (c *Consumer) against(stream snapshot.State, summary string, size uint64) Evidence {
	return Evidence{Summary: summary, Size: size, Server: c.Server, Figures: append([]Figure{
		figure("delivered stream sequence", c.Delivered.Stream),
		figure("delivered consumer sequence", c.Delivered.Consumer),
		figure("ack floor", c.AckFloor.Stream),
		figure("pending", c.Pending),
		figure("awaiting ack", uint64(c.AckPending)),
	}, stateFigures("stream's ", stream)...)}
}

// minus is a - b, or 0.
func minus(a, b uint64) uint64 { return a - min(a, b) }

// apart is the distance between a and b.
func apart(a, b uint64) uint64 { return max(a, b) - min(a, b) }
