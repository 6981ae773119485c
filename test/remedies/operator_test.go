//go:build stack

package remedies

import (
	"context"
	"encoding/json"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab"
	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab/fault"
	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab/labtest"
	"github.com/jetstream-exporter/jetstream-exporter/rules"
)

var (
	heading   = regexp.MustCompile(`(?m)^#+ `)
	codeBlock = regexp.MustCompile("(?s)```sh\n(.*?)```")
)

// commands returns the shell blocks under one heading of a runbook.
func commands(t *testing.T, alert, title string) (script string) {
	t.Helper()
	text, err := fs.ReadFile(rules.Runbooks, alert+".md")
	labtest.Must(t, err)
	for _, section := range heading.Split(string(text), -1) {
		if strings.HasPrefix(section, title+"\n") {
			for _, block := range codeBlock.FindAllStringSubmatch(section, -1) {
				script += block[1]
			}
		}
	}
	return script
}

// operator is a person on call: a shell in an empty folder, with nats contexts and variables set.
type operator struct {
	t           *testing.T
	dir, config string
	env         []string
}

func newOperator(t *testing.T, lab *natslab.Lab) *operator {
	o := &operator{t: t, dir: t.TempDir(), config: t.TempDir()}
	o.env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + o.config, "XDG_CONFIG_HOME=" + o.config}
	o.addContext("NATS_CONTEXT", lab.URL(natslab.AppUser))
	o.addContext("SYS", lab.URL(natslab.SystemUser))
	o.set("STREAM", fault.Stream)
	o.set("CONSUMER", fault.Consumer)
	return o
}

func (o *operator) set(variable, value string) { o.env = append(o.env, variable+"="+value) }

// addContext saves a nats context and puts its name in a variable.
func (o *operator) addContext(variable, url string) {
	dir := filepath.Join(o.config, "nats", "context")
	text, err := json.Marshal(map[string]string{"url": url})
	labtest.Must(o.t, err)
	labtest.Must(o.t, os.MkdirAll(dir, 0o700))
	labtest.Must(o.t, os.WriteFile(filepath.Join(dir, variable+".json"), text, 0o600))
	o.set(variable, variable)
}

// try runs a script and returns all that it printed.
func (o *operator) try(script string) (string, error) {
	ctx, cancel := context.WithTimeout(o.t.Context(), natslab.Patience)
	defer cancel()
	cmd := exec.CommandContext(ctx, "bash", "-euo", "pipefail", "-c", script)
	cmd.Dir, cmd.Env = o.dir, o.env
	output, err := cmd.CombinedOutput()
	return string(output), err
}

func (o *operator) run(script string) string {
	o.t.Helper()
	output, err := o.try(script)
	if err != nil {
		o.t.Fatalf("%s\n%v:\n%s", script, err, output)
	}
	return output
}

// script is commands, of which there must be some.
func (o *operator) script(alert, title string) string {
	o.t.Helper()
	script := commands(o.t, alert, title)
	if script == "" {
		o.t.Fatalf("%s has no commands under %q", alert, title)
	}
	return script
}

// follow runs sections of a runbook, and returns what the last one printed.
func (o *operator) follow(alert string, titles ...string) (output string) {
	o.t.Helper()
	for _, title := range titles {
		output = o.run(o.script(alert, title))
	}
	return output
}
