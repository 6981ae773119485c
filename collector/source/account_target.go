package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/jetstream-exporter/jetstream-exporter/collector/snapshot"
	"github.com/jetstream-exporter/jetstream-exporter/collector/source/wire"
)

const userInfoSubject = "$SYS.REQ.USER.INFO"

// accountTarget is one account's view of a system, through the JetStream API.
type accountTarget struct {
	address  string
	client   *client
	identity atomic.Pointer[accountIdentity]
	decoder  sharedDecoder
	// host is where streams were last seen to live.
	host *streamHost
}

// accountIdentity is what one connection's user turned out to be.
type accountIdentity struct {
	conn             *nats.Conn
	id, name, domain string
}

// streamHost is the cluster or the standalone server that has the account's streams.
type streamHost struct {
	cluster   string
	clustered bool
}

func (t *accountTarget) Address() string { return t.address }

// Local is false, as an account cannot see where a server keeps its store.
func (t *accountTarget) Local() bool { return false }

// join fails unless the user can reach JetStream, and finds out which account that is.
func (t *accountTarget) join(ctx context.Context, s *session) (*accountIdentity, error) {
	info, err := newJetStreamAPI(s, &t.decoder).accountInfo(ctx)
	if err != nil {
		return nil, err
	}
	var user wire.UserInfo
	// Behind a prefix is another account, and in another domain this one may go by another name.
	if cfg := s.cfg; cfg.APIPrefix == "" && (cfg.Domain == "" || cfg.Account == "") {
		err := s.request(ctx, &nats.Msg{Subject: userInfoSubject}, func(reply io.Reader) (err error) {
			user, err = new(wire.Decoder).UserInfo(reply)
			return err
		})
		if err != nil && !errors.Is(err, errNoResponders) && !errors.Is(err, errDenied) {
			return nil, fmt.Errorf("%s: %w", userInfoSubject, err)
		}
	}
	// The address stands in, so that two unknown accounts are never taken for one.
	id := cmp.Or(user.Account, s.cfg.Account, t.address)
	identity := &accountIdentity{conn: s.conn, id: id, name: cmp.Or(user.AccountName, id), domain: info.Domain}
	t.identity.Store(identity)
	return identity, nil
}

func (t *accountTarget) Read(ctx context.Context, query snapshot.Query) (*snapshot.Snapshot, error) {
	defer func() {
		t.decoder.Lock()
		defer t.decoder.Unlock()
		t.decoder.Tidy()
	}()
	if query.Config = true; !query.Consumers {
		query.Only = nil
	}
	return settled(func() (*snapshot.Snapshot, error) {
		s, err := t.client.session(ctx)
		if err != nil {
			return nil, err
		}
		identity := t.identity.Load()
		if identity.conn != s.conn { // new credentials may be another account's
			if identity, err = t.join(ctx, s); err != nil {
				return nil, err
			}
		}
		result, err := t.readOnce(ctx, newJetStreamAPI(s, &t.decoder), identity, query)
		if err == nil && s.conn.ConnectedServerId() != s.server.ID {
			return nil, errDisconnected
		}
		return result, err
	})
}

func (t *accountTarget) readOnce(ctx context.Context, api jetStreamAPI, identity *accountIdentity, query snapshot.Query) (*snapshot.Snapshot, error) {
	info, err := api.accountInfo(ctx)
	if err != nil {
		return nil, err
	}
	listed, err := api.streams(ctx)
	if err != nil {
		return nil, err
	}
	result := &snapshot.Snapshot{Query: query, AccountView: true, Server: api.session.server}
	account := info.Account
	account.ID, account.Name = identity.id, identity.name
	var answering []wire.StreamInfo
	for _, name := range slices.Sorted(maps.Keys(listed)) {
		if stream := listed[name]; stream == nil {
			account.Silent = append(account.Silent, name)
		} else {
			answering = append(answering, *stream)
			result.Server.Now = max(result.Server.Now, stream.At)
		}
	}
	result.Server.Now = cmp.Or(result.Server.Now, snapshot.TimeOf(time.Now()))

	host, err := t.locate(ctx, api, info.Domain, answering)
	if err != nil {
		return nil, err
	}
	result.Server.Cluster = host.cluster
	result.JetStream = snapshot.JetStream{Domain: info.Domain, Clustered: host.clustered}
	account.Streams = make([]snapshot.Stream, len(answering))
	for i := range answering {
		account.Streams[i] = answering[i].Stream
	}
	if query.Consumers && (query.Only == nil || slices.Contains(query.Only, account.ID)) {
		if err := api.addConsumers(ctx, &account, host.clustered); err != nil {
			return nil, err
		}
	}
	result.Accounts = []snapshot.Account{account}
	return result, nil
}

// streams lists every stream by name, with nil for one whose leader did not answer.
func (api jetStreamAPI) streams(ctx context.Context) (map[string]*wire.StreamInfo, error) {
	listed := map[string]*wire.StreamInfo{}
	err := eachPage(func(body []byte) (wire.Page[wire.StreamInfo], error) {
		return call(ctx, api, (*wire.Decoder).StreamPage, body, "STREAM.LIST")
	}, wire.MaxStreams, func(page wire.Page[wire.StreamInfo]) []string {
		names := page.Missing
		for i := range page.Items {
			stream := &page.Items[i]
			names = append(names, stream.Name)
			// A stream whose servers are all down is listed with a state of zeros, and no leader.
			if listed[stream.Name] = stream; !stream.Whole || stream.Config == nil || stream.Grouped && stream.Leader == "" {
				listed[stream.Name] = nil
			}
		}
		for _, name := range page.Missing {
			listed[name] = nil
		}
		return names
	})
	if _, nameless := listed[""]; err == nil && nameless {
		err = errors.New("the reply lists a stream without its name")
	}
	return listed, err
}

// locate finds where the streams live, which need not be where the connection is.
// A standalone server names no leader in its list, so locate fills that in.
func (t *accountTarget) locate(ctx context.Context, api jetStreamAPI, domain string, streams []wire.StreamInfo) (streamHost, error) {
	connected := api.session.server
	switch {
	case len(streams) == 0 && t.host != nil:
	case len(streams) == 0:
		// A leaf node on its own gives its name as its cluster's.
		if domain != api.session.domain || connected.Cluster == connected.Name {
			return streamHost{}, nil
		}
		return streamHost{connected.Cluster, connected.Cluster != ""}, nil
	case streams[0].Grouped:
		// In a supercluster, stay with one name for as long as a stream is there.
		if t.host == nil || !slices.ContainsFunc(streams, func(s wire.StreamInfo) bool { return s.Cluster == t.host.cluster }) {
			t.host = &streamHost{cluster: slices.MinFunc(streams, func(a, b wire.StreamInfo) int { return cmp.Compare(a.Cluster, b.Cluster) }).Cluster}
		}
		t.host.clustered = true
	default:
		info, err := call(ctx, api, (*wire.Decoder).StreamInfo, nil, "STREAM.INFO", streams[0].Name)
		if refusedWith(err, codeStreamNotFound) {
			err = errListShifted
		}
		if err != nil {
			return streamHost{}, err
		}
		for i := range streams {
			streams[i].Leader = cmp.Or(info.Leader, connected.Name)
		}
		if t.host = new(streamHost); info.Cluster != info.Leader {
			t.host.cluster = info.Cluster
		}
	}
	return *t.host, nil
}
