package main

import (
	"strings"
	"testing"
	"time"

	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab/blackbox"
)

func TestRatiosUseTheBetterPeerOfEachColumn(t *testing.T) {
	got := ratios([]result{
		{contender: contender{name: "ours", source: blackbox.Monitor}, scrape: time.Second, cpu: 2 * time.Second, peak: 10},
		{contender: contender{name: "quick"}, scrape: 3 * time.Second, cpu: 100 * time.Second, peak: 50},
		{contender: contender{name: "frugal"}, scrape: 9 * time.Second, cpu: 8 * time.Second, peak: 70},
	}).String()
	if want := "| ours | 3.0x | 4.0x | 5.0x |"; !strings.Contains(got, want) {
		t.Errorf("no %q in\n%s", want, got)
	}
}

func TestServerCPULeavesOutWhatTheyUseAlone(t *testing.T) {
	alone, watched := window{length: 10 * time.Second, cpu: time.Second}, window{length: 30 * time.Second, cpu: 5 * time.Second}
	if got := watched.cpuAbove(alone); got != 2*time.Second {
		t.Errorf("got %s, want 2s", got)
	}
}
