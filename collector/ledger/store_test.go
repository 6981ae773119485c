package ledger

import (
	"bytes"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/go-kit/log"
	"github.com/klauspost/compress/gzip"

	"github.com/jetstream-exporter/jetstream-exporter/collector/config"
	"github.com/jetstream-exporter/jetstream-exporter/collector/invariant"
	"github.com/jetstream-exporter/jetstream-exporter/collector/report"
	"github.com/jetstream-exporter/jetstream-exporter/collector/snapshot"
)

var (
	orders = StreamKey{System: "east", Account: "APP", Name: `ORD"ERS{日本}`}
	noon   = time.Date(2026, 6, 1, 12, 0, 0, 0, time.UTC)
	reset  = report.Finding{
		Subject: report.Subject{Invariant: "stream_reset", System: "east", Account: "APP", Stream: orders.Name, Server: "n1"},
		Evidence: invariant.Evidence{
			Summary: "It fell", Size: math.MaxUint64, Server: "n2", Figures: []invariant.Figure{{Name: "last sequence", Before: "9", After: "0"}},
		},
		Labels: []config.Label{{Name: "team", Value: "shop"}},
		Since:  noon,
	}
)

// fill sets every field that is saved.
func fill(l *Ledger) {
	fillAsFirstReleased(l)
	l.Servers[0].Version, l.Servers[0].DowngradedIn = "2.12.15", 3
}

func fillAsFirstReleased(l *Ledger) {
	rules := invariant.Rules{MaxPerSubject: 3, Limited: true, Consumed: true, DenyDelete: true, DenyPurge: true}
	l.Epoch = 7
	l.Servers = []*Server{{
		System: "east", Name: "n1", ConfiguredSystem: "east", Settled: true, Unnamed: true, AccountView: true, Clustered: true, Cluster: "c", Domain: "hub",
		Routes: []Route{{"dns+http://nats:8222", "http://127.0.0.2:8222"}}, Run: "NABC", Epoch: 6, Restarted: true,
	}}
	l.ServersChanged()
	l.Streams[orders] = &Stream{
		Mark: invariant.Mark{Created: 1, Seen: 2, Memory: true, Rules: rules, PurgedTo: 14, Deletes: true, State: snapshot.State{
			Messages: 4, Subjects: 5, Consumers: 1, First: math.MaxUint64 - 6, Last: math.MaxUint64, FirstTime: 8, LastTime: 9,
		}},
		Epoch: 7, Holders: []string{"n1", "n2"}, Intent: true,
		Links: map[string]invariant.LinkMark{" ORIGIN ": {Copied: 10, CopyLast: 11, Quiet: 2}},
		Consumers: Consumers{Epoch: 5, Marks: map[string]*invariant.ConsumerMark{
			"worker": {Created: 12, Deliveries: 13, AckFloor: math.MaxUint64 - 1, Lasting: true},
		}},
	}
	l.StreamChanged(orders)
	l.ConsumersChanged(orders)
	l.Findings.Record(reset, noon)
	l.Findings.Record(reset, noon.Add(time.Minute))
}

func expectFilled(t *testing.T, got *Ledger) {
	t.Helper()
	expectFilledBy(t, got, fill)
}

func expectFilledBy(t *testing.T, got *Ledger, fill func(*Ledger)) {
	t.Helper()
	want := New()
	fill(want)
	if got.Epoch != want.Epoch || !reflect.DeepEqual(got.Servers, want.Servers) || !reflect.DeepEqual(got.Streams, want.Streams) ||
		!reflect.DeepEqual(got.Findings.latched, want.Findings.latched) || !reflect.DeepEqual(got.Findings.Ended(), want.Findings.Ended()) {
		t.Errorf("got %+v, stream %+v, findings %+v", got, got.Streams[orders], got.Findings.Latched())
	}
}

func open(t *testing.T, dir string) (*Ledger, *Store) {
	l, store := Open(dir, log.NewNopLogger())
	t.Cleanup(store.Close)
	return l, store
}

// saveNow saves without regard to the time since the last save.
func (s *Store) saveNow() {
	s.since = time.Time{}
	s.Save()
	s.finish(hungAfter)
}

func TestEverythingComesBack(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "not", "there")
	l, store := open(t, dir)
	fill(l)
	store.Save() // a new finding is on disk when this returns, with no Close
	again, _ := open(t, dir)
	expectFilled(t, again)
}

// Each folder in testdata was written by a released exporter. None is ever rewritten.
func TestReleasedFormatsOpenWhole(t *testing.T) {
	for v := 1; v <= version; v++ {
		dir := t.TempDir()
		if err := os.CopyFS(dir, os.DirFS(fmt.Sprint("testdata/v", v))); err != nil {
			t.Fatal(err)
		}
		l, _ := open(t, dir)
		expectFilledBy(t, l, fillAsFirstReleased)
	}
}

