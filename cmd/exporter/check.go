package main

import (
	"context"
	"fmt"
	"os"

	"github.com/go-kit/log"

	"github.com/jetstream-exporter/jetstream-exporter/collector/config"
	"github.com/jetstream-exporter/jetstream-exporter/collector/poll"
	"github.com/jetstream-exporter/jetstream-exporter/collector/report"
	"github.com/jetstream-exporter/jetstream-exporter/internal/check"
)

// checkOnce keeps no state and opens no port, so it disturbs no running exporter.
func checkOnce(ctx context.Context, flags *config.Flags, files []string, asJSON bool) (exitCode int, err error) {
	cfg, err := flags.Load()
	if err != nil {
		return exitUnknown, err
	}
	var found *report.Report
	if len(files) > 0 {
		found, err = poll.JudgeFiles(cfg, files)
	} else {
		found, err = poll.New(cfg, "", log.NewNopLogger()).Look(ctx), ctx.Err()
	}
	if err != nil {
		return exitUnknown, err
	}
	return check.Write(os.Stdout, found, asJSON)
}

func checkConfig(path string) error {
	cfg, err := config.LoadFile(path)
	if err != nil {
		return err
	}
	_, err = fmt.Printf("The file is valid. Sources: %d. Poll interval: %s.\n", len(cfg.Sources), cfg.PollInterval)
	return err
}
