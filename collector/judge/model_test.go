package judge_test

import (
	"flag"
	"math"
	"os"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/jetstream-exporter/jetstream-exporter/collector/invariant"
	"github.com/jetstream-exporter/jetstream-exporter/collector/snapshot"
)

func TestMain(m *testing.M) {
	// Runs repeat unless -rapid.seed says otherwise.
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

// model is a stream that only ever does what JetStream allows, with one consumer.
// Each replica shows some earlier point of its history.
type model struct {
	*world
	t      *rapid.T
	limit  uint64
	state  snapshot.State
	stamps map[uint64]snapshot.Time // of the messages that it holds
	log    []snapshot.State
	shown  []int

	consumer snapshot.Consumer
	evicted  uint64
}

func newModel(t *rapid.T) *model {
	m := &model{world: newWorld(rapid.SampledFrom([]int{1, 3}).Draw(t, "servers")), t: t}
	m.limit = rapid.SampledFrom([]uint64{0, 20}).Draw(t, "max_msgs")
	for _, n := range m.nodes {
		n.skew = time.Duration(rapid.IntRange(-2, 2).Draw(t, "skew")) * time.Hour
	}
	m.create()
	// The stream goes on between the two reads of a poll, so that they are torn.
	m.between = func() { m.publish(rapid.IntRange(0, 3).Draw(t, "torn")); m.show() }
	return m
}

func (m *model) leader() *node {
	for _, n := range m.nodes {
		if s := n.streams[orders]; s != nil && s.Leader == n.name {
			return n
		}
	}
	return m.nodes[0]
}

func (m *model) create() {
	base := rapid.SampledFrom([]uint64{0, 1 << 53, math.MaxUint64 - 1<<20}).Draw(m.t, "first_seq")
	m.state, m.stamps, m.evicted = snapshot.State{Subjects: 1}, map[uint64]snapshot.Time{}, 0
	if base > 0 {
		m.state.First, m.state.Last = base+1, base
	}
	m.log, m.shown = []snapshot.State{m.state}, make([]int, len(m.nodes))
	m.consumer = snapshot.Consumer{Delivered: snapshot.Position{Stream: base}}
	m.now = m.now.Add(10 * time.Millisecond)
	m.place(orders, streamConfig{Replicas: len(m.nodes), MaxMessages: m.limit}, m.state)
	m.each(orders, func(s *snapshot.Stream) { s.Created = s.Created.Add(m.nodes[0].skew) })
}

// commit works out the state from the messages, and adds it to the history.
func (m *model) commit() {
	for m.state.First <= m.state.Last && m.stamps[m.state.First] == 0 && m.state.Last > 0 {
		m.state.First++
	}
	m.state.Messages, m.state.FirstTime = uint64(len(m.stamps)), m.stamps[m.state.First]
	m.log = append(m.log, m.state)
}

func (m *model) publish(n int) {
	for range n {
		m.now = m.now.Add(time.Microsecond)
		m.state.Last++
		m.state.LastTime = m.time().Add(m.leader().skew)
		m.stamps[m.state.Last] = m.state.LastTime
		if m.limit > 0 && uint64(len(m.stamps)) > m.limit {
			if delete(m.stamps, m.state.First); m.state.First > m.consumer.Delivered.Stream {
				m.evicted++
			}
		}
		m.commit()
	}
}

func (m *model) deliver(n int) {
	for seq := max(m.consumer.Delivered.Stream+1, m.state.First); n > 0 && seq <= m.state.Last; seq++ {
		if m.stamps[seq] != 0 {
			m.consumer.Delivered = snapshot.Position{Stream: seq, Consumer: m.consumer.Delivered.Consumer + 1, At: m.time().Add(m.leader().skew)}
			m.consumer.AckFloor = m.consumer.Delivered
			n--
		}
	}
}

// show puts a recent point of the history on each replica. None goes back, or stays behind for long.
func (m *model) show() {
	for i, n := range m.nodes {
		newest := len(m.log) - 1
		if len(m.nodes) > 1 {
			newest = rapid.IntRange(m.shown[i]+(newest-m.shown[i]+1)/2, newest).Draw(m.t, "applied")
		}
		m.shown[i], n.streams[orders].State = newest, m.log[newest]
	}
}

func (m *model) look() {
	m.show()
	m.consumer.Pending = 0
	// The consumer is read after its stream, and may have had messages that the stream's copy does not show yet.
	m.publish(rapid.IntRange(0, 2).Draw(m.t, "unseen"))
	m.deliver(rapid.IntRange(0, 30).Draw(m.t, "pulled"))
	for seq := range m.stamps {
		if seq > m.consumer.Delivered.Stream {
			m.consumer.Pending++
		}
	}
	m.consume(m.consumer, durable)
	m.poll()
	m.now = m.now.Add(time.Duration(rapid.IntRange(500, 3000).Draw(m.t, "delay")) * time.Millisecond)
}

func (m *model) anyNode() *node { return m.nodes[rapid.IntRange(0, len(m.nodes)-1).Draw(m.t, "node")] }

// live does legal things at random.
func (m *model) live() {
	m.look()
	for range rapid.IntRange(1, 40).Draw(m.t, "steps") {
		switch rapid.IntRange(0, 9).Draw(m.t, "action") {
		case 0:
			clear(m.stamps)
			m.commit()
		case 1:
			delete(m.stamps, m.state.First+m.state.Span()/2)
			m.commit()
		case 2:
			m.lead(orders, m.anyNode().name)
		case 3:
			m.restart(m.anyNode())
		case 4:
			m.restart()
		case 5:
			m.restartExporter()
		case 6:
			// A recreation within one poll of a restart cannot be told from a wipe.
			m.look()
			m.create()
			m.look()
		default:
			m.publish(rapid.IntRange(1, 60).Draw(m.t, "published"))
		}
		m.look()
	}
}

func (m *model) losses() (found []invariant.ID) {
	for _, finding := range m.found {
		if finding.Loss() {
			found = append(found, finding.Invariant)
		}
	}
	return found
}

// settle lets every replica catch up, and the exporter see it.
func (m *model) settle() {
	m.between = nil
	m.set(orders, m.state)
	m.watch(12 * time.Second)
}

func TestALegalStreamNeverShowsALoss(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m := newModel(t)
		m.live()
		m.settle()
		if len(m.losses()) > 0 {
			t.Fatalf("found %+v", m.found)
		}
		if verdicts := m.verdicts(&invariant.StreamReset); verdicts[invariant.Holds] != 1 {
			t.Fatalf("the stream was not judged: %v", verdicts)
		}
	})
}

func TestALostTailIsFoundAfterAnyLegalHistory(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m := newModel(t)
		m.live()
		m.publish(10)
		m.settle()
		m.restart()
		if rapid.Bool().Draw(t, "exporter down") {
			m.restartExporter()
		}
		m.set(orders, m.log[len(m.log)-1-rapid.IntRange(1, 10).Draw(t, "lost")])
		m.watch(4 * time.Second)
		for _, id := range m.losses() {
			if id == "stream_reset" {
				return
			}
		}
		t.Fatalf("found %+v", m.found)
	})
}

func TestEvictionsAreCountedExactlyUnderALimitAlone(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m := newModel(t)
		m.look()
		for range rapid.IntRange(1, 20).Draw(t, "steps") {
			m.publish(rapid.IntRange(0, 60).Draw(t, "published"))
			m.look()
			if got := m.report.Streams[0].Consumers[0].Evicted; got > m.evicted {
				t.Fatalf("counted %d, but only %d were evicted", got, m.evicted)
			}
		}
		m.settle()
		if got := m.report.Streams[0].Consumers[0].Evicted; got != m.evicted && len(m.nodes) == 1 {
			t.Fatalf("counted %d of %d", got, m.evicted)
		}
	})
}
