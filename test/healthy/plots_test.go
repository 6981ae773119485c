package healthy

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab"
	"github.com/jetstream-exporter/jetstream-exporter/test/healthy/rig"
)

// A plot is what the operator does to a lab while the scenarios work in it.
type plot struct {
	name    string
	servers int
	cast    []scenario
	// fromOlder starts the lab on an earlier version.
	fromOlder bool
	acts      []func(*stage)
}

func plots(version string) []plot {
	stop, kill := outage((*natslab.Lab).Stop, false), outage((*natslab.Lab).Kill, true)
	if !natslab.AtLeast(version, "2.10") { // where kill -9 really undoes deletes and acknowledgements
		kill = outage((*natslab.Lab).Stop, true)
	}
	// Before 2.12 it can leave a cluster's replicas apart. The chaos run covers that.
	killCluster := kill
	if !natslab.AtLeast(version, "2.12") {
		killCluster = outage((*natslab.Lab).Stop, true)
	}
	everyday := append(slices.Clone(everydayScenarios), replication)
	// A cluster's mirrors and sources take most of a minute to resume after an outage.
	noCopies := slices.Concat(everydayScenarios, streamScenarios, consumerScenarios, outageScenarios)
	all := slices.Concat(noCopies, []scenario{replication}, copyScenarios)

	standalone := plot{name: "standalone", servers: 1, cast: all, acts: []func(*stage){stop, kill}}
	lameDuck := rolling((*natslab.Server).LameDuck)
	if !slow {
		return []plot{
			{name: "cluster", servers: 3, cast: noCopies, acts: []func(*stage){stop}},
			{name: "rolling", servers: 3, cast: everyday, acts: []func(*stage){stepDown, lameDuck}},
			standalone,
		}
	}
	return []plot{
		{name: "cluster", servers: 3, cast: all, acts: []func(*stage){stepDown, lameDuck, stop, killCluster}},
		standalone,
		{name: "rolling_upgrade", servers: 3, cast: everyday, fromOlder: true, acts: []func(*stage){upgrade}},
		{name: "upgrade", servers: 1, cast: everyday, fromOlder: true, acts: []func(*stage){upgrade}},
		{name: "peer_removal", servers: 4, cast: everyday, acts: []func(*stage){rolling((*natslab.Server).Stop), removeReplicas, removeServer}},
	}
}

// options lays out the plot's lab. An upgrade starts from the selected version before this one, so the first has none.
func (p plot) options(version string) (options natslab.Options, possible bool) {
	if p.fromOlder {
		i := slices.Index(selected.Versions, version)
		if i == 0 {
			return options, false
		}
		version = selected.Versions[i-1]
	}
	return natslab.Options{Version: version, Servers: p.servers}, true
}

// downtime is how long an outage lasts, at least.
const downtime = 1500 * time.Millisecond

// outage ends all servers at once and starts them again. If unwatched, the exporter goes with them.
func outage(end func(*natslab.Lab) error, unwatched bool) func(*stage) {
	return func(st *stage) {
		if unwatched {
			time.Sleep(rig.LedgerDelay) // or the last round's deletes would be taken for losses of the outage
		}
		st.all(func(s *scene) { s.play(s.beforeOutage) })
		st.all(func(s *scene) { s.play(s.lastWords) })
		st.must(end(st.lab))
		if unwatched {
			st.killExporters()
		}
		time.Sleep(downtime)
		st.must(st.lab.Each((*natslab.Server).Start))
		if unwatched {
			st.startExporters()
		}
		st.must(st.lab.WaitSettled())
		st.all(func(s *scene) { s.play(s.afterOutage) })
	}
}

// rolling restarts one server after another under traffic, and the exporter halfway.
func rolling(end func(*natslab.Server) error) func(*stage) {
	return func(st *stage) {
		st.underTraffic(func() {
			for i, server := range st.lab.Servers {
				pid := server.PID()
				st.must(end(server))
				if i == len(st.lab.Servers)/2 {
					st.killExporters()
					st.startExporters()
				}
				st.must(server.Start())
				if server.PID() == pid {
					st.t.Fatalf("%s did not restart", server.Name)
				}
				st.must(st.lab.WaitSettled())
			}
		})
	}
}

func upgrade(st *stage) {
	rolling(func(server *natslab.Server) error {
		server.Version = st.version
		return server.LameDuck()
	})(st)
	if got := st.client.JS.Conn().ConnectedServerVersion(); got != st.version {
		st.t.Fatalf("the server is at version %s, want %s", got, st.version)
	}
}

// stepDown changes the leader of the meta group, and of every replicated stream and lasting consumer.
func stepDown(st *stage) {
	st.underTraffic(func() {
		st.must(st.client.Do(func(ctx context.Context) error { return st.client.SystemAPI(ctx, "META.LEADER.STEPDOWN", "") }))
		for name, stream := range st.streams() {
			st.depose("STREAM.LEADER.STEPDOWN."+name, stream.Cluster)
			for _, consumer := range stream.Consumers {
				if consumer.Config.Durable != "" && consumer.Config.InactiveThreshold == 0 { // any other may expire before its turn
					st.depose("CONSUMER.LEADER.STEPDOWN."+name+"."+consumer.Name, consumer.Cluster)
				}
			}
		}
		st.must(st.lab.WaitSettled())
	})
}

func (st *stage) depose(subject string, group *jetstream.ClusterInfo) {
	if group != nil && len(group.Replicas) > 0 {
		st.must(st.client.Do(func(ctx context.Context) error { return st.client.API(ctx, subject, "") }))
	}
}

// removeReplicas takes each stream off its leader, so that the spare server has to copy it.
func removeReplicas(st *stage) {
	st.underTraffic(func() {
		for name, stream := range st.streams() {
			if stream.Config.Replicas < 2 {
				st.t.Fatalf("stream %s is not replicated", name)
			}
			var leader *natslab.Server
			st.must(natslab.Eventually(natslab.Patience, func() (err error) { leader, err = st.lab.Leader(name); return err }))
			const peerNotMember = 10040
			st.must(st.client.DoUnrepeatable(func(ctx context.Context) error {
				return st.client.API(ctx, "STREAM.PEER.REMOVE."+name, fmt.Sprintf(`{"peer":%q}`, leader.Name))
			}, peerNotMember))
			st.must(natslab.Eventually(natslab.Patience, func() error {
				if _, err := leader.Stream(name); !errors.Is(err, natslab.ErrNotListed) {
					return fmt.Errorf("%s still holds %s: %w", leader.Name, name, err)
				}
				return nil
			}))
		}
		st.must(st.lab.WaitSettled())
	})
}

// removeServer takes a running server out of the meta group, which makes it turn JetStream off, and then stops it.
func removeServer(st *stage) {
	leaving := st.lab.Servers[len(st.lab.Servers)-1]
	st.underTraffic(func() {
		request := fmt.Sprintf(`{"peer":%q}`, leaving.Name)
		st.must(natslab.Eventually(natslab.Patience, func() error {
			// A meta leader that removes itself may not answer.
			refusal := st.client.Once(func(ctx context.Context) error { return st.client.SystemAPI(ctx, "SERVER.REMOVE", request) })
			time.Sleep(2 * rig.PollInterval)
			if jsz, err := leaving.Jsz(); err != nil || !jsz.Disabled {
				return errors.Join(fmt.Errorf("%s still runs JetStream", leaving.Name), refusal, err)
			}
			return nil
		}))
		time.Sleep(holdPolls * rig.PollInterval) // its consumers are no longer polled
		st.must(leaving.Stop())
		st.must(st.lab.WaitSettled())
	})
}
