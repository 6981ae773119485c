package source

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/jetstream-exporter/jetstream-exporter/collector/snapshot"
	"github.com/jetstream-exporter/jetstream-exporter/collector/source/wire"
)

const (
	// The ping is the least of the health checks. Its answer tells a server that never had
	// JetStream from one whose JetStream has shut down.
	pingSubject = "$SYS.REQ.SERVER.PING.HEALTHZ"
	pingBody    = `{"js-enabled-only":true,"js-enabled":true}`
	// pingPause is the least time between two pings.
	pingPause = 200 * time.Millisecond
	// gatherQuiet ends the first roll call, once no new server has answered for so long.
	gatherQuiet = 300 * time.Millisecond
	// A server is no longer listed once it has been silent for so long, and through so many pings.
	absentAfter, absentPings = 10 * time.Second, 5
	maxServers               = 10_000
)

// roster keeps track of a system's servers. Answers to its pings come in the background,
// so a server that gives none keeps nobody waiting.
type roster struct {
	client *client

	mu      sync.Mutex
	decoder wire.Decoder
	servers map[string]*systemTarget // by address
	conn    *nats.Conn
	inbox   string
	round   uint64
	pinged  time.Time
	news    chan struct{} // closed and replaced when a server or a run is new
}

func newRoster(client *client) *roster {
	return &roster{client: client, servers: map[string]*systemTarget{}, news: make(chan struct{})}
}

// join fails unless the user can reach the system account. It then takes the first roll call.
func (r *roster) join(ctx context.Context, s *session) error {
	probe := &nats.Msg{Subject: pingSubject, Data: []byte(pingBody)}
	var first []byte
	err := s.request(ctx, probe, func(reply io.Reader) (err error) {
		first, err = io.ReadAll(reply)
		return err
	})
	if err != nil {
		return err
	}
	inbox := s.conn.NewInbox()
	if _, err := s.conn.Subscribe(inbox+".*", r.receive); err != nil {
		return errDisconnected
	}
	r.mu.Lock()
	r.conn, r.inbox, r.pinged = s.conn, inbox, time.Time{}
	r.round++
	r.note(first, r.round)
	r.mu.Unlock()
	r.ping(s)
	for r.waitForNews(ctx, gatherQuiet) {
	}
	return nil
}

func (r *roster) waitForNews(ctx context.Context, patience time.Duration) bool {
	r.mu.Lock()
	news := r.news
	r.mu.Unlock()
	select {
	case <-news:
		return true
	case <-ctx.Done():
	case <-time.After(patience):
	}
	return false
}

func (r *roster) ping(s *session) {
	r.mu.Lock()
	now := time.Now()
	if r.conn != s.conn || now.Sub(r.pinged) < pingPause {
		r.mu.Unlock()
		return
	}
	r.round++
	r.pinged = now
	replyTo := r.inbox + "." + strconv.FormatUint(r.round, 10)
	r.mu.Unlock()
	_ = s.conn.PublishRequest(pingSubject, replyTo, []byte(pingBody)) // a lost ping is followed by another
}

func (r *roster) receive(reply *nats.Msg) {
	round, _ := strconv.ParseUint(reply.Subject[strings.LastIndexByte(reply.Subject, '.')+1:], 10, 64)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.note(reply.Data, round)
}

func (r *roster) note(reply []byte, round uint64) {
	health, from, err := r.decoder.Health(bytes.NewReader(reply), wire.Enveloped)
	if err != nil || from.ID == "" {
		return
	}
	if !from.JetStream && health.State != snapshot.HealthFailing && r.servers[from.Name] == nil {
		return
	}
	address := r.addressOf(from)
	server := r.servers[address]
	if server == nil {
		if len(r.servers) == maxServers {
			r.client.warnOnce("Some servers are not watched", "err", "more than "+strconv.Itoa(maxServers))
			return
		}
		server = &systemTarget{roster: r, address: address}
		r.servers[address] = server
	}
	if server.heard(from.ID, round) {
		close(r.news)
		r.news = make(chan struct{})
	}
}

// addressOf is the server's name. An unnamed server takes a new one at every start,
// so what does not change stands in: the URL's host and port, and a leaf node's domain.
func (r *roster) addressOf(from wire.Sender) string {
	if from.Name != from.ID {
		return from.Name
	}
	for address, server := range r.servers {
		if server.run.id == from.ID {
			return address
		}
	}
	s := r.client.peek()
	switch {
	case s != nil && s.server.ID == from.ID:
		return s.host
	case s != nil && from.Domain != "":
		return s.host + "/" + from.Domain
	}
	return from.ID
}

// targets lists the servers known so far, and pings for the next call.
func (r *roster) targets(s *session) (targets []Target, err error) {
	defer r.ping(s)
	r.mu.Lock()
	defer r.mu.Unlock()
	maps.DeleteFunc(r.servers, func(_ string, server *systemTarget) bool { return server.absent(r.round) })
	for _, server := range r.servers {
		targets = append(targets, server)
	}
	slices.SortFunc(targets, func(a, b Target) int { return cmp.Compare(a.Address(), b.Address()) })
	if len(targets) == 0 {
		return nil, errors.New("JetStream is not enabled on any server that answers in this system account")
	}
	return targets, nil
}
