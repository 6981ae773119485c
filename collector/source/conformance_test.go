package source

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/jetstream-exporter/jetstream-exporter/collector/config"
	"github.com/jetstream-exporter/jetstream-exporter/collector/snapshot"
	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab"
	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab/labtest"
)

const oddName = `"é{,=$#&+}😀`

func TestSourcesAgree(t *testing.T) {
	t.Parallel()
	sourcesAgree(t, "", 1)
}

// sourcesAgree reads known figures through each source, with the documented permissions.
func sourcesAgree(t *testing.T, version string, servers int) {
	lab := labtest.Start(t, natslab.Options{Version: version, Servers: servers, Accounts: documentedUsers(t)})
	js, ctx := patientClient(t, lab), t.Context()
	stream := createStream(t, js, jetstream.StreamConfig{
		Name: "S", Subjects: []string{"s.*"}, Replicas: servers, MaxMsgs: 8, MaxAge: time.Hour, DenyPurge: true,
	})
	for range 10 {
		_, err := js.Publish(ctx, "s.a", []byte("x"))
		must(t, err)
	}
	waitReplicas(t, lab, "S", 10) // or the consumer may begin with a message that its replica has yet to evict
	consumer, err := stream.CreateConsumer(ctx, jetstream.ConsumerConfig{Durable: oddName, FilterSubject: "s.a", AckWait: time.Hour, MaxDeliver: 4})
	must(t, err)
	for i := range 3 {
		if message := labtest.Pull(t, consumer); i == 0 {
			must(t, message.DoubleAck(ctx))
		}
	}
	_, err = js.CreateStream(ctx, jetstream.StreamConfig{Name: "M", Storage: jetstream.MemoryStorage, Mirror: &jetstream.StreamSource{Name: "S"}})
	must(t, err)
	must(t, lab.WaitSettled())

	want := snapshot.Stream{
		Name:  "S",
		State: snapshot.State{Messages: 8, Bytes: 272, First: 3, Last: 10, Subjects: 1, Consumers: 1},
		Config: &snapshot.StreamConfig{
			Retention: snapshot.Limits, Replicas: servers, MaxMessages: 8, MaxAge: time.Hour, DenyPurge: true,
		},
		Consumers: []snapshot.Consumer{{
			Name:      oddName,
			Config:    &snapshot.ConsumerConfig{Durable: true, Filters: []string{"s.a"}, AckWait: time.Hour, MaxDeliver: 4, MaxAckPending: 1000},
			Delivered: snapshot.Position{Stream: 5, Consumer: 3}, AckFloor: snapshot.Position{Stream: 3, Consumer: 1},
			Pending: 5, AckPending: 2, Peers: uint8(servers - 1),
		}},
	}
	ways := map[string][]Source{
		"system":  {openNATS(t, config.NATS{URL: lab.URL(documentedSystemUser)})},
		"account": {openNATS(t, config.NATS{URL: lab.URL(documentedAppUser)})},
	}
	if !natslab.AtLeast(lab.Servers[0].Version, "2.10") { // it does not tell a user its account
		ways["account"] = []Source{openNATS(t, config.NATS{URL: lab.URL(documentedAppUser), Account: natslab.AppAccount})}
	}
	for _, server := range lab.Servers {
		ways["monitor"] = append(ways["monitor"], openMonitor(t, server.MonitorURL()))
	}
	savedNames(t, lab)
	for name, sources := range ways {
		t.Run(name, func(t *testing.T) {
			eventually(t, func() error {
				var reads []*snapshot.Snapshot
				for _, source := range sources {
					more, err := readAll(source, 10*time.Second, everything)
					must(t, err)
					reads = append(reads, more...)
				}
				return compare(reads, want, servers)
			})
		})
	}
}

func compare(reads []*snapshot.Snapshot, want snapshot.Stream, servers int) error {
	var got, mirror snapshot.Stream
	var consumer snapshot.Consumer
	for _, read := range reads {
		server := read.Server
		if server.ID == "" || server.Version == "" || server.Now == 0 || read.JetStream.Clustered != (servers > 1) || (server.Cluster == "n") != (servers > 1) {
			return fmt.Errorf("the server is %+v, with %+v", server, read.JetStream)
		}
		if !read.AccountView && (len(reads) != servers || read.Health.State != snapshot.HealthOK || server.Start == 0 || read.JetStream.StoreDir == "") {
			return fmt.Errorf("one of %d servers is %+v", len(reads), read)
		}
		if len(read.Accounts) != 1 || read.Accounts[0].ID != natslab.AppAccount || read.Accounts[0].MaxStorage != 0 {
			return fmt.Errorf("the accounts are %+v", read.Accounts)
		}
		leads := func(leader string) bool { return read.AccountView || cmp.Or(leader, server.Name) == server.Name }
		if s := findStream(read, "M"); s != nil {
			mirror = *s
		}
		if s := findStream(read, "S"); s != nil {
			if leads(s.Leader) {
				got, want.Assigned = *s, servers > 1 && !read.AccountView
			}
			if i := slices.IndexFunc(s.Consumers, func(c snapshot.Consumer) bool { return leads(c.Leader) }); i >= 0 {
				consumer = s.Consumers[i]
			}
		}
	}
	if len(mirror.Links) != 1 || !mirror.Links[0].Mirror || !mirror.Config.Memory || mirror.Config.Origins[0] != (snapshot.Origin{Name: "S", Mirror: true}) {
		return fmt.Errorf("the mirror is %+v", mirror)
	}
	if got.Leader == "" || got.Created == 0 || got.State.LastTime < got.Created || len(got.Peers) != servers-1 || consumer.Created == 0 || consumer.Delivered.At == 0 {
		return fmt.Errorf("the stream is %+v, with %+v", got, consumer)
	}
	want.Created, want.Leader, want.Peers = got.Created, got.Leader, got.Peers
	got.State.FirstTime, got.State.LastTime = 0, 0
	consumer.Created, consumer.Leader, consumer.Delivered.At, consumer.AckFloor.At = 0, "", 0, 0
	if got.Consumers = []snapshot.Consumer{consumer}; !reflect.DeepEqual(got, want) {
		return fmt.Errorf("got\n%+v\n%+v\n%+v\nwant\n%+v", got, got.Config, consumer.Config, want)
	}
	return nil
}
