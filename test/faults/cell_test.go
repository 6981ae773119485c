package faults

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab"
	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab/blackbox"
	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab/fault"
	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab/labtest"
	"github.com/jetstream-exporter/jetstream-exporter/test/harness"
)

// cell is one fault on one version, seen through one source.
type cell struct {
	faultCase
	version string
	source  blackbox.Source

	t        *testing.T
	scene    *fault.Scene
	exporter *harness.Exporter

	// The results.
	delays  map[string]time.Duration // by check
	healthz string
	passed  bool
}

func (c *cell) run(t *testing.T) {
	c.stage(t)
	t.Logf("before:\n%s", c.scene.Figures())
	if c.exporterDown {
		c.killExporter()
	}

	// Both sides are watched from before the fault, since either may show it before Cause returns.
	c.delays = map[string]time.Duration{}
	found := map[string]*sighting{}
	for _, f := range c.wanted() {
		found[f.check] = watch(t, func() error { return c.finds(f) })
	}
	shownAt := c.cause()
	t.Logf("after:\n%s", c.scene.Figures())

	for _, f := range c.wanted() {
		limit := f.through(c.source).within.limit()
		// A late finding is waited for, so that the failure says how late.
		foundAt, err := found[f.check].wait(time.Until(shownAt.Add(limit + 20*time.Second)))
		if err != nil {
			t.Errorf("missed: %v", err)
			continue
		}
		c.delays[f.check] = max(foundAt.Sub(shownAt), 0)
		if c.delays[f.check] > limit {
			t.Errorf("%s took %s, want at most %s", f.check, c.delays[f.check], limit)
		}
	}
	c.checkNoFalsePage()

	// The harm comes last: a failed write, or /healthz itself, may change what the server shows.
	c.healthz = c.askHealthz()
	if err := c.fault.Confirm(c.scene); err != nil {
		t.Fatalf("the server does not behave as declared: %v\n%s", err, c.scene.Figures())
	}
	if later := c.askHealthz(); later != c.healthz {
		c.healthz += " → " + later
	}
	if len(c.wanted()) == 0 || c.fault.Spared(c.version) {
		time.Sleep(streamLevel.limit()) // the time in which a false page would come
		c.checkNoFalsePage()
	}
	if c.then != nil {
		c.then(c)
	}
	t.Logf("delays %v, /healthz %s, spared %t", c.delays, c.healthz, c.fault.Spared(c.version))
	c.passed = !t.Failed()
}

// stage builds the healthy state and returns once the exporter has seen it.
func (c *cell) stage(t *testing.T) {
	c.t = t
	if c.needs == namespace {
		labtest.Must(t, noMounts)
	}
	options := c.fault.Lab
	options.Version = c.version
	lab := labtest.New(t, options)
	var err error
	c.scene, err = c.fault.Stage(t.Context(), lab)
	labtest.Must(t, err)

	c.exporter = harness.Start(t, c.flags(lab)...)
	if c.needs == root {
		t.Cleanup(func() { // first of all: nothing that waits on a frozen disk can be killed
			if c.scene.Cure != nil {
				labtest.Must(t, c.scene.Cure())
			}
		})
	}
	stream, err := c.scene.Victim.Stream(fault.Stream)
	labtest.Must(t, err)
	c.exporter.WaitValue(natslab.Patience, "nats_jetstream_stream_last_sequence", streamLabels, float64(stream.State.LastSeq))
	if len(stream.Consumers) > 0 {
		c.exporter.WaitSeries(natslab.Patience, "nats_jetstream_consumer_pending_messages", consumerLabels)
	}
	twoPolls := promise{time.Second, 4 * time.Second} // for the other servers and the probe
	time.Sleep(twoPolls.limit())

	samples := c.exporter.Scrape()
	for _, sample := range append(samples.Violations(), samples.Select(storeErrorMetric, nil)...) {
		if sample.Value != 0 {
			t.Fatalf("before the fault: %v", sample)
		}
	}
}

func (c *cell) flags(lab *natslab.Lab) []string {
	flags := c.source.Flags(lab)
	if !*defaultsFlag {
		flags = append(flags, "--poll.interval=250ms")
	}
	switch {
	case c.unprobed:
		flags = append(flags, "--store.dir=off")
	case c.source == system && !c.fault.Lab.Unnamed: // auto needs a monitor URL
		for _, server := range lab.Servers {
			flags = append(flags, "--store.dir="+server.Name+"="+server.StoreDir)
		}
	}
	return flags
}

// killExporter gives the ledger the five seconds that it is allowed, and no chance to save on the way out.
func (c *cell) killExporter() {
	time.Sleep(5*time.Second + 500*time.Millisecond)
	c.exporter.Kill()
}

// cause does the damage, and returns when it was first there for the exporter to see.
func (c *cell) cause() time.Time {
	var shown *sighting
	if c.fault.Shows != nil && !c.fault.Spared(c.version) {
		shown = watch(c.t, func() error { return c.fault.Shows(c.scene) })
	}
	labtest.Must(c.t, c.fault.Cause(c.scene))
	at := time.Now()
	if shown != nil {
		var err error
		if at, err = shown.wait(natslab.Patience); err != nil {
			c.t.Fatalf("the fault did not happen: %v", err)
		}
	}
	if c.exporterDown {
		at = time.Now()
		c.exporter.Start()
	}
	return at
}

func (c *cell) wanted() []finding {
	findings := c.want
	if c.fault.Spared(c.version) {
		findings = c.instead
	}
	return slices.DeleteFunc(slices.Clone(findings), func(f finding) bool { return !f.appliesTo(c.version) || !f.visibleTo(c.source) })
}

func (c *cell) finds(f finding) error {
	samples, err := c.exporter.Exporter.Scrape()
	if least := f.through(c.source); err == nil && !f.in(samples, c.scene.Victim) && !least.in(samples, c.scene.Victim) {
		err = fmt.Errorf("no %s%v 1 among\n%v", f.metric, least.selector(c.scene.Victim), samples.Select(f.metric, nil))
	}
	return err
}

// checkNoFalsePage allows further loss-class findings only about the damaged stream, and none that blames a sound server.
func (c *cell) checkNoFalsePage() {
	for _, loss := range c.exporter.Scrape().Losses() {
		damaged := slices.ContainsFunc(c.wanted(), func(f finding) bool {
			return slices.Contains(blackbox.LossClass, f.check) && f.labels["stream"] == loss.Labels["stream"]
		})
		if blamed := loss.Labels["server"]; !damaged || blamed != "" && blamed != c.scene.Victim.Name {
			c.t.Errorf("false page: %v", loss)
		}
	}
}

// askHealthz asks the victim, or the next server if the victim is frozen.
func (c *cell) askHealthz() string {
	server := c.scene.Victim
	if awake := c.scene.Lab.Awake(); !slices.Contains(awake, server) {
		server = awake[0]
	}
	health, err := server.Healthz()
	if err != nil {
		return "no answer"
	}
	return fmt.Sprint(health.Code)
}
