package promstack

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab/labtest"
)

// Alertmanager is a running server, with a webhook that records what it sends.
type Alertmanager struct {
	// Addr is its host:port.
	Addr string

	mu   sync.Mutex
	sent []Notification
}

// Notification is one call of the webhook.
type Notification struct {
	Receiver    string
	GroupLabels map[string]string
	Alerts      []Alert
	Received    time.Time `json:"-"`
}

// Alert is one alert of a notification.
type Alert struct {
	Labels      map[string]string `json:"labels"`
	Annotations map[string]string `json:"annotations,omitempty"`
}

var webhookURL = regexp.MustCompile(`\burl: \S+`)

// StartAlertmanager runs the config file at path, with only its webhooks' URLs replaced.
func StartAlertmanager(t testing.TB, path string) *Alertmanager {
	t.Helper()
	a := &Alertmanager{}
	webhook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		notification := Notification{Received: time.Now()}
		if err := json.NewDecoder(r.Body).Decode(&notification); err != nil {
			t.Errorf("reading a notification: %v", err)
		}
		a.mu.Lock()
		defer a.mu.Unlock()
		a.sent = append(a.sent, notification)
	}))
	t.Cleanup(webhook.Close)

	config, err := os.ReadFile(path)
	labtest.Must(t, err)
	a.Addr = serve(t, "alertmanager", webhookURL.ReplaceAllLiteralString(string(config), "url: "+webhook.URL),
		"--storage.path=data", "--cluster.listen-address=")
	return a
}

// Notifications lists all that were sent so far, the oldest first.
func (a *Alertmanager) Notifications() []Notification {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.Clone(a.sent)
}
