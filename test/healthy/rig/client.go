// Package rig is what the healthy matrix and the chaos run share: a client that
// outlasts elections, and an exporter whose every finding is noticed.
package rig

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab"
)

// RequestTimeout is how long one request may go unanswered.
const RequestTimeout = 3 * time.Second

// Client is an application and its operator.
type Client struct {
	JS     jetstream.JetStream
	System *nats.Conn
	// Operations counts the publishes, acknowledgements and changes that the server accepted.
	Operations atomic.Uint64
}

// Connect makes a client of a lab that has the default accounts.
func Connect(lab *natslab.Lab) (*Client, error) {
	// What is sent during an outage fails, rather than arrive long after it was given up.
	app, err := lab.Connect(natslab.AppUser, nats.ReconnectBufSize(-1))
	if err != nil {
		return nil, err
	}
	c := &Client{}
	if c.JS, err = jetstream.New(app); err != nil {
		return nil, err
	}
	c.System, err = lab.Connect(natslab.SystemUser)
	return c, err
}

// Once makes one attempt at an operation.
func (c *Client) Once(operation func(context.Context) error) error {
	err := Ask(operation)
	if err == nil {
		c.Operations.Add(1)
	}
	return err
}

// Do repeats an operation until it succeeds: it may go unanswered while leaders are elected.
func (c *Client) Do(operation func(context.Context) error) error {
	return natslab.Eventually(natslab.Patience, func() error { return c.Once(operation) })
}

// DoUnrepeatable is Do for an operation that the server refuses, with one of these
// codes, once it is done. That counts as success only after an attempt went unanswered.
func (c *Client) DoUnrepeatable(operation func(context.Context) error, alreadyDone ...jetstream.ErrorCode) error {
	var unanswered bool
	return c.Do(func(ctx context.Context) error {
		err := operation(ctx)
		refusal, refused := errors.AsType[*jetstream.APIError](err)
		if refused && unanswered && slices.Contains(alreadyDone, refusal.ErrorCode) {
			return nil
		}
		unanswered = unanswered || !refused
		return err
	})
}

// Ask makes one attempt at a question, which is not counted as an operation.
func Ask(question func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(context.Background(), RequestTimeout)
	defer cancel()
	return question(ctx)
}

// Ignore returns nil in place of one particular error.
func Ignore(err, harmless error) error {
	if errors.Is(err, harmless) {
		return nil
	}
	return err
}

// API sends a request to a subject below $JS.API, as the application.
func (c *Client) API(ctx context.Context, subject, body string) error {
	_, err := natslab.Request(ctx, c.JS.Conn(), "$JS.API."+subject, body)
	return err
}

// SystemAPI is API as the system account.
func (c *Client) SystemAPI(ctx context.Context, subject, body string) error {
	_, err := natslab.Request(ctx, c.System, "$JS.API."+subject, body)
	return err
}

// Info asks a stream's leader about it.
func (c *Client) Info(ctx context.Context, stream string) (*jetstream.StreamInfo, error) {
	handle, err := c.JS.Stream(ctx, stream)
	if err != nil {
		return nil, err
	}
	info := handle.CachedInfo()
	if info.Cluster != nil && info.Cluster.Name != "" && info.Cluster.Leader == "" {
		return nil, fmt.Errorf("stream %s has no leader", stream)
	}
	return info, nil
}

// DeleteStream succeeds if the stream is gone, whoever deleted it.
func (c *Client) DeleteStream(ctx context.Context, stream string) error {
	return Ignore(c.JS.DeleteStream(ctx, stream), jetstream.ErrStreamNotFound)
}

// Backup saves a stream.
func (c *Client) Backup(ctx context.Context, stream string) (*natslab.Backup, error) {
	return natslab.BackUp(ctx, c.JS.Conn(), stream)
}

// Restore deletes the stream and puts the backup in its place.
func (c *Client) Restore(ctx context.Context, backup *natslab.Backup) error {
	if err := c.DeleteStream(ctx, backup.Stream); err != nil {
		return err
	}
	return backup.Restore(ctx, c.JS.Conn())
}
