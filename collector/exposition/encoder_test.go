package exposition

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
)

type object struct {
	name, owner, leader string
	// A negative value is absent.
	level, total float64
}

func objects(n int) []object {
	all := make([]object, n)
	for i := range all {
		all[i] = object{name: fmt.Sprint("object", i), level: float64(i % 3), total: 1}
	}
	return all
}

func tableOf(all []object) Table {
	return Table{
		Rows: len(all),
		Labels: func(labels []Label, row int) []Label {
			if labels = append(labels, Label{"name", all[row].name}); all[row].owner != "" {
				labels = append(labels, Label{"owner", all[row].owner})
			}
			return labels
		},
		Families: []Family{
			{
				Name: "level", Help: "Two\nlines.", Type: dto.MetricType_GAUGE,
				Value:  func(row int) (float64, bool) { return all[row].level, all[row].level >= 0 },
				Labels: func(labels []Label, row int) []Label { return append(labels, Label{"leader", all[row].leader}) },
			},
			{
				Name: "events_total", Help: "Events.", Type: dto.MetricType_COUNTER,
				Value: func(row int) (float64, bool) { return all[row].total, all[row].total >= 0 },
			},
		},
	}
}

// reference is the table as expfmt writes it, one whole family at a time.
func reference(t *testing.T, table Table, format expfmt.FormatType) []byte {
	var out bytes.Buffer
	for _, f := range table.Families {
		family := &dto.MetricFamily{Name: &f.Name, Help: &f.Help, Type: &f.Type}
		for row := range table.Rows {
			value, present := f.Value(row)
			if !present {
				continue
			}
			metric, labels := &dto.Metric{Gauge: &dto.Gauge{Value: &value}}, table.Labels(nil, row)
			if f.Type == dto.MetricType_COUNTER {
				metric = &dto.Metric{Counter: &dto.Counter{Value: &value}}
			}
			if f.Labels != nil {
				labels = f.Labels(labels, row)
			}
			for _, l := range labels {
				metric.Label = append(metric.Label, &dto.LabelPair{Name: &l.Name, Value: &l.Value})
			}
			family.Metric = append(family.Metric, metric)
		}
		if len(family.Metric) > 0 {
			must(t, expfmt.NewEncoder(&out, expfmt.NewFormat(format)).Encode(family))
		}
	}
	return out.Bytes()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func encode(t *testing.T, e *Encoder, all []object) Body {
	t.Helper()
	body, err := e.Encode([]Table{tableOf(all)}, nil)
	must(t, err)
	return body
}

// unzip uses the standard library, which checks the length and the CRC.
func unzip(t *testing.T, body Body) []byte {
	t.Helper()
	compressed, _ := body.Gzip()
	reader, err := gzip.NewReader(compressed)
	must(t, err)
	reader.Multistream(false)
	plain, err := io.ReadAll(reader)
	must(t, err)
	return plain
}

func TestCacheNeverChangesTheBytes(t *testing.T) {
	for kind, format := range map[expfmt.FormatType]Format{expfmt.TypeTextPlain: Text, expfmt.TypeProtoDelim: Protobuf} {
		e, random, all := NewEncoder(format), rand.New(rand.NewPCG(1, 2)), objects(1500)
		for step := range 60 {
			i := random.IntN(len(all) - 1)
			switch step % 7 {
			case 0:
				all[i].level++
			case 1:
				all[i].total = -1
			case 2:
				all[i].total, all[i+1].total = -1, 1
			case 3:
				all[i].owner += `"`
			case 4:
				all[i].leader += "n"
			case 5:
				all = slices.Delete(all, i, i+1)
			case 6:
				all = slices.Insert(all, i, object{name: fmt.Sprint("new", step)})
			}
			if !bytes.Equal(unzip(t, encode(t, e, all)), reference(t, tableOf(all), kind)) {
				t.Fatalf("%T differs from expfmt at step %d", format, step)
			}
		}
		if plain := unzip(t, encode(t, e, nil)); len(plain) > 0 || len(e.cache) > 0 {
			t.Errorf("with no objects, %d bytes are sent and %d chunks kept", len(plain), len(e.cache))
		}
	}
}

func TestOnlyWhatChangedIsEncodedAgain(t *testing.T) {
	e, all := NewEncoder(Text), objects(40_000)
	previous := encode(t, e, all)
	fresh := func() (n int) {
		body := encode(t, e, all)
		for _, c := range body {
			if !slices.Contains(previous, c) {
				n++
			}
		}
		previous = body
		return n
	}
	if n := fresh(); n != 0 {
		t.Errorf("no change made %d chunks", n)
	}
	all[500].total++
	if n := fresh(); n != 1 {
		t.Errorf("one value made %d chunks", n)
	}
	all = slices.Delete(all, 3, 4)
	if n := fresh(); n > len(previous)/4 {
		t.Errorf("one object less made %d of %d chunks", n, len(previous))
	}
}

func TestPanicIsAnError(t *testing.T) {
	table := tableOf(objects(1))
	table.Families[0].Value = func(int) (float64, bool) { panic("boom") }
	if _, err := NewEncoder(Text).Encode([]Table{table}, nil); err == nil || !strings.Contains(err.Error(), "boom") {
		t.Errorf("got %v", err)
	}
}
