//go:build stack

package stack

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab/labtest"
	"github.com/jetstream-exporter/jetstream-exporter/test/stack/promstack"
)

// Each system has one incident, seen by two exporters.
func TestAnIncidentIsOneNotification(t *testing.T) {
	t.Parallel()
	var alerts []promstack.Alert
	fire := func(system, alert, severity string, pairs ...string) {
		for _, instance := range []string{system + "-1", system + "-2"} {
			labels := map[string]string{"system": system, "alertname": "JetStream" + alert, "severity": severity, "instance": instance}
			for _, pair := range pairs {
				name, value, _ := strings.Cut(pair, "=")
				labels[name] = value
			}
			alerts = append(alerts, promstack.Alert{Labels: labels})
		}
	}
	for i := range 50 {
		stream, consumer := fmt.Sprint("stream=S", i), fmt.Sprint("consumer=c", i)
		fire("disk", "StreamReset", "critical", "invariant=stream_reset", stream)
		fire("disk", "ConsumerAhead", "critical", "invariant=consumer_ahead", stream, consumer)
		fire("disk", "ReplicaStuck", "warning", "server=n1", stream)
		fire("reset", "ConsumerAhead", "critical", "invariant=consumer_ahead", "stream=S", consumer, "team=payments")
		fire("reset", "UnreadEvicted", "warning", "stream=S", consumer)
		fire("crash", "StreamVanished", "critical", "invariant=stream_vanished", stream)
	}
	fire("disk", "StoreReadOnly", "critical", "server=n1")
	fire("disk", "StoreError", "critical", "server=n1")
	fire("reset", "StreamReset", "critical", "invariant=stream_reset", "stream=S")
	fire("crash", "ConsumerAhead", "critical", "invariant=consumer_ahead", "stream=other", "consumer=c")
	fire("outage", "SystemDown", "critical")
	fire("outage", "ServerDown", "warning", "server=n1")
	fire("outage", "DataStale", "warning", "system=")
	fire("server", "ServerDown", "warning", "server=n1")
	fire("server", "ReplicaStuck", "warning", "server=n1", "stream=S")
	fire("server", "VersionSkew", "info")
	want := []string{
		"pager crash map[JetStreamConsumerAhead:2 JetStreamStreamVanished:100]",
		"pager disk map[JetStreamStoreReadOnly:2]",
		"pager outage map[JetStreamSystemDown:2]",
		"pager reset map[JetStreamStreamReset:2]",
		"tickets server map[JetStreamServerDown:2]",
	}

	alertmanager := promstack.StartAlertmanager(t, alertmanagerFile)
	body, err := json.Marshal(alerts)
	labtest.Must(t, err)
	response, err := http.Post("http://"+alertmanager.Addr+"/api/v2/alerts", "application/json", bytes.NewReader(body))
	labtest.Must(t, err)
	labtest.Must(t, response.Body.Close())
	time.Sleep(time.Minute + pageWait) // past the longest group_wait

	var got []string
	for _, notification := range alertmanager.Notifications() {
		got = append(got, fmt.Sprintf("%s %s %v", notification.Receiver, notification.GroupLabels["system"], countByName(notification)))
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		t.Errorf("got notifications:\n%s\nwant:\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func countByName(notification promstack.Notification) map[string]int {
	counts := map[string]int{}
	for _, alert := range notification.Alerts {
		counts[alert.Labels["alertname"]]++
	}
	return counts
}

func names(notification promstack.Notification) []string {
	return slices.Sorted(maps.Keys(countByName(notification)))
}
