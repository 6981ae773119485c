package collector

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/jetstream-exporter/jetstream-exporter/collector/config"
	"github.com/jetstream-exporter/jetstream-exporter/collector/report"
	"github.com/jetstream-exporter/jetstream-exporter/collector/snapshot"
)

func TestBeforeTheFirstRound(t *testing.T) {
	all := series(t, &report.Report{Config: &config.Config{}})
	if found := matching(all, "nats_jetstream_"); len(found) > 0 || all["jetstream_exporter_ready"] != "0" {
		t.Errorf("want no JetStream series and ready 0, got %v", all)
	}
}

func TestIdleConsumerHasNineSeries(t *testing.T) {
	if found := matching(series(t, largeReport(1, 1)), `consumer="`); len(found) != 9 {
		t.Errorf("got %d: %v", len(found), found)
	}
}

func TestPlainAccountSeesNoServerFigures(t *testing.T) {
	got := matching(series(t, fullReport()), `system="managed"`)
	want := []string{
		`nats_jetstream_server_info{system="managed",server="APP",version="2.10.22",server_id="NB"}`,
		`nats_jetstream_up{system="managed",server="APP"}`,
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestMetadataIsOnEverySeriesOfItsStream(t *testing.T) {
	for _, name := range matching(series(t, fullReport()), `stream="ORDERS"`) {
		if !strings.Contains(name, `team="payments"`) {
			t.Errorf("%s lacks the team", name)
		}
	}
}

func TestElectionChangesOnlyLeaderInfo(t *testing.T) {
	r := fullReport()
	before := series(t, r)
	s := &r.Streams[1]
	s.Leader, s.Consumers[2].Leader = "n3", "n1"
	s.Replicas[0].Peer, s.Replicas[2].Peer = s.Replicas[2].Peer, nil
	after := series(t, r)

	var changed []string
	for name := range before {
		if _, kept := after[name]; !kept {
			changed = append(changed, name[:strings.IndexByte(name, '{')])
		}
	}
	slices.Sort(changed)
	if len(after) != len(before) || !slices.Equal(changed, []string{"nats_jetstream_consumer_leader_info", "nats_jetstream_stream_leader_info"}) {
		t.Errorf("%d series became %d, and these went: %v", len(before), len(after), changed)
	}
}

func TestTwinSourcesShareTheirSeries(t *testing.T) {
	r := fullReport()
	r.Streams[1].Links = []snapshot.Link{
		{Name: "A", Filter: "a.>", Lag: 7, Active: time.Second},
		{Name: "B", Lag: 2},
		{Name: "A", Filter: "a.>", Lag: 1, Active: 5 * time.Second, Error: "gone"},
	}
	all := series(t, r)
	var got []string
	for _, name := range matching(all, `origin="A"`) {
		got = append(got, all[name])
	}
	if rows := linkRows(&scrape{Report: r}); len(rows) != 2 || !slices.Equal(got, []string{"1", "7", "5"}) {
		t.Errorf("%d rows, with error, lag and silence %v", len(rows), got)
	}
}

func TestSidecarExportsOnlyStoresAndItself(t *testing.T) {
	r := fullReport()
	r.Config.Stores.ProbeOnly = true
	all := series(t, r)
	if stores := matching(all, "nats_jetstream_store_"); len(stores) == 0 || !slices.Equal(stores, matching(all, "nats_jetstream_")) {
		t.Errorf("got %v", matching(all, "nats_jetstream_"))
	}
}

func TestShardsTellTheirTalliesApart(t *testing.T) {
	r := fullReport()
	if found := matching(series(t, r), "shard="); len(found) > 0 {
		t.Errorf("unsharded, yet %v", found)
	}
	r.Config.Shard = config.Shard{Index: 0, Count: 2}
	if found := matching(series(t, r), `shard="0"`); len(found) != 4*len(r.Tallies) {
		t.Errorf("got %v", found)
	}
}

func TestCapDropsWholeObjectsFromTheEnd(t *testing.T) {
	r := fullReport()
	whole := series(t, r)
	capped := func(all map[string]string) []string {
		return slices.DeleteFunc(matching(all, `stream="`), func(name string) bool { return strings.Contains(name, "_invariant_") })
	}
	total := len(capped(whole))
	var smaller map[string]string
	for limit := 1; limit <= total; limit++ {
		r.Config.Series.Max = limit
		all := series(t, r)
		kept := len(capped(all))
		if kept > limit || all["jetstream_exporter_series_dropped"] != strconv.Itoa(total-kept) || (limit == total) != (kept == total) {
			t.Fatalf("limit %d keeps %d of %d and counts %s as dropped", limit, kept, total, all["jetstream_exporter_series_dropped"])
		}
		if len(all)-kept != len(whole)-total {
			t.Fatalf("limit %d drops series that the cap does not cover", limit)
		}
		for name := range maps.Keys(smaller) {
			if _, still := all[name]; !still {
				t.Fatalf("limit %d drops %s, which a lower one keeps", limit, name)
			}
		}
		for _, object := range []string{`stream="KV_flags"`, `consumer="abandoned"`} {
			if n := len(matching(all, object)); n != 0 && n != len(matching(whole, object)) {
				t.Fatalf("limit %d keeps part of %s", limit, object)
			}
		}
		smaller = all
	}
}
