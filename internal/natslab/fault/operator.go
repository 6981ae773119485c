package fault

import (
	"context"
	"errors"
	"fmt"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab"
)

// Steps that an operator takes, all of them legal.

// purge removes the messages of Stream that the option selects.
func purge(option jetstream.StreamPurgeOpt) Step {
	return func(s *Scene) error {
		return s.eventually(func(ctx context.Context) error {
			stream, err := s.JS.Stream(ctx, Stream)
			if err != nil {
				return err
			}
			return stream.Purge(ctx, option)
		})
	}
}

func (s *Scene) backUp() (backup *natslab.Backup, err error) {
	err = s.eventually(func(ctx context.Context) (err error) {
		backup, err = natslab.BackUp(ctx, s.JS.Conn(), Stream)
		return err
	})
	return backup, err
}

// restoreFromBackup backs Stream up, deletes it and restores it.
func restoreFromBackup(s *Scene) error {
	backup, err := s.backUp()
	if err != nil {
		return err
	}
	if err := deleteStream(Stream)(s); err != nil {
		return err
	}
	// The meta leader refuses until it has applied the delete itself. An upload is not cut short.
	ctx, cancel := context.WithTimeout(s.ctx, natslab.Patience)
	defer cancel()
	return s.eventually(func(context.Context) error { return backup.Restore(ctx, s.JS.Conn()) })
}

func changeConsumerLeader(s *Scene) error {
	return s.eventually(func(ctx context.Context) error {
		_, err := natslab.Request(ctx, s.JS.Conn(), "$JS.API.CONSUMER.LEADER.STEPDOWN."+Stream+"."+Consumer, "")
		return err
	})
}

var errNotMember = &jetstream.APIError{ErrorCode: 10044}

// removeVictim takes the victim out of the meta group.
func removeVictim(s *Scene) error {
	conn, err := s.Lab.ConnectTo(s.others()[0].URL(natslab.SystemUser))
	if err != nil {
		return err
	}
	return s.eventually(func(ctx context.Context) error {
		_, err := natslab.Request(ctx, conn, "$JS.API.SERVER.REMOVE", fmt.Sprintf(`{"peer":%q}`, s.Victim.Name))
		// A removal may take effect and go unanswered.
		if errors.Is(err, errNotMember) {
			return nil
		}
		return err
	})
}
