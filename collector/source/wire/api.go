package wire

import (
	"io"
	"maps"
	"slices"

	"github.com/jetstream-exporter/jetstream-exporter/collector/snapshot"
)

// ErrNotAPI is for valid JSON that is not from the JetStream API.
const ErrNotAPI Error = "the reply is JSON, but not what the JetStream API gives"

// Page is one page of a list of the JetStream API.
type Page[T any] struct {
	Total, Limit int
	Items        []T
	// Missing names what exists on this page but did not answer.
	Missing []string
}

// StreamPage decodes a reply of STREAM.LIST.
func (d *Decoder) StreamPage(r io.Reader) (Page[StreamInfo], error) {
	return page(d, r, "streams", func(items []StreamInfo) []StreamInfo { return append(items, d.stream()) })
}

// ConsumerPage decodes a reply of CONSUMER.LIST. It leaves out entries that lack a name or a position.
func (d *Decoder) ConsumerPage(r io.Reader) (Page[snapshot.Consumer], error) {
	p, err := page(d, r, "consumers", func([]snapshot.Consumer) []snapshot.Consumer {
		if consumer, whole := d.consumer(); whole {
			d.consumers = append(d.consumers, consumer)
		}
		return nil
	})
	p.Items = take(&d.consumers)
	return p, err
}

// ConsumerNamePage decodes a reply of CONSUMER.NAMES.
func (d *Decoder) ConsumerNamePage(r io.Reader) (Page[string], error) {
	return page(d, r, "consumers", d.appendName)
}

func (d *Decoder) appendName(names []string) []string {
	d.admitEntry()
	return append(names, d.name())
}

func page[T any](d *Decoder, r io.Reader, list string, appendItem func([]T) []T) (Page[T], error) {
	return decode(d, r, func() (p Page[T]) {
		var hasTotal bool
		d.response(func(key []byte) {
			switch string(key) {
			case "total":
				p.Total, hasTotal = int(d.smallCount()), true
			case "limit":
				p.Limit = int(d.smallCount())
			case list:
				for range d.elements() {
					p.Items = appendItem(p.Items)
				}
			case "missing":
				for range d.elements() {
					p.Missing = d.appendName(p.Missing)
				}
			case "offline":
				p.Missing = slices.AppendSeq(p.Missing, maps.Keys(next[map[string]string](&d.scanner)))
			default:
				d.skip()
			}
		})
		if !hasTotal {
			d.fail(ErrNotAPI)
		}
		return p
	})
}

// StreamInfo decodes a reply of STREAM.INFO.
func (d *Decoder) StreamInfo(r io.Reader) (StreamInfo, error) {
	return decode(d, r, func() (info StreamInfo) {
		d.response(func(key []byte) { info.field(d, key) })
		return info
	})
}

// ConsumerInfo decodes a reply of CONSUMER.INFO. One that lacks a name or a position is an error.
func (d *Decoder) ConsumerInfo(r io.Reader) (snapshot.Consumer, error) {
	return decode(d, r, func() snapshot.Consumer {
		var read consumerReader
		if d.response(func(key []byte) { read.field(d, key) }); !read.whole() {
			d.fail(ErrNotAPI)
		}
		return read.Consumer
	})
}
