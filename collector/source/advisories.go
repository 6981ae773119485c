package source

import (
	"bytes"
	"sync"

	"github.com/nats-io/nats.go"

	"github.com/jetstream-exporter/jetstream-exporter/collector/snapshot"
	"github.com/jetstream-exporter/jetstream-exporter/collector/source/wire"
)

const (
	// advisoryPrefix is never subscribed to as a whole: it carries a copy of every API request.
	advisoryPrefix = "$JS.EVENT.ADVISORY."
	// maxAdvisoryObjects is how many objects are counted for each kind between two calls of take.
	maxAdvisoryObjects = 20_000
	// Each subscription queues this much at most.
	maxQueuedAdvisories, maxQueuedAdvisoryBytes = 16_384, 8 << 20
)

// advisorySubjects says where each kind is announced, and in which accounts.
var advisorySubjects = []struct {
	subject         string
	kind            snapshot.AdvisoryKind
	system, account bool
}{
	{"STREAM.DELETED.*", snapshot.StreamDeleted, false, true},
	{"STREAM.RESTORE_COMPLETE.*", snapshot.StreamRestored, false, true},
	{"CONSUMER.DELETED.*.*", snapshot.ConsumerDeleted, false, true},
	{"CONSUMER.MAX_DELIVERIES.*.*", snapshot.MaxDeliveries, false, true},
	{"CONSUMER.MSG_TERMINATED.*.*", snapshot.Terminated, false, true},
	{"STREAM.LEADER_ELECTED.*", snapshot.LeaderElected, true, true},
	{"CONSUMER.LEADER_ELECTED.*.*", snapshot.LeaderElected, true, true},
	{"STREAM.QUORUM_LOST.*", snapshot.QuorumLost, true, true},
	{"CONSUMER.QUORUM_LOST.*.*", snapshot.QuorumLost, true, true},
	{"DOMAIN.LEADER_ELECTED", snapshot.LeaderElected, true, false},
	{"SERVER.OUT_OF_STORAGE", snapshot.OutOfStorage, true, false},
}

// advisories counts what servers announce.
type advisories struct {
	client *client

	mu      sync.Mutex
	decoder wire.Decoder
	counts  map[snapshot.Advisory]uint64
	objects map[snapshot.AdvisoryKind]int
}

func (a *advisories) subscribeSystem(s *session) error { return a.subscribe(s, nil) }

func (a *advisories) subscribeAccount(s *session, identity *accountIdentity) error {
	if s.cfg.APIPrefix != "" {
		return nil // what this account hears is not about the one behind the prefix
	}
	return a.subscribe(s, identity)
}

// subscribe takes a nil account for the system account.
func (a *advisories) subscribe(s *session, account *accountIdentity) error {
	for _, entry := range advisorySubjects {
		if account == nil && !entry.system || account != nil && !entry.account {
			continue
		}
		subscription, err := s.conn.Subscribe(advisoryPrefix+entry.subject, func(m *nats.Msg) { a.count(entry.kind, m.Data, account) })
		if err == nil {
			err = subscription.SetPendingLimits(maxQueuedAdvisories, maxQueuedAdvisoryBytes)
		}
		if err != nil {
			return errDisconnected // only a closed connection refuses
		}
	}
	return nil
}

func (a *advisories) count(kind snapshot.AdvisoryKind, body []byte, account *accountIdentity) {
	a.mu.Lock()
	defer a.mu.Unlock()
	event, err := a.decoder.Advisory(bytes.NewReader(body))
	// Leaf nodes carry advisories into other domains, where a stream of the same name is another stream.
	if err != nil || account != nil && event.Domain != account.domain {
		return
	}
	key := snapshot.Advisory{Kind: kind, Account: event.Account, Stream: event.Stream, Consumer: event.Consumer}
	if account != nil {
		key.Account = account.id
	}
	if kind == snapshot.OutOfStorage {
		key = snapshot.Advisory{Kind: kind, Server: event.Server}
	}
	if a.counts == nil {
		a.counts, a.objects = map[snapshot.Advisory]uint64{}, map[snapshot.AdvisoryKind]int{}
	}
	if a.counts[key] == 0 {
		if a.objects[kind] == maxAdvisoryObjects {
			a.client.warnOnce("Some advisories are not counted", "err", "too many objects between two polls")
			return
		}
		a.objects[kind]++
	}
	a.counts[key]++
}

func (a *advisories) take() map[snapshot.Advisory]uint64 {
	a.mu.Lock()
	defer a.mu.Unlock()
	counts := a.counts
	a.counts, a.objects = nil, nil
	return counts
}
