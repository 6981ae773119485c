package source

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-kit/log"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/jetstream-exporter/jetstream-exporter/collector/config"
	"github.com/jetstream-exporter/jetstream-exporter/collector/snapshot"
	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab"
	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab/labtest"
)

var (
	must       = labtest.Must
	everything = snapshot.Query{Config: true, Consumers: true}
)

func open(t testing.TB, cfg config.Source) Source {
	source := New(cfg, log.NewNopLogger())
	t.Cleanup(source.Close)
	return source
}

func openMonitor(t testing.TB, url string) Source {
	return open(t, config.Source{Monitor: &config.Monitor{URL: url}})
}

func openNATS(t testing.TB, cfg config.NATS) Source { return open(t, config.Source{NATS: &cfg}) }

// eachSource runs a test through the first server's monitoring port, the system account and a plain account.
func eachSource(t *testing.T, lab *natslab.Lab, test func(*testing.T, Source)) {
	t.Run("monitor", func(t *testing.T) { test(t, openMonitor(t, lab.Servers[0].MonitorURL())) })
	t.Run("system", func(t *testing.T) { test(t, openNATS(t, config.NATS{URL: lab.URL(natslab.SystemUser)})) })
	t.Run("account", func(t *testing.T) { test(t, openNATS(t, config.NATS{URL: lab.URL(natslab.AppUser)})) })
}

// withConfig adds to a server's config.
func withConfig(text string) func(*natslab.Server, string) string {
	return func(_ *natslab.Server, config string) string { return config + text + "\n" }
}

func writeFile(t testing.TB, path, content string) string {
	t.Helper()
	must(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// works waits until every target can be read.
func works(t testing.TB, source Source) {
	t.Helper()
	eventually(t, func() error {
		_, err := readAll(source, 5*time.Second, everything)
		return err
	})
}

// waitTargets waits until the targets have exactly these addresses.
func waitTargets(t testing.TB, source Source, want ...string) (targets []Target) {
	t.Helper()
	eventually(t, func() (err error) {
		targets, err = source.Targets(t.Context())
		if err == nil && !slices.EqualFunc(targets, want, func(target Target, address string) bool { return target.Address() == address }) {
			err = fmt.Errorf("%d targets from %s on, want %v", len(targets), targets[0].Address(), want)
		}
		return err
	})
	return targets
}

// readAll reads every target once, as a poll does.
func readAll(source Source, timeout time.Duration, query snapshot.Query) ([]*snapshot.Snapshot, error) {
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	targets, err := source.Targets(ctx)
	if err != nil {
		return nil, err
	}
	var snapshots []*snapshot.Snapshot
	for _, target := range targets {
		read, err := target.Read(ctx, query)
		if err != nil {
			return nil, err
		}
		snapshots = append(snapshots, read)
	}
	return snapshots, nil
}

func readOne(t testing.TB, source Source, query snapshot.Query) *snapshot.Snapshot {
	t.Helper()
	snapshots, err := readAll(source, 30*time.Second, query)
	must(t, err)
	if len(snapshots) != 1 {
		t.Fatalf("%d targets, want 1", len(snapshots))
	}
	return snapshots[0]
}

// failsWith checks that polls fail with one and the same text, which names the cause and holds no secret.
func failsWith(t *testing.T, source Source, timeout time.Duration, want string) {
	t.Helper()
	var first string
	for i := range 4 {
		_, err := readAll(source, timeout, everything)
		switch {
		case err == nil || !strings.Contains(err.Error(), want):
			t.Fatalf("poll %d: got %v, want an error with %q", i, err, want)
		case strings.Contains(err.Error()+source.Name(), "secret"):
			t.Fatalf("a secret shows in %q or %q", err, source.Name())
		case i > 0 && err.Error() != first:
			t.Fatalf("the error changed from %q to %q", first, err)
		}
		first = err.Error()
	}
}

func eventually(t testing.TB, try func() error) {
	t.Helper()
	must(t, natslab.Eventually(30*time.Second, try))
}

// patientClient outwaits a second election. Most older servers ask only once for the votes
// of a new Raft group, and if its other members are not there yet the next try is 4 to 9 s later.
func patientClient(t testing.TB, lab *natslab.Lab) jetstream.JetStream {
	t.Helper()
	return labtest.JetStream(t, lab, jetstream.WithDefaultTimeout(natslab.Patience))
}

// createStream waits until there are servers to place it on. Before 2.15 the meta
// leader passes over one that has just joined, until its first statistics arrive.
func createStream(t testing.TB, js jetstream.JetStream, cfg jetstream.StreamConfig) (stream jetstream.Stream) {
	t.Helper()
	const codeNoPeers = 10005
	eventually(t, func() (err error) {
		stream, err = js.CreateStream(t.Context(), cfg)
		if refusal, ok := errors.AsType[*jetstream.APIError](err); !ok || refusal.ErrorCode != codeNoPeers {
			must(t, err)
		}
		return err
	})
	return stream
}

// waitReplicas waits until every server has the stream up to last. A publish waits only for a quorum.
func waitReplicas(t testing.TB, lab *natslab.Lab, name string, last uint64) {
	t.Helper()
	for _, server := range lab.Servers {
		eventually(t, func() error {
			replica, err := server.Stream(name)
			if err == nil && replica.State.LastSeq != last {
				err = fmt.Errorf("%s has %s up to %d, want %d", server.Name, name, replica.State.LastSeq, last)
			}
			return err
		})
	}
}

// fill makes a stream with 5 messages, and consumers c0, c1 and so on.
func fill(t testing.TB, js jetstream.JetStream, name string, replicas, consumers int) jetstream.Stream {
	t.Helper()
	stream := createStream(t, js, jetstream.StreamConfig{Name: name, Replicas: replicas})
	for range 5 {
		_, err := js.Publish(t.Context(), name, []byte("x"))
		must(t, err)
	}
	for i := range consumers {
		_, err := stream.CreateConsumer(t.Context(), jetstream.ConsumerConfig{Durable: fmt.Sprint("c", i)})
		must(t, err)
	}
	return stream
}

func findStream(read *snapshot.Snapshot, name string) *snapshot.Stream {
	for _, account := range read.Accounts {
		if i := slices.IndexFunc(account.Streams, func(s snapshot.Stream) bool { return s.Name == name }); i >= 0 {
			return &account.Streams[i]
		}
	}
	return nil
}

// wantFilled checks a stream that fill made.
func wantFilled(t testing.TB, read *snapshot.Snapshot, name string, consumers int) {
	t.Helper()
	stream := findStream(read, name)
	if stream == nil || stream.State.Last != 5 || len(stream.Consumers) != consumers {
		t.Fatalf("%s is %+v, want 5 messages and %d consumers", name, stream, consumers)
	}
}
