//go:build slow

package chaos

import (
	"time"

	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab"
	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab/labtest"
	"github.com/jetstream-exporter/jetstream-exporter/test/healthy/rig"
)

// An ending is a way to stop a server that leaves its disk intact.
type ending struct {
	name string
	end  func(*natslab.Server) error
}

var endings = []ending{
	{"stop", (*natslab.Server).Stop},
	{"kill -9", (*natslab.Server).Kill},
	{"kill -9", (*natslab.Server).Kill},
	{"lame duck", (*natslab.Server).LameDuck},
}

func (r *run) beforeRestart() {
	if r.changeUnseen {
		r.letPoll()
	}
}

// takeOneDown leaves a server down for the steps to come.
func (r *run) takeOneDown() {
	r.startServers()
	r.beforeRestart()
	server, how := pick(r, r.lab.Servers), pick(r, endings)
	r.note(how.name+" "+server.Name, nil)
	labtest.Must(r.t, how.end(server))
	if len(r.lab.Servers) == 1 {
		r.pause(4 * time.Second)
		r.startServers()
	}
}

func (r *run) restartOne() {
	r.takeOneDown()
	r.pause(time.Second)
	r.startServers()
}

func (r *run) restartAll() {
	r.beforeRestart()
	r.outage()
}

// lastWords removes messages at the last moment before a restart.
func (r *run) lastWords() {
	r.beforeRestart()
	onStream(pick(r, []func(*run, *stream){(*run).purge, (*run).deleteMessage}))(r)
	r.outage()
}

func (r *run) outage() {
	how := pick(r, endings)
	r.note(how.name+" all", nil)
	labtest.Must(r.t, r.lab.Each(how.end))
	r.pause(2 * time.Second)
	r.startServers()
}

// startServers starts those that are down, and waits for the meta group but not for the streams.
func (r *run) startServers() {
	if len(r.lab.Awake()) == len(r.lab.Servers) {
		return
	}
	for _, server := range r.lab.Servers {
		if !server.Running() {
			r.note("start "+server.Name, nil)
			restarts.Add(1)
		}
	}
	labtest.Must(r.t, r.lab.Start())
	r.note("the servers are ready", nil)
}

// killExporters leaves them down for the steps to come, or not at all.
func (r *run) killExporters() {
	time.Sleep(rig.LedgerDelay - time.Since(r.restored))
	r.note("kill -9 the exporter", nil)
	for _, w := range r.watchers {
		w.Kill()
	}
	if r.oneIn(2) {
		r.startExporters()
	}
}

func (r *run) startExporters() {
	for _, w := range r.watchers {
		if !w.Running() {
			r.note("start the exporter", nil)
			w.Start()
		}
	}
}

func (r *run) revive() {
	r.startExporters()
	r.startServers()
}