func TestWritesFollowWhatChanged(t *testing.T) {
	dir := t.TempDir()
	l, store := open(t, dir)
	for i := range 5000 {
		key := StreamKey{Name: fmt.Sprint("S", i)}
		l.Streams[key] = &Stream{Mark: invariant.Mark{Created: snapshot.Time(i * 7919)}}
		l.StreamChanged(key)
	}
	store.saveNow()
	whole := store.Status().Written
	store.saveNow()
	if store.Status().Written != whole {
		t.Error("it wrote with nothing changed")
	}

	busy, dropped := StreamKey{Name: "S1"}, StreamKey{Name: "S2"}
	delete(l.Streams, dropped)
	l.StreamChanged(dropped)
	for range maxSegments + 10 {
		before := store.Status().Written
		l.Streams[busy].Mark.State.Last++
		l.StreamChanged(busy)
		if store.saveNow(); store.segments > 1 && store.Status().Written-before > whole/50 {
			t.Fatalf("one stream took %d bytes of %d", store.Status().Written-before, whole)
		}
	}
	if files, _ := os.ReadDir(dir); len(files) > 15 {
		t.Errorf("%d files are left after compaction", len(files))
	}
	again, _ := open(t, dir)
	if len(again.Streams) != 4999 || again.Streams[busy].Mark.State.Last != maxSegments+10 {
		t.Errorf("%d streams, the busy one at %+v", len(again.Streams), again.Streams[busy])
	}
}

func zipped(text string) []byte {
	var out bytes.Buffer
	zip := gzip.NewWriter(&out)
	_, _ = zip.Write([]byte(text)) // a buffer takes all
	_ = zip.Close()
	return out.Bytes()
}

func TestADamagedFileIsKeptAndTheRestIsRead(t *testing.T) {
	drop := zipped(`{"version":1,"full":true} {"servers":{"epoch":12345678,"list":[]}}`)
	flipped := bytes.Clone(drop)
	flipped[len(flipped)-6] ^= 1
	for cause, content := range map[string][]byte{
		"not a ledger file": []byte("hello, this is some text"),
		"unexpected EOF":    drop[:len(drop)-4],
		"checksum":          flipped,
		"format version 99": zipped(`{"version":99}`),
		"damaged entry":     zipped(`{"version":1} {"findings":{"latched":[{"invariant":"nonsense"}]}}`),
	} {
		t.Run(cause, func(t *testing.T) {
			dir := t.TempDir()
			l, store := open(t, dir)
			fill(l)
			store.Close()
			if err := os.WriteFile(filepath.Join(dir, segmentName(5)), content, 0o600); err != nil {
				t.Fatal(err)
			}

			var logged strings.Builder
			l, store = Open(dir, log.NewLogfmtLogger(&logged))
			defer store.Close()
			expectFilled(t, l)
			store.saveNow()
			corrupt := store.Status().Corrupt
			if len(corrupt) != 1 || !strings.Contains(logged.String(), cause) {
				t.Fatalf("status %+v, log %s", store.Status(), &logged)
			}
			if kept, _ := os.ReadFile(corrupt[0]); !bytes.Equal(kept, content) {
				t.Error("the file was not kept")
			}
			if err := os.Remove(corrupt[0]); err != nil {
				t.Fatal(err)
			}
			if store.saveNow(); len(store.Status().Corrupt) != 0 {
				t.Errorf("after its removal: %+v", store.Status())
			}
		})
	}
}

func TestNothingIsLostWhileTheFolderIsUnwritable(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "state")
	if err := os.WriteFile(dir, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	var logged strings.Builder
	l, store := Open(dir, log.NewLogfmtLogger(&logged))
	defer store.Close()
	fill(l)
	store.saveNow()
	store.saveNow()
	if store.Status().Unwritable == "" || strings.Count(logged.String(), "\n") != 1 {
		t.Errorf("status %+v, log %s", store.Status(), &logged)
	}
	if err := os.Remove(dir); err != nil {
		t.Fatal(err)
	}
	if store.saveNow(); store.Status().Unwritable != "" {
		t.Errorf("status %+v", store.Status())
	}
	again, _ := open(t, dir)
	expectFilled(t, again)
}

func TestTwoExportersDoNotShareAFolder(t *testing.T) {
	dir := t.TempDir()
	l, first := open(t, dir)
	fill(l)
	first.saveNow()
	_, second := open(t, dir)
	if second.saveNow(); !strings.Contains(second.Status().Unwritable, "another exporter") {
		t.Errorf("status %+v", second.Status())
	}
}

func FuzzSegment(f *testing.F) {
	l := New()
	fill(l)
	segment, err := new(encoder).encode(l, true)
	if err != nil {
		f.Fatal(err)
	}
	unzipped, err := gzip.NewReader(bytes.NewReader(segment))
	if err != nil {
		f.Fatal(err)
	}
	var text bytes.Buffer
	if _, err := text.ReadFrom(unzipped); err != nil {
		f.Fatal(err)
	}
	f.Add(text.String())
	var out encoder
	f.Fuzz(func(t *testing.T, text string) {
		l := New()
		if l.apply(bytes.NewReader(zipped(text))) != nil {
			return
		}
		// What was accepted can be used, saved and read again.
		l.Findings.Expire(noon, time.Hour)
		l.Findings.Latched()
		segment, err := out.encode(l, true)
		again := New()
		if err != nil || again.apply(bytes.NewReader(segment)) != nil || len(again.Streams) != len(l.Streams) {
			t.Fatalf("no round trip: %v", err)
		}
	})
}
