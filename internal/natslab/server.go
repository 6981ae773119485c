package natslab

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"

	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab/child"
)

// Server is one nats-server. Its addresses and store outlast its processes.
type Server struct {
	// Name is the server_name, unless the lab is Unnamed.
	Name string
	// Index is the position in Lab.Servers.
	Index int
	// Version is what the next start runs.
	Version string
	// Addresses, as host:port.
	ClientAddr, MonitorAddr, RouteAddr string
	// StoreDir is the store_dir of the config: the parent of the jetstream folder.
	StoreDir string

	lab     *Lab
	process atomic.Pointer[child.Process]
	frozen  atomic.Bool

	onLoopDisk    bool
	routePassword string
}

// URL is the client URL, with the user's password in it.
func (s *Server) URL(user User) string {
	u := url.URL{Scheme: "nats", Host: s.ClientAddr}
	if user != (User{}) {
		u.User = url.UserPassword(user.Name, user.Password)
	}
	return u.String()
}

// MonitorURL is the base URL of the monitoring port.
func (s *Server) MonitorURL() string { return "http://" + s.MonitorAddr }

// StreamDir is the folder of a stream, with msgs and obs in it.
func (s *Server) StreamDir(account, stream string) string {
	return filepath.Join(s.StoreDir, "jetstream", account, "streams", stream)
}

// RaftDir holds the Raft logs: S-* for streams, C-* for consumers, and _meta_.
func (s *Server) RaftDir() string {
	return filepath.Join(s.StoreDir, "jetstream", SystemAccount, "_js_")
}

// LogPath is the file with the output of all the server's runs.
func (s *Server) LogPath() string { return filepath.Join(s.lab.Dir, s.Name+".log") }

// LogTail returns the last lines of the log.
func (s *Server) LogTail(lines int) string {
	text, err := os.ReadFile(s.LogPath())
	if err != nil {
		return err.Error()
	}
	all := strings.Split(strings.TrimSpace(string(text)), "\n")
	return strings.Join(all[max(len(all)-lines, 0):], "\n")
}

// Running is true while the process exists, frozen or not.
func (s *Server) Running() bool { return s.process.Load().Running() }

// PID is the ID of the latest process.
func (s *Server) PID() int { return s.process.Load().PID() }

// Start starts the server unless it runs, and returns once it accepts clients:
// its store is recovered, but a cluster may have no leaders yet (see Lab.WaitReady).
func (s *Server) Start() error {
	if s.Running() {
		return nil
	}
	binary, err := Binary(s.Version)
	if err != nil {
		return err
	}
	if err := s.writeConfig(); err != nil {
		return err
	}
	cmd := exec.Command(binary, "-c", s.ConfigPath())
	cmd.Env = append(os.Environ(), s.lab.options.Env...)
	process, err := child.Start(cmd, s.LogPath())
	if err != nil {
		return err
	}
	s.process.Store(process)
	s.frozen.Store(false)
	err = Eventually(Patience, func() error {
		if !process.Running() {
			return nil
		}
		return s.Accepting()
	})
	if err == nil && !process.Running() {
		err = cmp.Or(process.Wait(), errors.New("it exited"))
	}
	if err != nil {
		return fmt.Errorf("starting %s: %w\n%s", s.Name, err, s.LogTail(10))
	}
	return nil
}

// Accepting succeeds if the client port is open, which it is only once the store is recovered.
func (s *Server) Accepting() error {
	conn, err := net.Dial("tcp", s.ClientAddr)
	if err != nil {
		return err
	}
	return conn.Close()
}

// Stop shuts the server down cleanly.
func (s *Server) Stop() error { return s.process.Load().End(syscall.SIGINT) }

// Kill is kill -9.
func (s *Server) Kill() error { return s.process.Load().End(syscall.SIGKILL) }

// LameDuck stops the server as Kubernetes does: it hands over leadership and
// sheds its clients first, about one a second.
func (s *Server) LameDuck() error { return s.process.Load().End(syscall.SIGUSR2) }

// Restart is Stop, then Start.
func (s *Server) Restart() error {
	if err := s.Stop(); err != nil {
		return err
	}
	return s.Start()
}

// Freeze suspends the process. Its ports still accept connections, and never answer.
func (s *Server) Freeze() error {
	if s.frozen.Swap(true) {
		return nil
	}
	return s.process.Load().Suspend()
}

// Thaw undoes Freeze.
func (s *Server) Thaw() error {
	s.frozen.Store(false)
	return s.process.Load().Signal(syscall.SIGCONT)
}
