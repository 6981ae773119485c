package source

import (
	"fmt"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/jetstream-exporter/jetstream-exporter/collector/snapshot"
	"github.com/jetstream-exporter/jetstream-exporter/collector/source/wire"
)

// DecodeFile reads a saved reply of /jsz, or of the system account's JSZ, in UTF-8 or UTF-16.
// The snapshot's Query says what the file holds: Only lists its accounts if the server has more.
func DecodeFile(r io.Reader) (*snapshot.Snapshot, error) {
	jsz, err := new(wire.Decoder).Jsz(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
	if err != nil {
		return nil, fmt.Errorf("not a saved /jsz reply: %w", err)
	}
	saved := &snapshot.Snapshot{Query: snapshot.Query{Consumers: true}, Server: jsz.Server, JetStream: jsz.JetStream, Accounts: jsz.Accounts}
	var ids []string
	var hasStreams, hasConsumers, listsConsumers bool
	for _, account := range jsz.Accounts {
		ids = append(ids, account.ID)
		for _, stream := range account.Streams {
			hasStreams = true
			saved.Query.Config = saved.Query.Config || stream.Config != nil
			listsConsumers = listsConsumers || len(stream.Consumers) > 0
			hasConsumers = hasConsumers || stream.State.Consumers > 0
			if saved.Server.Name == "" && !jsz.JetStream.Clustered {
				saved.Server.Name = stream.Leader // a standalone server leads all that it has
			}
		}
	}
	// It would pass for healthy whatever their state.
	const remedy = "the saved reply lists none of the server's %s: save /jsz?consumers=true&config=true&limit=250000"
	switch {
	case !hasStreams && jsz.JetStream.Streams > 0:
		return nil, fmt.Errorf(remedy, "streams")
	case !listsConsumers && hasConsumers:
		return nil, fmt.Errorf(remedy, "consumers")
	}
	if uint64(len(ids)) < jsz.Total {
		saved.Query.Only = ids
	}
	if saved.Server.Name == "" {
		saved.Server.Name = absentFromOwnLists(saved)
	}
	return saved, nil
}

// absentFromOwnLists finds the name of a clustered server, which /jsz does not state. A server
// leaves itself out of every list of replicas, so a leader that a list lacks is the server itself.
func absentFromOwnLists(saved *snapshot.Snapshot) string {
	unlisted := func(leader string, peers []snapshot.Peer) bool {
		for _, peer := range peers {
			if peer.Name == leader {
				return false
			}
		}
		return leader != ""
	}
	if meta := saved.JetStream.Meta; len(meta.Peers) > 0 && unlisted(meta.Leader, meta.Peers) {
		return meta.Leader
	}
	for _, account := range saved.Accounts {
		for _, stream := range account.Streams {
			if unlisted(stream.Leader, stream.Peers) {
				return stream.Leader
			}
		}
	}
	return ""
}
