// Package wire decodes what nats-server sends into snapshot types, as a stream.
// Unknown fields are ignored. A figure that the checks rely on is never taken for 0 when it is absent.
package wire

import (
	"hash/maphash"
	"io"

	"github.com/jetstream-exporter/jetstream-exporter/collector/snapshot"
)

// Decoder decodes one reply after another, and shares names and configurations between them.
// The zero value is ready. It is not safe for concurrent use.
type Decoder struct {
	scanner

	// names holds recent ones by their hash. A map of all would cost more, in time and
	// in memory, than the copies that it saves.
	names           [4096]string
	streamConfigs   memo[namedConfig]
	consumerConfigs memo[*snapshot.ConsumerConfig]

	// Lists grow here and are then copied at their exact size.
	streams   []snapshot.Stream
	consumers []snapshot.Consumer
	peers     []snapshot.Peer
	essence   []byte
}

// Tidy is called between polls. It forgets what is left of objects that have gone.
func (d *Decoder) Tidy() {
	d.streamConfigs.tidy()
	d.consumerConfigs.tidy()
	d.consumers = nil
}

func decode[T any](d *Decoder, r io.Reader, read func() T) (T, error) {
	var value, zero T
	if err := d.scan(r, func() { value = read() }); err != nil {
		return zero, err
	}
	return value, nil
}

// name reads a string that is likely to come again.
func (d *Decoder) name() string {
	text := d.text()
	if len(text) > MaxNameBytes {
		d.fail(overLimit(MaxNameBytes, "bytes in a name"))
		return ""
	}
	slot := &d.names[maphash.Bytes(seed, text)%uint64(len(d.names))]
	if *slot != string(text) {
		*slot = string(text)
	}
	return *slot
}

// memo keeps values for reuse, and stays within twice the size that its largest poll needed.
type memo[V any] struct {
	values     map[uint64]V
	uses, peak int
}

func (m *memo[V]) put(key uint64, value V) {
	if m.values == nil {
		m.values = map[uint64]V{}
	}
	m.values[key] = value
}

func (m *memo[V]) tidy() {
	m.peak, m.uses = max(m.peak, m.uses), 0
	if len(m.values) > 2*m.peak {
		*m = memo[V]{}
	}
}

var seed = maphash.MakeSeed()

// shared parses raw unless the same text was parsed before. It keeps a 64-bit hash in place
// of the text, which at a kilobyte a stream would outweigh all else.
func shared[W interface{ convert() V }, V any](s *scanner, m *memo[V], raw []byte) V {
	m.uses++
	key := maphash.Bytes(seed, raw)
	value, known := m.values[key]
	if !known {
		if value = unmarshal[W](s, raw).convert(); s.err == nil {
			m.put(key, value)
		}
	}
	return value
}

// take returns a list at its exact size, and empties the space in which it grew.
func take[T any](grown *[]T) []T {
	if len(*grown) == 0 {
		return nil
	}
	list := make([]T, len(*grown))
	copy(list, *grown)
	clear(*grown)
	*grown = (*grown)[:0]
	return list
}
