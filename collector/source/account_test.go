package source

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"pgregory.net/rapid"

	"github.com/jetstream-exporter/jetstream-exporter/collector/config"
	"github.com/jetstream-exporter/jetstream-exporter/collector/snapshot"
	"github.com/jetstream-exporter/jetstream-exporter/collector/source/wire"
	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab"
	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab/labtest"
)

func TestOfflineAssetsAreSilent(t *testing.T) {
	t.Parallel()
	offlineAssetsAreSilent(t, "")
}

// offlineAssetsAreSilent stops the only server of one stream, and of one consumer of another.
func offlineAssetsAreSilent(t *testing.T, version string) {
	lab := labtest.Start(t, natslab.Options{Version: version, Servers: 3, Config: func(s *natslab.Server, config string) string {
		return config + fmt.Sprintf("server_tags: [%s]\n", s.Name)
	}})
	js, ctx := patientClient(t, lab), t.Context()
	lone, err := fill(t, js, "R3", 3, 1).CreateConsumer(ctx, jetstream.ConsumerConfig{Durable: "lone", Replicas: 1})
	must(t, err)
	victim := lab.Server(lone.CachedInfo().Cluster.Leader)
	_, err = js.CreateStream(ctx, jetstream.StreamConfig{Name: "R1", Placement: &jetstream.Placement{Tags: []string{victim.Name}}})
	must(t, err)
	_, err = js.Publish(ctx, "R1", nil)
	must(t, err)
	source := openNATS(t, config.NATS{URL: lab.URL(natslab.AppUser)})
	wantFilled(t, readOne(t, source, everything), "R3", 2)

	waitReplicas(t, lab, "R3", 5)
	must(t, victim.Stop())
	must(t, natslab.Eventually(natslab.Patience, func() error {
		reads, err := readAll(source, 10*time.Second, everything)
		if err != nil {
			return err
		}
		account, replicated := reads[0].Accounts[0], findStream(reads[0], "R3")
		if !slices.Contains(account.Silent, "R1") || len(account.Silent)+len(account.Streams) != 2 {
			t.Fatalf("the account is %+v", account)
		}
		if replicated == nil {
			return errors.New("R3 has no leader yet")
		}
		if replicated.State.Last != 5 || !slices.Contains(replicated.SilentConsumers, "lone") || len(replicated.SilentConsumers)+len(replicated.Consumers) != 2 {
			t.Fatalf("R3 is %+v", replicated)
		}
		if len(replicated.Consumers) == 0 {
			return errors.New("c0 has no leader yet")
		}
		return nil
	}))
}

// The responder stands in for a server that drops or holds one request, as during an election.
func TestDroppedRequestIsSentAgain(t *testing.T) {
	t.Parallel()
	for _, endpoint := range []string{"INFO", "CONSUMER.LIST.S"} {
		t.Run(endpoint, func(t *testing.T) {
			t.Parallel()
			lab := labtest.Start(t, natslab.Options{})
			js := labtest.JetStream(t, lab)
			fill(t, js, "S", 1, 1)
			var dropped bool
			_, err := js.Conn().Subscribe("LOSSY.>", func(m *nats.Msg) {
				if !dropped && m.Subject == "LOSSY."+endpoint {
					dropped = true
				} else if err := js.Conn().PublishRequest(strings.Replace(m.Subject, "LOSSY", "$JS.API", 1), m.Reply, m.Data); err != nil {
					t.Error(err)
				}
			})
			must(t, errors.Join(err, js.Conn().Flush()))
			// The read must not last as long as a server would hold the request.
			reads, err := readAll(openNATS(t, config.NATS{URL: lab.URL(natslab.AppUser), APIPrefix: "LOSSY"}), leaderPatience, everything)
			must(t, err)
			wantFilled(t, reads[0], "S", 1)
		})
	}
}

func TestLongListsArriveWhole(t *testing.T) {
	t.Parallel()
	lab := labtest.Start(t, natslab.Options{JetStream: "limits { default_max_consumers: -1 }"})
	js := labtest.JetStream(t, lab)
	for i := range 600 {
		_, err := js.CreateStream(t.Context(), jetstream.StreamConfig{Name: fmt.Sprint("S", i), Storage: jetstream.MemoryStorage})
		must(t, err)
	}
	for i := range 1100 {
		_, err := js.CreateConsumer(t.Context(), "S0", jetstream.ConsumerConfig{Durable: fmt.Sprint("c", i)})
		must(t, err)
	}
	eachSource(t, lab, func(t *testing.T, source Source) {
		read := readOne(t, source, everything)
		if streams, first := read.Accounts[0].Streams, findStream(read, "S0"); len(streams) != 600 || len(first.Consumers) != 1100 || first.SilentConsumers != nil {
			t.Errorf("%d streams, %d consumers", len(streams), len(first.Consumers))
		}
		if read := readOne(t, source, snapshot.Query{Consumers: true, Only: []string{}}); findStream(read, "S0") != nil && findStream(read, "S0").Consumers != nil {
			t.Error("consumers came that were not asked for")
		}
	})
}

// A real server cannot be made to delete at just the moment between two pages.
func TestPagingNeverLosesWhatStays(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const limit = 40
		var list []string
		for i := range rapid.IntRange(0, 200).Draw(t, "length") {
			list = append(list, fmt.Sprintf("%03d", i))
		}
		stayed, seen, deleted := slices.Clone(list), map[string]bool{}, 0
		err := eachPage(func(body []byte) (wire.Page[string], error) {
			var request struct {
				Offset int `json:"offset"`
			}
			if err := json.Unmarshal(body, &request); err != nil {
				return wire.Page[string]{}, err
			}
			for range min(rapid.IntRange(0, 30).Draw(t, "deletes"), len(list)) {
				gone := list[rapid.IntRange(0, len(list)-1).Draw(t, "which")]
				isGone := func(name string) bool { return name == gone }
				list, stayed, deleted = slices.DeleteFunc(list, isGone), slices.DeleteFunc(stayed, isGone), deleted+1
			}
			for range rapid.IntRange(0, 3).Draw(t, "creates") {
				list = append(list, fmt.Sprintf("%03d+", rapid.IntRange(0, 200).Draw(t, "where")))
			}
			slices.Sort(list)
			list = slices.Compact(list)
			items := list[min(request.Offset, len(list)):min(request.Offset+limit, len(list))]
			return wire.Page[string]{Total: len(list), Limit: limit, Items: slices.Clone(items)}, nil
		}, 1000, func(page wire.Page[string]) []string {
			for _, name := range page.Items {
				seen[name] = true
			}
			return page.Items
		})
		if err != nil && deleted < pageOverlap {
			t.Fatalf("%d deletes gave %v", deleted, err)
		}
		if lost := slices.DeleteFunc(stayed, func(name string) bool { return seen[name] }); err == nil && len(lost) > 0 {
			t.Fatalf("lost %v", lost)
		}
	})
}
