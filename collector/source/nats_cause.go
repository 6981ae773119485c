package source

import (
	"errors"
	"net"
	"regexp"
	"syscall"

	"github.com/nats-io/nats.go"
)

var (
	errUnreachable  = errors.New("cannot connect: no server accepts the connection")
	errNotNATS      = errors.New("cannot connect: no NATS greeting came: the server may be frozen or expect TLS first, or this is not its client port")
	errNoRoute      = errors.New("cannot connect: the host does not answer: it may be down, or a firewall may drop the connection")
	errNotWebSocket = errors.New("cannot connect: the port does not speak WebSocket: it may be the client port, which takes nats://")
)

// certificateAlert may or may not arrive before the server hangs up.
var certificateAlert = regexp.MustCompile(`remote error: tls: .*certificate`)

// connectCause is cause for a connection that could not be made or kept.
func connectCause(err error) error {
	switch stripped := cause(err); {
	case errors.Is(err, nats.ErrNoServers), errors.Is(err, syscall.ECONNREFUSED):
		return errUnreachable
	case errors.Is(err, nats.ErrAuthorization):
		return errors.New("the server refuses these credentials (authorization violation)")
	case errors.Is(err, nats.ErrTLS) && errors.Is(stripped, errHungUp), certificateAlert.MatchString(err.Error()):
		return errors.New("cannot connect: the server hung up during TLS: it may require a client certificate that it trusts")
	case errors.Is(stripped, errTimeout) && whileDialing(err):
		return errNoRoute
	case errors.Is(httpCause(err), errNotHTTP): // its own text quotes the greeting, which differs each time
		return errNotWebSocket
	case errors.Is(stripped, errTimeout), errors.Is(err, nats.ErrNoInfoReceived):
		return errNotNATS
	case errors.Is(stripped, errHungUp):
		return errUnreachable
	default:
		return stripped
	}
}

func whileDialing(err error) bool {
	op, ok := errors.AsType[*net.OpError](err)
	return ok && op.Op == "dial"
}
