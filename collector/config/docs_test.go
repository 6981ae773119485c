package config

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/alecthomas/kingpin/v2"
)

func TestTheManualIsComplete(t *testing.T) {
	manual := read(t, "../../docs/configuration.md")
	names := slices.Clone(ReservedLabels)
	app := kingpin.New("test", "")
	AddFlags(app)
	for _, flag := range app.Model().Flags {
		if strings.Contains(flag.Name, ".") {
			names = append(names, "--"+flag.Name)
		}
	}
	for _, figure := range slices.Concat(streamFigures, consumerFigures) {
		names = append(names, string(figure))
	}
	for key := range cliFigures {
		names = append(names, key)
	}
	for _, name := range names {
		if !strings.Contains(manual, "`"+name+"`") {
			t.Errorf("the manual lacks %s", name)
		}
	}
	for _, example := range regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(manual, -1) {
		mustDecode(t, example[1])
	}
}
