// Package fault holds the ways in which a real nats-server is made to lose or
// skip data. It knows nothing of the exporter: each fault proves that it
// happened from what the server itself says.
package fault

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab"
)

// The objects that the faults damage, all in natslab.AppAccount.
const (
	Stream   = "ORDERS"
	Consumer = "billing"
	// Copy mirrors or sources Stream.
	Copy = "ARCHIVE"
)

// Fault is one way to fail. Use it in this order: Stage (or Prepare on a lab
// of your own), let the exporter see the healthy state, Cause, then Confirm.
type Fault struct {
	// Lab is the kind of lab it needs.
	Lab natslab.Options
	// Disk, if set, readies each server's disk before it starts.
	Disk func(*natslab.Server) error
	// Prepare builds the healthy state.
	Prepare Step
	// Cause does the damage.
	Cause Step
	// Shows takes one look at the server and succeeds if the fault is there to be
	// seen. It changes nothing, and may run alongside Cause. Without it the fault
	// is there as soon as Cause returns.
	Shows Step
	// Harms, if set, proves that applications suffer.
	Harms Step

	// Spares, if set, picks the versions of nats-server that do not have the fault.
	Spares func(version string) bool
	// Intact proves, in place of Shows and Harms, what such a version does instead.
	Intact Step
}

// Spared reports whether this version of nats-server is free of the fault.
func (f Fault) Spared(version string) bool { return f.Spares != nil && f.Spares(version) }

// since picks a version and all later ones.
func since(first string) func(string) bool {
	return func(version string) bool { return natslab.AtLeast(version, first) }
}

func before(version string) func(string) bool {
	return func(v string) bool { return !natslab.AtLeast(v, version) }
}

// outside picks the versions before first, and those from fixed on.
func outside(first, fixed string) func(string) bool {
	return func(version string) bool { return before(first)(version) || since(fixed)(version) }
}

// Step is one part of a fault.
type Step func(*Scene) error

// Scene is a lab in which a fault takes place.
type Scene struct {
	Lab *natslab.Lab
	JS  jetstream.JetStream
	// Victim is the server that is damaged, where the fault picks one.
	Victim *natslab.Server
	// Cure undoes the fault. Cause sets it, for faults that have one.
	Cure func() error

	ctx context.Context
}

// NewScene connects to a lab that is ready.
func NewScene(ctx context.Context, lab *natslab.Lab) (*Scene, error) {
	js, err := lab.JetStream()
	return &Scene{Lab: lab, JS: js, Victim: lab.Servers[0], ctx: ctx}, err
}

// Stage starts a lab made from f.Lab, and builds the healthy state in it.
func (f Fault) Stage(ctx context.Context, lab *natslab.Lab) (*Scene, error) {
	if f.Disk != nil {
		if err := lab.Each(f.Disk); err != nil {
			return nil, err
		}
	}
	if err := lab.Start(); err != nil {
		return nil, err
	}
	scene, err := NewScene(ctx, lab)
	if err != nil {
		return nil, err
	}
	return scene, f.Prepare(scene)
}

// Confirm waits until the server shows the fault, and proves the harm. On a
// version that is spared it proves that instead.
func (f Fault) Confirm(s *Scene) error {
	if f.Spared(s.Victim.Version) {
		return f.Intact(s)
	}
	if f.Shows != nil {
		if err := await(f.Shows)(s); err != nil {
			return fmt.Errorf("the server does not show the fault: %w", err)
		}
	}
	if f.Harms != nil {
		return f.Harms(s)
	}
	return nil
}

// steps joins steps into one, which stops at the first error.
func steps(all ...Step) Step {
	return func(s *Scene) error {
		for _, step := range all {
			if err := s.ctx.Err(); err != nil {
				return err
			}
			if err := step(s); err != nil {
				return err
			}
		}
		return nil
	}
}

// eventually repeats a request that may go unanswered while leaders are elected.
func (s *Scene) eventually(try func(context.Context) error) error {
	err := natslab.Eventually(natslab.Patience, func() error {
		if s.ctx.Err() != nil {
			return nil
		}
		ctx, cancel := context.WithTimeout(s.ctx, 2*time.Second)
		defer cancel()
		return try(ctx)
	})
	return errors.Join(err, s.ctx.Err())
}

// await repeats a step until it succeeds.
func await(step Step) Step {
	return func(s *Scene) error { return s.eventually(func(context.Context) error { return step(s) }) }
}

func pause(d time.Duration) Step {
	return func(s *Scene) error {
		select {
		case <-time.After(d):
			return nil
		case <-s.ctx.Done():
			return s.ctx.Err()
		}
	}
}
