//go:build stack && linux

package deploy

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab"
	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab/blackbox"
	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab/child"
	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab/fault"
	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab/labtest"
	"github.com/jetstream-exporter/jetstream-exporter/test/harness"
)

const (
	imageUser    = 65532
	certificates = "/etc/ssl/certs/ca-certificates.crt"
)

// TestImage needs root, for buildah's chroot isolation. It pulls nothing.
func TestImage(t *testing.T) {
	img := buildImage(t)

	t.Run("contents", func(t *testing.T) {
		if out := run(t, "buildah", img.command(nil, "--version")...); !strings.Contains(string(out), "9.8.7") {
			t.Errorf("--version lacks the VERSION argument: %s", out)
		}
		if !strings.Contains(string(read(t, img.root+certificates)), "BEGIN CERTIFICATE") {
			t.Error("there are no CA certificates")
		}
		if volume := stat(t, img.root+img.volume()); volume.Uid != imageUser {
			t.Errorf("a new volume would belong to user %d", volume.Uid)
		}
	})

	t.Run("state on the volume finds a loss between two runs", func(t *testing.T) {
		scene, err := fault.TailLost.Stage(t.Context(), labtest.New(t, fault.TailLost.Lab))
		labtest.Must(t, err)
		volume := t.TempDir()
		labtest.Must(t, os.Chown(volume, imageUser, imageUser))
		mounts, args := []string{volume + ":" + img.volume()}, harness.Monitor.Flags(scene.Lab)

		first, stop := img.start(t, mounts, args)
		await(t, first, "nats_jetstream_stream_last_sequence", nil) // the first save does not wait for a slow server
		await(t, first, "jetstream_exporter_ledger_last_save_timestamp_seconds", nil)
		stop()
		files := 0
		labtest.Must(t, filepath.WalkDir(volume, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Type().IsRegular() && stat(t, path).Uid == imageUser {
				files++
			}
			return err
		}))
		if files == 0 {
			t.Fatalf("user %d wrote nothing to the volume", imageUser)
		}

		labtest.Must(t, fault.TailLost.Cause(scene))
		second, _ := img.start(t, mounts, args)
		await(t, second, blackbox.Violation, harness.Labels{"invariant": "stream_reset", "stream": fault.Stream})
	})

	t.Run("the sidecar probes under the central exporter's labels", func(t *testing.T) {
		values := decode[struct {
			PodTemplate struct {
				Merge struct {
					Spec struct {
						SecurityContext securityContext `yaml:"securityContext"`
					}
				}
				Patch []struct{ Value container }
			} `yaml:"podTemplate"`
		}](t, read(t, "nats-sidecar-values.yaml"))[0].PodTemplate
		pod, sidecar := values.Merge.Spec.SecurityContext, values.Patch[0].Value
		if !restricted(pod, sidecar.SecurityContext) || sidecar.SecurityContext.User != imageUser {
			t.Errorf("the sidecar is not restricted: %+v", sidecar.SecurityContext)
		}
		if monitor := render(t, chart, "sidecarMonitor: {enabled: true}")["PodMonitor"][0]; monitor.Spec.PodEndpoints[0].Port != sidecar.Ports[0].Name {
			t.Error("the chart's PodMonitor misses the sidecar's port")
		}

		lab := labtest.Start(t, natslab.Options{Servers: 3})
		server := lab.Servers[1]
		central := harness.Watch(t, lab, harness.Monitor, "--store.dir=off")
		central.WaitSeries(natslab.Patience, "nats_jetstream_meta_leader_info", nil)
		labels := central.WaitSeries(natslab.Patience, "nats_jetstream_store_probed", harness.Labels{"server": server.Name}).Labels

		// What the kubelet does for fsGroup.
		labtest.Must(t, os.Chown(server.StoreDir, 0, pod.FSGroup))
		labtest.Must(t, os.Chmod(server.StoreDir, 0o775))
		e, _ := img.start(t, []string{server.StoreDir + ":" + sidecar.Mounts[0].Path}, replaceIn(sidecar.Args, "127.0.0.1:8222", server.MonitorAddr))
		await(t, e, "nats_jetstream_store_probed", labels)

		labtest.Must(t, os.Chmod(server.StoreDir, 0o755))
		labels["reason"] = "permission"
		await(t, e, "nats_jetstream_store_error", labels)
	})
}

