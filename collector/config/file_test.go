package config

import (
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"

	"github.com/jetstream-exporter/jetstream-exporter/collector/invariant"
)

const examplePath = "../../config.example.yaml"

func read(t testing.TB, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func exampleTreatments() map[string]Treatment {
	return map[string]Treatment{
		"main/APP/ORDERS":                {Thresholds: []Threshold{{LastMessage, 600}}},
		"main/APP/ORDERS/billing":        {Thresholds: []Threshold{{Pending, 5000}, {AckPending, 10000}}},
		"main/APP/ORDERS/nightly-export": {Thresholds: []Threshold{{AckPending, 10000}, {LastAck, 26 * 3600}}},
		"main/APP/ORDERS/debug-1":        {Excluded: true},
		"hub/sandbox-7":                  {Excluded: true},
		"hub/APP/KV_cache":               {Excluded: true},
		"hub/APP/KV_cache2":              {},
		"edge/APP":                       {},
		"edge/APP/ORDERS":                {Excluded: true},
		"edge/APP/SENSORS_1": {Checks: invariant.Options{
			Off: []invariant.ID{"unread_evicted"}, Hold: map[invariant.ID]time.Duration{"mirror_stalled": 30 * time.Minute},
		}},
	}
}

func TestExample(t *testing.T) {
	c, err := LoadFile(examplePath)
	if err != nil {
		t.Fatal(err)
	}
	if len(c.Sources) != 3 || c.Series.Max != 2_000_000 || !reflect.DeepEqual(c.Retired, []string{"nats-old-3"}) {
		t.Fatalf("got %+v", c)
	}
	edge := NATS{URL: "nats://edge.example.com:4222", User: "exporter", Password: Secret{File: filepath.FromSlash("../../secrets/edge-password")}, Domain: "edge"}
	if *c.Sources[2].NATS != edge {
		t.Errorf("got %+v", c.Sources[2].NATS)
	}
	for path, want := range exampleTreatments() {
		if got := c.Objects.Treat(object(path)); !reflect.DeepEqual(*got, want) {
			t.Errorf("%s: got %+v, want %+v", path, *got, want)
		}
	}
}

// meaning spells out what a variant of the example does.
func meaning(t *testing.T, content string) string {
	t.Helper()
	c, treatments := mustDecode(t, content), exampleTreatments()
	for path := range treatments {
		treatments[path] = *c.Objects.Treat(object(path))
	}
	spelled, err := json.Marshal(struct {
		*Config
		Treatments map[string]Treatment
	}{c, treatments})
	if err != nil {
		t.Fatal(err)
	}
	return string(spelled)
}

func TestExampleAsPeopleSaveIt(t *testing.T) {
	example := read(t, examplePath)
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(example)
	if err != nil {
		t.Fatal(err)
	}
	for name, variant := range map[string]string{
		"BOM":               "\ufeff" + example,
		"UTF-16":            utf16,
		"CRLF":              strings.ReplaceAll(example, "\n", "\r\n"),
		"trailing spaces":   strings.ReplaceAll(example, "\n", "  \n"),
		"tab after a colon": strings.ReplaceAll(example, ": ", ":\t"),
		"space before one":  strings.ReplaceAll(example, ": ", " : "),
		"spaces in quotes":  strings.ReplaceAll(example, `*"`, `* "`),
		"no-break space":    strings.ReplaceAll(example, "ORDERS\n", "ORDERS\u00a0\n"),
		"document markers":  "---\n" + example + "---\n",
		"no last newline":   strings.TrimSpace(example),
	} {
		t.Run(name, func(t *testing.T) {
			if got, want := meaning(t, variant), meaning(t, example); got != want {
				t.Errorf("got  %s\nwant %s", got, want)
			}
		})
	}
	for want, variant := range map[string]string{
		"line 7: indented with a tab":    strings.ReplaceAll(example, "\n  # The monitoring ports of a cluster. dns+ reads every address of a name.\n  ", "\n\t"),
		"line 8: holds a no-break space": strings.ReplaceAll(example, "system: ", "system:\u00a0"),
		"line 1: a Markdown fence":       "```yaml\n" + example + "```\n",
	} {
		_, err := decodeText(variant)
		wantError(t, err, want)
	}
}

func TestSourcesInTheFile(t *testing.T) {
	t.Setenv("TEST_TOKEN", "from the environment")
	c := mustDecode(t, `
sources:
  - monitor: &auth {urls: [http://a, http://b], user: ops, password: " 0123 ", tls: {ca_file: /ca.pem}}
  - monitor: {<<: *auth, urls: http://c}
  - nats: {context: contexts/prod.json, token_env: TEST_TOKEN}
  - nats: {context: prod, password: 0123}
stores: [n1=data, auto]`)
	monitor := func(url string) Source {
		return Source{Monitor: &Monitor{URL: url, User: "ops", Password: Secret{Value: " 0123 "}, TLS: TLS{CAFile: "/ca.pem"}}}
	}
	want := []Source{
		monitor("http://a"), monitor("http://b"), monitor("http://c"),
		{NATS: &NATS{Context: "/etc/exporter/contexts/prod.json", Token: Secret{Value: "from the environment"}}},
		{NATS: &NATS{Context: "prod", Password: Secret{Value: "0123"}}},
	}
	if !reflect.DeepEqual(c.Sources, want) || !reflect.DeepEqual(c.Stores, Stores{Auto: true, Paths: []StorePath{{"n1", "/etc/exporter/data"}}}) {
		t.Errorf("got %+v", c)
	}
}

func TestEmptyFilesAndSections(t *testing.T) {
	for _, content := range []string{"{}", "# nothing\n", "---\n", "sources:\nstores:\ninclude:\nmetrics:\nlabels: []\n"} {
		if c := mustDecode(t, content); !c.Stores.Auto || c.Objects.Treat(object("s/A/S")).Excluded {
			t.Errorf("%q: got %+v", content, c)
		}
	}
}

func TestOffAsHelmRewritesIt(t *testing.T) {
	c := mustDecode(t, "stores: false\noverrides: [{thresholds: {pending: 5}}, {thresholds: {pending: false}, checks: {no_leader: false}}]")
	got := c.Objects.Treat(object("s/A/S/C"))
	if !reflect.DeepEqual(c.Stores, Stores{}) || got.Thresholds != nil || len(got.Checks.Off) != 1 {
		t.Errorf("got %+v, %+v", c.Stores, got)
	}
}

const natsSource = "sources:\n  - nats:\n      url: nats://a\n      "

var badFiles = []struct{ content, want string }{
	{"timeout: 1s\npol_interval: 5s", `line 2: unknown key "pol_interval"; the keys here are exclude, `},
	{"metrics:\n  max: 5", `line 2: metrics: unknown key "max"`},
	{"timeout: 1s\ntimeout: 2s", `line 2: key "timeout" is already set on line 1`},
	{"\npoll_interval: 15", "line 2: poll_interval: expected a duration with its unit"},
	{"poll_interval: 1ms", "poll_interval: must be at least 10ms"},
	{"poll_interval: [15s]", "poll_interval: expected a single value, found a list"},
	{"poll_interval:", "poll_interval: expected a single value, found nothing"},
	{"poll_interval:15s", "line 1: expected keys and values (key: value)"},
	{"metrics: {ephemerals: maybe}", "metrics.ephemerals: expected true or false"},
	{"metrics:\n  max_series: 1,000", "line 2: metrics.max_series: expected a whole number"},
	{"metrics: {max_series: 0}", "must be at least 1"},
	{"\n", "the file is empty"},
	{"stores: []", "write off"},
	{"stores: [off, auto]", "line 1: stores: off cannot be combined"},
	{"timeout: 1s\n---\ntimeout: 2s", "line 2: a second document"},
	{"metrics:\n\tephemerals: true", "line 2: indented with a tab"},
	{"timeout: 1s\n# caf\xe9\n", "save the file as UTF-8"},
	{"retired:\n  a\n  b: c", "line 3: mapping values are not allowed"},

	{"sources:\n  - system: a", "line 2: sources[0]: a source needs either monitor or nats"},
	{"sources: [{monitor: {urls: a}, nats: {url: b}}]", "either monitor or nats"},
	{"sources: [{monitor: }]", "sources[0].monitor: urls is missing"},
	{"sources: [{nats: {user: a}}]", "url or context is missing"},
	{"sources: ['nats://app:hunter2@a']", "sources[0]: expected keys and values"},
	{"sources: [{nats: {url: a, password:hunter2}}]", `unknown key "password:…"`},
	{natsSource + "tls: hunter2", "line 4: sources[0].nats.tls: expected keys and values"},
	{natsSource + "password: [hunter2]", "line 4: sources[0].nats.password: expected a single value"},
	{natsSource + "password: *hunter2", "line 4: a value that starts with * or & must be in quotes"},
	{natsSource + "password: !hunter2", "line 4: sources[0].nats.password: a value that starts with ! must be in quotes"},
	{natsSource + "password: #hunter2", "found nothing"},
	{natsSource + "password_env: hunter2", "line 4: sources[0].nats.password_env: the environment variable of this name is not set"},
	{natsSource + "token: hunter2\n      token_file: f", "line 5: sources[0].nats.token_file: give only one of"},
	{natsSource + "tls: {key_file: k}", "go together"},

	{"exclude:\n  - stream: /(/", `line 2: exclude[0].stream: bad pattern "/(/": error parsing regexp`},
	{"exclude: [{stream: '/a)|(b/'}]", "bad pattern"},
	{"include: [{stream: [A, 'B[0-9]']}]", `include[0].stream[1]: bad pattern "B[0-9]": the only wildcard is *`},
	{"include: [{consumer: ORDERS.*}]", "write ORDERS*"},
	{"include:\n  - stream: *_EU", "line 2: a value that starts with * or & must be in quotes"},
	{"include:\n  - stream: *", "line 2: a value that starts with * or & must be in quotes"},
	{"include: [{stream: []}]", "no pattern is given"},
	{"exclude: [{}]", "name at least one of"},
	{"exclude: [ORDERS]", "exclude[0]: expected keys and values"},
	{"labels: [{key: a, label: job}]", `labels[0].label: "job" is reserved or is not a valid label name; "metadata_job" would do`},
	{"labels: [{key: a, label: x}, {key: b, label: x}]", "the label of another key"},
	{"labels: [{label: x}]", "key is missing"},
	{"overrides: [{match: {stream: A}}]", "thresholds or checks is missing"},
	{"overrides: [{checks: {consumer_ahed: off}}]", `overrides[0].checks: unknown key "consumer_ahed"`},
	{"overrides: [{checks: {stream_reset: 5m}}]", "a loss-class check takes no hold"},
	{"overrides: [{checks: {no_leader: soon}}]", "expected on, off, or a hold"},
	{"overrides: [{thresholds: {pending: 0}}]", "write off for no limit"},
	{"overrides: [{thresholds: {last_ack: 60}}]", "expected a duration"},
	{"overrides: [{match: {consumer: c}, thresholds: {bytes_high: 5}}]", "a threshold of streams"},
}

func TestBadFiles(t *testing.T) {
	for _, bad := range badFiles {
		t.Run(bad.want, func(t *testing.T) {
			path := write(t, bad.content)
			_, err := LoadFile(path)
			wantError(t, err, bad.want)
			wantError(t, err, path+": ")
		})
	}
}

func TestLimits(t *testing.T) {
	laughs := "a: &a [x, x, x, x, x, x, x, x, x, x]\n"
	for name := 'b'; name <= 'k'; name++ {
		laughs += string(name) + ": &" + string(name) + " [" + strings.Repeat("*"+string(name-1)+", ", 10) + "]\n"
	}
	for want, content := range map[string]string{
		"larger than 1 MiB":                strings.Repeat("# padding\n", 110_000),
		"nested more than 16 deep":         "retired: " + strings.Repeat("[", 20) + strings.Repeat("]", 20),
		"line 1: nested more than":         "metrics: &loop {<<: *loop}",
		"more than 100000 keys and values": laughs,
		"more than 32 labels":              "labels: [" + strings.Repeat("a, ", 33) + "]",
		"longer than 1000 bytes":           "include: {stream: " + strings.Repeat("a", 1001) + "}",
	} {
		_, err := LoadFile(write(t, content))
		wantError(t, err, want)
	}
}

var validLabelName = regexp.MustCompile(`^[a-zA-Z][a-zA-Z0-9_]*$`)

// FuzzFile asserts that no file and no metadata can crash the exporter or yield labels that break a scrape.
func FuzzFile(f *testing.F) {
	f.Add(read(f, examplePath), "team", "payments")
	f.Add("labels: [a.b, a-b, a_b_2, __name__, 7, 班]", "a-b", "\xff")
	f.Add("{}", "io.nats.monitor.last-ack-critical", "1d")
	for _, bad := range badFiles {
		f.Add(bad.content, "", "")
	}
	f.Fuzz(func(t *testing.T, content, key, value string) {
		c, err := decodeText(content)
		if err != nil {
			return
		}
		o := object("main/APP/ORDERS/billing")
		o.StreamMetadata, o.ConsumerMetadata = map[string]string{key: value}, map[string]string{key: value}
		var previous string
		for _, label := range c.Objects.Treat(o).Labels {
			if !validLabelName.MatchString(label.Name) || label.Name <= previous || !utf8.ValidString(label.Value) {
				t.Errorf("label %q after %q", label, previous)
			}
			previous = label.Name
		}
	})
}
