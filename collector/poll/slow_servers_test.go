package poll

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-kit/log"

	"github.com/jetstream-exporter/jetstream-exporter/collector/config"
	"github.com/jetstream-exporter/jetstream-exporter/collector/report"
	"github.com/jetstream-exporter/jetstream-exporter/collector/snapshot"
	"github.com/jetstream-exporter/jetstream-exporter/collector/source"
)

// altered changes what a server says, or fails its read.
type altered struct {
	*fakeServer
	alter func(*snapshot.Snapshot) error
}

func (a *altered) Read(ctx context.Context, q snapshot.Query) (*snapshot.Snapshot, error) {
	snap, err := a.fakeServer.Read(ctx, q)
	if err == nil {
		err = a.alter(snap)
	}
	return snap, err
}

func pollerOf(cfg *config.Config, targets ...source.Target) *Poller {
	p := New(cfg, "", log.NewNopLogger())
	p.Open = func(config.Source, log.Logger) source.Source { return &fakeSource{targets: targets} }
	return p
}

func defaults() *config.Config {
	return &config.Config{Sources: []config.Source{{}}, PollInterval: 15 * time.Second, Timeout: 10 * time.Second, KeepLosses: time.Hour, RetireAfter: time.Hour}
}

func TestAMirrorIsNotJudgedAgainstAnOldReadOfItsOrigin(t *testing.T) {
	for _, took := range []time.Duration{2, 3, 4, 5, 6, 8} {
		synctest.Test(t, func(t *testing.T) {
			hub := &fakeServer{name: "hub", last: 100, took: took * time.Second, streamsTook: 50 * time.Millisecond}
			leaf := &fakeServer{name: "leaf", last: 100}
			p := pollerOf(defaults(),
				&altered{hub, func(s *snapshot.Snapshot) error { s.JetStream.Domain = "hub"; return nil }},
				&altered{leaf, func(s *snapshot.Snapshot) error {
					st := &s.Accounts[0].Streams[0]
					st.Config.Origins = []snapshot.Origin{{Name: "ORDERS", API: "$JS.hub.API", Mirror: true}}
					st.Links = []snapshot.Link{{Name: "ORDERS", API: "$JS.hub.API", Mirror: true}}
					return nil
				}})
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			go p.Run(ctx)
			for range 200 {
				time.Sleep(7300 * time.Millisecond)
				hub.set(func() { hub.last++ })
				leaf.set(func() { leaf.last++ })
			}
			for _, f := range p.Latest().Findings {
				t.Errorf("consumer read of %d s: %s: %s", took, f.Invariant, f.Evidence.Summary)
			}
		})
	}
}

func TestStreamsAreJudgedWhileConsumersCannotBeRead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a := &fakeServer{name: "a", last: 100, took: 100 * time.Millisecond}
		var refuse atomic.Bool
		p := pollerOf(defaults(), &altered{a, func(s *snapshot.Snapshot) error {
			if s.Query.Consumers && refuse.Load() {
				return errors.New("too large")
			}
			return nil
		}})
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		go p.Run(ctx)
		time.Sleep(5 * time.Second)
		refuse.Store(true)
		time.Sleep(30 * time.Second)
		a.set(func() { a.last, a.deepReads = 0, 0 })
		time.Sleep(10 * time.Minute)
		if len(p.Latest().Findings) == 0 {
			a.set(func() { t.Errorf("no stream_reset in 10 minutes; %d reads of consumers", a.deepReads) })
		}
	})
}

func TestALookEndsOnAHungStore(t *testing.T) {
	dir := t.TempDir()
	if err := syscall.Mkfifo(filepath.Join(dir, fmt.Sprintf(".jetstream-exporter-probe-%d", os.Getuid())), 0o600); err != nil {
		t.Fatal(err)
	}
	cfg := defaults()
	cfg.Timeout, cfg.Stores.Paths = 300*time.Millisecond, []config.StorePath{{Path: dir}}
	ctx, cancel := context.WithTimeout(t.Context(), 8*time.Second)
	defer cancel()
	found := pollerOf(cfg, &fakeServer{name: "a", last: 1}).Look(ctx)
	if ctx.Err() != nil || found.Stores[0].Errors[report.Hung] == "" {
		t.Errorf("want an end before the context's, and a hung store; got %+v", found.Stores)
	}
}

func TestStreamsArePacedByTheWorkThatTheyCost(t *testing.T) {
	for name, c := range map[string]struct {
		took    time.Duration
		account snapshot.Account
		want    time.Duration
	}{
		"a distant server":        {400 * time.Millisecond, snapshot.Account{}, 2 * time.Second},
		"a server with very many": {400 * time.Millisecond, snapshot.Account{Streams: make([]snapshot.Stream, manyStreams)}, 4 * time.Second},
		"a wait for a leader":     {4 * time.Second, snapshot.Account{Silent: []string{"LEADERLESS"}}, 2 * time.Second},
	} {
		synctest.Test(t, func(t *testing.T) {
			p := pollerOf(defaults(), &altered{&fakeServer{name: "a", streamsTook: c.took}, func(s *snapshot.Snapshot) error {
				s.Accounts = append(s.Accounts, c.account)
				return nil
			}})
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			go p.Run(ctx)
			time.Sleep(time.Minute)
			if got := p.Latest().Polls[0].Streams.Interval.Round(time.Second); got != c.want {
				t.Errorf("%s: streams are read every %s, want %s", name, got, c.want)
			}
		})
	}
}

func TestConsumersAreJudgedThoughTheLeaderAlwaysAnswersFirst(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var targets []source.Target
		names := []string{"leader", "follower"}
		for i, name := range names {
			server := &fakeServer{name: name, last: 100, position: 150, consumers: 1, took: time.Duration(i) * 10 * time.Millisecond}
			targets = append(targets, &altered{server, func(s *snapshot.Snapshot) error {
				s.Server.Start, s.Server.Cluster, s.JetStream.Clustered = 1, "east", true
				s.JetStream.Meta = snapshot.Meta{Leader: "leader", Size: 2}
				stream := &s.Accounts[0].Streams[0]
				stream.Leader, stream.Peers = "leader", []snapshot.Peer{{Name: names[1-i], Current: true}}
				for c := range stream.Consumers {
					stream.Consumers[c].Leader, stream.Consumers[c].Peers = "leader", 1
				}
				return nil
			}})
		}
		cfg := defaults()
		cfg.PollInterval = 250 * time.Millisecond
		p := pollerOf(cfg, targets...)
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		go p.Run(ctx)
		if time.Sleep(3 * time.Second); len(p.Latest().Findings) != 1 {
			t.Errorf("found %+v", p.Latest().Findings)
		}
	})
}