// image is a container made from the Dockerfile.
type image struct {
	name, root string
	Entrypoint []string            `yaml:"Entrypoint"`
	Volumes    map[string]struct{} `yaml:"Volumes"`
}

func (img image) volume() string {
	for path := range img.Volumes {
		return path
	}
	return ""
}

// buildImage stands in for the golang image with an empty one, into which this machine's Go and /usr are mounted.
func buildImage(t *testing.T) image {
	dir := t.TempDir()
	t.Setenv("BUILDAH_ISOLATION", "chroot")
	t.Setenv("CONTAINERS_STORAGE_CONF", write(t, dir+"/storage.conf",
		fmt.Sprintf("[storage]\ndriver = \"vfs\"\ngraphroot = %q\nrunroot = %q\n", dir+"/graph", dir+"/run")))
	line := func(program string, args ...string) string {
		return strings.TrimSpace(string(run(t, program, args...)))
	}

	builder := line("buildah", "from", "scratch")
	root := line("buildah", "mount", builder)
	for _, folder := range []string{"bin", "lib", "lib64"} {
		labtest.Must(t, os.Symlink("usr/"+folder, filepath.Join(root, folder)))
	}
	labtest.Must(t, os.Mkdir(root+"/tmp", 0o777))
	write(t, root+certificates, string(read(t, certificates)))
	build := []string{"build", "--pull-never", "--build-arg=BUILDER=localhost/builder", "--build-arg=VERSION=9.8.7", "--tag=exporter", "--volume=/usr:/usr:ro"}
	for _, name := range []string{"GOROOT", "GOMODCACHE", "GOCACHE"} {
		path := line("go", "env", name)
		build = append(build, "--volume="+path+":"+path)
		run(t, "buildah", "config", "--env", name+"="+path, builder)
	}
	run(t, "buildah", "config", "--env=GOPROXY=off", "--env=PATH="+line("go", "env", "GOROOT")+"/bin:/usr/bin", builder)
	run(t, "buildah", "commit", builder, "builder")
	// The build is offline, so this fills the module cache.
	_, err := blackbox.Binary()
	labtest.Must(t, err)
	run(t, "buildah", append(build, "..")...)

	img := decode[struct {
		OCI struct{ Config image } `yaml:"OCIv1"`
	}](t, run(t, "buildah", "inspect", "--type=image", "exporter"))[0].OCI.Config
	img.name = line("buildah", "from", "--pull-never", "exporter")
	img.root = line("buildah", "mount", img.name)
	t.Logf("the binary has %.1f MB", float64(stat(t, img.root+img.Entrypoint[0]).Size)/1e6)
	return img
}

// command is buildah's arguments to run the entry point, with the image's own user and working folder.
func (img image) command(mounts []string, args ...string) []string {
	command := []string{"run", "--cap-drop=ALL"}
	for _, m := range mounts {
		command = append(command, "--volume="+m)
	}
	return slices.Concat(command, []string{img.name, "--"}, img.Entrypoint, args)
}

func (img image) start(t *testing.T, mounts, args []string) (e *blackbox.Exporter, stop func()) {
	port, err := child.ReservePort()
	labtest.Must(t, err)
	t.Cleanup(port.Release)
	log := filepath.Join(t.TempDir(), "log")
	process, err := child.Start(exec.Command("buildah", img.command(mounts, append(args, "--web.listen-address="+port.Addr())...)...), log)
	labtest.Must(t, err)
	stop = func() { labtest.Must(t, process.End(syscall.SIGTERM)) }
	t.Cleanup(func() {
		if stop(); t.Failed() {
			t.Logf("the container's log:\n%s", read(t, log))
		}
	})
	return &blackbox.Exporter{Addr: port.Addr()}, stop
}

// await waits for a series above 0.
func await(t *testing.T, e *blackbox.Exporter, name string, labels harness.Labels) {
	t.Helper()
	labtest.Must(t, natslab.Eventually(natslab.Patience, func() error {
		samples, err := e.Scrape()
		if value, _ := samples.Value(name, labels); err == nil && value <= 0 {
			err = fmt.Errorf("want %s%v above 0, got:\n%v", name, labels, samples.Select(name, nil))
		}
		return err
	}))
}

func stat(t *testing.T, path string) (info syscall.Stat_t) {
	t.Helper()
	labtest.Must(t, syscall.Stat(path, &info))
	return info
}
