package source

import (
	"context"
	"crypto/tls"
	"net"
	"sync"
	"time"

	"github.com/jetstream-exporter/jetstream-exporter/collector/config"
)

// httpDialer has a timeout of its own, as net/http lets a dial outlive its request.
var httpDialer = &net.Dialer{Timeout: 30 * time.Second}

func dialHTTPS(files config.TLS) func(context.Context, string, string) (net.Conn, error) {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		loaded, err := loadTLS(files)
		if err != nil {
			return nil, err
		}
		return (&tls.Dialer{NetDialer: httpDialer, Config: loaded}).DialContext(ctx, network, address)
	}
}

func dialHTTP(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := httpDialer.DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	asked := make(chan struct{})
	return &askFirst{conn, asked, sync.OnceFunc(func() { close(asked) })}, nil
}

// askFirst reads nothing until it has written. The NATS client port speaks first, and
// net/http would print each such greeting to standard error, once for every poll.
type askFirst struct {
	net.Conn
	asked   <-chan struct{}
	release func()
}

func (c *askFirst) Read(p []byte) (int, error) {
	<-c.asked
	return c.Conn.Read(p)
}

func (c *askFirst) Write(p []byte) (int, error) {
	defer c.release()
	return c.Conn.Write(p)
}

func (c *askFirst) Close() error {
	defer c.release()
	return c.Conn.Close()
}
