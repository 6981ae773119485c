package rig

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/nats-io/nats.go"
)

// Backup is what `nats stream backup` saves: a stream with its consumers.
type Backup struct {
	Config json.RawMessage `json:"config"`
	State  json.RawMessage `json:"state"`

	stream string
	chunks [][]byte
}

// Backup saves a stream.
func (c *Client) Backup(ctx context.Context, stream string) (*Backup, error) {
	conn := c.JS.Conn()
	chunks, err := conn.SubscribeSync(nats.NewInbox())
	if err != nil {
		return nil, err
	}
	defer func() { _ = chunks.Unsubscribe() }()
	reply, err := Request(ctx, conn, "$JS.API.STREAM.SNAPSHOT."+stream, fmt.Sprintf(`{"deliver_subject":%q}`, chunks.Subject))
	if err != nil {
		return nil, err
	}
	backup := &Backup{stream: stream}
	for {
		chunk, err := chunks.NextMsgWithContext(ctx)
		if err != nil {
			return nil, err
		}
		if len(chunk.Data) == 0 {
			if status := chunk.Header.Get("Status"); status != "" && status != "204" {
				return nil, fmt.Errorf("the backup of %s ended with status %s", stream, status)
			}
			return backup, json.Unmarshal(reply, backup)
		}
		backup.chunks = append(backup.chunks, chunk.Data)
		if chunk.Reply != "" {
			if err := chunk.Respond(nil); err != nil {
				return nil, err
			}
		}
	}
}

// Restore deletes the stream and puts the backup in its place.
func (c *Client) Restore(ctx context.Context, backup *Backup) error {
	request, err := json.Marshal(backup)
	if err != nil {
		return err
	}
	if err := c.DeleteStream(ctx, backup.stream); err != nil {
		return err
	}
	conn := c.JS.Conn()
	reply, err := Request(ctx, conn, "$JS.API.STREAM.RESTORE."+backup.stream, string(request))
	if err != nil {
		return err
	}
	var upload struct {
		Subject string `json:"deliver_subject"`
	}
	if err := json.Unmarshal(reply, &upload); err != nil {
		return err
	}
	for _, chunk := range backup.chunks {
		if _, err := conn.RequestWithContext(ctx, upload.Subject, chunk); err != nil {
			return err
		}
	}
	_, err = Request(ctx, conn, upload.Subject, "")
	return err
}
