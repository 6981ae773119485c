package source

import (
	"errors"
	"io"
	"net"
	"os"
	"regexp"
	"runtime/debug"
	"strings"
	"testing"
	"time"

	"github.com/jetstream-exporter/jetstream-exporter/collector/config"
	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab"
	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab/labtest"
)

// documentedUsers is DefaultAccounts with the two users of docs/sources.md added.
func documentedUsers(t testing.TB) string {
	page, err := os.ReadFile("../../docs/sources.md")
	must(t, err)
	accounts := natslab.DefaultAccounts
	for _, user := range []string{"sys", "app"} {
		block := regexp.MustCompile("(?s)```\n(\\{\\s*user: " + user + "-exporter.*?)```").FindSubmatch(page)
		if block == nil {
			t.Fatalf("docs/sources.md shows no user %s-exporter", user)
		}
		entry := strings.Replace(strings.TrimSpace(string(block[1])), "$EXPORTER_PASSWORD", "secret", 1)
		accounts = strings.Replace(accounts, "{user: "+user+",", entry+", {user: "+user+",", 1)
	}
	return accounts
}

var (
	documentedSystemUser = natslab.User{Name: "sys-exporter", Password: "secret"}
	documentedAppUser    = natslab.User{Name: "app-exporter", Password: "secret"}
)

func TestNATSBadInput(t *testing.T) {
	t.Parallel()
	lab := labtest.Start(t, natslab.Options{Accounts: `accounts {
  SYS { users: [
    {user: mute, password: secret, permissions: {publish: "none"}}
    {user: nojsz, password: secret, permissions: {publish: {deny: "$SYS.REQ.SERVER.*.JSZ"}}}
  ]}
  APP { jetstream: enabled, users: [
    {user: app, password: app-secret}
    {user: deaf, password: secret, permissions: {subscribe: "_OWN.>"}}
    {user: nolist, password: secret, permissions: {publish: {deny: "$JS.API.CONSUMER.>"}}}
    {user: nameless, password: secret, permissions: {publish: "$JS.API.>"}}
  ]}
  CORE { users: [{user: core, password: secret}] }
}
system_account: SYS`})
	fill(t, labtest.JetStream(t, lab), "S", 1, 1)
	closed, err := lab.ReserveAddr()
	must(t, err)
	as := func(user string) string { return lab.URL(natslab.User{Name: user, Password: "secret"}) }
	for name, c := range map[string]struct {
		cfg  config.NATS
		want string
	}{
		"malformed":         {config.NATS{URL: "nats://u:secret@127.0.0.1:port"}, "malformed URL"},
		"comma in password": {config.NATS{URL: "nats://127.0.0.1:1,secret@" + closed}, "percent-encode"},
		"http scheme":       {config.NATS{URL: lab.Servers[0].MonitorURL()}, "the scheme is http"},
		"monitoring port":   {config.NATS{URL: lab.Servers[0].MonitorAddr}, "not its client port"},
		"no WebSocket":      {config.NATS{URL: "ws://" + lab.Servers[0].ClientAddr}, "does not speak WebSocket"},
		"nobody there":      {config.NATS{URL: "nats://secret@" + closed}, "no server accepts"},
		"wrong password":    {config.NATS{URL: as("app")}, refused},
		"no credentials":    {config.NATS{URL: lab.Servers[0].ClientAddr}, refused},
		"no password file":  {config.NATS{URL: closed, Password: config.Secret{File: lab.Dir + "/absent"}}, "password file"},
		"no publishing":     {config.NATS{URL: as("mute")}, "$JS.API.INFO: permission denied"},
		"no JSZ":            {config.NATS{URL: as("nojsz")}, "$SYS.REQ.SERVER.*.JSZ: permission denied"},
		"no inbox":          {config.NATS{URL: as("deaf")}, "may not subscribe to _INBOX.>"},
		"no consumer list":  {config.NATS{URL: as("nolist")}, "$JS.API.CONSUMER.LIST.*: permission denied"},
		"core account":      {config.NATS{URL: as("core")}, "JetStream is not enabled for this user's account"},
		"wrong domain":      {config.NATS{URL: lab.URL(natslab.AppUser), Domain: "other"}, "$JS.other.API.INFO: no responders"},
	} {
		t.Run(name, func(t *testing.T) { failsWith(t, openNATS(t, c.cfg), 10*time.Second, c.want) })
	}
	t.Run("advisories denied", func(t *testing.T) {
		wantFilled(t, readOne(t, openNATS(t, config.NATS{URL: as("deaf"), InboxPrefix: "_OWN"}), everything), "S", 1)
	})
	t.Run("account unknown", func(t *testing.T) {
		for configured, want := range map[string]string{"": "nats://" + lab.Servers[0].ClientAddr + "?user=nameless", "APP": "APP"} {
			if got := readOne(t, openNATS(t, config.NATS{URL: as("nameless"), Account: configured}), everything).Accounts[0].ID; got != want {
				t.Errorf("the account is %q, want %q", got, want)
			}
		}
	})
}

func TestASilentHostIsNotTakenForASilentServer(t *testing.T) {
	for op, want := range map[string]error{"dial": errNoRoute, "read": errNotNATS} {
		if got := connectCause(&net.OpError{Op: op, Err: os.ErrDeadlineExceeded}); !errors.Is(got, want) {
			t.Errorf("a timeout in %s gives %q", op, got)
		}
	}
}

func TestServerWithoutJetStream(t *testing.T) {
	t.Parallel()
	lab := labtest.Start(t, natslab.Options{JetStream: "enabled: false"})
	eachSource(t, lab, func(t *testing.T, source Source) { failsWith(t, source, 10*time.Second, "JetStream is not enabled") })
}

func TestAPIPrefix(t *testing.T) {
	t.Parallel()
	lab := labtest.Start(t, natslab.Options{Accounts: `accounts {
  APP { jetstream: enabled, users: [{user: app, password: app-secret}], exports: [{service: "$JS.API.>"}] }
  OPS { users: [{user: ops, password: secret}], imports: [{service: {account: APP, subject: "$JS.API.>"}, to: "APP.API.>"}] }
}`})
	fill(t, labtest.JetStream(t, lab), "S", 1, 2)
	source := openNATS(t, config.NATS{URL: lab.URL(natslab.User{Name: "ops", Password: "secret"}), APIPrefix: "APP.API", Account: "APP"})
	read := readOne(t, source, everything)
	if wantFilled(t, read, "S", 2); read.Accounts[0].ID != "APP" {
		t.Errorf("the account is %q, want the one behind the prefix", read.Accounts[0].ID)
	}
}

// A proxy whose server is down accepts each connection and hangs up.
func TestFailedHandshakesLeaveNoSocketOpen(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(-1)) // a finalizer would hide the leak
	lab := labtest.Start(t, natslab.Options{})
	works(t, openNATS(t, config.NATS{URL: lab.URL(natslab.AppUser)}))
	must(t, lab.Kill())
	proxy, err := net.Listen("tcp", lab.Servers[0].ClientAddr)
	must(t, err)
	defer func() { must(t, proxy.Close()) }()
	conn, err := proxy.Accept()
	must(t, err)
	defer func() { must(t, conn.Close()) }()
	must(t, conn.(*net.TCPConn).CloseWrite())
	must(t, conn.SetDeadline(time.Now().Add(natslab.Patience)))
	if _, err := io.ReadAll(conn); err != nil {
		t.Errorf("the client keeps its end open: %v", err)
	}
}
