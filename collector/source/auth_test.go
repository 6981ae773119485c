package source

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/jetstream-exporter/jetstream-exporter/collector/config"
	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab"
	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab/labtest"
)

const refused = "refuses these credentials"

// rotate restarts the server with new credentials, sees the old ones refused, and then replaces the exporter's files.
func rotate(t *testing.T, lab *natslab.Lab, source Source, refusal string, onServer, onExporter func()) {
	t.Helper()
	readOne(t, source, everything)
	onServer()
	must(t, lab.Servers[0].Restart())
	eventually(t, func() error {
		if _, err := readAll(source, time.Second, everything); err == nil || !strings.Contains(err.Error(), refusal) {
			return fmt.Errorf("got %w, want %q", err, refusal)
		}
		return nil
	})
	onExporter()
	works(t, source)
}

func TestSecretsInFilesRotate(t *testing.T) {
	t.Parallel()
	plain := func(secret string) (onServer, inFile string) { return secret, secret + "\r\n" }
	for name, c := range map[string]struct {
		server string
		secret func(string) (onServer, inFile string)
		cfg    func(file string) config.NATS
	}{
		"password": {"user: u, password: %q", plain, func(file string) config.NATS { return config.NATS{User: "u", Password: config.Secret{File: file}} }},
		"token":    {"token: %q", plain, func(file string) config.NATS { return config.NATS{Token: config.Secret{File: file}} }},
		"nkey": {"users: [{nkey: %s}]", func(string) (string, string) {
			key, err := natslab.NewUserKey()
			must(t, err)
			return key.Public, string(key.Seed)
		}, func(file string) config.NATS { return config.NATS{NKeyFile: file} }},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			onServer, inFile := c.secret("secret-1")
			lab := labtest.Start(t, natslab.Options{Accounts: "\n", Config: func(_ *natslab.Server, config string) string {
				return config + "authorization {" + fmt.Sprintf(c.server, onServer) + "}\n"
			}})
			file := writeFile(t, filepath.Join(t.TempDir(), "file"), inFile)
			cfg := c.cfg(file)
			cfg.URL = lab.URL(natslab.User{})
			source := openNATS(t, cfg)
			rotate(t, lab, source, refused, func() { onServer, inFile = c.secret("secret-2") }, func() { writeFile(t, file, inFile) })
			if id := readOne(t, source, everything).Accounts[0].ID; id != "$G" {
				t.Errorf("the account is %q, want $G", id)
			}
		})
	}
}

func TestOperatorMode(t *testing.T) {
	t.Parallel()
	operator, err := natslab.NewOperator()
	must(t, err)
	lab := labtest.Start(t, natslab.Options{Accounts: operator.Accounts})
	app, system := filepath.Join(lab.Dir, "app.creds"), filepath.Join(lab.Dir, "sys.creds")
	must(t, operator.App.WriteCreds(app))
	conn, err := lab.Connect(natslab.User{}, nats.UserCredentials(app))
	must(t, err)
	js, err := jetstream.New(conn)
	must(t, err)
	fill(t, js, "S", 1, 1)

	viaSystem := openNATS(t, config.NATS{URL: lab.URL(natslab.User{}), CredsFile: system})
	failsWith(t, viaSystem, 5*time.Second, "no such file")
	must(t, operator.System.WriteCreds(system))
	works(t, viaSystem)
	viaAccount := openNATS(t, config.NATS{URL: lab.URL(natslab.User{}), CredsFile: app})
	for _, source := range []Source{viaSystem, viaAccount, openMonitor(t, lab.Servers[0].MonitorURL())} {
		read := readOne(t, source, everything)
		wantFilled(t, read, "S", 1)
		if account := read.Accounts[0]; account.ID != operator.App.Public || account.Name != natslab.AppAccount {
			t.Errorf("%s: the account is %s, named %s", source.Name(), account.ID, account.Name)
		}
	}
	if tiers := readOne(t, viaAccount, everything).Accounts[0].Tiers; len(tiers) != 1 || tiers[0].Name != "R1" || tiers[0].MaxStorage != 1<<30 || tiers[0].Storage == 0 {
		t.Errorf("the tiers are %+v", tiers)
	}
}

