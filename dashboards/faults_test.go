//go:build stack

package dashboards

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"github.com/prometheus/common/model"

	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab"
	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab/fault"
	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab/labtest"
	"github.com/jetstream-exporter/jetstream-exporter/test/harness"
	"github.com/jetstream-exporter/jetstream-exporter/test/stack/promstack"
)

const (
	clusterName = "n"
	// keptMessages is the limit of the stream with the awkward name.
	keptMessages = 77
)

func TestAgainstLiveFaults(t *testing.T) {
	v, pair := watchFaults(t)
	all := boards(t)

	t.Run("every query has data", func(t *testing.T) {
		for _, b := range all {
			selections := v.selections(t, b, math.MaxInt)
			for _, q := range b.queries() {
				series := 0
				for _, selected := range selections {
					series += len(v.run(t, b.fill(t, q.expr, selected), q.instant))
				}
				if series == 0 {
					t.Errorf("%s has no data: %s", q.name, q.expr)
				}
			}
		}
	})

	t.Run("figures are right", func(t *testing.T) {
		in := func(stream, consumer string) selection {
			return selection{"system": clusterName, "account": natslab.AppAccount, "stream": stream, "consumer": consumer}
		}
		everything := selection{"system": allValues, "account": allValues}
		for _, c := range []struct {
			uid, title string
			selected   selection
			want       model.SampleValue
		}{
			{"jetstream-overview", "Failing stores", everything, 1},
			{"jetstream-overview", "Failing stores", in("", ""), 0},
			{"jetstream-overview", "Servers down", everything, 0},
			{"jetstream-overview", "Unprobed stores", everything, 0},
			{"jetstream-stream", "Losses", in(fault.Stream, ""), 2},
			{"jetstream-stream", "Losses", in(awkward, ""), 0},
			{"jetstream-stream", "Messages", in(awkward, ""), keptMessages},
			{"jetstream-consumer", "Ahead of its stream", in(fault.Stream, fault.Consumer), 700},
			{"jetstream-consumer", "Pending", in(awkward, awkward), keptMessages},
			{"jetstream-server", "Store failing", selection{"system": awkward + "1", "server": awkward + "1"}, 1},
		} {
			b := all[c.uid]
			i := slices.IndexFunc(b.Panels, func(p panel) bool { return p.Type == "stat" && p.Title == c.title })
			if got := v.run(t, b.fill(t, b.Panels[i].Targets[0].Expr, c.selected), true); len(got) != 1 || got[0].Value != c.want {
				t.Errorf("%s / %s with %v is %v, want %v", c.uid, c.title, c.selected, got, c.want)
			}
		}
	})

	t.Run("a row's links select its objects", func(t *testing.T) {
		awkwardly := map[string]bool{}
		overview := all["jetstream-overview"]
		selected := v.selections(t, overview, 1)[0]
		for _, p := range overview.Panels {
			for _, l := range slices.Concat(overridden[[]link](t, p, "links")...) {
				for _, row := range v.run(t, overview.fill(t, p.Targets[0].Expr, selected), true) {
					if uid, passed := v.click(t, all, l, row.Metric); passed == awkward || passed == awkward+"1" {
						awkwardly[uid] = true
					}
				}
			}
		}
		if len(awkwardly) != 3 {
			t.Errorf("links with the awkward name led only to %v", awkwardly)
		}
	})

	t.Run("a pair doubles nothing", func(t *testing.T) {
		selector := regexp.MustCompile(`\{(system|read|verdict)=`)
		for _, b := range all {
			for _, selected := range v.selections(t, b, math.MaxInt) {
				for _, q := range b.queries() {
					alone := map[model.Fingerprint]float64{}
					for _, instance := range pair {
						only := selector.ReplaceAllString(q.expr, fmt.Sprintf("{instance=%q, ${1}=", instance))
						if only == q.expr {
							t.Fatalf("%s has no selector to narrow", q.name)
						}
						for _, s := range v.run(t, b.fill(t, only, selected), true) {
							alone[s.Metric.Fingerprint()] = max(alone[s.Metric.Fingerprint()], math.Abs(float64(s.Value)))
						}
					}
					for _, s := range v.run(t, b.fill(t, q.expr, selected), true) {
						// The two poll at different moments, so a sum of their higher readings may pass either's own.
						if one := alone[s.Metric.Fingerprint()]; math.Abs(float64(s.Value)) > 1.5*one || s.Metric["instance"] != "" {
							t.Errorf("%s with %v: %v, but one exporter alone gives %v", q.name, selected, s, one)
						}
					}
				}
			}
		}
	})
}

