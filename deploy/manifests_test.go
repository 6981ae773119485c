//go:build stack

package deploy

import (
	"path/filepath"
	"slices"
	"testing"

	"gopkg.in/yaml.v3"
)

const chart = "helm/jetstream-exporter"

// manifest has the fields of Kubernetes objects that the tests look at.
type manifest struct {
	Kind     string
	Metadata metadata
	Data     map[string]string
	Strings  map[string]string `yaml:"stringData"`
	Spec     struct {
		Replicas int
		Selector yaml.Node
		Template struct {
			Metadata metadata
			Spec     struct {
				SecurityContext securityContext `yaml:"securityContext"`
				Containers      []container
				Volumes         []struct {
					Name   string
					Secret struct {
						Name string `yaml:"secretName"`
					}
				}
			}
		}
		Claims       []struct{ Metadata metadata } `yaml:"volumeClaimTemplates"`
		Ports        []port
		Endpoints    []struct{ Port string }
		PodEndpoints []struct{ Port string } `yaml:"podMetricsEndpoints"`
		Groups       yaml.Node
	}
}

type metadata struct {
	Name                string
	Labels, Annotations map[string]string
}

type port struct{ Name string }

type container struct {
	Args            []string
	Ports           []port
	Mounts          []mount         `yaml:"volumeMounts"`
	SecurityContext securityContext `yaml:"securityContext"`
	Readiness       probe           `yaml:"readinessProbe"`
	Liveness        probe           `yaml:"livenessProbe"`
}

type mount struct {
	Name string
	Path string `yaml:"mountPath"`
}

type probe struct {
	HTTP struct{ Path string } `yaml:"httpGet"`
}

type securityContext struct {
	NonRoot      bool  `yaml:"runAsNonRoot"`
	User         int   `yaml:"runAsUser"`
	FSGroup      int   `yaml:"fsGroup"`
	Escalation   *bool `yaml:"allowPrivilegeEscalation"`
	ReadOnlyRoot bool  `yaml:"readOnlyRootFilesystem"`
	Capabilities struct{ Drop []string }
	Seccomp      struct{ Type string } `yaml:"seccompProfile"`
}

// restricted is Kubernetes' restricted pod security standard, and a read-only root.
func restricted(pod, c securityContext) bool {
	return (pod.NonRoot || c.NonRoot) && (pod.Seccomp.Type == "RuntimeDefault" || c.Seccomp.Type == "RuntimeDefault") &&
		c.Escalation != nil && !*c.Escalation && slices.Contains(c.Capabilities.Drop, "ALL") && c.ReadOnlyRoot
}

// valueFlags gives helm an image and these values.
func valueFlags(t *testing.T, values string) []string {
	return []string{"--set=image.repository=example.test/exporter,image.tag=v1", "--values", write(t, filepath.Join(t.TempDir(), "values.yaml"), values)}
}

// render lints a chart with these values, and returns its objects by kind.
func render(t *testing.T, chart, values string) map[string][]manifest {
	t.Helper()
	flags := valueFlags(t, values)
	run(t, "helm", append([]string{"lint", "--strict", chart}, flags...)...)
	objects := map[string][]manifest{}
	for _, m := range decode[manifest](t, run(t, "helm", append([]string{"template", "watch", chart}, flags...)...)) {
		objects[m.Kind] = append(objects[m.Kind], m)
	}
	return objects
}