// pki makes an authority and certificates, at the same paths whenever dir is the same.
func pki(t *testing.T, dir string) (authority *natslab.Authority, server natslab.Certificate, client config.TLS) {
	authority, err := natslab.NewAuthority(dir)
	must(t, err)
	server, err = authority.Issue("nats.test")
	must(t, err)
	own, err := authority.Issue("exporter")
	must(t, err)
	return authority, server, config.TLS{CAFile: authority.CAFile, CertFile: own.CertFile, KeyFile: own.KeyFile}
}

func TestTLS(t *testing.T) {
	t.Parallel()
	authority, certificate, mutual := pki(t, t.TempDir())
	trusting := config.TLS{CAFile: authority.CAFile}
	start := func(t *testing.T, settings string) string {
		return labtest.Start(t, natslab.Options{Config: withConfig(authority.Block(certificate, settings))}).URL(natslab.SystemUser)
	}
	t.Run("private CA", func(t *testing.T) {
		url := start(t, "")
		readOne(t, openNATS(t, config.NATS{URL: url, TLS: trusting}), everything)
		readOne(t, openNATS(t, config.NATS{URL: url, TLS: config.TLS{CAFile: authority.CAFile, ServerName: "nats.test"}}), everything)
		failsWith(t, openNATS(t, config.NATS{URL: url}), 5*time.Second, "certificate")
		failsWith(t, openNATS(t, config.NATS{URL: url, TLS: config.TLS{CAFile: authority.CAFile, ServerName: "other.test"}}), 5*time.Second, "not other.test")
		failsWith(t, openNATS(t, config.NATS{URL: url, TLS: config.TLS{CAFile: mutual.KeyFile}}), 5*time.Second, "holds no PEM certificate")
		failsWith(t, openNATS(t, config.NATS{URL: url, TLS: trusting, TLSFirst: true}), 5*time.Second, "does not start with a TLS handshake")
	})
	t.Run("mutual", func(t *testing.T) {
		url := start(t, "verify: true")
		readOne(t, openNATS(t, config.NATS{URL: url, TLS: mutual}), everything)
		failsWith(t, openNATS(t, config.NATS{URL: url, TLS: trusting}), 5*time.Second, "client certificate")
	})
	t.Run("first", func(t *testing.T) {
		url := start(t, "handshake_first: true")
		readOne(t, openNATS(t, config.NATS{URL: url, TLS: trusting, TLSFirst: true}), everything)
		failsWith(t, openNATS(t, config.NATS{URL: url, TLS: trusting}), 10*time.Second, "expect TLS first")
	})
}

func TestCertificatesRotate(t *testing.T) {
	t.Parallel()
	serverDir, exporterDir := t.TempDir(), t.TempDir()
	authority, certificate, issued := pki(t, serverDir)
	hand := func(path string) string {
		content, err := os.ReadFile(path)
		must(t, err)
		return writeFile(t, filepath.Join(exporterDir, filepath.Base(path)), string(content))
	}
	handAll := func() config.TLS {
		return config.TLS{CAFile: hand(issued.CAFile), CertFile: hand(issued.CertFile), KeyFile: hand(issued.KeyFile)}
	}
	lab := labtest.Start(t, natslab.Options{Config: func(_ *natslab.Server, config string) string {
		return strings.Replace(config, "\nhttp:", "\nhttps:", 1) + authority.Block(certificate, "verify: true")
	}})
	for _, cfg := range []func(config.TLS) config.Source{
		func(files config.TLS) config.Source {
			return config.Source{NATS: &config.NATS{URL: lab.URL(natslab.AppUser), TLS: files}}
		},
		func(files config.TLS) config.Source {
			return config.Source{Monitor: &config.Monitor{URL: "https://" + lab.Servers[0].MonitorAddr, TLS: files}}
		},
	} {
		rotate(t, lab, open(t, cfg(handAll())), "unknown authority", func() { pki(t, serverDir) }, func() { handAll() })
	}
}

