package poll

import (
	"fmt"
	"os"
	"time"

	"github.com/jetstream-exporter/jetstream-exporter/collector/config"
	"github.com/jetstream-exporter/jetstream-exporter/collector/judge"
	"github.com/jetstream-exporter/jetstream-exporter/collector/ledger"
	"github.com/jetstream-exporter/jetstream-exporter/collector/probe"
	"github.com/jetstream-exporter/jetstream-exporter/collector/report"
	"github.com/jetstream-exporter/jetstream-exporter/collector/snapshot"
	"github.com/jetstream-exporter/jetstream-exporter/collector/source"
)

// JudgeFiles makes a report of saved /jsz replies, one for each server.
func JudgeFiles(cfg *config.Config, paths []string) (*report.Report, error) {
	round := judge.Round{Now: time.Now(), Config: cfg, Brief: true, Saved: true, Probe: noProbes}
	for _, path := range paths {
		snap, err := decodeFile(path)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		snap.Began, snap.Ended = round.Now, round.Now
		round.Readings = append(round.Readings, judge.Reading{Route: ledger.Route{Source: path, Address: path}, Latest: snap, Consumers: snap})
	}
	return judge.New(ledger.New()).Judge(round).Report, nil
}

func decodeFile(path string) (*snapshot.Snapshot, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }() // it was only read
	return source.DecodeFile(file)
}

func noProbes(_ *config.Config, sites []probe.Site) []report.Store {
	stores := make([]report.Store, len(sites))
	for i, site := range sites {
		stores[i] = report.Store{System: site.System, Server: site.Server, BlindSpot: "a saved reply says nothing of the disk"}
	}
	return stores
}
