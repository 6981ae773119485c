package poll

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-kit/log"

	"github.com/jetstream-exporter/jetstream-exporter/collector/config"
	"github.com/jetstream-exporter/jetstream-exporter/collector/invariant"
	"github.com/jetstream-exporter/jetstream-exporter/collector/report"
	"github.com/jetstream-exporter/jetstream-exporter/collector/snapshot"
	"github.com/jetstream-exporter/jetstream-exporter/collector/source"
)

// The schedule is tested on synctest's clock, against servers whose speed is set to the millisecond.
// A bubble also fails if the poller leaves a goroutine behind.

type fakeServer struct {
	name string

	mutex                  sync.Mutex
	streamsTook, took      time.Duration
	err                    error
	last, position         uint64
	consumers              int
	reading, overlapped    bool
	streamReads, deepReads int
	configReads            int
	busyFor                time.Duration
}

func (s *fakeServer) set(change func()) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	change()
}

func (s *fakeServer) Address() string { return "http://" + s.name }
func (s *fakeServer) Local() bool     { return false }

func (s *fakeServer) Read(ctx context.Context, query snapshot.Query) (snap *snapshot.Snapshot, err error) {
	var took time.Duration
	s.set(func() {
		s.overlapped, s.reading = s.overlapped || s.reading, true
		if took = s.streamsTook; query.Consumers {
			took = s.took
			if s.deepReads++; query.Config {
				s.configReads++
			}
		} else {
			s.streamReads++
		}
		s.busyFor += took
		snap, err = s.snapshot(query), s.err
	})
	defer s.set(func() { s.reading = false })
	select {
	case <-time.After(took + time.Millisecond):
		return snap, err
	case <-ctx.Done():
		return nil, errors.New("no answer in time")
	}
}

func (s *fakeServer) snapshot(query snapshot.Query) *snapshot.Snapshot {
	stream := snapshot.Stream{
		Name: "ORDERS", Created: 1, State: snapshot.State{First: 1, Last: s.last, Messages: s.last},
		Config: &snapshot.StreamConfig{Retention: snapshot.Limits, Replicas: 1},
	}
	for i := 0; query.Consumers && i < s.consumers; i++ {
		c := snapshot.Consumer{Name: fmt.Sprint("c", i), Delivered: snapshot.Position{Stream: s.position, Consumer: s.position}}
		if query.Config {
			c.Config = &snapshot.ConsumerConfig{Durable: true}
		}
		stream.Consumers = append(stream.Consumers, c)
	}
	return &snapshot.Snapshot{
		Query: query, Server: snapshot.Server{ID: "id-" + s.name, Name: s.name, Now: snapshot.TimeOf(time.Now())},
		Health:    snapshot.Health{State: snapshot.HealthOK},
		JetStream: snapshot.JetStream{Streams: 1, Consumers: uint64(s.consumers)},
		Accounts:  []snapshot.Account{{ID: "APP", Streams: []snapshot.Stream{stream}}},
	}
}

type fakeSource struct {
	mutex   sync.Mutex
	targets []source.Target
}

func (s *fakeSource) Name() string                             { return "fake" }
func (s *fakeSource) Advisories() map[snapshot.Advisory]uint64 { return nil }
func (s *fakeSource) Close()                                   {}

func (s *fakeSource) Targets(context.Context) ([]source.Target, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.targets, nil
}

type rig struct {
	*Poller
	a, b   *fakeServer
	source *fakeSource
	cfg    config.Config

	mutex sync.Mutex
	lines []string
}

func (r *rig) Write(line []byte) (int, error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.lines = append(r.lines, string(line))
	return len(line), nil
}

func (r *rig) logged(text string) int {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return strings.Count(strings.Join(r.lines, ""), text)
}

// withRig runs a poller at default settings over two servers, from just after its first poll.
func withRig(t *testing.T, consumers int, test func(*testing.T, *rig)) {
	synctest.Test(t, func(t *testing.T) {
		r := &rig{
			a:   &fakeServer{name: "a", last: 100, position: 100, consumers: consumers},
			b:   &fakeServer{name: "b", last: 100, position: 100, consumers: 1},
			cfg: *defaults(),
		}
		r.source = &fakeSource{targets: []source.Target{r.a, r.b}}
		r.Poller = New(new(r.cfg), "", log.NewLogfmtLogger(r))
		r.Open = func(config.Source, log.Logger) source.Source { return r.source }
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		go r.Run(ctx)
		time.Sleep(100 * time.Millisecond)
		test(t, r)
		r.a.set(func() {
			if r.a.overlapped {
				t.Error("two reads of one server overlapped")
			}
		})
	})
}

func (r *rig) has(id invariant.ID) bool {
	return slices.ContainsFunc(r.Latest().Findings, func(f report.Finding) bool { return f.Invariant == id })
}

func TestTheFirstReportIsWhole(t *testing.T) {
	withRig(t, 3, func(t *testing.T, r *rig) {
		if streams := r.Latest().Streams; len(streams) != 2 || len(streams[0].Consumers) != 3 {
			t.Errorf("got %+v", streams)
		}
	})
}

func TestTwoSpeedsAndRareConfiguration(t *testing.T) {
	withRig(t, fewConsumers+1, func(t *testing.T, r *rig) {
		time.Sleep(5 * time.Minute)
		r.a.set(func() {
			if r.a.deepReads != 21 || r.a.configReads != 1 || r.a.streamReads < 150 || r.a.streamReads > 175 {
				t.Errorf("%d reads of consumers, %d with configuration, %d of streams", r.a.deepReads, r.a.configReads, r.a.streamReads)
			}
			r.a.consumers++
		})
		time.Sleep(31 * time.Second)
		if got := len(r.Latest().Streams[0].Consumers); got != fewConsumers+2 {
			t.Errorf("%d consumers are exported two polls after one was added", got)
		}
	})
}

