package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/go-kit/log"
	"github.com/go-kit/log/level"
	"github.com/nats-io/nats.go"

	"github.com/jetstream-exporter/jetstream-exporter/collector/config"
)

const (
	reconnectPause = 200 * time.Millisecond
	// redialPause follows a refusal, which the server logs each time.
	redialPause = time.Second
	// reconnectGrace is how long callers wait for a connection that was just lost.
	reconnectGrace = 500 * time.Millisecond
	// pingInterval finds within three seconds that the server connected to has frozen.
	pingInterval = time.Second
)

// client keeps one connection for ever. nats.go reconnects it; when a server refuses it
// for good, the client dials anew with the credentials as they are then.
type client struct {
	cfg    config.NATS
	logger log.Logger
	stop   context.CancelFunc

	mu      sync.Mutex
	current *session      // nil while down
	err     error         // why it is down
	decided chan struct{} // closed unless callers should wait for the state to change
	warned  map[string]bool
}

func newClient(cfg config.NATS, logger log.Logger) *client {
	ctx, stop := context.WithCancel(context.Background())
	c := &client{cfg: cfg, logger: logger, stop: stop, decided: make(chan struct{}), warned: map[string]bool{}}
	go c.run(ctx)
	return c
}

func (c *client) run(ctx context.Context) {
	for {
		err := connectCause(c.hold(ctx))
		c.down(err)
		pause := redialPause
		if errors.Is(err, errUnreachable) {
			pause = reconnectPause
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
	}
}

// hold connects, follows the connection through its reconnects, and returns why it ended.
func (c *client) hold(ctx context.Context) error {
	cfg, err := withContext(c.cfg)
	if err != nil {
		return err
	}
	servers, options, err := natsOptions(cfg)
	if err != nil {
		return err
	}
	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)
	// Handlers run in order on one goroutine. Once ctx has ended they are about a past connection.
	whileHeld := func(handle func()) {
		if ctx.Err() == nil {
			handle()
		}
	}
	up := func(conn *nats.Conn) { whileHeld(func() { c.up(newSession(ctx, conn, cfg)) }) }
	conn, err := nats.Connect(servers, append(options,
		nats.Name(clientName), nats.SetCustomDialer(&tidyDialer{}), nats.DontRandomize(), nats.NoCallbacksAfterClientClose(),
		nats.MaxReconnects(-1), nats.ReconnectWait(reconnectPause), nats.ReconnectJitter(reconnectPause/2, reconnectPause/2),
		nats.ReconnectBufSize(-1), nats.PingInterval(pingInterval), nats.MaxPingsOutstanding(2),
		nats.ConnectHandler(up), nats.ReconnectHandler(up),
		nats.DisconnectErrHandler(func(*nats.Conn, error) { whileHeld(c.lost) }),
		nats.ReconnectErrHandler(func(_ *nats.Conn, err error) { whileHeld(func() { c.explain(connectCause(err)) }) }),
		nats.ClosedHandler(func(conn *nats.Conn) { end(cmp.Or(conn.LastError(), errUnreachable)) }),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { c.complaint(err, cfg, end) }),
	)...)
	if err != nil {
		return err
	}
	defer conn.Close()
	<-ctx.Done()
	return context.Cause(ctx)
}

// session returns the connection, or why there is none.
func (c *client) session(ctx context.Context) (*session, error) {
	c.mu.Lock()
	decided := c.decided
	c.mu.Unlock()
	select {
	case <-decided:
	case <-ctx.Done():
		return nil, connectCause(ctx.Err())
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.current != nil && c.current.ctx.Err() != nil {
		return nil, connectCause(context.Cause(c.current.ctx))
	}
	return c.current, c.err
}

// peek returns the session, or nil, without waiting.
func (c *client) peek() *session {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.current
}

func (c *client) up(s *session) { c.set(s, nil) }

func (c *client) down(err error) { c.set(nil, err) }

func (c *client) set(s *session, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.current, c.err = s, err
	decide(c.decided)
}

// lost ends the session, and has callers wait a moment for the next.
func (c *client) lost() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.current == nil {
		return
	}
	c.current.end(errDisconnected)
	decided := make(chan struct{})
	c.current, c.err, c.decided = nil, errUnreachable, decided
	time.AfterFunc(reconnectGrace, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		decide(decided)
	})
}

func (c *client) explain(err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.current == nil {
		c.err = err
	}
}

func decide(decided chan struct{}) {
	select {
	case <-decided:
	default:
		close(decided)
	}
}

var violation = regexp.MustCompile(`(?i)Permissions Violation for (Publish|Subscription) to ("(?:[^"\\]|\\.)*")`)

// complaint handles what the server says outside of any reply.
func (c *client) complaint(err error, cfg config.NATS, end context.CancelCauseFunc) {
	match := violation.FindStringSubmatch(err.Error())
	if match == nil {
		if errors.Is(err, nats.ErrSlowConsumer) || errors.Is(err, nats.ErrMaxSubscriptionsExceeded) {
			c.warnOnce("Some advisories are not counted", "err", err.Error())
		}
		return
	}
	subject, _ := strconv.Unquote(match[2])
	switch {
	case strings.EqualFold(match[1], "Publish"):
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.current != nil {
			c.current.deny(subject)
		}
	case strings.HasPrefix(subject, advisoryPrefix):
		c.warnOnce("This user may not subscribe to an advisory, so it is not counted", "subject", subject)
	default:
		// No reply can arrive, and only a new connection subscribes again.
		end(fmt.Errorf("permission denied: this user may not subscribe to %s.>", cmp.Or(cfg.InboxPrefix, "_INBOX")))
	}
}

func (c *client) warnOnce(message, key, value string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.warned[message+value] {
		c.warned[message+value] = true
		_ = level.Warn(c.logger).Log("msg", message, key, value)
	}
}
