package source

import (
	"reflect"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/jetstream-exporter/jetstream-exporter/collector/snapshot"
	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab"
	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab/labtest"
)

func TestDecodeFile(t *testing.T) {
	t.Parallel()
	load := natslab.Load{Accounts: 2, Replicas: 1}
	lab := labtest.Start(t, load.Options())
	fill(t, labtest.JetStream(t, lab), "Sé", 1, 2)
	base := lab.Servers[0].MonitorURL()
	full := labtest.Fetch(t, base+"/jsz?consumers=true&config=true")
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(full, "\n", "\r\n"))
	must(t, err)
	system, err := lab.Connect(natslab.SystemUser)
	must(t, err)
	envelope, err := system.Request("$SYS.REQ.SERVER.PING.JSZ", []byte(`{"consumer":true}`), 10*time.Second)
	must(t, err)

	for name, c := range map[string]struct {
		text  string
		query snapshot.Query
	}{
		"plain":       {full, everything},
		"BOM":         {"\uFEFF" + full, everything},
		"UTF-16":      {utf16, everything},
		"envelope":    {string(envelope.Data) + "\n", snapshot.Query{Consumers: true}},
		"one account": {labtest.Fetch(t, base+"/jsz?consumers=true&acc=APP"), snapshot.Query{Consumers: true, Only: []string{"APP"}}},
	} {
		saved, err := DecodeFile(strings.NewReader(c.text))
		must(t, err)
		if !reflect.DeepEqual(saved.Query, c.query) || saved.Server.Name != "n1" || saved.Server.ID == "" || saved.Server.Now == 0 || findStream(saved, "Sé").State.Last != 5 {
			t.Errorf("%s: got %+v", name, saved)
		}
	}
	for text, want := range map[string]string{
		"": "empty", "hello": "not valid JSON", "[]": "not of the shape", full[:len(full)/2]: "cut short", full + full: "one JSON object",
		labtest.Fetch(t, base+"/"): "HTML", labtest.Fetch(t, base+"/varz"): "not what /jsz gives", labtest.Fetch(t, base+"/jsz"): "lists none of the server's streams",
		labtest.Fetch(t, base+"/jsz?streams=true"): "lists none of the server's consumers",
	} {
		if _, err := DecodeFile(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// savedNames checks that a file never names the wrong server, and that the leader's names the right one.
func savedNames(t *testing.T, lab *natslab.Lab) {
	var named bool
	for _, server := range lab.Servers {
		saved, err := DecodeFile(strings.NewReader(labtest.Fetch(t, server.MonitorURL()+"/jsz?consumers=true")))
		must(t, err)
		if named = named || saved.Server.Name == server.Name; saved.Server.Name != "" && saved.Server.Name != server.Name {
			t.Errorf("the file of %s is taken for that of %s", server.Name, saved.Server.Name)
		}
	}
	if !named {
		t.Error("no file shows its server's name")
	}
}
