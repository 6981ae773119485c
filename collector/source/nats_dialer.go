package source

import (
	"net"

	"github.com/nats-io/nats.go"
)

// tidyDialer closes each socket when the next is asked for. After a failed handshake nats.go leaves
// its socket to the garbage collector, and a proxy or a stopping server fails several each second.
// One connection dials one at a time.
type tidyDialer struct{ last net.Conn }

func (d *tidyDialer) Dial(network, address string) (conn net.Conn, err error) {
	if d.last != nil {
		_ = d.last.Close() // as a rule it is closed already
	}
	d.last, err = net.DialTimeout(network, address, nats.DefaultTimeout)
	return d.last, err
}
