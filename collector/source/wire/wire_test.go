package wire

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"reflect"
	"runtime"
	"strings"
	"testing"
	"testing/iotest"
	"time"
	"unicode/utf8"

	"github.com/jetstream-exporter/jetstream-exporter/collector/snapshot"
)

// These replies are written by hand in the shape that a server sends, to hold what none can be made to.
const (
	stamp     = `"2026-03-04T05:06:07.123456789Z"`
	head      = `{"memory":0,"accounts":1,"server_id":"ID","now":` + stamp + `,"streams":1,"account_details":[`
	state     = `"state":{"messages":10,"bytes":420,"first_seq":1,"first_ts":` + stamp + `,"last_seq":10,"last_ts":` + stamp + `,"num_subjects":1,"consumer_count":100}`
	positions = `"delivered":{"consumer_seq":7,"stream_seq":7,"last_active":` + stamp + `},"ack_floor":{"consumer_seq":5,"stream_seq":5}`
)

// reply has the given numbers of streams, and of consumers on each.
func reply(streams, consumers int, config bool) []byte {
	b := bytes.NewBufferString(head + `{"name":"A","id":"A","stream_detail":[`)
	for s := range streams {
		fmt.Fprintf(b, `%s{"name":"STREAM_%d","created":%s,"cluster":{"leader":"n1"},%s`, comma(s), s, stamp, state)
		if config {
			fmt.Fprintf(b, `,"config":{"name":"STREAM_%[1]d","subjects":["s.%[1]d"],"retention":"limits","max_consumers":-1,"max_msgs":-1,"max_bytes":-1,`+
				`"max_age":0,"max_msgs_per_subject":-1,"max_msg_size":-1,"discard":"old","storage":"file","num_replicas":1,"duplicate_window":120000000000,`+
				`"compression":"none","allow_direct":false,"mirror_direct":false,"sealed":false,"deny_delete":false,"deny_purge":false,`+
				`"allow_rollup_hdrs":false,"consumer_limits":{},"allow_msg_ttl":false,"metadata":{"_nats.req.level":"0"}}`, s)
		}
		b.WriteString(`,"consumer_detail":[`)
		for c := range consumers {
			fmt.Fprintf(b, `%s{"stream_name":"STREAM_%d","name":"worker-%d-%d","created":%s,`, comma(c), s, s, c, stamp)
			if config {
				fmt.Fprintf(b, `"config":{"durable_name":"worker-%[1]d-%[2]d","name":"worker-%[1]d-%[2]d","deliver_policy":"all","ack_policy":"explicit",`+
					`"ack_wait":30000000000,"max_deliver":-1,"replay_policy":"instant","max_waiting":512,"max_ack_pending":1000,"num_replicas":0,`+
					`"metadata":{"_nats.req.level":"0"}},`, s, c)
			}
			b.WriteString(positions + `,"num_ack_pending":2,"num_redelivered":0,"num_waiting":0,"num_pending":3,"ts":` + stamp + `}`)
		}
		b.WriteString(`]}`)
	}
	b.WriteString(`]}]}`)
	return b.Bytes()
}

func comma(i int) string { return strings.Repeat(",", min(i, 1)) }

func decodeStream(t *testing.T, fields string) snapshot.Stream {
	t.Helper()
	jsz, err := new(Decoder).Jsz(iotest.OneByteReader(strings.NewReader(head + `{"id":"A","stream_detail":[{` + fields + `}]}]}`)))
	if err != nil {
		t.Fatal(err)
	}
	return jsz.Accounts[0].Streams[0]
}

