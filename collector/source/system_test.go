package source

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jetstream-exporter/jetstream-exporter/collector/config"
	"github.com/jetstream-exporter/jetstream-exporter/collector/snapshot"
	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab"
	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab/labtest"
)

func readTarget(target Target, timeout time.Duration) (*snapshot.Snapshot, error) {
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	return target.Read(ctx, everything)
}

func TestServersJoinFreezeRestartAndLeave(t *testing.T) {
	t.Parallel()
	lab := labtest.New(t, natslab.Options{Servers: 3})
	n1, n2, n3 := lab.Servers[0], lab.Servers[1], lab.Servers[2]
	source := openNATS(t, config.NATS{URL: n1.URL(natslab.SystemUser)})
	failsWith(t, source, 5*time.Second, "no server accepts")
	must(t, errors.Join(n1.Start(), n2.Start()))
	waitTargets(t, source, "n1", "n2")
	must(t, lab.Start()) // n3, and then the routes: one that has carried a ping may yet be closed as a duplicate
	targets := waitTargets(t, source, "n1", "n2", "n3")
	before, err := readTarget(targets[2], 10*time.Second)
	must(t, err)

	// A read that hangs on a frozen server holds up no other, and passes to the server's next run.
	must(t, n3.Freeze())
	hanging := make(chan *snapshot.Snapshot, 1)
	go func() {
		read, err := readTarget(targets[2], time.Minute)
		if err != nil {
			t.Error(err)
		}
		hanging <- read
	}()
	waitTargets(t, source, "n1", "n2", "n3")
	_, err = readTarget(targets[1], 10*time.Second)
	must(t, err)
	if len(hanging) > 0 {
		t.Fatal("a frozen server answered")
	}
	must(t, errors.Join(n3.Kill(), n3.Start()))
	if after := <-hanging; after == nil || after.Server.ID == before.Server.ID || after.Server.Name != "n3" {
		t.Fatalf("after the restart: %+v", after)
	}

	// The one URL leads to a frozen server, and a read goes on through another.
	// That may be n3, which must have its route to n2 back.
	waitTargets(t, openNATS(t, config.NATS{URL: n3.URL(natslab.SystemUser)}), "n1", "n2", "n3")
	must(t, n1.Freeze())
	_, err = readTarget(targets[1], 20*time.Second)
	must(t, err)
	must(t, n1.Kill())
	eventually(t, func() error {
		if _, err := readTarget(targets[0], time.Second); !errors.Is(err, errServerGone) {
			return fmt.Errorf("a dead server gave %w", err)
		}
		return nil
	})
	waitTargets(t, source, "n2", "n3")
}

func TestUnnamedServerKeepsItsAddress(t *testing.T) {
	t.Parallel()
	lab := labtest.Start(t, natslab.Options{Unnamed: true})
	server := lab.Servers[0]
	eachSource(t, lab, func(t *testing.T, source Source) {
		before := readOne(t, source, everything)
		targets, err := source.Targets(t.Context())
		must(t, err)
		must(t, errors.Join(server.Kill(), server.Start()))
		began := time.Now()
		works(t, source)
		t.Logf("readable %v after the restart", time.Since(began))
		waitTargets(t, source, targets[0].Address())
		if after := readOne(t, source, everything); after.Server.ID == before.Server.ID || after.Server.Name != after.Server.ID {
			t.Errorf("the server was %+v and is %+v", before.Server, after.Server)
		}
	})
	waitTargets(t, openNATS(t, config.NATS{URL: lab.URL(natslab.SystemUser)}), server.ClientAddr)
}

func TestTwoServersOfOneNameAreNeverMixed(t *testing.T) {
	var target systemTarget
	target.heard("A", 1)
	for round := uint64(2); round < 5; round++ {
		target.heard("B", round)
		target.heard("A", round)
	}
	if target.run.id != "A" || target.sharedUntil.IsZero() {
		t.Errorf("with both answering, it reads %s, shared until %v", target.run.id, target.sharedUntil)
	}
	target.heard("B", 5)
	if target.heard("B", 6); target.run.id != "B" {
		t.Error("B did not take over from A, which had gone")
	}
}

func TestSupercluster(t *testing.T) {
	t.Parallel()
	east, west := labtest.New(t, natslab.Options{Name: "east", Servers: 2}), labtest.New(t, natslab.Options{Name: "west", Servers: 2})
	must(t, natslab.StartSupercluster(east, west))
	fill(t, labtest.JetStream(t, west), "S", 2, 1)
	targets := waitTargets(t, openNATS(t, config.NATS{URL: east.URL(natslab.SystemUser)}), "east1", "east2", "west1", "west2")
	far, err := readTarget(targets[3], 10*time.Second)
	must(t, err)
	if far.Server.Cluster != "west" || !slices.Contains(far.Server.Gateways, "east") || far.JetStream.Meta.Size != 4 || findStream(far, "S") == nil {
		t.Errorf("west2 is %+v", far)
	}
	view := readOne(t, openNATS(t, config.NATS{URL: east.URL(natslab.AppUser)}), everything)
	if wantFilled(t, view, "S", 1); view.Server.Cluster != "west" {
		t.Errorf("the streams are said to be in %q", view.Server.Cluster)
	}
}

func TestLeafWithItsOwnDomain(t *testing.T) {
	t.Parallel()
	hub := labtest.New(t, natslab.Options{Name: "hub", JetStream: "domain: hub", Accounts: strings.Replace(documentedUsers(t),
		"{user: app,", `{user: edge, password: secret, permissions: {publish: ["$JS.edge.API.>", "$SYS.REQ.USER.INFO"]}}, {user: app,`, 1)})
	leaf := labtest.New(t, natslab.Options{Name: "leaf", JetStream: "domain: edge"})
	must(t, natslab.StartLeaf(hub, leaf))
	atHub, atLeaf := labtest.JetStream(t, hub), labtest.JetStream(t, leaf)
	fill(t, atLeaf, "S", 1, 2)
	fill(t, atHub, "H", 1, 1)

	waitTargets(t, openNATS(t, config.NATS{URL: hub.URL(documentedSystemUser)}), "hub1", "leaf1")
	near := openNATS(t, config.NATS{URL: hub.URL(documentedAppUser), Domain: "hub"})
	far := openNATS(t, config.NATS{URL: hub.URL(natslab.User{Name: "edge", Password: "secret"}), Domain: "edge"})
	read := readOne(t, far, everything)
	if wantFilled(t, read, "S", 2); findStream(read, "H") != nil || read.JetStream.Domain != "edge" || read.JetStream.Clustered || read.Server.Cluster != "" || findStream(read, "S").Leader != "leaf1" {
		t.Errorf("the leaf's domain is %+v", read)
	}
	if findStream(readOne(t, near, everything), "H") == nil || near.Name() == far.Name() {
		t.Errorf("%s does not show the hub", near.Name())
	}

	// Each domain's deletes are evidence in that domain alone.
	must(t, atLeaf.DeleteConsumer(t.Context(), "S", "c0"))
	deleted := snapshot.Advisory{Kind: snapshot.ConsumerDeleted, Account: natslab.AppAccount, Stream: "S", Consumer: "c0"}
	waitAdvisories(t, far, deleted)
	must(t, atHub.DeleteConsumer(t.Context(), "H", "c0"))
	if seen := waitAdvisories(t, near, snapshot.Advisory{Kind: snapshot.ConsumerDeleted, Account: natslab.AppAccount, Stream: "H", Consumer: "c0"}); seen[deleted] > 0 {
		t.Error("a delete on the leaf was counted for the hub")
	}
}
