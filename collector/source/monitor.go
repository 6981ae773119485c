package source

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/jetstream-exporter/jetstream-exporter/collector/config"
	"github.com/jetstream-exporter/jetstream-exporter/collector/snapshot"
)

const dnsPrefix = "dns+"

// resolver is net.Resolver.LookupNetIP.
type resolver func(ctx context.Context, network, host string) ([]netip.Addr, error)

// monitor is one monitoring URL: a server, or with dnsPrefix one for each address of the host.
type monitor struct {
	cfg     config.Monitor
	name    string
	base    *url.URL
	err     error    // why the URL is of no use
	resolve resolver // nil without dnsPrefix

	mu      sync.Mutex
	targets map[string]*monitorTarget // by host and port
}

func newMonitor(cfg config.Monitor, resolve resolver) *monitor {
	m := &monitor{cfg: cfg}
	text, discover := strings.CutPrefix(strings.TrimSpace(cfg.URL), dnsPrefix)
	if m.base, m.err = parseURL(text, "http", "https"); m.err != nil {
		if strings.Contains(text, ",") {
			m.err = fmt.Errorf("%w; if this is a list, give each server's URL by itself", m.err)
		}
		m.name = redactMalformed(cfg.URL)
		return m
	}
	if user := m.base.User; user != nil {
		m.cfg.User = cmp.Or(cfg.User, user.Username())
		if !cfg.Password.IsSet() {
			m.cfg.Password.Value, _ = user.Password()
		}
	}
	m.base = &url.URL{Scheme: m.base.Scheme, Host: m.base.Host, Path: pathPrefix(m.base.Path)}
	m.name = m.base.String()
	if discover {
		m.name, m.resolve = dnsPrefix+m.name, resolve
	}
	return m
}

// pathPrefix drops a trailing slash, and an endpoint that was pasted with the URL.
func pathPrefix(pasted string) string {
	pasted = strings.TrimRight(pasted, "/")
	if dir, last := path.Split(pasted); slices.Contains([]string{"varz", "jsz", "healthz"}, last) {
		return strings.TrimRight(dir, "/")
	}
	return pasted
}

func (m *monitor) Name() string { return m.name }

func (m *monitor) Targets(ctx context.Context) ([]Target, error) {
	hosts, err := m.hosts(ctx)
	if err != nil {
		return nil, err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	gone := m.targets
	m.targets = make(map[string]*monitorTarget, len(hosts))
	targets := make([]Target, 0, len(hosts))
	for _, host := range hosts {
		target := gone[host]
		if target == nil {
			target = newMonitorTarget(m.cfg, *m.base, host)
		}
		delete(gone, host)
		m.targets[host] = target
		targets = append(targets, target)
	}
	for _, target := range gone {
		target.client.CloseIdleConnections()
	}
	return targets, nil
}

func (m *monitor) hosts(ctx context.Context) (hosts []string, err error) {
	if m.err != nil {
		return nil, m.err
	}
	if m.resolve == nil {
		return []string{m.base.Host}, nil
	}
	ips, err := m.resolve(ctx, "ip", m.base.Hostname())
	if err != nil {
		return nil, cause(err)
	}
	if len(ips) == 0 {
		return nil, fmt.Errorf("%q has no address", m.base.Hostname())
	}
	// A dual-stack server has an address of each family, and is still one server.
	hasIPv4 := slices.ContainsFunc(ips, func(ip netip.Addr) bool { return ip.Unmap().Is4() })
	for _, ip := range ips {
		if ip = ip.Unmap(); ip.Is4() == hasIPv4 {
			hosts = append(hosts, strings.TrimSuffix(net.JoinHostPort(ip.String(), m.base.Port()), ":"))
		}
	}
	slices.Sort(hosts)
	return slices.Compact(hosts), nil
}

// Advisories are not to be had from a monitoring port.
func (m *monitor) Advisories() map[snapshot.Advisory]uint64 { return nil }

func (m *monitor) Close() {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, target := range m.targets {
		target.client.CloseIdleConnections()
	}
}
