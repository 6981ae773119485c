package child

import (
	"fmt"
	"math/rand/v2"
	"net"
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
		var trial net.Listener
		if trial, err = net.Listen("tcp", p.Addr()); err == nil {
			return p, trial.Close()
		}
		p.Release()
	}
	return nil, fmt.Errorf("no free loopback port: %w", err)
}

// Addr is host:port.
func (p *Port) Addr() string { return fmt.Sprintf("127.0.0.1:%d", p.Number) }

// Release gives the port up.
func (p *Port) Release() { _ = p.lock.Close() }
