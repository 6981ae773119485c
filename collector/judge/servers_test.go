package judge_test

import (
	"slices"
	"testing"
	"time"

	"github.com/jetstream-exporter/jetstream-exporter/collector/invariant"
	"github.com/jetstream-exporter/jetstream-exporter/collector/report"
	"github.com/jetstream-exporter/jetstream-exporter/collector/snapshot"
)

func (w *world) expectServers(t *testing.T, want ...string) {
	t.Helper()
	var got []string
	for _, s := range w.report.Servers {
		name := s.System + " " + s.Name
		if !s.Up() {
			name += " down"
		}
		got = append(got, name)
	}
	if !slices.Equal(got, want) {
		t.Errorf("servers are %q, want %q", got, want)
	}
}

func TestAnUnnamedServerIsKnownByItsAddress(t *testing.T) {
	w := newWorld(1)
	w.nodes[0].name, w.nodes[0].down = "", true
	w.poll()
	w.expectServers(t, " http://host0 down")
	w.restart()
	seen(streamConfig{}, func(w *world) { w.restart(); w.cutTo(50); w.restartExporter() })(w)
	w.watch(5 * time.Second)
	w.expectServers(t, "http://host0 http://host0")
	w.expect(t, "stream_reset")
}

func TestAServerKeepsItsHistoryAtANewAddress(t *testing.T) {
	w := newWorld(1)
	seen(streamConfig{}, func(w *world) { w.nodes[0].address, w.nodes[0].down = "http://moved", true })(w)
	w.restartExporter()
	w.watch(5 * time.Second)
	w.expectServers(t, " http://moved down")
	w.restart()
	w.cutTo(50)
	w.watch(5 * time.Second)
	w.expectServers(t, "n1 n1")
	w.expect(t, "stream_reset")
}

func TestStandaloneServersWithOneNameStayApart(t *testing.T) {
	w := newWorld(1)
	twin := w.add("n1")
	twin.down = true
	w.place(orders, streamConfig{}, w.holding(1, 100))
	w.poll()
	w.nodes[0].down, twin.down = true, false
	w.watch(20 * time.Second)
	w.nodes[0].down = false
	w.watch(20 * time.Second)
	w.expectServers(t, "http://host1 http://host1", "n1 n1")
	w.expect(t)
}

func TestClustersThatCannotBeToldApartAreNotJudged(t *testing.T) {
	w := newWorld(3)
	w.place(orders, streamConfig{Replicas: 3}, w.holding(1, 100))
	for _, name := range []string{"n1", "n2", "n3"} {
		w.add(name).cluster = "east"
	}
	w.watch(time.Minute)
	w.expect(t)
	w.expectServers(t, "east http://host3 down", "east http://host4 down", "east http://host5 down", "east n1", "east n2", "east n3")
	if verdicts := w.verdicts(&invariant.StreamReset); verdicts != [3]int{invariant.Unknown: 1} {
		t.Errorf("verdicts %v", verdicts)
	}
}

func TestASuperclusterIsOneSystem(t *testing.T) {
	w := newWorld(3)
	w.nodes[0].cluster, w.nodes[1].cluster, w.nodes[2].cluster = "west", "east", "south"
	w.nodes[1].gateways, w.nodes[2].gateways = []string{"west"}, []string{"west"}
	w.poll()
	w.expectServers(t, "west n1", "west n2", "west n3")
}

func TestALeafNodeThatExtendsItsHubIsWatched(t *testing.T) {
	w := newWorld(4)
	w.nodes[3].cluster = "edge"
	for _, c := range []struct {
		members   uint64
		unwatched int
	}{{4, 0}, {5, 1}} {
		w.metaSize = c.members
		w.poll()
		w.expectServers(t, "east n1", "east n2", "east n3", "edge n4")
		for _, sys := range w.report.Systems {
			if sys.Unwatched != c.unwatched {
				t.Errorf("of %d members, %s has %d unwatched", c.members, sys.Name, sys.Unwatched)
			}
		}
	}
}

func TestABootingServerJoinsItsClustersSystem(t *testing.T) {
	w := newWorld(3)
	w.nodes[2].disabled, w.nodes[2].health = true, snapshot.HealthNotReady
	w.poll()
	w.expectServers(t, "east n1", "east n2", "east n3")
}

func TestJetStreamDisabled(t *testing.T) {
	for name, c := range map[string]struct {
		health  snapshot.HealthState
		members uint64
		want    bool
	}{
		"shut down by a fault":        {snapshot.HealthFailing, 3, true},
		"in lame duck mode":           {snapshot.HealthNotReady, 3, false},
		"never configured":            {snapshot.HealthOK, 3, false},
		"removed from the meta group": {snapshot.HealthFailing, 2, false},
	} {
		w := newWorld(3)
		w.poll()
		w.nodes[2].disabled, w.nodes[2].health, w.metaSize = true, c.health, c.members
		w.watch(time.Minute)
		if got := slices.ContainsFunc(w.report.Stores, func(s report.Store) bool { return s.Errors[report.JetStreamDisabled] != "" }); got != c.want {
			t.Errorf("%s: stores are %+v", name, w.report.Stores)
		}
	}
}

func TestALossOutlastsItsEvidenceByTheConfiguredTime(t *testing.T) {
	w := newWorld(1)
	w.place(orders, streamConfig{}, w.holding(1, 100))
	w.consume(at(150), durable)
	w.watch(2 * time.Hour)
	w.cutTo(200)
	w.consume(at(200), durable)
	w.watch(59 * time.Minute)
	if len(w.found) != 1 || len(w.report.Findings) != 1 || w.report.Findings[0].Evidence.Size != 50 {
		t.Fatalf("found %+v, latched %+v", w.found, w.report.Findings)
	}
	w.watch(2 * time.Minute)
	if len(w.report.Findings) != 0 || len(w.report.Ended) != 1 {
		t.Errorf("latched %+v, ended %+v", w.report.Findings, w.report.Ended)
	}
}

func TestEachLossIsCounted(t *testing.T) {
	w := newWorld(1)
	seen(streamConfig{}, func(*world) {})(w)
	for _, last := range []uint64{80, 60} {
		w.restart()
		w.cutTo(last)
		w.watch(10 * time.Second)
	}
	if tally := w.report.Tallies[slices.Index(invariant.Catalogue, &invariant.StreamReset)]; tally.Violations != 2 || len(w.report.Findings) != 1 {
		t.Errorf("%d violations, latched %+v", tally.Violations, w.report.Findings)
	}
}

func TestASuspicionAsksForARereadAndHealthDoesNot(t *testing.T) {
	w := newWorld(1)
	seen(streamConfig{}, func(*world) {})(w)
	if len(w.wants) != 0 {
		t.Errorf("a healthy system wants %+v", w.wants)
	}
	w.cutTo(50)
	w.poll()
	for _, want := range w.wants {
		if want.Streams && len(w.report.Suspicions) == 1 {
			return
		}
	}
	t.Errorf("wants %+v, suspicions %+v", w.wants, w.report.Suspicions)
}

func TestMetadataSwitchesACheckOff(t *testing.T) {
	w := newWorld(1)
	w.place(orders, streamConfig{Metadata: map[string]string{"jetstream-exporter.check.consumer_ahead": "off"}}, w.holding(1, 100))
	w.consume(at(150), durable)
	w.watch(time.Minute)
	w.expect(t)
}
