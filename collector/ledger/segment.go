package ledger

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/klauspost/compress/gzip"

	"github.com/jetstream-exporter/jetstream-exporter/collector/invariant"
	"github.com/jetstream-exporter/jetstream-exporter/collector/report"
)

// maxSegment bounds a segment after decompression. A million consumers take about 70 MB.
const maxSegment = 1 << 30

var (
	errDamaged = errors.New("damaged entry")
	lenient    = jsontext.AllowInvalidUTF8(true)
)

// encoder makes segments. It keeps its compressor, which is costly to make.
type encoder struct {
	zip *gzip.Writer
}

// encode returns a segment of what changed, or of everything.
func (e *encoder) encode(l *Ledger, full bool) ([]byte, error) {
	var segment bytes.Buffer
	if e.zip == nil {
		e.zip, _ = gzip.NewWriterLevel(nil, gzip.BestSpeed) // fails only for a bad level
	}
	e.zip.Reset(&segment)
	out := jsontext.NewEncoder(e.zip, lenient)
	err := json.MarshalEncode(out, header{Version: version, Full: full})
	put := func(e entry) {
		if err == nil {
			err = json.MarshalEncode(out, &e)
		}
	}

	if full || l.serversChanged {
		put(entry{Servers: &serversEntry{l.Epoch, l.Servers}})
	}
	if full || l.Findings.changed {
		put(entry{Findings: &findingsEntry{slices.Collect(maps.Values(l.Findings.latched)), l.Findings.ended}})
	}
	streams, consumers := maps.Keys(l.streamsChanged), maps.Keys(l.consumersChanged)
	if full {
		streams, consumers = maps.Keys(l.Streams), maps.Keys(l.Streams)
	}
	for key := range streams {
		if s := l.Streams[key]; s != nil {
			put(entry{Stream: newStreamEntry(key, s)})
		} else {
			put(entry{Dropped: &key})
		}
	}
	var lists consumersEntry
	for key := range consumers {
		if s := l.Streams[key]; s != nil && (!full || len(s.Consumers.Marks) > 0) {
			lists.fill(key, s.Consumers)
			put(entry{Consumers: &lists})
		}
	}
	err = errors.Join(err, e.zip.Close())
	return segment.Bytes(), err
}

// apply adds a segment to the ledger. A damaged one changes nothing.
func (l *Ledger) apply(segment io.Reader) error {
	head, entries, err := decode(segment)
	if err != nil {
		return err
	}
	if head.Full {
		*l = *New()
	}
	for _, e := range entries {
		switch {
		case e.Servers != nil:
			l.Epoch, l.Servers = e.Servers.Epoch, e.Servers.Servers
		case e.Findings != nil:
			l.Findings = newFindings()
			l.Findings.ended = e.Findings.Ended
			for _, entry := range e.Findings.Latched {
				l.Findings.latched[entry.Subject] = entry
			}
		case e.Stream != nil:
			if l.Streams[e.Stream.StreamKey] == nil {
				l.Streams[e.Stream.StreamKey] = &Stream{}
			}
			e.Stream.restore(l.Streams[e.Stream.StreamKey])
		case e.Consumers != nil && l.Streams[e.Consumers.StreamKey] != nil:
			l.Streams[e.Consumers.StreamKey].Consumers = e.Consumers.restore()
		case e.Dropped != nil:
			delete(l.Streams, *e.Dropped)
		}
	}
	return nil
}

// decode reads a whole segment, up to gzip's checksum.
func decode(segment io.Reader) (head header, entries []entry, err error) {
	unzipped, err := gzip.NewReader(segment)
	if err != nil {
		return head, nil, fmt.Errorf("not a ledger file: %w", err)
	}
	limited := &io.LimitedReader{R: unzipped, N: maxSegment}
	in := jsontext.NewDecoder(limited, lenient)
	if err := json.UnmarshalDecode(in, &head); err != nil {
		return head, nil, fmt.Errorf("not a ledger file: %w", err)
	}
	if head.Version != version {
		return head, nil, fmt.Errorf("format version %d, but this exporter knows %d", head.Version, version)
	}
	for {
		var e entry
		err := json.UnmarshalDecode(in, &e)
		switch {
		case limited.N == 0:
			return head, nil, fmt.Errorf("larger than the limit of %d bytes", maxSegment)
		case errors.Is(err, io.EOF):
			return head, entries, nil
		case err != nil:
			return head, nil, err
		case !e.whole():
			return head, nil, errDamaged
		}
		entries = append(entries, e)
	}
}

// whole reports whether the entry can be used without further care.
func (e entry) whole() bool {
	unknown := func(f report.Finding) bool { return invariant.Lookup(f.Invariant) == nil }
	switch {
	case e.Servers != nil:
		return !slices.Contains(e.Servers.Servers, nil)
	case e.Findings != nil:
		return !slices.ContainsFunc(e.Findings.Ended, unknown) &&
			!slices.ContainsFunc(e.Findings.Latched, func(l *latch) bool { return l == nil || unknown(l.Finding) })
	case e.Consumers != nil:
		n := len(e.Consumers.Names)
		return len(e.Consumers.Created) == n && len(e.Consumers.Deliveries) == n && len(e.Consumers.AckFloors) == n
	}
	return e.Stream != nil || e.Dropped != nil
}
