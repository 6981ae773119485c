package healthy

import (
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab"
	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab/labtest"
	"github.com/jetstream-exporter/jetstream-exporter/test/healthy/rig"
)

const (
	// A delete, recreation or restore within one poll of a restart looks like a loss to any observer.
	gapPolls = 3
	// holdPolls is more than a condition needs in order to count.
	holdPolls = 20
)

// A stage is one lab with its exporters, and the scenarios that work in it.
type stage struct {
	t        *testing.T
	plot     plot
	version  string
	lab      *natslab.Lab
	client   *rig.Client
	watchers []*rig.Watcher
	actors   []*actor
}

// An actor is a scenario's subtest, which waits for cues.
type actor struct {
	cues chan func(*scene)
	left chan struct{}
}

func perform(t *testing.T, p plot, version string, options natslab.Options) {
	st := &stage{t: t, plot: p, version: version, lab: labtest.Start(t, options)}
	var err error
	st.client, err = rig.Connect(st.lab)
	st.must(err)
	for _, source := range selected.Sources {
		st.watchers = append(st.watchers, rig.Watch(t, st.lab, source))
	}
	defer st.dismiss()
	for _, sc := range p.cast {
		suits := p.servers == 1 && !sc.clustered || p.servers > 1 && natslab.AtLeast(options.Version, sc.soundSince)
		if suits && natslab.AtLeast(options.Version, sc.since) {
			st.cast(sc)
		}
	}

	st.all(func(s *scene) { s.play(s.setup) })
	st.round()
	st.killExporters()
	st.all((*scene).playRound)
	st.startExporters()
	st.round()
	for i, act := range p.acts {
		started := time.Now()
		act(st)
		st.round()
		t.Logf("act %d took %s", i+1, time.Since(started).Round(time.Second))
	}
	st.judge()
}

func (st *stage) cast(sc scenario) {
	a := &actor{cues: make(chan func(*scene)), left: make(chan struct{})}
	st.actors = append(st.actors, a)
	go func() {
		defer close(a.left)
		st.t.Run(sc.name, func(t *testing.T) {
			s := &scene{scenario: sc, t: t, stage: st, replicas: min(st.plot.servers, 3)}
			defer s.reportPages()
			for cue := range a.cues {
				cue(s)
			}
		})
	}()
}

// dismiss ends the subtests, and reports what belongs to none of them.
func (st *stage) dismiss() {
	for _, a := range st.actors {
		close(a.cues)
		<-a.left
	}
	operations.Add(st.client.Operations.Load())
	for _, w := range st.watchers {
		polls.Add(w.Polls())
		st.t.Logf("%s: %d polls, %d operations", w.Source, w.Polls(), st.client.Operations.Load())
		for _, f := range w.Findings() {
			if f.Pages() && f.Labels["stream"] == "" {
				st.t.Errorf("false page through %s: %v\n%s", w.Source, f, f.Evidence)
			}
		}
	}
}

// start has every scenario that has not failed take a cue, and returns a wait for them all.
func (st *stage) start(cue func(*scene)) (wait func()) {
	var playing sync.WaitGroup
	for _, a := range st.actors {
		playing.Add(1)
		select {
		case a.cues <- func(s *scene) { defer playing.Done(); cue(s) }:
		case <-a.left:
			playing.Done()
		}
	}
	return playing.Wait
}

func (st *stage) all(cue func(*scene)) { st.start(cue)() }

// round has every scenario work once, between two looks by the exporter.
func (st *stage) round() {
	st.awaitPolls(2)
	st.all((*scene).playRound)
	st.awaitPolls(gapPolls)
}

// underTraffic keeps the everyday scenarios at work during a disturbance.
func (st *stage) underTraffic(disturb func()) {
	var over atomic.Bool
	wait := st.start(func(s *scene) {
		for s.everyday && !over.Load() {
			s.playRound()
			time.Sleep(2 * rig.PollInterval)
		}
	})
	defer wait()
	defer over.Store(true)
	disturb()
}

func (st *stage) killExporters() {
	for _, w := range st.watchers {
		w.Kill()
	}
}

func (st *stage) startExporters() {
	for _, w := range st.watchers {
		w.Start()
	}
}

func (st *stage) awaitPolls(n float64) {
	st.t.Helper()
	errs := make([]error, len(st.watchers))
	var waits sync.WaitGroup
	for i, w := range st.watchers {
		waits.Go(func() { errs[i] = w.AwaitPolls(n) })
	}
	waits.Wait()
	for _, err := range errs {
		st.must(err)
	}
}

// streams reads every stream from /jsz: its leader's copy where there is one.
func (st *stage) streams() map[string]natslab.Stream {
	streams := map[string]natslab.Stream{}
	for _, server := range st.lab.Awake() {
		jsz, err := server.Jsz()
		st.must(err)
		for _, account := range jsz.Accounts {
			for _, stream := range account.Streams {
				if _, known := streams[stream.Name]; !known || stream.Cluster != nil && stream.Cluster.Leader == server.Name {
					streams[stream.Name] = stream
				}
			}
		}
	}
	return streams
}

func (st *stage) must(err error) {
	st.t.Helper()
	labtest.Must(st.t, err)
}