func TestFindingsComeInTimeWheneverTheFaultDoes(t *testing.T) {
	for offset := time.Duration(0); offset < 15*time.Second; offset += 700 * time.Millisecond {
		withRig(t, 1000, func(t *testing.T, r *rig) {
			time.Sleep(offset)
			r.a.set(func() { r.a.position = 150 })
			r.b.set(func() { r.b.last, r.b.consumers = 0, 0 })
			if time.Sleep(5 * time.Second); !r.has("stream_reset") {
				t.Errorf("at %s: no stream_reset within 5 s", offset)
			}
			if time.Sleep(15 * time.Second); !r.has("consumer_ahead") {
				t.Errorf("at %s: no consumer_ahead within 20 s", offset)
			}
			if time.Sleep(time.Minute); r.logged("consumer_ahead") != 1 || r.logged("other_consumers=999") != 1 {
				t.Errorf("a thousand consumers with one cause logged %q", r.lines)
			}
		})
	}
}

func TestAFrozenServerDelaysNobody(t *testing.T) {
	withRig(t, 1, func(t *testing.T, r *rig) {
		r.a.set(func() { r.a.streamsTook, r.a.took = time.Hour, time.Hour })
		for second := range uint64(60) {
			r.b.set(func() { r.b.last = 1000 + second })
			time.Sleep(time.Second)
			streams := r.Latest().Streams
			if age := 1000 + second - streams[len(streams)-1].State.Last; second > 3 && age > 3 {
				t.Fatalf("after %d s the other server's figures are %d s old", second, age)
			}
			if second >= 13 && (r.Latest().Servers[0].Up() || len(streams) != 1) {
				t.Fatalf("after %d s the frozen server's figures are still there", second)
			}
		}
		if r.logged("no answer in time") != 1 {
			t.Errorf("logged %q", r.lines)
		}
		r.a.set(func() { r.a.streamsTook, r.a.took = 0, 0 })
		if time.Sleep(15 * time.Second); len(r.Latest().Streams) != 2 || len(r.Latest().Streams[0].Consumers) != 1 {
			t.Errorf("15 s after it thawed: %+v", r.Latest().Streams)
		}
	})
}

func TestASlowServerIsAskedLessOften(t *testing.T) {
	withRig(t, 1, func(t *testing.T, r *rig) {
		r.a.set(func() { r.a.streamsTook, r.a.took = time.Second, 8*time.Second })
		time.Sleep(10 * time.Minute)
		slow, quick := r.Latest().Polls[0], r.Latest().Polls[1]
		if !slow.Streams.Paced || !slow.Consumers.Paced || slow.Consumers.Interval < 32*time.Second || quick.Consumers.Paced {
			t.Errorf("polls are %+v", r.Latest().Polls)
		}
		r.a.set(func() {
			if r.a.busyFor > 5*time.Minute {
				t.Errorf("the server was kept busy for %s of 10 minutes", r.a.busyFor)
			}
			r.a.position = 150
		})
		if time.Sleep(90 * time.Second); !r.has("consumer_ahead") {
			t.Error("a slow server's fault was not found")
		}
	})
}

func TestAServerThatLeavesIsMissedUntilItIsRetired(t *testing.T) {
	withRig(t, 1, func(t *testing.T, r *rig) {
		r.source.mutex.Lock()
		r.source.targets = []source.Target{r.a}
		r.source.mutex.Unlock()
		if time.Sleep(30 * time.Minute); len(r.Latest().Servers) != 2 || r.Latest().Servers[1].Up() {
			t.Fatalf("servers are %+v", r.Latest().Servers)
		}
		r.cfg.Retired = []string{"b"}
		r.Reconfigure(t.Context(), &r.cfg)
		if time.Sleep(3 * time.Second); len(r.Latest().Servers) != 1 || len(r.Latest().Findings) != 0 {
			t.Errorf("servers are %+v, findings %+v", r.Latest().Servers, r.Latest().Findings)
		}
	})
}

func TestARetiredServerThatIsStillListedRaisesNothing(t *testing.T) {
	for _, retired := range []string{"b", "http://b"} {
		withRig(t, 1, func(t *testing.T, r *rig) {
			r.b.set(func() { r.b.err = errors.New("refused") })
			r.cfg.Retired = []string{retired}
			r.Reconfigure(t.Context(), &r.cfg)
			if time.Sleep(time.Minute); len(r.Latest().Servers) != 1 || len(r.Latest().Polls) != 1 {
				t.Errorf("retired as %s: servers are %+v, polls %+v", retired, r.Latest().Servers, r.Latest().Polls)
			}
		})
	}
}

func TestAServerThatIsBackIsReadBeforeItsTailIsRefilled(t *testing.T) {
	withRig(t, 0, func(t *testing.T, r *rig) {
		r.a.set(func() { r.a.err = errors.New("refused") })
		time.Sleep(10*time.Second + 100*time.Millisecond)
		r.a.set(func() { r.a.err, r.a.streamReads = nil, 0 })
		time.Sleep(rereadGap + 10*time.Millisecond)
		r.a.set(func() {
			if r.a.streamReads == 0 {
				t.Error("it was not read at once")
			}
		})
	})
}
