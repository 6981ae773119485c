// Package natslab runs real nats-server processes on loopback and causes real
// faults in them, for the tests, the demo and the benchmark.
package natslab

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab/child"
)

// Options describe a lab. The zero value is one named server of the version in go.mod.
type Options struct {
	// Version of nats-server, such as "2.10.22".
	Version string
	// Servers above 1 make a cluster.
	Servers int
	// Name names the cluster, and its servers NAME1, NAME2 and so on. The default is "n".
	Name string
	// Unnamed leaves out server_name, as `nats-server -js` does. Standalone only.
	Unnamed bool
	// RoutePassword, if set, is what the servers of a cluster ask of each other.
	RoutePassword string
	// Accounts replaces DefaultAccounts in the config.
	Accounts string
	// JetStream is added inside the jetstream block.
	JetStream string
	// Config may add to or replace a server's config text. It is called at every start and reload.
	Config func(s *Server, config string) string
	// Env is added to the servers' environment.
	Env []string
}

// Lab is a standalone server or a cluster.
type Lab struct {
	Servers []*Server
	// Dir holds the configs, logs and stores. Close removes it.
	Dir string

	options Options
	started atomic.Bool
	mu      sync.Mutex
	undo    []func() error
}

// Start returns a lab that is ready for JetStream requests.
func Start(options Options) (*Lab, error) {
	lab, err := New(options)
	if err != nil {
		return nil, err
	}
	if err := lab.Start(); err != nil {
		return nil, errors.Join(err, lab.Close())
	}
	return lab, nil
}

// New lays out a lab, with its ports and folders, and starts nothing.
func New(options Options) (*Lab, error) {
	options.Name = cmp.Or(options.Name, "n")
	if options.Unnamed && options.Servers > 1 {
		return nil, errors.New("the servers of a JetStream cluster need names")
	}
	pinned, err := DefaultVersion()
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "natslab-")
	if err != nil {
		return nil, err
	}
	lab := &Lab{Dir: dir, options: options}
	lab.onClose(func() error { return os.RemoveAll(dir) })
	for i := range max(options.Servers, 1) {
		s := &Server{Name: fmt.Sprint(options.Name, i+1), Index: i, Version: cmp.Or(options.Version, pinned), lab: lab}
		s.StoreDir = filepath.Join(dir, s.Name)
		lab.Servers = append(lab.Servers, s)
		err = errors.Join(err, os.Mkdir(s.StoreDir, 0o750))
		for _, addr := range []*string{&s.ClientAddr, &s.MonitorAddr, &s.RouteAddr} {
			var reserveErr error
			*addr, reserveErr = lab.ReserveAddr()
			err = errors.Join(err, reserveErr)
		}
	}
	if err != nil {
		return nil, errors.Join(err, lab.Close())
	}
	return lab, nil
}

// ReserveAddr returns a loopback host:port that is the lab's until Close.
func (l *Lab) ReserveAddr() (string, error) {
	port, err := child.ReservePort()
	if err != nil {
		return "", err
	}
	l.onClose(func() error { port.Release(); return nil })
	return port.Addr(), nil
}

// Start starts every server that is down, and waits until the lab is ready.
func (l *Lab) Start() error {
	if err := l.startServers(); err != nil {
		return err
	}
	return l.WaitReady()
}

func (l *Lab) startServers() error {
	if err := l.Each((*Server).Start); err != nil || l.started.Swap(true) {
		return err
	}
	return l.waitRoutes()
}

// Stop stops every server cleanly.
func (l *Lab) Stop() error { return l.Each((*Server).Stop) }

// Kill ends every server with kill -9.
func (l *Lab) Kill() error { return l.Each((*Server).Kill) }

// Each calls do for all servers at once.
func (l *Lab) Each(do func(*Server) error) error {
	errs := make([]error, len(l.Servers))
	var wg sync.WaitGroup
	for i, s := range l.Servers {
		wg.Go(func() { errs[i] = do(s) })
	}
	wg.Wait()
	return errors.Join(errs...)
}

// Close kills the servers and removes all that the lab made.
func (l *Lab) Close() error {
	err := l.Kill()
	l.mu.Lock()
	defer l.mu.Unlock()
	for i := len(l.undo) - 1; i >= 0; i-- {
		err = errors.Join(err, l.undo[i]())
	}
	l.undo = nil
	return err
}

func (l *Lab) onClose(undo func() error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.undo = append(l.undo, undo)
}

// Server returns the server of that name, or nil.
func (l *Lab) Server(name string) *Server {
	for _, s := range l.Servers {
		if s.Name == name {
			return s
		}
	}
	return nil
}

// URL lists every server's client URL, with commas between and the user's password in each.
func (l *Lab) URL(user User) string {
	var urls []string
	for _, s := range l.Servers {
		urls = append(urls, s.URL(user))
	}
	return strings.Join(urls, ",")
}

// Connect returns a connection that outlives restarts. Close closes it.
func (l *Lab) Connect(user User, options ...nats.Option) (*nats.Conn, error) {
	return l.ConnectTo(l.URL(user), options...)
}

// ConnectTo is Connect for one URL, such as that of Server.URL.
func (l *Lab) ConnectTo(url string, options ...nats.Option) (*nats.Conn, error) {
	defaults := []nats.Option{nats.MaxReconnects(-1), nats.ReconnectWait(retryPause), nats.ReconnectJitter(0, 0)}
	conn, err := nats.Connect(url, append(defaults, options...)...)
	if err != nil {
		return nil, err
	}
	l.onClose(func() error { conn.Close(); return nil })
	return conn, nil
}

// JetStream connects as AppUser.
func (l *Lab) JetStream(options ...jetstream.JetStreamOpt) (jetstream.JetStream, error) {
	conn, err := l.Connect(AppUser)
	if err != nil {
		return nil, err
	}
	return jetstream.New(conn, options...)
}
