package web

import (
	"reflect"
	"testing"

	"github.com/jetstream-exporter/jetstream-exporter/collector/snapshot"
	"github.com/jetstream-exporter/jetstream-exporter/internal/status"
	"github.com/jetstream-exporter/jetstream-exporter/internal/status/statustest"
)

func TestPicture(t *testing.T) {
	stream := &statustest.Healthy("", 10).Streams[0]
	stream.Replicas[1].State = &snapshot.State{First: 1, Last: 300, Messages: 250}
	ahead, torn, behind := &stream.Consumers[7], &stream.Consumers[8], &stream.Consumers[9]
	ahead.Delivered.Stream, ahead.Drift = 1000, 700
	torn.Delivered.Stream, torn.Drift = 301, 0
	behind.Delivered.Stream = 5

	p := draw(stream, []status.Kind{
		{{Figures: []status.Figure{{Name: "first sequence", Before: "901"}, {Name: "last sequence", Before: "1000"}, {Name: "messages", Before: "100"}}}},
		{{Server: "n2"}},
		{{Consumer: ahead.Name}, {Consumer: torn.Name}},
	})
	want := &picture{Unshown: 6, Low: 0, High: 1000, Lanes: []lane{
		{"stream", "before", "901 – 1,000", []bar{{"former", 900, 1000}}, false},
		{"stream", "now", "1 – 300", []bar{{"held", 0, 300}}, false},
		{"replica", "n1", "1 – 300", []bar{{"held", 0, 300}}, false},
		{"replica", "n2", "1 – 300 less 50", []bar{{"wrong", 0, 300}}, true},
		{"consumer", ahead.Name, "at 1,000 (700 ahead)", []bar{{"read", 0, 300}, {"wrong", 300, 1000}}, true},
		{"consumer", torn.Name, "at 301", []bar{{"read", 0, 300}}, false},
		{"consumer", behind.Name, "at 5", []bar{{"read", 0, 5}, {"unread", 5, 300}}, false},
		{"consumer", "worker-000000", "at 200", []bar{{"read", 0, 200}, {"unread", 200, 300}}, false},
	}}
	if !reflect.DeepEqual(p, want) {
		t.Errorf("got  %+v\nwant %+v", p, want)
	}
	if x, width := p.X(0), p.Width(bar{From: 0, To: 1000}); x != "0.00%" || width != "100.00%" {
		t.Errorf("the whole axis is at %s and %s wide", x, width)
	}
}
