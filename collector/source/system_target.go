package source

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go"

	"github.com/jetstream-exporter/jetstream-exporter/collector/snapshot"
	"github.com/jetstream-exporter/jetstream-exporter/collector/source/wire"
)

const (
	errReplaced unsettled = "the server restarted during the read"
	// stalledPing is how often a read that is kept waiting asks whether its server has restarted.
	stalledPing = 500 * time.Millisecond
	// gzipAbove is how many consumers make a reply worth gzip, which costs the server more than snappy.
	gzipAbove = 4 * pageConsumers
)

var (
	errServerGone = errors.New("no responders: the server is down, or cut off from the one connected to")
	errSharedName = errors.New("more than one server has this name: give each its own server_name")
)

// systemTarget is one server, through the system account. The roster's lock guards all but reader.
type systemTarget struct {
	roster  *roster
	address string
	reader  serverReader

	// run is read. Another that answers to the same name is next, and takes over only once
	// run is known to be gone: to mix two servers would look like a loss.
	run, next   run
	abort       context.CancelCauseFunc // of the read in progress
	heardAt     time.Time
	sharedUntil time.Time
}

// run is one start of a server, and the latest ping that it answered.
type run struct {
	id    string
	round uint64
}

// heard notes an answer to a ping, and reports whether it came from a run not known before.
func (t *systemTarget) heard(id string, round uint64) (news bool) {
	t.heardAt = time.Now()
	switch {
	case t.run.id == "" || id == t.run.id:
		news = t.run.id == ""
		t.run = run{id, round}
	case id == t.next.id && t.next.round > t.run.round && round > t.next.round:
		t.next.round = round
		t.succeed()
	default:
		news = id != t.next.id
		t.next = run{id, round}
	}
	if t.next.id != "" && t.next.round == t.run.round {
		t.sharedUntil = time.Now().Add(absentAfter)
	}
	return news
}

func (t *systemTarget) succeed() {
	t.run, t.next = t.next, run{}
	if t.abort != nil {
		t.abort(errReplaced)
	}
}

func (t *systemTarget) absent(round uint64) bool {
	return time.Since(t.heardAt) > absentAfter && round > max(t.run.round, t.next.round)+absentPings
}

func (t *systemTarget) Address() string { return t.address }

// Local is true of every server when the connection is over loopback. The store probe checks for itself which are here.
func (t *systemTarget) Local() bool {
	s := t.roster.client.peek()
	return s != nil && isLoopback(s.host)
}

func (t *systemTarget) Read(ctx context.Context, query snapshot.Query) (*snapshot.Snapshot, error) {
	return settled(func() (*snapshot.Snapshot, error) {
		s, err := t.roster.client.session(ctx)
		if err != nil {
			return nil, err
		}
		result, err := t.readRun(ctx, s, query)
		if !errors.Is(err, errNoResponders) {
			return result, err
		}
		if t.findSuccessor(ctx, s) {
			return nil, errReplaced
		}
		return nil, errServerGone
	})
}

func (t *systemTarget) readRun(ctx context.Context, s *session, query snapshot.Query) (*snapshot.Snapshot, error) {
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	t.roster.mu.Lock()
	id, shared := t.run.id, time.Now().Before(t.sharedUntil)
	t.abort = abort
	t.roster.mu.Unlock()
	if shared {
		return nil, errSharedName
	}
	go func() {
		for {
			select {
			case <-ctx.Done():
				return
			case <-time.After(stalledPing):
				t.roster.ping(s)
			}
		}
	}()
	return t.reader.read(ctx, systemEndpoints{s, id}, query)
}

// findSuccessor is for when nothing listens at the run's ID any more.
func (t *systemTarget) findSuccessor(ctx context.Context, s *session) bool {
	t.roster.ping(s)
	for {
		t.roster.mu.Lock()
		found := t.next.round > t.run.round
		if found {
			t.succeed()
		}
		t.roster.mu.Unlock()
		if found || !t.roster.waitForNews(ctx, pingPause) {
			return found
		}
	}
}

// systemEndpoints are those of one run of a server.
type systemEndpoints struct {
	session *session
	id      string
}

func (e systemEndpoints) packing() wire.Packing { return wire.Enveloped }

func (e systemEndpoints) varz(ctx context.Context, decode decodeFunc) error {
	return e.ask(ctx, "VARZ", &nats.Msg{}, decode)
}

func (e systemEndpoints) healthz(ctx context.Context, option string, decode decodeFunc) error {
	request := &nats.Msg{}
	if option != "" {
		request.Data = fmt.Appendf(nil, "{%q:true}", option)
	}
	return e.ask(ctx, "HEALTHZ", request, decode)
}

func (e systemEndpoints) jsz(ctx context.Context, request jszRequest, decode decodeFunc) error {
	account, offset, limit := request.page.selection()
	body, err := json.Marshal(struct {
		Account   string `json:"account"`
		Accounts  bool   `json:"accounts"`
		Streams   bool   `json:"streams"`
		Consumers bool   `json:"consumer"` // singular, unlike the HTTP parameter
		Config    bool   `json:"config"`
		Raft      bool   `json:"raft"`
		Offset    int    `json:"offset"`
		Limit     int    `json:"limit"`
	}{account, account == "", true, request.consumers, request.config, request.raft, offset, limit})
	if err != nil {
		return err
	}
	encoding := "snappy"
	if request.page.consumers > gzipAbove {
		encoding = "gzip"
	}
	return e.ask(ctx, "JSZ", &nats.Msg{Data: body, Header: nats.Header{"Accept-Encoding": {encoding}}}, decode)
}

func (e systemEndpoints) ask(ctx context.Context, kind string, request *nats.Msg, decode decodeFunc) error {
	subject := "$SYS.REQ.SERVER.*." + kind
	request.Subject = strings.Replace(subject, "*", e.id, 1)
	if err := e.session.request(ctx, request, decode); err != nil {
		return fmt.Errorf("%s: %w", subject, err)
	}
	return nil
}