func TestOddValues(t *testing.T) {
	got := decodeStream(t, `"future":{"a":[1,{"b":null}],"last_seq":1.5},"name":"a\u003cb`+"\xff"+`","sources":null,
		"state":{"messages":0,"first_seq":18446744073709551615,"last_seq":9007199254740993,"first_ts":"1754-08-30T22:43:41.128654848Z","consumer_count":-1},
		"mirror":{"name":"O","external":{"api":"$JS.hub.API"},"lag":3,"active":-1,"error":{"description":"gone"},"subject_transforms":[{"src":"a"},{"src":"b"}]}`)
	want := snapshot.Stream{
		Name: "a<b\uFFFD", State: snapshot.State{First: math.MaxUint64, Last: 1<<53 + 1},
		Links: []snapshot.Link{{Name: "O", API: "$JS.hub.API", Mirror: true, Filter: "a,b", Lag: 3, Active: -1, Error: "gone"}},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
}

func TestConsumerConfig(t *testing.T) {
	got := decodeStream(t, `"name":"S",`+state+`,"consumer_detail":[{"name":"c",`+positions+`,"config":{
		"deliver_subject":"x","deliver_policy":"last_per_subject","ack_policy":"none","ack_wait":1,"backoff":[1,9,3],"max_deliver":-1,
		"filter_subjects":["a","b"],"flow_control":true,"inactive_threshold":5000000000,"mem_storage":true,"num_replicas":1,
		"metadata":{"_nats.ver":"2","team":"a`+"\xff"+`"}}}]`).Consumers[0].Config
	want := &snapshot.ConsumerConfig{
		Push: true, LastPerSubject: true, AckNone: true, AckWait: 9, Filters: []string{"a", "b"}, Throttled: true,
		InactiveThreshold: 5 * time.Second, Memory: true, Replicas: 1, Metadata: map[string]string{"team": "a\uFFFD"},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
}

func TestAbsentFiguresAreNeverZero(t *testing.T) {
	whole := string(reply(1, 1, false))
	for _, change := range [][2]string{
		{`"state"`, `"x"`}, {state, `"state":null`}, {`"last_seq"`, `"x"`}, {`"first_seq"`, `"x"`}, {`"messages"`, `"x"`},
		{`"last_seq":10`, `"last_seq":null`}, {`"last_seq":10`, `"last_seq":-1`}, {`"last_seq":10`, `"last_seq":"10"`},
		{`"last_seq":10`, `"last_seq":1e1`}, {`"last_seq":10`, `"last_seq":18446744073709551616`},
		{`"delivered"`, `"x"`}, {`"ack_floor"`, `"x"`}, {`"stream_seq"`, `"x"`}, {`"id"`, `"x"`},
	} {
		if _, err := new(Decoder).Jsz(strings.NewReader(strings.Replace(whole, change[0], change[1], 1))); err == nil {
			t.Errorf("%s for %s passed", change[1], change[0])
		}
	}
}

func TestEveryCutIsAnError(t *testing.T) {
	whole := reply(2, 2, true)
	var d Decoder
	for length := 1; length < len(whole); length++ {
		if _, err := d.Jsz(bytes.NewReader(whole[:length])); !errors.Is(err, ErrCutShort) {
			t.Fatalf("cut after %s: got %v", whole[max(length-30, 0):length], err)
		}
	}
	after, err := d.Jsz(bytes.NewReader(whole))
	if fresh, _ := new(Decoder).Jsz(bytes.NewReader(whole)); err != nil || !reflect.DeepEqual(after, fresh) {
		t.Errorf("the failures left something behind: %v", err)
	}
}

// endless repeats its text for ever.
type endless struct {
	text string
	at   int
}

func (e *endless) Read(p []byte) (int, error) {
	n := copy(p, e.text[e.at:])
	e.at = (e.at + n) % len(e.text)
	return n, nil
}

func TestLimits(t *testing.T) {
	for _, c := range []struct{ start, repeat, want string }{
		{`{"x":`, `[`, "levels of nesting"},
		{`{"x":"`, strings.Repeat("a", 4096), "bytes in one value"},
		{`{"x":`, strings.Repeat(" ", 4096), "bytes in one value"},
		{`{"server_id":"` + strings.Repeat("a", MaxNameBytes+1) + `"`, " ", "bytes in a name"},
		{head, `{"id":"A"},`, "accounts"},
		{head + `{"stream_detail":[`, `{"name":"S","state":{"messages":0,"first_seq":0,"last_seq":0}},`, "streams"},
	} {
		_, err := new(Decoder).Jsz(io.MultiReader(strings.NewReader(c.start), &endless{text: c.repeat}))
		if err == nil || !strings.HasSuffix(err.Error(), c.want) {
			t.Errorf("got %v, want the limit on %s", err, c.want)
		}
	}
}

func TestSharingAndForgetting(t *testing.T) {
	var d Decoder
	first, _ := d.Jsz(bytes.NewReader(reply(2, 2, true)))
	second, _ := d.Jsz(bytes.NewReader(reply(2, 2, true)))
	a, b := first.Accounts[0].Streams, second.Accounts[0].Streams
	if a[0].Config != b[0].Config || a[0].Consumers[0].Config != b[1].Consumers[1].Config || !a[0].Consumers[0].Config.Durable {
		t.Error("equal configurations are not shared")
	}
	for round := range 1000 {
		if _, err := d.Jsz(bytes.NewReader(bytes.ReplaceAll(reply(2, 2, true), []byte("STREAM"), fmt.Append(nil, round)))); err != nil {
			t.Fatal(err)
		}
		d.Tidy()
	}
	if kept := len(d.streamConfigs.values); kept > 100 {
		t.Errorf("%d values are kept of streams that have gone", kept)
	}
}

func FuzzJsz(f *testing.F) {
	f.Add(reply(2, 2, true))
	f.Add([]byte(`{"server":{"name":"n1"},"data":` + string(reply(1, 1, false)) + `}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		jsz, err := new(Decoder).Jsz(bytes.NewReader(data))
		if err != nil {
			return
		}
		if !json.Valid(data) {
			t.Error("invalid JSON passed")
		}
		for _, account := range jsz.Accounts {
			for _, stream := range account.Streams {
				names := account.ID + account.Name + stream.Name + stream.Leader
				for _, consumer := range stream.Consumers {
					names += consumer.Name + consumer.Leader
				}
				if stream.Name == "" || !utf8.ValidString(names) {
					t.Errorf("the names are %q", names)
				}
			}
		}
	})
}

func FuzzOtherReplies(f *testing.F) {
	f.Add([]byte(`{"total":1,"limit":256,"streams":[{"config":{"name":"S"},` + state + `}],"missing":["T"],"offline":{"U":"why"}}`))
	f.Add([]byte(`{"total":1,"limit":256,"consumers":[{"name":"c",` + positions + `}]}`))
	f.Add([]byte(`{"server":{"id":"ID"},"data":{"status":"ok","server_id":"ID","version":"2.15.3","account":"A"}}`))
	f.Add([]byte(`{"api":{"total":1},"tiers":{"R1":{"limits":{"max_memory":-1}}},"error":{"err_code":10008}}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		var d Decoder
		in := func() io.Reader { return bytes.NewReader(data) }
		_, _, healthErr := d.Health(in(), Enveloped)
		for _, err := range []error{
			healthErr, failure(d.Varz(in(), Enveloped)), failure(d.StreamPage(in())), failure(d.ConsumerPage(in())),
			failure(d.ConsumerNamePage(in())), failure(d.StreamInfo(in())), failure(d.ConsumerInfo(in())),
			failure(d.AccountInfo(in())), failure(d.UserInfo(in())), failure(d.Advisory(in())),
		} {
			if err == nil && !json.Valid(data) {
				t.Error("invalid JSON passed")
			}
		}
	})
}

func failure[T any](_ T, err error) error { return err }

// BenchmarkJsz decodes indented replies, as the monitoring port sends them, with a decoder that has seen them before.
func BenchmarkJsz(b *testing.B) {
	for _, shape := range []struct {
		streams, consumers int
		config             bool
	}{{100, 100, false}, {1000, 100, false}, {1000, 100, true}, {20_000, 0, false}, {20_000, 0, true}} {
		b.Run(fmt.Sprintf("%+v", shape), func(b *testing.B) {
			var text bytes.Buffer
			if err := json.Indent(&text, reply(shape.streams, shape.consumers, shape.config), "", "  "); err != nil {
				b.Fatal(err)
			}
			var d Decoder
			before := liveBytes()
			jsz, err := d.Jsz(bytes.NewReader(text.Bytes()))
			retained := liveBytes() - before
			b.SetBytes(int64(text.Len()))
			b.ReportAllocs()
			for b.Loop() {
				if d.Tidy(); err != nil {
					b.Fatal(err)
				}
				_, err = d.Jsz(bytes.NewReader(text.Bytes()))
			}
			b.ReportMetric(retained/1e6, "MB-retained")
			b.ReportMetric(float64(text.Len())/1e6, "MB-reply")
			runtime.KeepAlive(jsz)
		})
	}
}

func liveBytes() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}
