package source

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jetstream-exporter/jetstream-exporter/collector/config"
	"github.com/jetstream-exporter/jetstream-exporter/collector/snapshot"
	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab"
	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab/labtest"
)

// proxy passes a real server's replies through change.
func proxy(t *testing.T, server *natslab.Server, change func(w http.ResponseWriter, r *http.Request, body string)) string {
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, body, err := natslab.Get(server.MonitorURL() + r.URL.RequestURI())
		if err != nil {
			t.Error(err)
			return
		}
		change(w, r, body)
	}))
	t.Cleanup(front.Close)
	return front.URL
}

func write(w io.Writer, text string) { _, _ = io.WriteString(w, text) }

func TestMonitorURLForms(t *testing.T) {
	lab := labtest.Start(t, natslab.Options{})
	fill(t, labtest.JetStream(t, lab), "S", 1, 2)
	address := lab.Servers[0].MonitorAddr
	for _, form := range []string{"%s", " http://%s/ ", "HTTP://%s/varz", "http://%s/jsz?consumers=1", "u:secret@%s/healthz/"} {
		source := openMonitor(t, fmt.Sprintf(form, address))
		targets, err := source.Targets(t.Context())
		must(t, err)
		if want := "http://" + address; source.Name() != want || targets[0].Address() != want || !targets[0].Local() {
			t.Errorf("%s is named %s, at %s", form, source.Name(), targets[0].Address())
		}
		wantFilled(t, readOne(t, source, everything), "S", 2)
	}
	shallow := readOne(t, openMonitor(t, address), snapshot.Query{})
	if wantFilled(t, shallow, "S", 0); findStream(shallow, "S").Config != nil || shallow.Health.State != snapshot.HealthOK {
		t.Errorf("a read of streams alone gave %+v", shallow)
	}
}

func TestMonitorBadInput(t *testing.T) {
	lab := labtest.Start(t, natslab.Options{})
	fill(t, labtest.JetStream(t, lab), "S", 1, 2)
	server := lab.Servers[0]
	closed, err := lab.ReserveAddr()
	must(t, err)
	onJsz := func(answer func(w http.ResponseWriter, r *http.Request, body string)) string {
		return proxy(t, server, func(w http.ResponseWriter, r *http.Request, body string) {
			if r.URL.Path == "/jsz" {
				answer(w, r, body)
			} else {
				write(w, body)
			}
		})
	}
	replacing := func(from, to string) string {
		return onJsz(func(w http.ResponseWriter, _ *http.Request, body string) {
			write(w, strings.Replace(body, from, to, 1))
		})
	}
	// It holds every endpoint, so that however slow the machine the same one runs out of time.
	silent := proxy(t, server, func(_ http.ResponseWriter, r *http.Request, _ string) { <-r.Context().Done() })
	var cuts atomic.Int32
	for name, c := range map[string]struct{ url, want string }{
		"bad port":          {"http://u:secret@127.0.0.1:port", "malformed URL"},
		"slash in password": {"http://u:12/secret@" + closed, "percent-encode"},
		"a list":            {server.MonitorURL() + "," + server.MonitorURL(), "each server's URL by itself"},
		"no host":           {"http://", "malformed URL"},
		"nats scheme":       {"nats://u:secret@" + server.ClientAddr, "the scheme is nats"},
		"client port":       {server.ClientAddr, "NATS client port"},
		"refused":           {"u:secret@" + closed, "connection refused"},
		"https to http":     {"https://" + server.MonitorAddr, "HTTP response to HTTPS"},
		"wrong prefix":      {server.MonitorURL() + "/nats", "404"},
		"html":              {onJsz(func(w http.ResponseWriter, _ *http.Request, _ string) { write(w, "\n<html>") }), "HTML"},
		"500":               {onJsz(func(w http.ResponseWriter, _ *http.Request, _ string) { w.WriteHeader(http.StatusInternalServerError) }), "500"},
		"empty":             {onJsz(func(http.ResponseWriter, *http.Request, string) {}), "empty"},
		"other JSON":        {onJsz(func(w http.ResponseWriter, _ *http.Request, _ string) { write(w, "{}") }), "not what /jsz gives"},
		"nothing":           {silent, "no answer"},
		"redirect":          {onJsz(func(w http.ResponseWriter, r *http.Request, _ string) { http.Redirect(w, r, "/", http.StatusFound) }), "redirects"},
		"half": {onJsz(func(w http.ResponseWriter, _ *http.Request, body string) {
			w.Header().Set("Content-Length", fmt.Sprint(len(body)))
			write(w, body[:len(body)/2+int(cuts.Add(7))])
		}), "cut short"},
		"another run":     {replacing(`"server_id": "`, `"server_id": "X`), "server ID changed"},
		"account missing": {replacing(`"total": 1`+"\n}", `"total": 2}`), "fewer accounts"},
		"no last_seq":     {replacing(`"last_seq"`, `"other"`), "stream without"},
		"no delivered":    {replacing(`"delivered"`, `"other"`), "consumer without"},
	} {
		timeout := 10 * time.Second
		if name == "nothing" {
			timeout = 500 * time.Millisecond
		}
		t.Run(name, func(t *testing.T) { failsWith(t, openMonitor(t, c.url), timeout, c.want) })
	}
}

func TestDNSDiscovery(t *testing.T) {
	lab := labtest.Start(t, natslab.Options{})
	_, port, err := net.SplitHostPort(lab.Servers[0].MonitorAddr)
	must(t, err)
	var answer []string
	source := newMonitor(config.Monitor{URL: "dns+http://u:secret@nats.test:" + port}, func(_ context.Context, _, host string) (ips []netip.Addr, _ error) {
		if answer == nil {
			return nil, &net.DNSError{Name: host, IsNotFound: true}
		}
		for _, ip := range answer {
			ips = append(ips, netip.MustParseAddr(ip))
		}
		return ips, nil
	})
	defer source.Close()
	failsWith(t, source, time.Second, `no such host: "nats.test"`)
	for _, c := range []struct{ answer, want []string }{
		{[]string{"127.0.0.2", "::ffff:127.0.0.1", "127.0.0.1", "::1"}, []string{"127.0.0.1", "127.0.0.2"}},
		{[]string{"::1"}, []string{"::1"}},
		{[]string{"127.0.0.1"}, []string{"127.0.0.1"}},
	} {
		answer = c.answer
		targets, err := source.Targets(t.Context())
		must(t, err)
		if !slices.EqualFunc(targets, c.want, func(target Target, ip string) bool {
			return target.Address() == (&url.URL{Scheme: "http", Host: net.JoinHostPort(ip, port)}).String()
		}) {
			t.Errorf("%v gave %d targets, the first at %s", c.answer, len(targets), targets[0].Address())
		}
	}
	if read := readOne(t, source, everything); read.Server.Name != "n1" {
		t.Errorf("read %q", read.Server.Name)
	}
}

func TestHealthCheckNeverRepairs(t *testing.T) {
	for version, want := range map[string]string{
		"2.9.25": "js-server-only", "2.10.29": "js-server-only", "2.11.0-RC.1": "js-meta-only", "2.11.4": "js-meta-only",
		"2.11.5-RC.1": "js-meta-only", "2.11.5": "", "2.15.3": "", "custom": "js-enabled-only",
	} {
		if got := harmlessHealthOption(version); got != want {
			t.Errorf("%s: got %q, want %q", version, got, want)
		}
	}
}
