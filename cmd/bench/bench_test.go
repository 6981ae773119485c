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
		{contender: contender{name: "quick"}, scrape: 3 * time.Second, cpu: 100 * time.Second, peak: 50, consumers: 9},
		{contender: contender{name: "frugal"}, scrape: 9 * time.Second, cpu: 8 * time.Second, peak: 70, consumers: 9},
		{contender: contender{name: "partial"}, scrape: time.Second, cpu: time.Second, peak: 1, consumers: 2},
	}, 9).String()
	if want := "| ours | 3.0x | 4.0x | 5.0x |"; !strings.Contains(got, want) {
		t.Errorf("no %q in\n%s", want, got)
	}
}

func TestServerUsageLeavesOutACollectionAndWhatTheyUseAlone(t *testing.T) {
	alone, usual := usage{10 * time.Second, time.Second, 100}, usage{30 * time.Second, 5 * time.Second, 1000}
	watched := window{cycles: []usage{{30 * time.Second, time.Minute, 1000}, usual}}
	if got, want := watched.typical().above(alone), (usage{30 * time.Second, 2 * time.Second, 700}); got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}
