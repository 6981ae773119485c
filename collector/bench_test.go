package collector

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/go-kit/log"

	"github.com/jetstream-exporter/jetstream-exporter/collector/config"
	"github.com/jetstream-exporter/jetstream-exporter/collector/report"
	"github.com/jetstream-exporter/jetstream-exporter/collector/snapshot"
)

// largeReport has streams of idle consumers.
func largeReport(streams, consumersEach int) *report.Report {
	r := &report.Report{Time: time.Now(), Config: &config.Config{}}
	treatment, consumerConfig := &config.Treatment{}, &snapshot.ConsumerConfig{Durable: true, MaxAckPending: 1000}
	for i := range streams {
		s := report.Stream{
			System: "nats-0", Account: "$G", Name: fmt.Sprintf("STREAM_%05d", i), Leader: "nats-0", Now: serverNow,
			Treatment: treatment, Config: &snapshot.StreamConfig{Retention: snapshot.Limits, Replicas: 1},
		}
		for j := range consumersEach {
			s.Consumers = append(s.Consumers, report.Consumer{
				Consumer: &snapshot.Consumer{Name: fmt.Sprintf("worker-%03d", j)},
				Config:   consumerConfig, Treatment: treatment, Led: true,
			})
		}
		r.Streams = append(r.Streams, s)
	}
	return r
}

// work moves every figure of every consumer that traffic moves.
func work(r *report.Report, random *rand.Rand) {
	for _, s := range pointers(r.Streams) {
		s.Now = s.Now.Add(15 * time.Second)
		s.State.Last += 1000
		s.State.Messages += 1000
		for _, c := range pointers(s.Consumers) {
			c.Pending, c.AckPending, c.Waiting = random.Uint64N(100), random.Uint32N(10), random.Uint32N(2)
			at := s.Now.Add(-time.Duration(random.Int64N(int64(5 * time.Second))))
			c.Delivered = snapshot.Position{Stream: s.State.Last - c.Pending, Consumer: s.State.Last - c.Pending, At: at}
			c.AckFloor = snapshot.Position{Stream: c.Delivered.Stream - uint64(c.AckPending), At: at}
			c.Drift = -float64(c.Pending)
		}
	}
}

// discard is a scraper that keeps nothing.
type discard struct {
	httptest.ResponseRecorder
	bytes int
}

func (d *discard) Write(p []byte) (int, error) {
	d.bytes += len(p)
	return len(p), nil
}

func BenchmarkScrape100000Consumers(b *testing.B) {
	for _, format := range formats {
		for _, busy := range []bool{false, true} {
			b.Run(choose(format == formats[0], "text", "protobuf")+"/"+choose(busy, "busy", "idle"), func(b *testing.B) {
				r, random := largeReport(1000, 100), rand.New(rand.NewPCG(1, 2))
				h := NewHandler(func() *report.Report { return r }, NewRegistry(), log.NewNopLogger())
				request := httptest.NewRequest(http.MethodGet, "/metrics", nil)
				request.Header = http.Header{"Accept": {string(format)}, "Accept-Encoding": {"gzip"}}
				h.ServeHTTP(&discard{}, request)
				b.ReportAllocs()
				var response discard
				for b.Loop() {
					if busy {
						b.StopTimer()
						work(r, random)
						b.StartTimer()
					}
					response = discard{}
					h.ServeHTTP(&response, request)
				}
				b.ReportMetric(float64(response.bytes)/1e6, "MB/scrape")
			})
		}
	}
}
