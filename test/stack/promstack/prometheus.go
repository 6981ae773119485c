package promstack

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/url"
	"path/filepath"
	"testing"
	"time"

	"github.com/prometheus/common/model"

	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab"
	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab/labtest"
)

// Options say what a Prometheus does.
type Options struct {
	// Targets are the exporters, as host:port.
	Targets []string
	// Interval is for both scrapes and rules. The default is 5 s.
	Interval time.Duration
	// Rules is the path of a rule file, if any.
	Rules string
	// Alertmanager gets the alerts, if set.
	Alertmanager *Alertmanager
}

// Prometheus is a running server.
type Prometheus struct {
	// URL is its base, without a trailing slash.
	URL string
}

// Start returns a Prometheus that has scraped every target.
func Start(t testing.TB, options Options) *Prometheus {
	t.Helper()
	config := fmt.Sprintf(`
global: {scrape_interval: %[1]s, evaluation_interval: %[1]s}
scrape_configs: [{job_name: any-name, static_configs: [{targets: %[2]s}]}]
`, model.Duration(cmp.Or(options.Interval, 5*time.Second)), list(t, options.Targets...))
	if options.Rules != "" {
		path, err := filepath.Abs(options.Rules)
		labtest.Must(t, err)
		config += fmt.Sprintf("rule_files: %s\n", list(t, path))
	}
	if options.Alertmanager != nil {
		config += fmt.Sprintf("alerting: {alertmanagers: [{static_configs: [{targets: %s}]}]}\n", list(t, options.Alertmanager.Addr))
	}

	p := &Prometheus{URL: "http://" + serve(t, "prometheus", config, "--storage.tsdb.path=data")}
	labtest.Must(t, natslab.Eventually(natslab.Patience, func() error {
		up, err := p.Query("up == 1")
		if err == nil && len(up) != len(options.Targets) {
			err = fmt.Errorf("of %v, only these were scraped: %v", options.Targets, up)
		}
		return err
	}))
	return p
}

// list writes strings as YAML, of which JSON is a part.
func list(t testing.TB, items ...string) []byte {
	text, err := json.Marshal(items)
	labtest.Must(t, err)
	return text
}

// API asks the HTTP API, at a path such as "label/stream/values", and returns the data of its answer.
func API[Data any](p *Prometheus, path string, parameters url.Values) (Data, error) {
	var answer struct{ Data Data }
	body, err := natslab.Fetch(p.URL + "/api/v1/" + path + "?" + parameters.Encode())
	if err == nil {
		err = json.Unmarshal([]byte(body), &answer)
	}
	return answer.Data, err
}

// Query evaluates an instant vector now.
func (p *Prometheus) Query(expression string) (model.Vector, error) {
	data, err := API[struct{ Result model.Vector }](p, "query", url.Values{"query": {expression}})
	return data.Result, err
}
