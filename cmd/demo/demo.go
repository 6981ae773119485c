package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"

	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab"
	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab/blackbox"
	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab/fault"
)

const (
	usualAddr  = "127.0.0.1:7778"
	storeError = "nats_jetstream_store_error"
)

type demo struct {
	once            bool
	listen, version string
	canMount        bool

	lab      *natslab.Lab
	scene    *fault.Scene
	exporter *blackbox.Exporter
}

func (d *demo) run(ctx context.Context) error {
	for _, act := range []func(context.Context) error{d.build, d.start, d.loseMessages, d.breakStore} {
		if err := cmp.Or(act(ctx), ctx.Err()); err != nil {
			return err
		}
	}
	if !d.once {
		fmt.Printf("\nStatus page: %s\nMetrics:     %s\nCtrl-C stops everything.\n", d.exporter.URL("/"), d.exporter.URL("/metrics"))
		<-ctx.Done()
	}
	return nil
}

func (d *demo) close() (err error) {
	if d.exporter != nil {
		err = d.exporter.Close()
	}
	if d.lab != nil {
		err = errors.Join(err, d.lab.Close())
	}
	return err
}

func (d *demo) build(context.Context) (err error) {
	if d.listen != "" {
		if err := canListen(d.listen); err != nil {
			return fmt.Errorf("--listen: %w", err)
		}
	} else if canListen(usualAddr) == nil {
		d.listen = usualAddr
	}
	fmt.Println("Building nats-server and the exporter. The first time takes a minute or two.")
	if _, err := natslab.Binary(d.version); err != nil {
		return err
	}
	_, err = blackbox.Binary()
	return err
}

func canListen(addr string) error {
	listener, err := net.Listen("tcp", addr)
	if err != nil {
		return err
	}
	return listener.Close()
}

func (d *demo) start(ctx context.Context) (err error) {
	options := fault.ConsumerAhead.Lab
	options.Version = d.version
	if d.lab, err = natslab.New(options); err != nil {
		return err
	}
	fmt.Printf("\n1. A healthy cluster: three servers of version %s, with traffic.\n", d.lab.Servers[0].Version)
	if d.scene, err = fault.ConsumerAhead.Stage(ctx, d.lab); err != nil {
		return err
	}
	if err := startTraffic(ctx, d.lab); err != nil {
		return err
	}
	if d.exporter, err = blackbox.New(append(blackbox.Monitor.Flags(d.lab), "--poll.interval=1s")...); err != nil {
		return err
	}
	d.exporter.Addr = cmp.Or(d.listen, d.exporter.Addr)
	if err := d.exporter.Start(); err != nil {
		return err
	}
	expected := []series{{"nats_jetstream_consumer_sequence_drift", blackbox.Labels{"consumer": fault.Consumer}, 0}}
	for _, server := range d.lab.Servers {
		expected = append(expected, series{"nats_jetstream_store_probed", blackbox.Labels{"server": server.Name}, 1})
	}
	return d.report(ctx, expected...)
}

func (d *demo) loseMessages(ctx context.Context) error {
	fmt.Printf("\n2. All three are killed and come back without the messages of %s. Its consumer keeps its place.\n", fault.Stream)
	if err := fault.ConsumerAhead.Cause(d.scene); err != nil {
		return err
	}
	if err := fault.ConsumerAhead.Confirm(d.scene); err != nil {
		return err
	}
	fmt.Println("   300 new messages were published and acknowledged. The consumer got none of them.")
	return d.report(ctx,
		series{blackbox.Violation, blackbox.Labels{"invariant": "stream_reset", "stream": fault.Stream}, 1},
		series{blackbox.Violation, blackbox.Labels{"invariant": "consumer_ahead", "consumer": fault.Consumer}, 1},
	)
}

func (d *demo) breakStore(ctx context.Context) error {
	victim := d.scene.Victim.Name
	storeFault, reason := fault.ReadOnlyStore, "read_only"
	if d.canMount {
		fmt.Printf("\n3. The disk of %s turns read-only.\n", victim)
	} else {
		storeFault, reason = fault.RemovedStore, "missing"
		fmt.Printf("\n3. The store folder of %s is deleted. (A read-only disk would need a user namespace, which this system refuses.)\n", victim)
	}
	if err := storeFault.Cause(d.scene); err != nil {
		return err
	}
	return d.report(ctx, series{storeError, blackbox.Labels{"server": victim, "reason": reason}, 1})
}
