package source

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/s2"
	"github.com/nats-io/nats.go"

	"github.com/jetstream-exporter/jetstream-exporter/collector/config"
	"github.com/jetstream-exporter/jetstream-exporter/collector/snapshot"
	"github.com/jetstream-exporter/jetstream-exporter/collector/source/wire"
)

const errDisconnected unsettled = "the connection to NATS was lost during the read"

var (
	errNoResponders = errors.New("no responders")
	errDenied       = errors.New("permission denied: this user may not publish to that subject")
)

// session is the time for which a connection stays with one run of one server.
type session struct {
	conn *nats.Conn
	cfg  config.NATS // with its context filled in
	// server is the one connected to: its ID, Name, Version and Cluster.
	server snapshot.Server
	host   string // and port, as the URL has them
	domain string

	ctx context.Context
	end context.CancelCauseFunc

	mu      sync.Mutex
	waiting map[*nats.Msg]context.CancelCauseFunc
}

func newSession(ctx context.Context, conn *nats.Conn, cfg config.NATS) *session {
	s := &session{conn: conn, cfg: cfg, domain: conn.ConnectedDomain(), waiting: map[*nats.Msg]context.CancelCauseFunc{}}
	s.ctx, s.end = context.WithCancelCause(ctx)
	s.server = snapshot.Server{
		ID: conn.ConnectedServerId(), Name: conn.ConnectedServerName(),
		Version: conn.ConnectedServerVersion(), Cluster: conn.ConnectedClusterName(),
	}
	if urls, err := natsURLs(conn.ConnectedUrl()); err == nil {
		s.host = urls[0].Host
	}
	return s
}

// request sends one, and hands the reply to decode.
func (s *session) request(ctx context.Context, request *nats.Msg, decode decodeFunc) error {
	reply, err := s.exchange(ctx, request)
	if err != nil {
		return err
	}
	return decompress(reply, decode)
}

// exchange does not wait out the timeout when the connection is lost or the subject is denied.
func (s *session) exchange(ctx context.Context, request *nats.Msg) (*nats.Msg, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(s.ctx, func() { cancel(errDisconnected) })()
	s.mu.Lock()
	s.waiting[request] = cancel
	s.mu.Unlock()
	defer func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.waiting, request)
	}()

	reply, err := s.conn.RequestMsgWithContext(ctx, request)
	switch {
	case err == nil:
		return reply, nil
	case errors.Is(err, nats.ErrNoResponders):
		return nil, errNoResponders
	case errors.Is(err, nats.ErrConnectionClosed), errors.Is(err, nats.ErrReconnectBufExceeded), errors.Is(err, nats.ErrConnectionReconnecting):
		select { // until the client knows too, so that another attempt waits for the next session
		case <-s.ctx.Done():
		case <-ctx.Done():
		}
		return nil, errDisconnected
	}
	return nil, cause(cmp.Or(context.Cause(ctx), err))
}

// insist is request for the JetStream API, which drops or holds requests during an election. It asks
// again whenever its patience runs out, and takes whichever reply comes first.
func (s *session) insist(ctx context.Context, patience time.Duration, subject string, body []byte, decode decodeFunc) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	type outcome struct {
		reply *nats.Msg
		err   error
	}
	first := make(chan outcome, 1)
	for {
		go func() {
			reply, err := s.exchange(ctx, &nats.Msg{Subject: subject, Data: body})
			select {
			case first <- outcome{reply, err}:
			default:
			}
		}()
		select {
		case got := <-first:
			if got.err != nil {
				return got.err
			}
			return decompress(got.reply, decode)
		case <-time.After(patience):
		}
	}
}

// deny fails the requests on a subject, as the server drops them without a reply.
func (s *session) deny(subject string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for request, cancel := range s.waiting {
		if request.Subject == subject {
			cancel(errDenied)
		}
	}
}

var snappyReaders = sync.Pool{New: func() any { return s2.NewReader(nil, s2.ReaderAllocBlock(64<<10)) }}

func decompress(reply *nats.Msg, decode decodeFunc) error {
	var body io.Reader = bytes.NewReader(reply.Data)
	switch encoding := reply.Header.Get("Content-Encoding"); encoding {
	case "", "identity":
		return decode(body)
	case "snappy":
		reader := snappyReaders.Get().(*s2.Reader)
		defer snappyReaders.Put(reader)
		defer reader.Reset(nil)
		reader.Reset(body)
		return decode(reader)
	case "gzip":
		reader, err := gzip.NewReader(body)
		if err != nil {
			return wire.ErrCutShort
		}
		return decode(reader)
	default:
		return fmt.Errorf("the reply has the unknown encoding %q", encoding)
	}
}
