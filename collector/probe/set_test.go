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
	b.cfg = config.Config{PollInterval: time.Millisecond, Timeout: 10 * time.Second, Stores: config.Stores{Auto: true}}
	b.site = Site{System: "east", Server: "n1", Local: true, Snapshot: &snapshot.Snapshot{
		JetStream: snapshot.JetStream{StoreDir: filepath.Join(b.root, "jetstream")},
		Accounts:  []snapshot.Account{{ID: "APP", Streams: []snapshot.Stream{{Name: "ORDERS", Config: &snapshot.StreamConfig{}}}}},
	}}
	b.must(os.MkdirAll(filepath.Join(b.root, "jetstream/APP/streams/ORDERS"), 0o700))
	return b
}

// finish waits for the probes under way, which would write into a folder that is being removed.
func (b *bench) finish() {
	for _, probed := range b.set.stores {
		if probed.running != nil {
			<-probed.running
			probed.running = nil
		}
	}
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

// expect probes until the last store is as described, by a probe that began after the call.
func (b *bench) expect(probed bool, reason report.StoreReason) report.Store {
	b.t.Helper()
	var store report.Store
	for start := time.Now(); time.Since(start) < 10*time.Second; time.Sleep(5 * time.Millisecond) {
		if b.site.Snapshot != nil {
			b.site.Snapshot.Began = time.Now()
		}
		stores := b.set.Probe(&b.cfg, []Site{b.site})
		store = stores[len(stores)-1]
		_, found := store.Errors[reason]
		if store.Probed == probed && (found || reason == "" && len(store.Errors) == 0) && time.Since(start) > 3*retryAfter {
			if reason != report.Hung {
				b.finish()
			}
			return store
		}
	}
	b.t.Fatalf("want probed %v with error %q, got %+v", probed, reason, store)
	return store
}

// obstruct puts a folder where the probe's file goes, which fails a write even for root.
func (b *bench) obstruct() string {
	path := filepath.Join(b.root, fmt.Sprint(".jetstream-exporter-probe-", os.Getuid()))
	for os.Mkdir(path, 0o700) != nil { // a probe's own file may be there just now
		time.Sleep(time.Millisecond)
	}
	b.must(os.WriteFile(filepath.Join(path, "x"), nil, 0o600))
	return path
}

func TestAFailureShowsAndClears(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	if store := b.expect(true, ""); store.Path != b.root || store.Size == 0 {
		t.Errorf("got %+v", store)
	}
	obstacle := b.obstruct()
	b.expect(true, report.IOError)
	b.site.Snapshot = nil // the disk may be why the server stopped answering
	b.expect(true, report.IOError)
	b.must(os.RemoveAll(obstacle))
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
	b.explicit("", b.root)
	b.cfg.Timeout = 100 * time.Millisecond
	// Opening a pipe for writing blocks until it has a reader.
	pipe := filepath.Join(b.root, fmt.Sprint(".jetstream-exporter-probe-", os.Getuid()))
	b.must(syscall.Mkfifo(pipe, 0o600))
	b.expect(true, report.Hung)
	for _, probed := range b.set.stores {
		if time.Since(probed.began) < 3*retryAfter {
			t.Error("a second probe began beside the one that hangs")
		}
	}
	reader, err := os.Open(pipe)
	b.must(err)
	defer func() { b.must(reader.Close()) }()
	b.cfg.Timeout = 10 * time.Second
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
