//go:build slow

package source

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/jetstream-exporter/jetstream-exporter/collector/config"
	"github.com/jetstream-exporter/jetstream-exporter/collector/snapshot"
	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab"
	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab/labtest"
)

func TestEveryVersion(t *testing.T) {
	for _, version := range natslab.AllVersions {
		t.Run(version, func(t *testing.T) {
			t.Parallel()
			t.Run("standalone", func(t *testing.T) { sourcesAgree(t, version, 1) })
			t.Run("cluster", func(t *testing.T) { sourcesAgree(t, version, 3) })
			t.Run("some accounts", func(t *testing.T) { onlySomeAccounts(t, version) })
		})
	}
}

func TestOldVersionTraps(t *testing.T) {
	t.Parallel()
	t.Run("unsorted accounts", func(t *testing.T) { manyAccounts(t, "2.10.22") })
	t.Run("offline assets", func(t *testing.T) { offlineAssetsAreSilent(t, "2.10.22") })
}

func TestBrokenConsumerPaging(t *testing.T) {
	t.Parallel()
	lab := labtest.Start(t, natslab.Options{Version: "2.10.22", Servers: 3, Accounts: documentedUsers(t)})
	js := patientClient(t, lab)
	stream := fill(t, js, "S", 3, 0)
	for i := range 600 { // the old way, which leaves config.name empty
		body := fmt.Appendf(nil, `{"stream_name":"S","config":{"durable_name":"c%d","ack_policy":"explicit","num_replicas":1,"mem_storage":true}}`, i)
		_, err := js.Conn().Request(fmt.Sprint("$JS.API.CONSUMER.DURABLE.CREATE.S.c", i), body, natslab.Patience)
		must(t, err)
	}
	listed := map[string]bool{}
	for info := range stream.ListConsumers(t.Context()).Info() {
		listed[info.Name] = true
	}
	if len(listed) == 600 {
		t.Fatal("the server's own pages skip nothing, so this test shows nothing")
	}
	wantFilled(t, readOne(t, openNATS(t, config.NATS{URL: lab.URL(documentedAppUser)}), everything), "S", 600)
}

// A server whose JetStream has shut down must be reported, unlike one that never had it.
func TestJetStreamShutDown(t *testing.T) {
	t.Parallel()
	lab := labtest.Start(t, natslab.Options{Servers: 3})
	system, err := lab.Connect(natslab.SystemUser)
	must(t, err)
	// A leader that removes itself may step down before it replies.
	victim := lab.Servers[0]
	jsz, err := victim.Jsz()
	if must(t, err); jsz.Meta.Leader == victim.Name {
		victim = lab.Servers[1]
	}
	ctx, cancel := context.WithTimeout(t.Context(), natslab.Patience)
	defer cancel()
	eventually(t, func() error { // it is refused while a server is still being added
		_, err := natslab.Request(ctx, system, "$JS.API.SERVER.REMOVE", fmt.Sprintf(`{"peer":%q}`, victim.Name))
		return err
	})
	disabled := func(read *snapshot.Snapshot) bool {
		return read.Server.Name == victim.Name && read.JetStream.Disabled && read.Health.State == snapshot.HealthFailing
	}
	for _, cfg := range []config.Source{
		{Monitor: &config.Monitor{URL: victim.MonitorURL()}}, {NATS: &config.NATS{URL: lab.URL(natslab.SystemUser)}},
	} {
		source := open(t, cfg)
		eventually(t, func() error {
			reads, err := readAll(source, 10*time.Second, everything)
			if err == nil && !slices.ContainsFunc(reads, disabled) {
				err = fmt.Errorf("%s: the first of %d is %+v", source.Name(), len(reads), reads[0])
			}
			return err
		})
	}
}
