//go:build slow

package service

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab"
	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab/labtest"
	"github.com/jetstream-exporter/jetstream-exporter/test/harness"
)

// No real server sends these, so a made-up one does. The kernel ends an exporter that takes more than the cap.
func TestEndlessRepliesAreRefusedUnderAMemoryCap(t *testing.T) {
	t.Parallel()
	const (
		memoryCap = 1 << 30
		// untimed leaves the limit to end the read, however busy the machine is.
		untimed  = 10 * time.Minute
		start    = `{"server_id":"X","accounts":1,"streams":1,"account_details":[{"id":"A","stream_detail":[`
		consumer = `{"name":"c","delivered":{"consumer_seq":0,"stream_seq":0},"ack_floor":{"consumer_seq":0,"stream_seq":0}}`
		stream   = `{"name":"S","state":{"messages":0,"bytes":0,"first_seq":0,"last_seq":0}`
	)
	lab := labtest.Start(t, natslab.Options{})
	for limit, reply := range map[string][2]string{
		"levels of nesting": {`{"x":`, "["},
		"500000 streams":    {start, stream + "},"},
		"2000000 consumers": {start, stream + `,"consumer_detail":[` + strings.Repeat(consumer+",", 999) + consumer + "]},"},
	} {
		t.Run(limit, func(t *testing.T) {
			endless := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if r.URL.Path != "/jsz" {
					_, _ = io.WriteString(w, `{"server_id":"X","server_name":"endless","version":"2.15.3","status":"ok"}`)
					return
				}
				_, err := io.WriteString(w, reply[0])
				for more := strings.Repeat(reply[1], 1+64<<10/len(reply[1])); err == nil; {
					_, err = io.WriteString(w, more)
				}
			}))
			t.Cleanup(endless.Close)
			e := harness.Start(t, append(harness.Monitor.Flags(lab), "--nats.monitor-url="+endless.URL, "--nats.timeout="+untimed.String())...)
			must(t, unix.Prlimit(e.PID(), unix.RLIMIT_DATA, &unix.Rlimit{Cur: memoryCap, Max: memoryCap}, nil))
			must(t, natslab.Eventually(untimed, func() error {
				if !strings.Contains(e.Log(), limit) {
					return fmt.Errorf("no refusal names %q", limit)
				}
				return nil
			}))
			e.WaitValue(patience, "nats_jetstream_up", harness.Labels{"server": endless.URL}, 0)
			e.WaitValue(patience, "nats_jetstream_up", harness.Labels{"server": lab.Servers[0].Name}, 1)
		})
	}
}
