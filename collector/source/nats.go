package source

import (
	"context"
	"errors"
	"fmt"

	"github.com/go-kit/log"
	"github.com/nats-io/nats.go"

	"github.com/jetstream-exporter/jetstream-exporter/collector/config"
	"github.com/jetstream-exporter/jetstream-exporter/collector/snapshot"
)

// natsSource is a client connection. It finds out whether its user is in the system account or a plain one.
type natsSource struct {
	name       string
	client     *client
	advisories advisories

	roster  *roster
	account *accountTarget

	// joined is the connection for which isSystem was found and advisories were subscribed to.
	joined   *nats.Conn
	isSystem bool
}

func newNATS(cfg config.NATS, logger log.Logger) *natsSource {
	name := natsName(cfg)
	client := newClient(cfg, log.With(logger, "source", name))
	s := &natsSource{name: name, client: client, roster: newRoster(client)}
	s.account = &accountTarget{address: name, client: client}
	s.advisories.client = client
	return s
}

func (s *natsSource) Name() string { return s.name }

func (s *natsSource) Targets(ctx context.Context) ([]Target, error) {
	return settled(func() ([]Target, error) {
		session, err := s.client.session(ctx)
		if err != nil {
			return nil, err
		}
		if s.joined != session.conn {
			if err := s.join(ctx, session); err != nil {
				return nil, err
			}
			s.joined = session.conn
		}
		if s.isSystem {
			return s.roster.targets(session)
		}
		return []Target{s.account}, nil
	})
}

// join tries the system account, unless the configuration speaks of a plain one, and then a plain account.
func (s *natsSource) join(ctx context.Context, session *session) error {
	var systemErr error
	if cfg := session.cfg; cfg.Domain == "" && cfg.APIPrefix == "" && cfg.Account == "" {
		systemErr = s.roster.join(ctx, session)
		if s.isSystem = systemErr == nil; s.isSystem {
			return s.advisories.subscribeSystem(session)
		}
		if !errors.Is(systemErr, errNoResponders) && !errors.Is(systemErr, errDenied) {
			return fmt.Errorf("%s: %w", pingSubject, systemErr)
		}
	}
	s.isSystem = false
	identity, err := s.account.join(ctx, session)
	if err != nil && errors.Is(systemErr, errDenied) && !errors.Is(err, errDisconnected) {
		return fmt.Errorf("%w; if this is a user of the system account, permit it to publish to %s", err, pingSubject)
	}
	if err != nil {
		return err
	}
	return s.advisories.subscribeAccount(session, identity)
}

func (s *natsSource) Advisories() map[snapshot.Advisory]uint64 { return s.advisories.take() }

func (s *natsSource) Close() { s.client.stop() }
