package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/jetstream-exporter/jetstream-exporter/collector/config"
	"github.com/jetstream-exporter/jetstream-exporter/collector/snapshot"
	"github.com/jetstream-exporter/jetstream-exporter/collector/source/wire"
)

// monitorTarget is one server's monitoring port.
type monitorTarget struct {
	cfg    config.Monitor
	base   url.URL
	host   string // as the user named it, for the Host header
	client *http.Client
	reader serverReader
}

// newMonitorTarget reaches base at address, which differs from its host after DNS discovery.
func newMonitorTarget(cfg config.Monitor, base url.URL, address string) *monitorTarget {
	cfg.TLS.ServerName = cmp.Or(cfg.TLS.ServerName, base.Hostname())
	t := &monitorTarget{cfg: cfg, base: base, host: base.Host}
	t.base.Host = address
	t.client = &http.Client{
		Transport: &http.Transport{
			DialContext:            dialHTTP,
			DialTLSContext:         dialHTTPS(cfg.TLS),
			ReadBufferSize:         128 << 10,
			MaxResponseHeaderBytes: 64 << 10,
			IdleConnTimeout:        time.Minute,
		},
		// A redirect leads to a login page or to another server, and neither is this one.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	return t
}

func (t *monitorTarget) Address() string { return t.base.String() }

func (t *monitorTarget) Local() bool { return isLoopback(t.base.Hostname()) }

func (t *monitorTarget) Read(ctx context.Context, query snapshot.Query) (*snapshot.Snapshot, error) {
	return settled(func() (*snapshot.Snapshot, error) { return t.reader.read(ctx, t, query) })
}

func (t *monitorTarget) packing() wire.Packing { return wire.Bare }

func (t *monitorTarget) varz(ctx context.Context, decode decodeFunc) error {
	return t.get(ctx, "/varz", nil, decode)
}

func (t *monitorTarget) healthz(ctx context.Context, option string, decode decodeFunc) error {
	parameters := url.Values{}
	if option != "" {
		parameters.Set(option, "true")
	}
	return t.get(ctx, "/healthz", parameters, decode)
}

func (t *monitorTarget) jsz(ctx context.Context, request jszRequest, decode decodeFunc) error {
	parameters := url.Values{
		"streams":   {"true"},
		"config":    {strconv.FormatBool(request.config)},
		"consumers": {strconv.FormatBool(request.consumers)},
		"raft":      {strconv.FormatBool(request.raft)},
	}
	if account, offset, limit := request.page.selection(); account != "" {
		parameters.Set("acc", account)
	} else {
		parameters.Set("accounts", "true")
		parameters.Set("offset", strconv.Itoa(offset))
		parameters.Set("limit", strconv.Itoa(limit))
	}
	return t.get(ctx, "/jsz", parameters, decode)
}

func (t *monitorTarget) get(ctx context.Context, endpoint string, parameters url.Values, decode decodeFunc) error {
	if err := t.exchange(ctx, endpoint, parameters, decode); err != nil {
		return fmt.Errorf("%s: %w", endpoint, httpCause(cmp.Or(ctx.Err(), err)))
	}
	return nil
}

func (t *monitorTarget) exchange(ctx context.Context, endpoint string, parameters url.Values, decode decodeFunc) error {
	address := t.base
	address.Path, address.RawQuery = address.Path+endpoint, parameters.Encode()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return err
	}
	request.Host = t.host
	request.Header.Set("User-Agent", clientName)
	if t.cfg.User != "" || t.cfg.Password.IsSet() {
		password, err := t.cfg.Password.Read()
		if err != nil {
			return fmt.Errorf("password file: %w", err)
		}
		request.SetBasicAuth(t.cfg.User, password)
	}
	reply, err := t.client.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = reply.Body.Close() }()
	if reply.StatusCode == http.StatusOK {
		return decode(reply.Body)
	}
	// An unhealthy server has answered too, if the body is its own and not a proxy's.
	if endpoint == "/healthz" && reply.StatusCode >= 500 && decode(reply.Body) == nil {
		return nil
	}
	return statusError(reply.StatusCode)
}

const clientName = "jetstream-exporter"

func statusError(code int) error {
	var hint string
	switch {
	case code == http.StatusUnauthorized || code == http.StatusForbidden:
		hint = ": check the user and the password"
	case code == http.StatusNotFound:
		hint = ": check the port and the path prefix"
	case code == http.StatusBadRequest:
		hint = ": check whether the port expects https"
	case code/100 == 3:
		hint = ": redirects are not followed"
	}
	return fmt.Errorf("HTTP status %d %s%s", code, http.StatusText(code), hint)
}

var errNotHTTP = errors.New("the port does not speak HTTP: it may be the NATS client port (4222), not the monitoring port (8222)")

// httpCause is cause for net/http, which quotes the first bytes of a reply that is not HTTP.
func httpCause(err error) error {
	switch text := err.Error(); {
	case strings.Contains(text, "malformed HTTP"), strings.Contains(text, "malformed MIME"):
		return errNotHTTP
	case strings.Contains(text, "server closed idle connection"):
		return errHungUp
	}
	return cause(err)
}
