//go:build stack

package web

import (
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/jetstream-exporter/jetstream-exporter/collector/report"
	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab/blackbox"
	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab/fault"
	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab/labtest"
	"github.com/jetstream-exporter/jetstream-exporter/internal/status"
	"github.com/jetstream-exporter/jetstream-exporter/internal/status/statustest"
	"github.com/jetstream-exporter/jetstream-exporter/test/harness"
)

const patience = time.Minute

func (b browser) wantText(selector string, wants ...string) {
	b.Helper()
	got := b.text(selector)
	for _, want := range wants {
		if !strings.Contains(got, want) {
			b.Errorf("%s lacks %q:\n%s", selector, want, got)
		}
	}
}

func watch(t *testing.T, scene *fault.Scene) *harness.Exporter {
	file := filepath.Join(t.TempDir(), "config.yaml")
	labtest.Must(t, os.WriteFile(file, []byte("labels: [team]"), 0o600))
	exporter := harness.Watch(t, scene.Lab, harness.Monitor, "--nats.system=prod", "--config.file="+file)
	exporter.WaitSeries(patience, "nats_jetstream_consumer_pending_messages", harness.Labels{"consumer": fault.Consumer})
	return exporter
}

func TestFromALossToItsRunbookByKeyboard(t *testing.T) {
	scene, err := fault.ConsumerAhead.Stage(t.Context(), labtest.New(t, fault.ConsumerAhead.Lab))
	labtest.Must(t, err)
	exporter, b := watch(t, scene), openBrowser(t)
	exporter.WaitValue(patience, "nats_jetstream_stream_last_sequence", harness.Labels{"stream": fault.Stream}, 1000)
	for _, server := range scene.Lab.Servers {
		exporter.WaitValue(patience, "nats_jetstream_server_healthy", harness.Labels{"server": server.Name}, 1)
	}
	b.follow(chromedp.Navigate(exporter.URL("/")))
	b.wantText(".verdict", "No loss found")
	b.look("healthy")

	labtest.Must(t, fault.ConsumerAhead.Cause(scene))
	labtest.Must(t, fault.ConsumerAhead.Confirm(scene))
	exporter.WaitSeries(patience, blackbox.Violation, harness.Labels{"invariant": "stream_reset"})
	exporter.WaitSeries(patience, blackbox.Violation, harness.Labels{"invariant": "consumer_ahead"})
	exporter.WaitValue(patience, "nats_jetstream_consumer_sequence_drift", harness.Labels{"consumer": fault.Consumer}, 700)
	b.follow(chromedp.Navigate(exporter.URL("/")))
	b.wantText(".verdict", "1 stream with lost or skipped messages")
	b.wantText(".picture", "901 – 1,000", "201 – 300", "at 1,000 (700 ahead)")
	b.look("loss")

	for tabs := 0; !evaluate[bool](b, `document.activeElement.matches(".primary")`); tabs++ {
		if tabs > 12 {
			t.Fatal("Tab does not reach the runbook soon")
		}
		b.do(chromedp.KeyEvent(kb.Tab))
	}
	b.follow(chromedp.KeyEvent(kb.Enter))
	b.wantText("h1, h2", "JetStreamStreamReset", "Mitigation")
	b.look("runbook")
}

func TestHostileNamesStayText(t *testing.T) {
	// The server refuses dots, slashes, spaces and > in a name, but not in metadata.
	const name = "<img\"'{{x}}&q=#$(id)`id`[a+]注文\x1b[2J\u202e"
	scene, err := fault.UnreadEvicted.Stage(t.Context(), labtest.New(t, fault.UnreadEvicted.Lab))
	labtest.Must(t, err)
	stream, err := scene.JS.CreateStream(t.Context(), jetstream.StreamConfig{
		Name: name, Subjects: []string{"hostile"}, MaxMsgs: 10,
		Metadata: map[string]string{"team": statustest.Hostile, "io.nats.monitor." + statustest.Hostile: "1"},
	})
	labtest.Must(t, err)
	_, err = stream.CreateConsumer(t.Context(), jetstream.ConsumerConfig{
		Durable: name + strings.Repeat("W", 150), Metadata: map[string]string{"io.nats.monitor.unprocessed-critical": "5"},
	})
	labtest.Must(t, err)
	exporter, b := watch(t, scene), openBrowser(t)
	for range 100 {
		// The server's acknowledgement is not valid JSON for such a name, so none is asked for.
		labtest.Must(t, scene.JS.Conn().Publish("hostile", nil))
	}
	exporter.WaitSeries(patience, blackbox.Violation, harness.Labels{"invariant": "unread_evicted", "stream": name})
	exporter.WaitValue(patience, "nats_jetstream_consumer_evicted_messages_total", harness.Labels{"stream": name}, 90)
	exporter.WaitValue(patience, "nats_jetstream_threshold_exceeded", harness.Labels{"stream": name, "threshold": "pending"}, 1)

	b.follow(chromedp.Navigate(exporter.URL("/")))
	b.wantText("#findings", status.Printable(name), status.Printable(statustest.Hostile))
	b.wantText("#thresholds", "10, limit 5")
	b.wantText("#ignored", "<script>")
	if n := evaluate[int](b, `document.querySelectorAll("script, main img").length`); n > 0 {
		t.Errorf("names made %d elements", n)
	}
	if !evaluate[bool](b, `document.querySelector(".picture .missed").getBBox().width > 100`) {
		t.Error("the picture does not show what the consumer missed")
	}
	b.look("hostile")
	if got := pasteInShell(t, b.text(".paste")); got != name {
		t.Errorf("the shell reads the name as %q", got)
	}

	b.follow(chromedp.Click(chromedp.CSS("#findings h3 a")))
	b.wantText("h1", status.Printable(name))
	b.look("stream")
	b.follow(chromedp.SendKeys(chromedp.CSS("input[type=search]"), "[A+]"+kb.Enter))
	b.wantText("#consumers tbody", "WWW")

	b.follow(chromedp.Navigate(exporter.URL("/")))
	b.follow(chromedp.SendKeys(chromedp.CSS("input[type=search]"), "&q=#"+kb.Enter))
	if found := b.text("#streams tbody"); !strings.Contains(found, "注文") || strings.Contains(found, fault.Stream) {
		t.Errorf("the search found %q", found)
	}
}

func TestEverySectionFitsEveryScreen(t *testing.T) {
	r := statustest.Troubled("")
	server := httptest.NewServer(NewHandler(func() *report.Report { return r }))
	t.Cleanup(server.Close)
	b := openBrowser(t)
	b.follow(chromedp.Navigate(server.URL))
	b.do(chromedp.Click(chromedp.CSS("#ended summary .kind")))
	b.wantText("#ended", "Seen on n1")
	b.look("troubled")
}

func TestShellQuoting(t *testing.T) {
	for _, name := range []string{"ORDERS", "it's $(id) `id` \"注文\" \\ ~ !", statustest.Hostile, "\x017'\\"} {
		if got := pasteInShell(t, shellVariables(&status.Finding{Place: status.Place{Stream: name}})); got != name {
			t.Errorf("got %q, want %q", got, name)
		}
	}
}

func pasteInShell(t *testing.T, assignments string) (stream string) {
	output, err := exec.Command("bash", "-c", assignments+`; printf %s "$STREAM"`).CombinedOutput()
	labtest.Must(t, err)
	return string(output)
}
