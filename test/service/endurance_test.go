//go:build slow

package service

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab"
	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab/blackbox"
	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab/fault"
	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab/labtest"
	"github.com/jetstream-exporter/jetstream-exporter/test/harness"
)

var soakFor = flag.Duration("soak", time.Minute, "how long TestSoak runs")

func TestMain(m *testing.M) {
	harness.Require(natslab.EnterNamespace()) // for the full disk
	os.Exit(m.Run())
}

// Each new finding is saved at once, so a steady flow of them keeps the exporter saving while it is killed.
func TestNoReportedFindingIsLostIn200Kills(t *testing.T) {
	t.Parallel()
	lab := labtest.Start(t, natslab.Options{})
	js := labtest.JetStream(t, lab)
	ctx, stop := context.WithCancel(t.Context())
	var overflow sync.WaitGroup
	defer overflow.Wait()
	defer stop()
	overflow.Go(func() {
		for n := 0; ctx.Err() == nil; n++ {
			if err := evictUnread(ctx, js, n); err != nil && ctx.Err() == nil {
				t.Error(err)
				return
			}
		}
	})

	e := harness.New(t, append(harness.Monitor.Flags(lab), "--poll.interval=100ms", "--store.dir=off")...)
	random := rand.New(rand.NewPCG(1, 1))
	reported, midSave := map[string]bool{}, 0
	for kill := range 200 {
		e.Start()
		latched := map[string]bool{}
		for _, sample := range e.Scrape().Violations() {
			latched[sample.Labels["stream"]] = true
		}
		for stream := range reported {
			if !latched[stream] {
				t.Fatalf("kill %d lost the finding for %s", kill, stream)
			}
		}
		time.Sleep(time.Duration(random.IntN(100)) * time.Millisecond)
		for _, sample := range e.Scrape().Violations() {
			reported[sample.Labels["stream"]] = true
		}
		for deadline := time.Now().Add(time.Second); !saving(e.StateDir) && time.Now().Before(deadline); {
			time.Sleep(50 * time.Microsecond)
		}
		e.Kill()
		if saving(e.StateDir) {
			midSave++
		}
	}
	t.Logf("%d findings were reported; %d kills left a half-written file", len(reported), midSave)
	if len(reported) < 100 || midSave == 0 || strings.Contains(e.Log(), "cannot be read") {
		t.Error("want many findings, some kills in the middle of a save, and no damaged file")
	}
}

// evictUnread makes a stream that evicts from under its consumer, and deletes an older one.
func evictUnread(ctx context.Context, js jetstream.JetStream, n int) error {
	name := fmt.Sprint("S", n)
	stream, err := js.CreateStream(ctx, jetstream.StreamConfig{Name: name, MaxMsgs: 1, Storage: jetstream.MemoryStorage})
	if err != nil {
		return err
	}
	_, err = stream.CreateConsumer(ctx, jetstream.ConsumerConfig{Durable: "idle"})
	for i := 0; err == nil && i < 3; i++ {
		_, err = js.Publish(ctx, name, nil)
	}
	if err == nil && n >= 20 {
		err = js.DeleteStream(ctx, fmt.Sprint("S", n-20))
	}
	time.Sleep(50 * time.Millisecond)
	return err
}

// saving reports whether the state folder holds a file that is not yet renamed into place.
func saving(dir string) bool {
	files, _ := os.ReadDir(dir) // absent before the first save
	return slices.ContainsFunc(files, func(file os.DirEntry) bool { return strings.HasPrefix(file.Name(), ".") })
}

func TestAFullStateDisk(t *testing.T) {
	t.Parallel()
	disk := labtest.New(t, natslab.Options{}).Servers[0] // only its folder is used
	must(t, disk.UseSmallDisk())
	lab, cause := stage(t, fault.TailLost)
	e := harness.Watch(t, lab, harness.Monitor, "--state.dir="+disk.StoreDir+"/state")
	waitForStream(e)
	free, err := disk.FillStore()
	must(t, err)
	cause()
	e.WaitSeries(patience, blackbox.Violation, reset)
	e.WaitValue(patience, "jetstream_exporter_ledger_unwritable", nil, 1)

	must(t, free())
	e.WaitValue(patience, "jetstream_exporter_ledger_unwritable", nil, 0)
	e.Kill()
	e.Start()
	if len(e.Scrape().Select(blackbox.Violation, reset)) != 1 {
		t.Error("the finding was not saved once there was room")
	}
}

// TestSoak churns consumers, streams and server processes, and compares the last third of the run with the middle one.
func TestSoak(t *testing.T) {
	t.Parallel()
	load := natslab.Load{Accounts: 4, Streams: 20, ConsumersPerStream: 25, Replicas: 1}
	lab := labtest.Start(t, load.Options())
	loaded, err := load.Build(t.Context(), lab)
	must(t, err)
	js := labtest.JetStream(t, lab)
	exporters := map[harness.Source]*harness.Exporter{}
	for _, source := range blackbox.Sources {
		exporters[source] = harness.Watch(t, lab, source, "--poll.interval=1s", "--metrics.ephemerals")
	}

	// Each figure may exceed its earlier peak by a share and a fixed amount. The ledger grows until it is compacted.
	slack := map[string][2]float64{
		"process_resident_memory_bytes": {0.15, 4 << 20}, "go_goroutines": {0, 8}, "process_open_fds": {0, 4},
		"jetstream_exporter_ledger_size_bytes": {0.15, 1 << 20},
	}
	peaks := [3]map[string]float64{{}, {}, {}}
	var acked atomic.Uint64
	for start, round := time.Now(), 0; time.Since(start) < *soakFor; round++ {
		ctx, stop := context.WithTimeout(t.Context(), 8*time.Second)
		var work sync.WaitGroup
		work.Go(func() { must(t, loaded.Work(ctx, 4, time.Second, &acked)) })
		work.Go(func() { must(t, loaded.Churn(ctx, 20, 2*time.Second)) })
		_, err := js.CreateStream(ctx, jetstream.StreamConfig{Name: fmt.Sprint("PASSING_", round)})
		must(t, err)
		for ctx.Err() == nil {
			third := min(int(3*time.Since(start) / *soakFor), 2)
			for source, e := range exporters {
				samples := e.Scrape()
				for name := range slack {
					value, _ := samples.Value(name, nil) // the ledger has no size at first
					peaks[third][string(source)+" "+name] = max(peaks[third][string(source)+" "+name], value)
				}
				if len(samples.Losses()) > 0 {
					t.Errorf("%s: %v", source, samples.Losses())
				}
			}
			time.Sleep(time.Second)
		}
		stop()
		work.Wait()
		must(t, js.DeleteStream(t.Context(), fmt.Sprint("PASSING_", round)))
		if round%3 == 0 {
			time.Sleep(3 * time.Second) // a delete just before a restart looks like a loss
			must(t, lab.Servers[0].Restart())
			must(t, natslab.Eventually(patience, func() error { _, err := js.AccountInfo(t.Context()); return err }))
			time.Sleep(3 * time.Second) // for the load's other connections
		}
	}
	for source := range exporters {
		for name, allowed := range slack {
			key := string(source) + " " + name
			t.Logf("%s peaked at %.0f, %.0f, %.0f", key, peaks[0][key], peaks[1][key], peaks[2][key])
			if peaks[1][key] == 0 || peaks[2][key] > peaks[1][key]*(1+allowed[0])+allowed[1] {
				t.Errorf("%s did not level off", key)
			}
		}
	}
	if acked.Load() == 0 {
		t.Error("no work was done")
	}
}