func TestWebSocket(t *testing.T) {
	t.Parallel()
	authority, certificate, _ := pki(t, t.TempDir())
	for scheme, c := range map[string]struct {
		server string
		client config.TLS
	}{"ws": {server: "no_tls: true"}, "wss": {authority.Block(certificate, ""), config.TLS{CAFile: authority.CAFile}}} {
		var address string
		lab := labtest.New(t, natslab.Options{Config: func(_ *natslab.Server, config string) string {
			return config + fmt.Sprintf("websocket {\nlisten: %q\n%s\n}\n", address, c.server)
		}})
		address, err := lab.ReserveAddr()
		must(t, err)
		must(t, lab.Start())
		fill(t, labtest.JetStream(t, lab), "S", 1, 1)
		for _, user := range []string{"sys:sys-secret", "app:app-secret"} {
			wantFilled(t, readOne(t, openNATS(t, config.NATS{URL: scheme + "://" + user + "@" + address, TLS: c.client}), everything), "S", 1)
		}
	}
}

func TestCLIContext(t *testing.T) {
	lab := labtest.Start(t, natslab.Options{})
	home := t.TempDir()
	t.Setenv("XDG_CONFIG_HOME", home)
	must(t, os.MkdirAll(filepath.Join(home, "nats", "context"), 0o700))
	save := func(name, content string) string {
		return writeFile(t, filepath.Join(home, "nats", "context", name+".json"), content)
	}
	path := save("prod", fmt.Sprintf(`{"description":"","url":%q,"user":"app","password":"app-secret","tls_first":false}`, lab.URL(natslab.User{})))
	for _, context := range []string{"prod", path} {
		if read := readOne(t, openNATS(t, config.NATS{Context: context}), everything); read.Accounts[0].ID != natslab.AppAccount || !read.AccountView {
			t.Errorf("%s gave %+v", context, read)
		}
	}
	if readOne(t, openNATS(t, config.NATS{Context: "prod", User: "sys", Password: config.Secret{Value: "sys-secret"}}), everything).AccountView {
		t.Error("the context's user won over the configured one")
	}
	save("torn", `{"password":"app-secret`)
	save("vault", `{"creds":"op://vault/item"}`)
	head := fmt.Sprintf(`{"url":%q,`, lab.URL(natslab.User{}))
	save("embedded", head+`"creds":"data:;base64,secret"}`)
	save("variable", head+`"user":"app","password":"env://PASSWORD"}`)
	save("seed", head+`"nkey":"SU`+strings.Repeat("A", 56)+`"}`)
	readOne(t, openNATS(t, config.NATS{Context: "variable", Password: config.Secret{Value: "app-secret"}}), everything)
	for name, want := range map[string]string{
		"absent": "no such file", "torn": "is not the JSON", "seed": "not its content",
		"vault": "not supported", "embedded": "not supported", "variable": "not supported",
	} {
		failsWith(t, openNATS(t, config.NATS{Context: name}), 5*time.Second, want)
	}
}

func TestMonitorBehindProxy(t *testing.T) {
	t.Parallel()
	lab := labtest.Start(t, natslab.Options{})
	behind := http.StripPrefix("/nats", httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: lab.Servers[0].MonitorAddr}))
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if user, password, _ := r.BasicAuth(); user != "u" || password != "secret/1" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		behind.ServeHTTP(w, r)
	}))
	defer front.Close()
	readOne(t, openMonitor(t, strings.Replace(front.URL, "//", "//u:secret%2F1@", 1)+"/nats/jsz"), everything)

	file := writeFile(t, filepath.Join(t.TempDir(), "file"), "secret/0")
	source := open(t, config.Source{Monitor: &config.Monitor{URL: front.URL + "/nats/", User: "u", Password: config.Secret{File: file}}})
	failsWith(t, source, 5*time.Second, "401")
	writeFile(t, file, "secret/1\n")
	readOne(t, source, everything)
}
