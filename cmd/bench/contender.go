package main

import (
	"fmt"
	"net"
	"os/exec"
	"slices"
	"strconv"

	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab"
	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab/blackbox"
)

// contender is an exporter, set up to export servers, streams and consumers.
type contender struct {
	name string
	// command gives the command line for listening on addr, with dir to write in.
	command func(addr, dir string) []string
	// consumerFamily has one series for each consumer that is exported.
	consumerFamily string
	// warm is how many consumers it must export before it is measured.
	warm int
	// source is set for our exporter.
	source blackbox.Source
}

func (c contender) ours() bool { return c.source != "" }

func (b *bench) contenders() (all []contender) {
	for _, name := range b.sources {
		source := blackbox.Source(name)
		c := contender{
			name: fmt.Sprintf("jetstream-exporter (%s)", source), source: source,
			consumerFamily: "nats_jetstream_consumer_pending_messages", warm: b.loaded.Consumers(),
			command: func(addr, dir string) []string {
				own := []string{b.binary, "--web.listen-address=" + addr, "--state.dir=" + dir, "--poll.interval=" + b.cycle.String()}
				return slices.Concat(own, source.Flags(b.lab), b.flags)
			},
		}
		if source == blackbox.PlainAccount {
			c.warm = b.loaded.AppConsumers()
		}
		if len(b.flags) > 0 { // they may filter or shard
			c.warm = 1
		}
		all = append(all, c)
	}
	if !b.peers {
		return all
	}
	for _, peer := range []contender{
		{name: "prometheus-nats-exporter", consumerFamily: "jetstream_consumer_num_pending", warm: 1, command: b.natsExporterCommand},
		{name: "nats-surveyor", consumerFamily: "nats_consumer_num_pending", warm: 1, command: b.surveyorCommand},
	} {
		if _, err := exec.LookPath(peer.name); err != nil {
			progress("%s is not on PATH, so it is left out", peer.name)
			continue
		}
		all = append(all, peer)
	}
	return all
}

func (b *bench) natsExporterCommand(addr, _ string) []string {
	host, port, _ := net.SplitHostPort(addr)
	command := []string{"prometheus-nats-exporter", "-addr", host, "-port", port, "-varz", "-jsz=all"}
	for _, server := range b.lab.Servers {
		command = append(command, server.MonitorURL())
	}
	return command
}

// surveyorCommand lifts the timeout and the limit on accounts, which would cut a large load short.
func (b *bench) surveyorCommand(addr, _ string) []string {
	host, port, _ := net.SplitHostPort(addr)
	return []string{
		"nats-surveyor", "--addr", host, "--port", port, "--servers", b.lab.URL(natslab.User{}),
		"--user", natslab.SystemUser.Name, "--password", natslab.SystemUser.Password, "--count", strconv.Itoa(len(b.lab.Servers)),
		"--jsz=all", "--timeout=60s", "--jsz-limit", strconv.Itoa(max(1024, b.loaded.Accounts+1)),
	}
}
