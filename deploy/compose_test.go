//go:build stack

package deploy

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab"
	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab/child"
	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab/labtest"
	"github.com/jetstream-exporter/jetstream-exporter/test/harness"
)

type service struct {
	Build   struct{ Context, Dockerfile string }
	Command []string
	Ports   []struct {
		HostIP string `yaml:"host_ip"`
	}
	Volumes []struct{ Type, Source, Target string }
}

func TestCompose(t *testing.T) {
	services := decode[struct{ Services map[string]service }](t, run(t, "docker-compose", "--file=compose/compose.yaml", "config"))[0].Services

	// Each service's files are linked below a root of its own, where its container would see them.
	root := t.TempDir()
	for name, s := range services {
		if s.Build.Context != "" {
			read(t, filepath.Join(s.Build.Context, s.Build.Dockerfile))
		}
		for _, p := range s.Ports {
			if p.HostIP != "127.0.0.1" {
				t.Errorf("%s publishes a port beyond loopback", name)
			}
		}
		for _, volume := range s.Volumes {
			if volume.Type == "bind" {
				_, err := os.Stat(volume.Source)
				labtest.Must(t, err)
				target := filepath.Join(root, name, volume.Target)
				labtest.Must(t, os.MkdirAll(filepath.Dir(target), 0o755))
				labtest.Must(t, os.Symlink(volume.Source, target))
			}
		}
	}
	run(t, "promtool", "check", "config", filepath.Join(root, "prometheus/etc/prometheus/prometheus.yml"))
	run(t, "amtool", "check-config", filepath.Join(root, "alertmanager/etc/alertmanager/alertmanager.yml"))

	// The commands of the server, the exporter and the probe work together.
	monitor, err := child.ReservePort()
	labtest.Must(t, err)
	t.Cleanup(monitor.Release)
	_, monitorPort, err := net.SplitHostPort(monitor.Addr())
	labtest.Must(t, err)
	moves := []string{"/data", t.TempDir(), "nats:8222", monitor.Addr(), "8222", monitorPort}
	binary, err := natslab.Binary("")
	labtest.Must(t, err)
	args := append(replaceIn(services["nats"].Command, moves...), "--addr=127.0.0.1", "--port=-1")
	server, err := child.Start(exec.Command(binary, args...), filepath.Join(root, "nats.log"))
	labtest.Must(t, err)
	t.Cleanup(func() { labtest.Must(t, server.End(syscall.SIGKILL)) })

	nats := harness.Labels{"system": "nats", "server": "nats"}
	harness.Start(t, replaceIn(services["exporter"].Command, moves...)...).WaitValue(natslab.Patience, "nats_jetstream_server_enabled", nats, 1)
	harness.Start(t, replaceIn(services["probe"].Command, moves...)...).WaitValue(natslab.Patience, "nats_jetstream_store_probed", nats, 1)
}
