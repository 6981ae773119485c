package main

import (
	"testing"
	"time"

	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab"
	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab/labtest"
)

func TestAProfileCountsMonitoringAndNotTraffic(t *testing.T) {
	lab := labtest.Start(t, natslab.Options{})
	conn, err := lab.Connect(natslab.AppUser)
	labtest.Must(t, err)
	b := &bench{plan: plan{profile: true, cycle: time.Second}, lab: lab}
	flood := func(request func() error) time.Duration {
		cpu, err := b.serverCPUDuring(t.Context(), func() (err error) {
			for began := time.Now(); err == nil && time.Since(began) < b.cycle; {
				err = request()
			}
			return err
		})
		labtest.Must(t, err)
		return cpu
	}
	watched := flood(func() error { _, err := natslab.Fetch(lab.Servers[0].MonitorURL() + "/varz"); return err })
	busy := flood(func() error { return conn.Publish("orders", nil) })
	if watched <= 2*busy {
		t.Errorf("%s went to monitoring under requests, and %s under publishes", watched, busy)
	}
}
