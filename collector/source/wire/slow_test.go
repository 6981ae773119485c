//go:build slow

package wire

import (
	"io"
	"strings"
	"testing"
)

func TestLargeLimits(t *testing.T) {
	stream := `{"name":"S",` + state + `,"consumer_detail":[` + strings.Repeat(`{"name":"c",`+positions+`},`, 999) + `{"name":"c",` + positions + `}]},`
	start := head + `{"id":"A","stream_detail":[`
	million := io.MultiReader(strings.NewReader(start), io.LimitReader(&endless{text: stream}, int64(1000*len(stream)-1)), strings.NewReader("]}]}"))
	if jsz, err := new(Decoder).Jsz(million); err != nil || len(jsz.Accounts[0].Streams[999].Consumers) != 1000 {
		t.Errorf("a million consumers gave %v", err)
	}
	for _, c := range []struct{ start, repeat, want string }{
		{start, stream, "2000000 consumers"},
		{`{"x":[`, `"` + strings.Repeat("a", 1<<20) + `",`, "2147483648 bytes"},
	} {
		_, err := new(Decoder).Jsz(io.MultiReader(strings.NewReader(c.start), &endless{text: c.repeat}))
		if err == nil || !strings.HasSuffix(err.Error(), c.want) {
			t.Errorf("got %v, want the limit of %s", err, c.want)
		}
	}
}
