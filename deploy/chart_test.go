//go:build stack

package deploy

import (
	"fmt"
	"maps"
	"net/http"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/nats-io/nats.go/jetstream"
	"gopkg.in/yaml.v3"

	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab"
	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab/labtest"
	"github.com/jetstream-exporter/jetstream-exporter/test/harness"
)

func TestChartDefaults(t *testing.T) {
	objects := render(t, chart, "")
	if kinds := slices.Sorted(maps.Keys(objects)); !slices.Equal(kinds, []string{"Service", "StatefulSet"}) {
		t.Fatalf("a cluster without the Prometheus Operator gets %v", kinds)
	}
	set := objects["StatefulSet"][0].Spec
	c := set.Template.Spec.Containers[0]
	if !restricted(set.Template.Spec.SecurityContext, c.SecurityContext) {
		t.Errorf("the pod is not restricted: %+v", set.Template.Spec)
	}
	state := slices.IndexFunc(c.Mounts, func(m mount) bool { return m.Name == set.Claims[0].Metadata.Name })
	if !slices.Contains(c.Args, "--state.dir="+c.Mounts[state].Path+"/data") {
		t.Errorf("the state of %v is not on the claimed volume", c.Args)
	}
	if !slices.Contains(c.Args, "--nats.monitor-url=dns+http://nats-headless:8222") {
		t.Errorf("%v does not read the official chart's servers", c.Args)
	}
}

func TestChartRefusesBadValues(t *testing.T) {
	for setting, want := range map[string]string{
		"image.repository=":                      "set image.repository",
		"shards=0":                               "shards",
		"servicemonitor.enabled=true":            "servicemonitor",
		"prometheusRule.runbookBaseURL=runbooks": "runbookBaseURL",
	} {
		args := slices.Concat([]string{"template", chart}, valueFlags(t, ""), []string{"--set", setting})
		if out, err := exec.Command("helm", args...).CombinedOutput(); err == nil || !strings.Contains(string(out), want) {
			t.Errorf("%s: %v\n%s", setting, err, out)
		}
	}
}

// Every pod of a sharded pair starts from its rendered arguments, config and secrets.
func TestChartPodsRun(t *testing.T) {
	lab := labtest.Start(t, natslab.Options{})
	_, err := labtest.JetStream(t, lab).CreateStream(t.Context(), jetstream.StreamConfig{Name: "ORDERS"})
	labtest.Must(t, err)
	const system = `prod "eu": {{ a }}`
	objects := render(t, chart, fmt.Sprintf(`
shards: 2
pair: true
persistence: {enabled: false}
serviceMonitor: {enabled: true}
nats: {urls: ["nats://%s"], system: %q}
secrets: [nats-sys]
extraArgs: [--nats.user=%s, --nats.password-file=/etc/secrets/nats-sys/password]
config: {poll_interval: 250ms, stores: off, overrides: [{thresholds: {pending: off}}], metrics: {max_series: 20000000}}
`, lab.Servers[0].ClientAddr, system, natslab.SystemUser.Name))
	secrets := map[string]map[string]string{
		"nats-sys":                         {"password": natslab.SystemUser.Password},
		objects["Secret"][0].Metadata.Name: objects["Secret"][0].Strings,
	}
	service, monitor := objects["Service"][0], objects["ServiceMonitor"][0]
	if !selects(t, monitor, service.Metadata) || monitor.Spec.Endpoints[0].Port != service.Spec.Ports[0].Name {
		t.Error("the ServiceMonitor misses the Service")
	}

	owners, sets := 0, objects["StatefulSet"]
	for i, set := range sets {
		pod := set.Spec.Template.Metadata
		if !selects(t, service, pod) || !selects(t, set, pod) || selects(t, sets[1-i], pod) {
			t.Errorf("the wrong objects select the pods of %s", set.Metadata.Name)
		}
		for ordinal := range set.Spec.Replicas {
			e := startPod(t, set, ordinal, secrets)
			e.WaitValue(natslab.Patience, "jetstream_exporter_shard_index", nil, float64(ordinal))
			e.WaitValue(natslab.Patience, "jetstream_exporter_shards", nil, 2)
			e.WaitValue(natslab.Patience, "jetstream_exporter_series_limit", nil, 20_000_000)
			e.WaitSeries(natslab.Patience, "jetstream_exporter_poll_last_success_timestamp_seconds", nil)
			c := set.Spec.Template.Spec.Containers[0]
			for _, path := range []string{c.Liveness.HTTP.Path, c.Readiness.HTTP.Path} {
				labtest.Must(t, natslab.Eventually(natslab.Patience, func() error {
					code, body, err := e.Get(path)
					if err == nil && (code != http.StatusOK || !strings.HasPrefix(path, "/-/")) {
						err = fmt.Errorf("probe %q: %d %s", path, code, body)
					}
					return err
				}))
			}
			owners += len(e.Scrape().Select("nats_jetstream_stream_messages", harness.Labels{"system": system, "stream": "ORDERS"}))
		}
	}
	if owners != 2 {
		t.Errorf("%d pods export the stream, want one shard of each copy", owners)
	}
}

