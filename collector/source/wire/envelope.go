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

// refusal reads the value of an "error" key.
func (d *Decoder) refusal() {
	if refused := next[*APIError](&d.scanner); refused != nil && d.err == nil {
		d.err = refused
	}
}

// enveloped calls field for each key of a reply, or of its data if it comes in an envelope.
func (d *Decoder) enveloped(field func(key []byte)) (from Sender) {
	for key := range d.fields() {
		switch string(key) {
		case "server":
			from = next[Sender](&d.scanner)
		case "error":
			d.refusal()
		case "data":
			for key := range d.fields() {
				field(key)
			}
		default:
			field(key)
		}
	}
	return from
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
	err = d.scan(r, func() {
		if packing == Bare {
			data = next[T](&d.scanner)
			return
		}
		for key := range d.fields() {
			switch string(key) {
			case "server":
				from = next[Sender](&d.scanner)
			case "error":
				d.refusal()
			case "data":
				data = next[T](&d.scanner)
			default:
				d.skip()
			}
		}
	})
	return data, from, err
}
