package exposition

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"hash/maphash"
	"math"
	"strings"
	"unicode/utf8"

	"github.com/klauspost/compress/flate"
	dto "github.com/prometheus/client_model/go"
)

// worker encodes one block at a time. It reuses its dto values, so a series allocates nothing.
type worker struct {
	*Encoder
	deflater      *flate.Writer
	raw, deflated bytes.Buffer
	digest        []byte
	labels        []Label

	// rows are the block's, and present those that have a series in the family at hand.
	rows    []*row
	present []*dto.Metric
}

// row is a dto.Metric together with all that its pointers lead to.
type row struct {
	metric  dto.Metric
	gauge   dto.Gauge
	counter dto.Counter
	value   float64
	present bool
	pairs   []*pair
	// shared counts the table's labels, which every family of the block uses.
	shared int
}

type pair struct {
	dto.LabelPair
	label Label
}

// setLabels replaces the row's labels from position from on.
func (r *row) setLabels(from int, labels []Label) {
	r.metric.Label = r.metric.Label[:from]
	for i, label := range labels {
		if from+i == len(r.pairs) {
			p := &pair{}
			p.Name, p.Value = &p.label.Name, &p.label.Value
			r.pairs = append(r.pairs, p)
		}
		if !utf8.ValidString(label.Value) { // Prometheus would refuse the whole scrape
			label.Value = strings.ToValidUTF8(label.Value, string(utf8.RuneError))
		}
		p := r.pairs[from+i]
		p.label = label
		r.metric.Label = append(r.metric.Label, &p.LabelPair)
	}
}

func (w *worker) encodeBlock(b *block) error {
	for len(w.rows) < b.end-b.begin {
		r := &row{}
		r.gauge.Value, r.counter.Value = &r.value, &r.value
		w.rows = append(w.rows, r)
	}
	b.chunks = make([]*chunk, len(b.table.Families))
	labelled := false
	for i := range b.table.Families {
		family := &b.table.Families[i]
		key, empty := w.evaluate(b, family)
		if empty {
			continue
		}
		if b.chunks[i] = w.cache[key]; b.chunks[i] != nil {
			continue
		}
		if !labelled {
			w.labelRows(b)
			labelled = true
		}
		var err error
		if b.chunks[i], err = w.encodeSeries(key, &dto.MetricFamily{Name: &family.Name, Type: &family.Type, Metric: w.metrics(b, family)}); err != nil {
			return err
		}
	}
	return nil
}

// evaluate fills the rows' values, and returns a hash of all that decides the chunk's bytes.
func (w *worker) evaluate(b *block, family *Family) (key uint64, empty bool) {
	digest := appendString(binary.LittleEndian.AppendUint64(w.digest[:0], b.labels), family.Name)
	empty = true
	for i, r := range w.rows[:b.end-b.begin] {
		if r.value, r.present = family.Value(b.begin + i); !r.present {
			continue
		}
		empty = false
		digest = binary.LittleEndian.AppendUint16(digest, uint16(i))
		digest = binary.LittleEndian.AppendUint64(digest, math.Float64bits(r.value))
		if family.Labels != nil {
			w.labels = family.Labels(w.labels[:0], b.begin+i)
			digest = appendLabels(digest, w.labels)
		}
	}
	w.digest = digest
	return maphash.Bytes(seed, digest), empty
}

func (w *worker) labelRows(b *block) {
	for i, r := range w.rows[:b.end-b.begin] {
		w.labels = b.table.Labels(w.labels[:0], b.begin+i)
		r.setLabels(0, w.labels)
		r.shared = len(w.labels)
	}
}

// metrics returns the series of the family that was evaluated last.
func (w *worker) metrics(b *block, family *Family) []*dto.Metric {
	w.present = w.present[:0]
	for i, r := range w.rows[:b.end-b.begin] {
		if !r.present {
			continue
		}
		w.labels = w.labels[:0]
		if family.Labels != nil {
			w.labels = family.Labels(w.labels, b.begin+i)
		}
		r.setLabels(r.shared, w.labels)
		r.metric.Gauge, r.metric.Counter = &r.gauge, nil
		if family.Type == dto.MetricType_COUNTER {
			r.metric.Gauge, r.metric.Counter = nil, &r.counter
		}
		w.present = append(w.present, &r.metric)
	}
	return w.present
}

func (w *worker) encodeSeries(key uint64, family *dto.MetricFamily) (*chunk, error) {
	w.raw.Reset()
	raw, err := w.format.series(&w.raw, family)
	if err != nil {
		return nil, err
	}
	return w.compress(key, raw)
}

func (w *worker) compress(key uint64, raw []byte) (_ *chunk, err error) {
	w.deflated.Reset()
	if w.deflater == nil {
		if w.deflater, err = flate.NewWriter(nil, flate.BestSpeed); err != nil {
			return nil, err
		}
	}
	w.deflater.Reset(&w.deflated)
	if _, err := w.deflater.Write(raw); err != nil {
		return nil, err
	}
	if err := w.deflater.Flush(); err != nil {
		return nil, err
	}
	return &chunk{key: key, deflated: bytes.Clone(w.deflated.Bytes()), size: len(raw), crc: crc32.ChecksumIEEE(raw)}, nil
}
