package config

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jetstream-exporter/jetstream-exporter/collector/invariant"
)

type metadata = map[string]string

func streamWith(m metadata) Object {
	o := object("s/APP/ORDERS")
	o.StreamMetadata = m
	return o
}

func consumerWith(stream, own metadata) Object {
	o := streamWith(stream)
	o.Consumer, o.ConsumerMetadata = "billing", own
	return o
}

func TestIncludeAndExclude(t *testing.T) {
	objects := mustDecode(t, `
include:
  - {account: $G}
  - {account: APP, stream: "ORD*S", consumer: "/bill(ing)?/"}
exclude:
  - {system: old}
  - {stream: TMP}
  - {account: $G, consumer: "*-debug"}`).Objects
	for path, watched := range map[string]bool{
		"s/$G": true, "s/$G/ANY": true, "s/$G/ANY/c": true, "s/$G/ANY/c-debug": false, "s/$G/TMP": false, "s/$G/TMP/c": false, "s/$G/tmp": true,
		"old/$G": false, "s/OTHER": false,
		"s/APP": true, "s/APP/ORDERS": true, "s/APP/ORDERS_2": false, "s/APP/ORDERS/bill": true, "s/APP/ORDERS/billing-2": false,
	} {
		if objects.Treat(object(path)).Excluded == watched {
			t.Errorf("%s: want watched = %v", path, watched)
		}
	}
	if objects.Treat(Object{System: "s", AccountID: "ACPUBLICKEY", AccountName: "APP"}).Excluded {
		t.Error("an account in operator mode must match by its name")
	}
}