// click follows a table's link from one row, unless the cell is empty. It requires that the dashboard offers
// the row's names, and returns the dashboard and the name in the cell.
func (v *view) click(t *testing.T, all map[string]board, l link, row model.Metric) (uid, name string) {
	fields := selection{"datasource": "prometheus"}
	for _, label := range []model.LabelName{"system", "account", "stream", "consumer", "server"} {
		fields["__data.fields."+string(label)] = string(row[label])
	}
	to, passed := follow(t, all, board{}.fill(t, l.URL, fields))
	variables := to.Templating.List[1:]
	name = string(row[model.LabelName(variables[len(variables)-1].Name)])
	if name == "" {
		return "", ""
	}
	for _, variable := range variables {
		want := string(row[model.LabelName(variable.Name)])
		if passed[variable.Name] != want || !slices.Contains(v.options(t, to, variable, passed), want) {
			t.Errorf("from %v, %s opens with %v", row, to.UID, passed)
		}
	}
	return to.UID, name
}

// watchFaults has a pair of exporters watch a cluster and a standalone server. In the cluster a stream resets under its
// consumer and another evicts unread messages. The standalone server loses its store.
func watchFaults(t *testing.T) (v *view, pair []string) {
	stage := func(f fault.Fault, options natslab.Options) *fault.Scene {
		scene, err := f.Stage(t.Context(), labtest.New(t, options))
		labtest.Must(t, err)
		return scene
	}
	cluster := stage(fault.ConsumerAhead, fault.ConsumerAhead.Lab)
	edge := stage(fault.RemovedStore, natslab.Options{Name: awkward, Env: []string{"GOMEMLIMIT=1GiB"}})

	for range 2 {
		e := harness.Watch(t, cluster.Lab, harness.Monitor, harness.Monitor.Flags(edge.Lab)...)
		e.WaitValue(natslab.Patience, "nats_jetstream_store_probed", harness.Labels{"server": edge.Victim.Name}, 1)
		e.WaitValue(natslab.Patience, "nats_jetstream_consumer_delivered_stream_sequence", harness.Labels{"system": clusterName}, 1000)
		pair = append(pair, e.Addr)
	}
	v = &view{from: time.Now(), Prometheus: promstack.Start(t, promstack.Options{Targets: pair, Interval: time.Second})}

	labtest.Must(t, fault.ConsumerAhead.Cause(cluster))
	labtest.Must(t, fault.ConsumerAhead.Confirm(cluster))
	labtest.Must(t, fault.RemovedStore.Cause(edge))
	evictFromAwkwardStream(t, v, cluster.JS)

	v.await(t, `count(nats_jetstream_invariant_violation{invariant=~"consumer_ahead|stream_reset"}) == 4`)
	v.await(t, `count(nats_jetstream_store_error{reason="missing"} == 1) == 2`)
	v.await(t, fmt.Sprintf(`count(min_over_time(nats_jetstream_consumer_pending_messages{consumer=%q}[3s]) == %d) == 2`, awkward, keptMessages))
	v.await(t, fmt.Sprintf(`count(nats_jetstream_invariant_violation{invariant="unread_evicted", consumer=%q}) == 2`, awkward))
	return v, pair
}

// evictFromAwkwardStream makes a stream with all that a panel can show: replicas, limits, a source, and both kinds of consumer.
func evictFromAwkwardStream(t *testing.T, v *view, js jetstream.JetStream) {
	ctx := t.Context()
	stream, err := js.CreateStream(ctx, jetstream.StreamConfig{
		Name: awkward, Subjects: []string{"awkward"}, Replicas: 3, MaxMsgs: keptMessages, MaxBytes: 1 << 20, MaxAge: time.Hour,
		Sources: []*jetstream.StreamSource{{Name: fault.Stream, OptStartSeq: 301}},
	})
	labtest.Must(t, err)
	consumer, err := stream.CreateConsumer(ctx, jetstream.ConsumerConfig{Durable: awkward})
	labtest.Must(t, err)
	_, err = stream.CreatePushConsumer(ctx, jetstream.ConsumerConfig{Durable: "push", DeliverSubject: "pushed"})
	labtest.Must(t, err)
	publish := func(count int) {
		for range count {
			_, err := js.Publish(ctx, "awkward", []byte("order"))
			labtest.Must(t, err)
		}
	}
	publish(1)
	labtest.Must(t, labtest.Pull(t, consumer).DoubleAck(ctx))
	v.await(t, fmt.Sprintf(`count(nats_jetstream_consumer_last_ack_timestamp_seconds{consumer=%q}) == 2`, awkward))
	publish(2 * keptMessages)
}
