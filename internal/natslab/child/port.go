package child

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"syscall"
)

// Below every kernel's ephemeral range, so that no outgoing connection takes a
// port while its server is down.
const firstPort, portCount = 10000, 22000

// Port is a loopback TCP port set aside for a child, whether it runs or not.
type Port struct {
	Number int
	// The UDP port of the same number is the lock: other processes see it, and
	// the kernel frees it if this one dies.
	lock net.PacketConn
}

// ReservePort finds a free port that no other caller, in any process, is given until Release.
func ReservePort() (*Port, error) {
	var err error
	for range 200 {
		p := &Port{Number: firstPort + rand.IntN(portCount)}
		if p.lock, err = net.ListenPacket("udp", p.Addr()); err != nil {
			continue
		}
		if err = tryBind(p.Number); err == nil {
			return p, nil
		}
		p.Release()
	}
	return nil, fmt.Errorf("no free loopback port: %w", err)
}

// tryBind binds and does not listen: a listener that a child inherited, however
// briefly, would pass for a server that is up.
func tryBind(port int) error {
	syscall.ForkLock.RLock() // the socket is not close-on-exec
	defer syscall.ForkLock.RUnlock()
	socket, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM, 0)
	if err != nil {
		return err
	}
	return errors.Join(
		syscall.SetsockoptInt(socket, syscall.SOL_SOCKET, syscall.SO_REUSEADDR, 1),
		syscall.Bind(socket, &syscall.SockaddrInet4{Port: port, Addr: [4]byte{127, 0, 0, 1}}),
		syscall.Close(socket),
	)
}

// Addr is host:port.
func (p *Port) Addr() string { return fmt.Sprintf("127.0.0.1:%d", p.Number) }

// Release gives the port up.
func (p *Port) Release() { _ = p.lock.Close() }