func TestLabels(t *testing.T) {
	objects := mustDecode(t, `labels: [team, a.b, a-b, {key: x, label: a_b}, stream, job, __name__, 9lives, 班, tier, absent]`).Objects
	got := objects.Treat(consumerWith(
		metadata{"team": "streams", "tier": "gold", "a.b": "1", "a-b": "2", "x": "3", "stream": "4", "job": "5", "unlisted": "6"},
		metadata{"team": "payments", "__name__": "\xff", "9lives": strings.Repeat("é", 300), "班": "7"},
	)).Labels
	want := []Label{
		{"a_b", "3"}, {"a_b_2", "1"}, {"a_b_3", "2"}, {"metadata", "7"}, {"metadata_9lives", strings.Repeat("é", 256)},
		{"metadata_job", "5"}, {"metadata_stream", "4"}, {"name", "\ufffd"}, {"team", "payments"}, {"tier", "gold"},
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func cli(pairs ...string) metadata {
	m := metadata{}
	for pair := range slices.Chunk(pairs, 2) {
		m["io.nats.monitor."+pair[0]] = pair[1]
	}
	return m
}

func TestThresholdsFromMetadata(t *testing.T) {
	for i, c := range []struct {
		Object
		want    []Threshold
		ignored int
	}{
		{streamWith(cli("msgs-warn", "100", "msgs-critical", "10")), []Threshold{{MessagesLow, 100}}, 0},
		{streamWith(cli("msgs-warn", "0", "msgs-critical", "10")), []Threshold{{MessagesLow, 10}}, 0},
		{streamWith(cli("subjects-warn", "10", "subjects-critical", "20")), []Threshold{{SubjectsHigh, 10}}, 0},
		{streamWith(cli("subjects-warn", "20", "subjects-critical", "10")), []Threshold{{SubjectsLow, 20}}, 0},
		{
			streamWith(cli("min-sources", "1", "max-sources", "2", "lag-critical", "3", "seen-critical", "4s", "peer-expect", "5", "peer-lag-critical", "6", "peer-seen-critical", "1d")),
			[]Threshold{{MinSources, 1}, {MaxSources, 2}, {SourceLag, 3}, {SourceSeen, 4}, {Replicas, 5}, {ReplicaLag, 6}, {ReplicaSeen, 86400}}, 0,
		},
		{
			consumerWith(cli("msgs-warn", "9"), cli("unprocessed-critical", "1", "outstanding-ack-critical", "2", "redelivery-critical", "3", "waiting-critical", "4", "last-delivery-critical", "5s", "last-ack-critical", "6s")),
			[]Threshold{{Pending, 1}, {AckPending, 2}, {Redelivered, 3}, {Waiting, 4}, {LastDelivery, 5}, {LastAck, 6}}, 0,
		},
		{consumerWith(nil, cli("unprocessed-critical", "many", "pinned", "true", "msgs-warn", "1", "waiting-critical", "4")), []Threshold{{Waiting, 4}}, 3},
		{consumerWith(cli("unprocessed-critical", "1"), nil), nil, 0},
		{consumerWith(metadata{"jetstream-exporter.threshold.pending": "7"}, nil), []Threshold{{Pending, 7}}, 0},
		{consumerWith(metadata{"jetstream-exporter.threshold.pending": "7"}, cli("unprocessed-critical", "8")), []Threshold{{Pending, 8}}, 0},
		{streamWith(metadata{"jetstream-exporter.check.typo": "off", "jetstream-exporter.check.stream_reset": "5m"}), nil, 2},
		{streamWith(metadata{"jetstream-exporter.check.meta_peers_missing": "off", "jetstream-exporter.check.unread_evicted": "off"}), nil, 1},
		{consumerWith(nil, metadata{"jetstream-exporter.check.stream_reset": "off", "jetstream-exporter.check.no_leader": "off"}), nil, 1},
	} {
		if got := (Objects{}).Treat(c.Object); !slices.Equal(got.Thresholds, c.want) || len(got.Ignored) != c.ignored {
			t.Errorf("case %d: got %+v", i, got)
		}
	}
}

func TestMetadataWinsOverTheFileUnlessIgnored(t *testing.T) {
	const file = "overrides: [{checks: {no_leader: off, unread_evicted: off}, thresholds: {pending: 5}}]\n"
	o := consumerWith(
		metadata{"jetstream-exporter.check.no_leader": "on", "jetstream-exporter.check.consumer_stalled": "off"},
		metadata{"jetstream-exporter.check.consumer_stalled": "1h", "jetstream-exporter.threshold.pending": "off"},
	)
	for content, want := range map[string]Treatment{
		file: {Checks: invariant.Options{Off: []invariant.ID{"unread_evicted"}, Hold: map[invariant.ID]time.Duration{"consumer_stalled": time.Hour}}},
		file + "ignore_metadata_settings: true": {
			Checks: invariant.Options{Off: []invariant.ID{"no_leader", "unread_evicted"}}, Thresholds: []Threshold{{Pending, 5}},
		},
	} {
		if got := mustDecode(t, content).Objects.Treat(o); !reflect.DeepEqual(*got, want) {
			t.Errorf("%s: got %+v", content, got)
		}
	}
}

func TestDisablingMonitoringSparesTheLossClass(t *testing.T) {
	off := cli("enabled", "false")
	got := Objects{}.Treat(consumerWith(off, cli("unprocessed-critical", "1")))
	for _, inv := range invariant.Catalogue {
		if slices.Contains(got.Checks.Off, inv.ID) == inv.Loss || got.Thresholds != nil {
			t.Errorf("%s: got %+v", inv.ID, got)
		}
	}
	if got := (Objects{}).Treat(consumerWith(off, cli("enabled", "true"))); got.Checks.Off != nil {
		t.Errorf("a consumer's own switch must win: got %+v", got)
	}
}

func TestAlikeObjectsShareATreatmentWithoutAllocating(t *testing.T) {
	objects := mustDecode(t, "labels: [team]\nexclude: {stream: TMP}\noverrides: {match: {stream: ORDERS}, thresholds: {pending: 5}}").Objects
	a := consumerWith(metadata{"team": "payments"}, cli("waiting-critical", "4", "last-ack-critical", "1m"))
	b := a
	b.Consumer = "shipping"
	if objects.Treat(a) != objects.Treat(b) {
		t.Error("alike consumers have separate treatments")
	}
	if allocations := testing.AllocsPerRun(100, func() { objects.Treat(b); Objects{}.Treat(b) }); allocations != 0 {
		t.Errorf("%v allocations", allocations)
	}
}

func TestUnlikeObjectsAreNotConfusedOrHoarded(t *testing.T) {
	objects := mustDecode(t, "labels: [id]").Objects
	for i := range maxKnown + 10 {
		id := fmt.Sprint(i)
		if got := objects.Treat(streamWith(metadata{"id": id})).Labels; got[0].Value != id {
			t.Fatalf("stream %d: got %v", i, got)
		}
	}
	if kept := len(objects.rules.known); kept > maxKnown {
		t.Errorf("%d treatments are kept", kept)
	}
}

func BenchmarkTreat(b *testing.B) {
	o := consumerWith(metadata{"team": "payments"}, cli("waiting-critical", "4"))
	o.System = "main"
	objects := mustDecode(b, read(b, examplePath)).Objects
	b.ReportAllocs()
	for b.Loop() {
		objects.Treat(o)
	}
}
