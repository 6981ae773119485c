package natslab

import (
	"errors"
	"fmt"
	"net/url"
)

// addConfig appends to the config of each of the lab's servers.
func (l *Lab) addConfig(text func(*Server) string) {
	inner := l.options.Config
	l.options.Config = func(s *Server, config string) string {
		if config += text(s); inner != nil {
			config = inner(s, config)
		}
		return config
	}
}

// reserveForEach reserves one more address for each server, by its Index.
func (l *Lab) reserveForEach() (addrs []string, err error) {
	for range l.Servers {
		addr, err := l.ReserveAddr()
		if err != nil {
			return nil, err
		}
		addrs = append(addrs, addr)
	}
	return addrs, nil
}

// StartSupercluster joins clusters that New has laid out by gateways, and starts them as one JetStream system.
func StartSupercluster(clusters ...*Lab) error {
	var remotes string
	var servers []*Server
	for _, cluster := range clusters {
		addrs, err := cluster.reserveForEach()
		if err != nil {
			return err
		}
		remotes += fmt.Sprintf("    {name: %q, urls: [", cluster.options.Name)
		for _, addr := range addrs {
			remotes += fmt.Sprintf("\"nats://%s\", ", addr)
		}
		remotes += "]}\n"
		cluster.addConfig(func(s *Server) string {
			return fmt.Sprintf("gateway {\n  name: %q\n  listen: %q\n  gateways: [\n%s  ]\n}\n", cluster.options.Name, addrs[s.Index], remotes)
		})
		servers = append(servers, cluster.Servers...)
	}
	for _, cluster := range clusters {
		if err := cluster.startServers(); err != nil {
			return err
		}
	}
	return WaitMetaLeader(servers...)
}

// StartLeaf starts two labs that New has laid out, with leaf connected to hub in both of the
// DefaultAccounts. Give each its own domain in Options.JetStream.
func StartLeaf(hub, leaf *Lab) error {
	addrs, err := hub.reserveForEach()
	if err != nil {
		return err
	}
	hub.addConfig(func(s *Server) string { return fmt.Sprintf("leafnodes { listen: %q }\n", addrs[s.Index]) })
	remote := func(account string, user User) string {
		u := url.URL{Scheme: "nats", User: url.UserPassword(user.Name, user.Password), Host: addrs[0]}
		return fmt.Sprintf("{account: %q, url: %q}", account, u.String())
	}
	leaf.addConfig(func(*Server) string {
		return fmt.Sprintf("leafnodes { remotes: [%s, %s] }\n", remote(AppAccount, AppUser), remote(SystemAccount, SystemUser))
	})
	if err := errors.Join(hub.Start(), leaf.Start()); err != nil {
		return err
	}
	return Eventually(Patience, func() error {
		varz, _, err := getJSON[struct{ Leafnodes int }](hub.Servers[0], "/varz")
		if want := 2 * len(leaf.Servers); err == nil && varz.Leafnodes < want {
			err = fmt.Errorf("the hub has %d leaf connections, want %d", varz.Leafnodes, want)
		}
		return err
	})
}
