package natslab

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

const (
	// Patience is how long the lab waits for a server, elections on a busy machine included.
	Patience   = 60 * time.Second
	retryPause = 50 * time.Millisecond
)

// Eventually calls try until it succeeds, and returns its last error if it has not by the timeout.
func Eventually(timeout time.Duration, try func() error) error {
	deadline := time.Now().Add(timeout)
	for {
		err := try()
		if err == nil {
			return nil
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("after %s: %w", timeout, err)
		}
		time.Sleep(retryPause)
	}
}

// waitRoutes waits until each server has all its routes. Two that dial each other at
// once can both hang up, and a meta leader needs no route between its followers.
func (l *Lab) waitRoutes() error {
	if len(l.Servers) == 1 {
		return nil
	}
	return l.Each(func(s *Server) error {
		want := len(l.Servers) - 1
		if AtLeast(s.Version, "2.10") {
			want *= 4 // a pool of three, and the system account's
		}
		return Eventually(Patience, func() error {
			routes, err := s.routes()
			if err == nil && routes != want {
				err = fmt.Errorf("%s has %d routes, want %d", s.Name, routes, want)
			}
			return err
		})
	})
}

// WaitReady waits until the servers that are awake follow one meta leader, which
// finds them all current. A standalone server is ready once it has started.
func (l *Lab) WaitReady() error {
	if len(l.Servers) == 1 {
		return nil
	}
	return WaitMetaLeader(l.Awake()...)
}

// WaitMetaLeader is WaitReady for servers of several labs that form one system.
func WaitMetaLeader(servers ...*Server) error {
	return Eventually(Patience, func() error {
		meta := group{}
		for _, s := range servers {
			jsz, _, err := getJSON[Jsz](s, "/jsz")
			if err != nil {
				return err
			}
			meta[s.Name] = jsz.Meta
		}
		if err := meta.settled(); err != nil {
			return fmt.Errorf("meta group: %w", err)
		}
		return nil
	})
}

// WaitSettled is WaitReady, and then the same for every stream and consumer that is listed.
func (l *Lab) WaitSettled() error {
	if err := l.WaitReady(); err != nil || len(l.Servers) == 1 {
		return err
	}
	return Eventually(Patience, func() error {
		groups, err := l.groups()
		for name, g := range groups {
			if err := g.settled(); err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
		}
		return err
	})
}

// group is what each member, by name, says of one Raft group.
type group map[string]*jetstream.ClusterInfo

func (l *Lab) groups() (map[string]group, error) {
	groups := map[string]group{}
	for _, s := range l.Awake() {
		jsz, err := s.Jsz()
		if err != nil {
			return nil, err
		}
		add := func(name string, view *jetstream.ClusterInfo) {
			if groups[name] == nil {
				groups[name] = group{}
			}
			groups[name][s.Name] = view
		}
		for _, account := range jsz.Accounts {
			for _, stream := range account.Streams {
				path := account.ID + "/" + stream.Name
				add(path, stream.Cluster)
				for _, consumer := range stream.Consumers {
					add(path+"/"+consumer.Name, consumer.Cluster)
				}
			}
		}
	}
	return groups, nil
}

func (g group) settled() error {
	var leader string
	for member, view := range g {
		if view == nil || view.Leader == "" {
			return fmt.Errorf("%s knows no leader", member)
		}
		if leader != "" && view.Leader != leader {
			return fmt.Errorf("both %s and %s are named leader", leader, view.Leader)
		}
		leader = view.Leader
	}
	if g[leader] == nil {
		return errors.New("the leader is not among the servers that answer")
	}
	for member := range g {
		current := func(peer *jetstream.PeerInfo) bool { return peer.Name == member && peer.Current && !peer.Offline }
		if member != leader && !slices.ContainsFunc(g[leader].Replicas, current) {
			return fmt.Errorf("%s is not current", member)
		}
	}
	return nil
}
