package natslab

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// Request calls the part of the JetStream API that the client library leaves out.
func Request(ctx context.Context, conn *nats.Conn, subject, body string) ([]byte, error) {
	reply, err := conn.RequestWithContext(ctx, subject, []byte(body))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", subject, err)
	}
	var answer struct{ Error *jetstream.APIError }
	if err := json.Unmarshal(reply.Data, &answer); err != nil {
		return nil, err
	}
	if answer.Error != nil {
		return nil, fmt.Errorf("%s: %w", subject, answer.Error)
	}
	return reply.Data, nil
}

// Backup is what `nats stream backup` saves: a stream with its consumers.
type Backup struct {
	Stream string          `json:"-"`
	Config json.RawMessage `json:"config"`
	State  json.RawMessage `json:"state"`
	// Pause follows each chunk of a restore, as on a slow link.
	Pause time.Duration `json:"-"`

	chunks [][]byte
}

// BackUp saves a stream.
func BackUp(ctx context.Context, conn *nats.Conn, stream string) (*Backup, error) {
	chunks, err := conn.SubscribeSync(nats.NewInbox())
	if err != nil {
		return nil, err
	}
	defer func() { _ = chunks.Unsubscribe() }()
	reply, err := Request(ctx, conn, "$JS.API.STREAM.SNAPSHOT."+stream, fmt.Sprintf(`{"deliver_subject":%q}`, chunks.Subject))
	if err != nil {
		return nil, err
	}
	backup := &Backup{Stream: stream}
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

// Restore makes the stream again. It must have been deleted.
func (b *Backup) Restore(ctx context.Context, conn *nats.Conn) error {
	request, err := json.Marshal(b)
	if err != nil {
		return err
	}
	reply, err := Request(ctx, conn, "$JS.API.STREAM.RESTORE."+b.Stream, string(request))
	if err != nil {
		return err
	}
	var upload struct {
		Subject string `json:"deliver_subject"`
	}
	if err := json.Unmarshal(reply, &upload); err != nil {
		return err
	}
	for _, chunk := range b.chunks {
		if _, err := conn.RequestWithContext(ctx, upload.Subject, chunk); err != nil {
			return err
		}
		time.Sleep(b.Pause)
	}
	_, err = Request(ctx, conn, upload.Subject, "")
	return err
}
