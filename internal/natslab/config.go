package natslab

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// User is a name and a password. The zero value connects without either.
type User struct{ Name, Password string }

// The users of DefaultAccounts.
var (
	SystemUser = User{"sys", "sys-secret"}
	AppUser    = User{"app", "app-secret"}
)

// The accounts of DefaultAccounts.
const (
	SystemAccount = "SYS"
	AppAccount    = "APP"
)

// DefaultAccounts is a system account and one application account with JetStream.
const DefaultAccounts = `accounts {
  SYS { users: [{user: sys, password: "sys-secret"}] }
  APP { jetstream: enabled, users: [{user: app, password: "app-secret"}] }
}
system_account: SYS
`

// ConfigPath is the server's config file, which every start writes anew.
func (s *Server) ConfigPath() string { return filepath.Join(s.lab.Dir, s.Name+".conf") }

func (s *Server) writeConfig() error {
	options := s.lab.options
	var b strings.Builder
	if !options.Unnamed {
		fmt.Fprintf(&b, "server_name: %q\n", s.Name)
	}
	fmt.Fprintf(&b, "listen: %q\nhttp: %q\n", s.ClientAddr, s.MonitorAddr)
	b.WriteString("lame_duck_grace_period: \"100ms\"\nlame_duck_duration: \"30s\"\n")
	fmt.Fprintf(&b, "jetstream {\n  store_dir: %q\n  %s\n}\n", s.StoreDir, options.JetStream)
	if len(s.lab.Servers) > 1 {
		s.writeCluster(&b)
	}
	b.WriteString(cmp.Or(options.Accounts, DefaultAccounts) + "\n")
	config := b.String()
	if options.Config != nil {
		config = options.Config(s, config)
	}
	return os.WriteFile(s.ConfigPath(), []byte(config), 0o600)
}

func (s *Server) writeCluster(b *strings.Builder) {
	fmt.Fprintf(b, "cluster {\n  name: %q\n  listen: %q\n", s.lab.options.Name, s.RouteAddr)
	var login string
	if password := cmp.Or(s.routePassword, s.lab.options.RoutePassword); password != "" {
		login = "route:" + password + "@"
		fmt.Fprintf(b, "  authorization {user: route, password: %q}\n", password)
	}
	b.WriteString("  routes: [\n")
	for _, peer := range s.lab.Servers {
		fmt.Fprintf(b, "    \"nats://%s%s\"\n", login, peer.RouteAddr)
	}
	b.WriteString("  ]\n}\n")
}

// ChangeRoutePassword reloads one server of a lab that has a RoutePassword with
// another. That cuts it off from its cluster; clients and monitoring still reach it.
func (s *Server) ChangeRoutePassword(password string) error {
	s.routePassword = password
	if err := s.writeConfig(); err != nil {
		return err
	}
	if err := s.process.Load().Signal(syscall.SIGHUP); err != nil {
		return err
	}
	return Eventually(Patience, func() error {
		routes, err := s.routes()
		if err == nil && routes > 0 {
			err = fmt.Errorf("%s still has %d routes", s.Name, routes)
		}
		return err
	})
}
