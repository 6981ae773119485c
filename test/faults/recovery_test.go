package faults

import (
	"testing"
	"time"

	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab"
	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab/blackbox"
	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab/fault"
	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab/labtest"
)

func TestStoreErrorClearsOnRecovery(t *testing.T) {
	t.Parallel()
	for _, fc := range cases {
		if !fc.selected() || fc.unprobed || fc.want[0].metric != storeErrorMetric {
			continue
		}
		t.Run(fc.name, func(t *testing.T) {
			t.Parallel()
			c := &cell{faultCase: fc, source: blackbox.Monitor}
			c.stage(t)
			failure, labels := fc.want[0], fc.want[0].selector(c.scene.Victim)
			labtest.Must(t, fc.fault.Cause(c.scene))
			c.exporter.WaitValue(failure.within.limit(), storeErrorMetric, labels, 1)
			labtest.Must(t, c.scene.Cure())
			c.exporter.WaitValue(failure.within.limit(), storeErrorMetric, labels, 0)
		})
	}
}

// A scrape or a poll that waited for the frozen server would take the request
// timeout of ten seconds. Half of that tells the two apart on the busiest machine.
const withoutWaiting = 5 * time.Second

func TestFrozenServerDelaysNobody(t *testing.T) {
	t.Parallel()
	for _, source := range []blackbox.Source{blackbox.Monitor, system} {
		t.Run(string(source), func(t *testing.T) {
			t.Parallel()
			c := &cell{faultCase: faultCase{fault: fault.FrozenReplica}, source: source}
			c.stage(t)
			labtest.Must(t, c.fault.Cause(c.scene))
			isUp := func(server *natslab.Server) bool {
				began := time.Now()
				up, err := c.exporter.Scrape().Value("nats_jetstream_up", blackbox.Labels{"server": server.Name})
				labtest.Must(t, err)
				if took := time.Since(began); took > withoutWaiting {
					t.Errorf("a scrape took %s", took)
				}
				return up == 1
			}

			// Each round the stream moves, and the exporter must follow, until it has given up on the frozen server.
			for frozenAt := time.Now(); isUp(c.scene.Victim); time.Sleep(500 * time.Millisecond) {
				if time.Since(frozenAt) > afterTimeout.limit() {
					t.Fatal("the frozen server is still reported up")
				}
				ack, err := c.scene.JS.Publish(t.Context(), fault.Stream, nil)
				labtest.Must(t, err)
				c.exporter.WaitValue(withoutWaiting, "nats_jetstream_stream_last_sequence", streamLabels, float64(ack.Sequence))
			}
			for _, server := range c.scene.Lab.Awake() {
				if !isUp(server) {
					t.Errorf("%s is reported down", server.Name)
				}
			}

			labtest.Must(t, c.scene.Cure())
			c.exporter.WaitValue(afterTimeout.limit(), "nats_jetstream_up", blackbox.Labels{"server": c.scene.Victim.Name}, 1)
			c.checkNoFalsePage()
		})
	}
}
