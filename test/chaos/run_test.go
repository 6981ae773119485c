//go:build slow

package chaos

import (
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab"
	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab/labtest"
	"github.com/jetstream-exporter/jetstream-exporter/test/healthy/rig"
)

// streamCount is how many streams are in play.
const streamCount = 6

// A run is one lab under chaos. Only traffic runs beside the test's goroutine.
type run struct {
	t        *testing.T
	random   *rand.Rand
	lab      *natslab.Lab
	client   *rig.Client
	watchers []*rig.Watcher

	// streams are all that were ever in play.
	streams []*stream
	traffic sync.WaitGroup
	journal []string
	// weighed counts the findings of each watcher that have been dealt with.
	weighed []int
	// changeUnseen is set from a delete, recreation or restore until the exporter has polled.
	changeUnseen bool
	// restored is when a backup last was.
	restored time.Time
}

func newRun(t *testing.T, options natslab.Options) *run {
	r := &run{t: t, lab: labtest.Start(t, options), weighed: make([]int, len(selected.Sources))}
	r.random = rand.New(rand.NewPCG(*seed, uint64(crc32.ChecksumIEEE([]byte(t.Name())))))
	var err error
	r.client, err = rig.Connect(r.lab)
	labtest.Must(t, err)
	for _, source := range selected.Sources {
		r.watchers = append(r.watchers, rig.Watch(t, r.lab, source))
	}
	t.Cleanup(func() {
		r.traffic.Wait()
		operations.Add(r.client.Operations.Load())
		for _, w := range r.watchers {
			polls.Add(w.Polls())
			t.Logf("%s: %d polls, %d operations, %d steps", w.Source, w.Polls(), r.client.Operations.Load(), len(r.journal))
		}
	})
	return r
}

// stir takes random steps, and weighs each finding before the next step can hide its cause.
func (r *run) stir(duration time.Duration) {
	for end := time.Now().Add(duration); time.Now().Before(end) && !r.t.Failed(); {
		for len(r.inPlay()) < streamCount {
			r.addStream(pick(r, kinds))
		}
		pick(r, steps)(r)
		r.pause(400 * time.Millisecond)
		r.weighFindings()
	}
}

func (r *run) inPlay() (streams []*stream) {
	for _, s := range r.streams {
		if !s.retired.Load() {
			streams = append(streams, s)
		}
	}
	return streams
}

func (r *run) addStream(k kind) *stream {
	s := &stream{name: fmt.Sprint("S", len(r.streams)+1), client: r.client}
	r.streams = append(r.streams, s)
	r.create(s, k)
	random := rand.New(rand.NewPCG(r.random.Uint64(), 0))
	r.traffic.Go(func() {
		for r.t.Context().Err() == nil && !s.retired.Load() {
			s.trade(random)
			time.Sleep(time.Duration(100+random.IntN(400)) * time.Millisecond)
		}
	})
	return s
}

// note adds a step, or its outcome, to the journal.
func (r *run) note(what string, err error) {
	line := time.Now().Format("15:04:05.000 ") + what
	if err != nil {
		line += ": " + err.Error()
	}
	r.journal = append(r.journal, line)
}

// recently is the end of the journal, without the steps that touched only other streams.
func (r *run) recently(stream string) string {
	var lines []string
	for _, line := range r.journal {
		if about := strings.Fields(line)[1]; about == stream || !strings.HasPrefix(about, "S") {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines[max(len(lines)-*history, 0):], "\n")
}

func (r *run) pause(longest time.Duration) {
	time.Sleep(time.Duration(r.random.Int64N(int64(longest))))
}

func (r *run) oneIn(n int) bool { return r.random.IntN(n) == 0 }

func pick[T any](r *run, choices []T) T { return choices[r.random.IntN(len(choices))] }

// letPoll leaves the few polls that must lie between a restart and a delete, recreation or
// restore: no observer can tell them from a loss otherwise. An exporter that is down gets none.
func (r *run) letPoll() {
	for _, w := range r.watchers {
		if w.Running() {
			labtest.Must(r.t, w.AwaitPolls(3))
			r.changeUnseen = false
		}
	}
}
