package probe

import (
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/jetstream-exporter/jetstream-exporter/collector/config"
	"github.com/jetstream-exporter/jetstream-exporter/collector/report"
	"github.com/jetstream-exporter/jetstream-exporter/collector/snapshot"
)

// bench is one server's store and a set that probes it.
type bench struct {
	t    *testing.T
	root string
	set  Set
	cfg  config.Config
	site Site
}

func newBench(t *testing.T) *bench {
	b := &bench{t: t, root: t.TempDir()}
	// With no poll interval, a probe is always due.
	b.cfg = config.Config{Timeout: time.Hour, Stores: config.Stores{Auto: true}}
	b.site = Site{System: "east", Server: "n1", Local: true, Snapshot: &snapshot.Snapshot{
		JetStream: snapshot.JetStream{StoreDir: filepath.Join(b.root, "jetstream")},
		Accounts:  []snapshot.Account{{ID: "APP", Streams: []snapshot.Stream{{Name: "ORDERS", Config: &snapshot.StreamConfig{}}}}},
	}}
	b.must(os.MkdirAll(filepath.Join(b.root, "jetstream/APP/streams/ORDERS"), 0o700))
	return b
}

// round reads the server, collects the probes that have ended, begins the next, and returns the last store.
func (b *bench) round() report.Store {
	if b.site.Snapshot != nil {
		b.site.Snapshot.Began = time.Now()
	}
	stores := b.set.Probe(&b.cfg, []Site{b.site})
	return stores[len(stores)-1]
}

func (b *bench) must(err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatal(err)
	}
}

func (b *bench) explicit(server, path string) {
	b.cfg.Stores = config.Stores{Paths: []config.StorePath{{Server: server, Path: path}}}
}

// expect checks the last store after three rounds: to begin a probe, to collect it, and to read the server since.
// It waits for each probe, so none is under way when it returns.
func (b *bench) expect(probed bool, reason report.StoreReason) (store report.Store) {
	b.t.Helper()
	for range 3 {
		store = b.round()
		for _, s := range b.set.stores {
			s.running <- <-s.running
		}
	}
	if _, found := store.Errors[reason]; store.Probed != probed || !found && (reason != "" || len(store.Errors) > 0) {
		b.t.Fatalf("want probed %v with error %q, got %+v", probed, reason, store)
	}
	return store
}

func (b *bench) probeFile() string {
	return filepath.Join(b.root, fmt.Sprint(".jetstream-exporter-probe-", os.Getuid()))
}

// obstruct puts a folder where the probe's file goes, which fails a write even for root.
func (b *bench) obstruct() { b.must(os.Mkdir(b.probeFile(), 0o700)) }

func TestAFailureShowsAndClears(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	if store := b.expect(true, ""); store.Path != b.root || store.Size == 0 {
		t.Errorf("got %+v", store)
	}
	b.obstruct()
	b.expect(true, report.IOError)
	b.site.Snapshot = nil // the disk may be why the server stopped answering
	b.expect(true, report.IOError)
	b.must(os.Remove(b.probeFile()))
	b.expect(true, "")
}

func TestAutoThatNeverSucceededIsABlindSpot(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	b.obstruct()
	b.expect(false, "")
	b.explicit("", b.root)
	b.expect(true, report.IOError)
}

func TestAutoLeavesOtherStoresAlone(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	b.site.Snapshot.Accounts[0].Streams[0].Name = "ELSEWHERE"
	if store := b.expect(false, ""); store.BlindSpot != errOtherStore.Error() {
		t.Errorf("got %+v", store)
	}
	b = newBench(t)
	b.site.Local = false
	b.expect(false, "")
}

func TestOnlyARunningServerMissesItsFolder(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	b.explicit("n1", filepath.Join(b.root, "jetstream"))
	b.expect(true, "")
	b.must(os.RemoveAll(filepath.Join(b.root, "jetstream")))
	b.expect(true, report.Missing)
	b.site.Snapshot = nil
	b.expect(true, "")
}

func TestAnExplicitPathMayBeAnyFolderOnTheDisk(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	b.explicit("", t.TempDir())
	b.expect(true, "")
}

func TestAutoMissesAFolderOnlyWhileItsServerRuns(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	b.expect(true, "")
	b.must(os.RemoveAll(filepath.Join(b.root, "jetstream")))
	b.expect(true, report.Missing)
	b.site.Snapshot = nil
	b.expect(false, "")
}

func TestAPathThatBelongsToNoServerIsProbedAllTheSame(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	b.explicit("n9", filepath.Join(b.root, "mistyped"))
	if store := b.expect(true, report.Missing); store.Server != "n9" {
		t.Errorf("got %+v", store)
	}
}

func TestAWriteThatBlocksIsHungAndPilesNothingUp(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	b.cfg.Timeout = time.Nanosecond
	// Opening a pipe for writing blocks until it has a reader.
	b.must(syscall.Mkfifo(b.probeFile(), 0o600))
	b.round()
	probed := b.set.stores[storeKey{b.site.Snapshot.JetStream.StoreDir, false}]
	first := probed.running
	if store := b.round(); store.Errors[report.Hung] == "" || probed.running != first {
		t.Errorf("want the first probe to hang, and no second beside it; got %+v", store)
	}
	reader, err := os.Open(b.probeFile())
	b.must(err)
	defer func() { b.must(reader.Close()) }()
	b.cfg.Timeout = time.Hour
	b.expect(true, "")
}

func TestReasons(t *testing.T) {
	for errno, want := range map[syscall.Errno]report.StoreReason{
		syscall.EROFS: report.ReadOnly, syscall.ENOSPC: report.NoSpace, syscall.EDQUOT: report.NoSpace,
		syscall.EACCES: report.Permission, syscall.EPERM: report.Permission, syscall.ENOENT: report.Missing,
		syscall.EIO: report.IOError, syscall.ESTALE: report.IOError, syscall.EMFILE: "",
	} {
		if got := reasonOf(&os.PathError{Err: errno}); got != want {
			t.Errorf("%v: got %q, want %q", errno, got, want)
		}
	}
}