// startPod does the kubelet's part: it lays out the mounts, in a temporary folder, and fills in the pod's name.
func startPod(t *testing.T, set manifest, ordinal int, secrets map[string]map[string]string) *harness.Exporter {
	root, pod := t.TempDir(), set.Spec.Template.Spec
	moves := []string{"$(POD_NAME)", fmt.Sprint(set.Metadata.Name, "-", ordinal)}
	for _, m := range pod.Containers[0].Mounts {
		moves = append(moves, m.Path, root+m.Path)
		for _, volume := range pod.Volumes {
			for key, content := range secrets[volume.Secret.Name] {
				if volume.Name == m.Name {
					write(t, filepath.Join(root, m.Path, key), content)
				}
			}
		}
	}
	return harness.Start(t, replaceIn(pod.Containers[0].Args, moves...)...)
}

func selects(t *testing.T, m manifest, object metadata) bool {
	var selector struct {
		Labels map[string]string `yaml:"matchLabels"`
	}
	if m.Kind == "Service" {
		labtest.Must(t, m.Spec.Selector.Decode(&selector.Labels))
	} else {
		labtest.Must(t, m.Spec.Selector.Decode(&selector))
	}
	for name, value := range selector.Labels {
		if object.Labels[name] != value {
			return false
		}
	}
	return len(selector.Labels) > 0
}

type ruleGroup struct {
	Name, Interval string
	Rules          []struct {
		Alert, Record, Expr, For string
		Labels, Annotations      map[string]string
	}
}

// The chart is packaged first, because an archive must hold the files that the checkout only links to.
func TestChartCarriesRulesAndDashboards(t *testing.T) {
	dir := t.TempDir()
	run(t, "helm", "package", chart, "--version=1.0.0", "--destination", dir)
	packaged := filepath.Join(dir, "jetstream-exporter-1.0.0.tgz")

	for _, base := range []string{"", "https://wiki.example.test/jetstream/"} {
		rule := render(t, packaged, fmt.Sprintf("prometheusRule: {enabled: true, runbookBaseURL: %q}", base))["PrometheusRule"][0]
		file, err := yaml.Marshal(map[string]*yaml.Node{"groups": &rule.Spec.Groups})
		labtest.Must(t, err)
		run(t, "promtool", "check", "rules", write(t, filepath.Join(dir, "rules.yaml"), string(file)))

		type ruleFile struct{ Groups []ruleGroup }
		want := decode[ruleFile](t, read(t, "../rules/alerts.yaml"))[0]
		for _, group := range want.Groups {
			for _, r := range group.Rules {
				if base != "" && r.Alert != "" {
					r.Annotations["runbook_url"] = base + r.Alert
				}
			}
		}
		if got := decode[ruleFile](t, file)[0]; !reflect.DeepEqual(got, want) {
			t.Errorf("with the base %q, the rules differ from rules/alerts.yaml:\n%s", base, file)
		}
	}

	got, want := map[string]string{}, map[string]string{}
	for _, configMap := range render(t, packaged, "dashboards: {enabled: true}")["ConfigMap"] {
		maps.Copy(got, configMap.Data)
	}
	paths, err := filepath.Glob("../dashboards/*.json")
	labtest.Must(t, err)
	for _, path := range paths {
		want[filepath.Base(path)] = string(read(t, path))
	}
	if len(want) == 0 || !maps.Equal(got, want) {
		t.Errorf("the ConfigMaps %v differ from %v", slices.Sorted(maps.Keys(got)), paths)
	}
}
