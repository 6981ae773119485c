package exposition

import (
	"bytes"
	"encoding/binary"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	"google.golang.org/protobuf/proto"
)

// Format is a wire format in which a family can be written in parts.
type Format interface {
	// series returns the part for family's metrics alone. It may use buffer.
	series(buffer *bytes.Buffer, family *dto.MetricFamily) ([]byte, error)
	// header returns what goes before size bytes of series. family has no metrics.
	header(family *dto.MetricFamily, size int) ([]byte, error)
}

// The formats that Prometheus reads.
var (
	Text     Format = text{}
	Protobuf Format = protobuf{}
)

type text struct{}

func (text) series(buffer *bytes.Buffer, family *dto.MetricFamily) ([]byte, error) {
	_, err := expfmt.MetricFamilyToText(buffer, &dto.MetricFamily{Name: family.Name, Type: family.Type, Metric: family.Metric})
	_, samples, _ := bytes.Cut(buffer.Bytes(), []byte("\n")) // the first line is TYPE
	return samples, err
}

func (text) header(family *dto.MetricFamily, _ int) ([]byte, error) {
	// expfmt refuses a family without metrics, so give it one and drop its line.
	sample := &dto.Metric{Gauge: &dto.Gauge{}, Counter: &dto.Counter{}, Untyped: &dto.Untyped{}, Summary: &dto.Summary{}, Histogram: &dto.Histogram{}}
	var buffer bytes.Buffer
	_, err := expfmt.MetricFamilyToText(&buffer, &dto.MetricFamily{Name: family.Name, Help: family.Help, Type: family.Type, Metric: []*dto.Metric{sample}})
	var comments []byte
	for line := range bytes.Lines(buffer.Bytes()) {
		if line[0] == '#' {
			comments = append(comments, line...)
		}
	}
	return comments, err
}

// protobuf relies on two encoded messages, one after the other, being one message with the fields of both.
type protobuf struct{}

func (protobuf) series(buffer *bytes.Buffer, family *dto.MetricFamily) ([]byte, error) {
	encoded, err := proto.MarshalOptions{}.MarshalAppend(buffer.AvailableBuffer(), &dto.MetricFamily{Metric: family.Metric})
	buffer.Grow(len(encoded)) // for next time
	return encoded, err
}

func (protobuf) header(family *dto.MetricFamily, size int) ([]byte, error) {
	return proto.MarshalOptions{}.MarshalAppend(binary.AppendUvarint(nil, uint64(proto.Size(family)+size)), family)
}
