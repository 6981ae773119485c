package source

import (
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"pgregory.net/rapid"

	"github.com/jetstream-exporter/jetstream-exporter/collector/config"
	"github.com/jetstream-exporter/jetstream-exporter/collector/snapshot"
	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab"
	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab/labtest"
)

func TestOnlySomeAccounts(t *testing.T) {
	t.Parallel()
	onlySomeAccounts(t, "")
}

func onlySomeAccounts(t *testing.T, version string) {
	load := natslab.Load{Accounts: 6, Streams: 6, ConsumersPerStream: 2, Replicas: 1}
	options := load.Options()
	options.Version = version
	lab := labtest.Start(t, options)
	_, err := load.Build(t.Context(), lab)
	must(t, err)
	var sent atomic.Int64
	counted := proxy(t, lab.Servers[0], func(w http.ResponseWriter, _ *http.Request, body string) {
		sent.Add(int64(strings.Count(body, `"ack_floor"`)))
		write(w, body)
	})
	sources := []Source{openMonitor(t, counted), openNATS(t, config.NATS{URL: lab.URL(natslab.SystemUser)})}
	for _, only := range [][]string{{}, {"APP"}, {"APP", "TENANT_00001", "TENANT_00002", "TENANT_00003", "TENANT_00005"}} {
		sent.Store(0)
		for _, source := range sources {
			read := readOne(t, source, snapshot.Query{Consumers: true, Only: append(only, "UNKNOWN")})
			if read.JetStream.Consumers != 12 || !slices.EqualFunc(read.Accounts, only, func(a snapshot.Account, id string) bool {
				return a.ID == id && len(a.Streams[0].Consumers) == 2
			}) {
				t.Errorf("%s gave for %v: %+v", source.Name(), only, read.Accounts)
			}
		}
		if got := sent.Load(); got != int64(2*len(only)) {
			t.Errorf("for %v the server sent %d consumers", only, got)
		}
	}
}

// A census that overstates the consumers brings on the paging and the gzip of a far larger server.
func TestLargeServerIsReadInPages(t *testing.T) {
	t.Parallel()
	load := natslab.Load{Accounts: 6, Streams: 6, ConsumersPerStream: 1, Replicas: 1}
	lab := labtest.Start(t, load.Options())
	_, err := load.Build(t.Context(), lab)
	must(t, err)
	source := openNATS(t, config.NATS{URL: lab.URL(natslab.SystemUser)})
	whole := readOne(t, source, everything)
	census := waitTargets(t, source, "n1")[0].(*systemTarget).reader.census
	for i, consumers := range []uint64{1, pageConsumers / 2, pageConsumers / 2, gzipAbove + 1, 1, 1} {
		census.accounts[i].consumers = consumers
		census.consumers += consumers
	}
	if pages := census.pages(nil); len(pages) != 4 {
		t.Fatalf("the pages are %+v", pages)
	}
	if paged := readOne(t, source, everything); len(paged.Accounts) != 6 || !reflect.DeepEqual(paged.Accounts, whole.Accounts) {
		t.Errorf("in pages: %+v\nwhole: %+v", paged.Accounts, whole.Accounts)
	}
}

func TestManyAccounts(t *testing.T) {
	t.Parallel()
	manyAccounts(t, "")
}

// manyAccounts has more than the 1,024 at which /jsz cuts its list by default.
func manyAccounts(t *testing.T, version string) {
	options := natslab.Load{Accounts: 1500}.Options()
	options.Version = version
	lab := labtest.Start(t, options)
	for _, source := range []Source{openMonitor(t, lab.Servers[0].MonitorURL()), openNATS(t, config.NATS{URL: lab.URL(natslab.SystemUser)})} {
		var odd []string
		for i, account := range readOne(t, source, everything).Accounts {
			if i%2 == 1 {
				odd = append(odd, account.ID)
			}
		}
		if half := readOne(t, source, snapshot.Query{Consumers: true, Only: odd}).Accounts; len(odd) != 750 || len(half) != 750 {
			t.Errorf("%s: half the accounts are %d, and %d came", source.Name(), len(odd), len(half))
		}
	}
}

func TestPagesCoverWhatIsWanted(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c := &census{streams: rapid.Uint64Range(0, 100_000).Draw(t, "streams")}
		all := rapid.Bool().Draw(t, "all")
		want := []string{}
		for i, consumers := range rapid.SliceOf(rapid.Uint64Range(0, 2*pageConsumers)).Draw(t, "consumers") {
			id := fmt.Sprintf("%04d", i)
			if c.accounts = append(c.accounts, accountSize{id, consumers}); all || rapid.Bool().Draw(t, id) {
				want = append(want, id)
			}
		}
		only := want
		if all {
			only = nil
		}
		var got []string
		for _, p := range c.pages(only) {
			var size uint64
			for _, account := range c.on(p) {
				if size += account.consumers; p.wanted[account.id] {
					got = append(got, account.id)
				}
			}
			if p.length > 1 && (size > pageConsumers || p.offset == 0) {
				t.Fatalf("%+v holds %d consumers", p, size)
			}
		}
		if !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}
