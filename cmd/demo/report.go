package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab"
	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab/blackbox"
	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab/fault"
)

// series is a value that the exporter is expected to reach.
type series struct {
	name   string
	labels blackbox.Labels
	value  float64
}

// report waits for the exporter, then prints the servers' word beside all that it has found.
func (d *demo) report(ctx context.Context, expected ...series) error {
	samples, err := d.await(ctx, expected)
	if err != nil {
		return err
	}
	figures, err := d.figures()
	if err != nil {
		return err
	}
	say("figures", figures)

	var answers []string
	for _, server := range d.lab.Servers {
		health, err := server.Healthz()
		if err != nil {
			return err
		}
		answers = append(answers, fmt.Sprintf("%s %d %s", server.Name, health.Code, health.Status))
	}
	say("/healthz", strings.Join(answers, ", "))
	say("exporter", findings(samples)...)
	return nil
}

func (d *demo) await(ctx context.Context, expected []series) (samples blackbox.Samples, err error) {
	err = natslab.Eventually(natslab.Patience, func() (err error) {
		if samples, err = d.exporter.Scrape(); err != nil || ctx.Err() != nil {
			return err
		}
		for _, want := range expected {
			if got, err := samples.Value(want.name, want.labels); err != nil || got != want.value {
				return fmt.Errorf("the exporter does not report %s%v %v", want.name, want.labels, want.value)
			}
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("%w\n%s", err, d.exporter.Log())
	}
	return samples, ctx.Err()
}

func (d *demo) figures() (string, error) {
	stream, err := d.scene.Victim.Stream(fault.Stream)
	if err != nil {
		return "", err
	}
	consumer, err := stream.Consumer(fault.Consumer)
	return fmt.Sprintf("stream %s ends at %d, consumer %s is at %d",
		stream.Name, stream.State.LastSeq, consumer.Name, consumer.Delivered.Stream), err
}

func findings(samples blackbox.Samples) (lines []string) {
	for _, sample := range append(samples.Violations(), samples.Select(storeError, nil)...) {
		if sample.Value == 1 {
			delete(sample.Labels, "system") // there is only one
			lines = append(lines, sample.String())
		}
	}
	if len(lines) == 0 {
		return []string{"no findings"}
	}
	return lines
}

func say(who string, lines ...string) {
	for _, line := range lines {
		fmt.Printf("   %-9s %s\n", who, line)
		who = ""
	}
}
