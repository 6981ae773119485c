//go:build stack

package stack

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab"
	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab/labtest"
	"github.com/jetstream-exporter/jetstream-exporter/test/harness"
	"github.com/jetstream-exporter/jetstream-exporter/test/stack/promstack"
)

const (
	// pageWait is the group_wait of critical alerts.
	pageWait = 7 * time.Second
	// promisedDelay is the most that may pass between a fault and its page.
	promisedDelay = 30 * time.Second
)

func TestMain(m *testing.M) {
	harness.Require(natslab.EnterNamespace()) // for store faults
	harness.ParseFlags(8)
	os.Exit(m.Run())
}

// stack is a pair of exporters at their default settings, Prometheus, Alertmanager and a webhook.
type stack struct {
	t            *testing.T
	prometheus   *promstack.Prometheus
	alertmanager *promstack.Alertmanager
}

// watch returns once both exporters have seen the lab's consumers and probed its stores.
func watch(t *testing.T, lab *natslab.Lab) *stack {
	s := &stack{t: t, alertmanager: promstack.StartAlertmanager(t, alertmanagerFile)}
	flags := harness.Monitor.Flags(lab)
	s.prometheus = promstack.Start(t, promstack.Options{
		Targets: []string{harness.Start(t, flags...).Addr, harness.Start(t, flags...).Addr},
		Rules:   rulesFile, Alertmanager: s.alertmanager,
	})
	s.waitSeries(2, "count by (instance) (nats_jetstream_consumer_pending_messages)")
	s.waitSeries(2*len(lab.Servers), "nats_jetstream_store_probed == 1")
	return s
}

// waitSeries waits until a query gives this many series.
func (s *stack) waitSeries(want int, query string) {
	s.t.Helper()
	labtest.Must(s.t, natslab.Eventually(2*natslab.Patience, func() error {
		got, err := s.prometheus.Query(query)
		if err == nil && len(got) != want {
			time.Sleep(time.Second)
			err = fmt.Errorf("want %d series of %s, got:\n%v", want, query, got)
		}
		return err
	}))
}

func (s *stack) pages() []promstack.Notification {
	return slices.DeleteFunc(s.alertmanager.Notifications(), func(n promstack.Notification) bool { return n.Receiver != "pager" })
}

// waitPage returns the first page, which must come in time and link to runbooks that open.
func (s *stack) waitPage(fault time.Time) promstack.Notification {
	s.t.Helper()
	labtest.Must(s.t, natslab.Eventually(natslab.Patience, func() error {
		if len(s.pages()) == 0 {
			return errors.New("no page")
		}
		return nil
	}))
	page := s.pages()[0]
	delay := page.Received.Sub(fault)
	s.t.Logf("paged %.1f s after the fault, with %v: %s", delay.Seconds(), countByName(page), page.Alerts[0].Annotations["description"])
	if delay > promisedDelay {
		s.t.Errorf("the page took over %v", promisedDelay)
	}
	for _, alert := range page.Alerts {
		runbook, err := natslab.Fetch(alert.Annotations["runbook_url"])
		labtest.Must(s.t, err)
		if text := runbook; !strings.Contains(text, alert.Labels["alertname"]) || !strings.Contains(text, "Mitigation") {
			s.t.Errorf("%s is not the runbook", alert.Annotations["runbook_url"])
		}
	}
	return page
}

// wantPages gives the alerts that fire now the time to page, and counts all pages so far.
func (s *stack) wantPages(want int) {
	s.t.Helper()
	time.Sleep(pageWait + 2*time.Second)
	if pages := s.pages(); len(pages) != want {
		s.t.Errorf("want %d pages, got %+v", want, pages)
	}
}
