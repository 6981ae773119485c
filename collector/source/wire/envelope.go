package wire

import (
	"fmt"
	"io"
)

// Sender is the server that answered in the system account.
type Sender struct {
	ID        string `json:"id"`
	Name      string `json:"name"`
	Version   string `json:"ver"`
	Cluster   string `json:"cluster"`
	Domain    string `json:"domain"`
	JetStream bool   `json:"jetstream"`
}

// APIError is a server's refusal.
type APIError struct {
	Code        int    `json:"err_code"`
	Description string `json:"description"`
}

func (e *APIError) Error() string { return fmt.Sprintf("the server says %q", e.Description) }

// response calls field for each key of a reply, unless it is a refusal.
func (d *Decoder) response(field func(key []byte)) {
	for key := range d.fields() {
		if string(key) != "error" {
			field(key)
		} else if refused := next[*APIError](&d.scanner); refused != nil && d.err == nil {
			d.err = refused
		}
	}
}

// envelope calls data for the data of a reply, and other for each key that an envelope does not have.
func (d *Decoder) envelope(data func(), other func(key []byte)) (from Sender) {
	d.response(func(key []byte) {
		switch string(key) {
		case "server":
			from = next[Sender](&d.scanner)
		case "data":
			data()
		default:
			other(key)
		}
	})
	return from
}

// enveloped calls field for each key of a reply, or of its data if it comes in an envelope.
func (d *Decoder) enveloped(field func(key []byte)) Sender {
	return d.envelope(func() {
		for key := range d.fields() {
			field(key)
		}
	}, field)
}

// Packing says whether a reply comes in the system account's envelope.
type Packing bool

// The packings.
const (
	Bare      Packing = false
	Enveloped Packing = true
)

// small decodes a reply that is short enough to be left to reflection.
func small[T any](d *Decoder, r io.Reader, packing Packing) (data T, from Sender, err error) {
	read := func() { data = next[T](&d.scanner) }
	err = d.scan(r, func() {
		if packing == Bare {
			read()
		} else {
			from = d.envelope(read, func([]byte) { d.skip() })
		}
	})
	return data, from, err
}
