package collector

import (
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab/blackbox"
)

// migrationPage returns the page without the columns that hold other exporters' names, and those columns.
func migrationPage(t *testing.T) (ours, theirs string) {
	content, err := os.ReadFile("../docs/migration.md")
	must(t, err)
	theirColumns := 0
	for line := range strings.Lines(string(content)) {
		cells := strings.Split(line, "|")[1:]
		if len(cells) == 0 {
			ours += line
			continue
		}
		if column := slices.IndexFunc(cells, func(cell string) bool { return cell == " Ours " || cell == " Now " }); column >= 0 {
			theirColumns = column
		}
		theirs += strings.Join(cells[:theirColumns], " ")
		ours += strings.Join(cells[theirColumns:], " ")
	}
	return ours, theirs
}

func find(t *testing.T, pattern, text string) []string {
	found := regexp.MustCompile(pattern).FindAllString(text, -1)
	if len(found) == 0 {
		t.Fatalf("nothing matches %s", pattern)
	}
	return found
}

func TestMigrationPageNamesOurMetricsAndWeReuseNoOthers(t *testing.T) {
	exported := func(name string) bool {
		return slices.ContainsFunc(Families(), func(f Family) bool { return f.Name == name })
	}
	ours, theirs := migrationPage(t)
	for _, name := range find(t, `\b(nats_jetstream|jetstream_exporter)_\w+`, ours) {
		if !exported(name) {
			t.Errorf("%s is not exported", name)
		}
	}
	for _, name := range find(t, `\w+`, theirs) {
		if exported(name) {
			t.Errorf("%s is another exporter's name", name)
		}
	}
}

func TestMigrationPageNamesOurFlags(t *testing.T) {
	binary, err := blackbox.Binary()
	must(t, err)
	help, err := exec.Command(binary, "--help-long").CombinedOutput()
	must(t, err)
	const flagName = `--\w[\w.-]+`
	known := find(t, flagName, strings.ReplaceAll(string(help), "[no-]", ""))
	ours, _ := migrationPage(t)
	for _, name := range find(t, flagName, ours) {
		if !slices.Contains(known, name) {
			t.Errorf("there is no flag %s", name)
		}
	}
}
