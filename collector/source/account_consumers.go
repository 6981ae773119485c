package source

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/jetstream-exporter/jetstream-exporter/collector/snapshot"
	"github.com/jetstream-exporter/jetstream-exporter/collector/source/wire"
)

// parallelRequests hides the round trips, and is far below the 10,000 at which a server drops its API queue.
const parallelRequests = 8

// cheapConsumers is how many an account may have for their lists to be asked for again during an election.
// A list that has missed a leader waits out leaderPatience, and no stream is read in that time.
const cheapConsumers = 256

// addConsumers reads the consumers of all the account's streams.
func (api jetStreamAPI) addConsumers(ctx context.Context, account *snapshot.Account, clustered bool) error {
	var total uint64
	for _, stream := range account.Streams {
		if total += stream.State.Consumers; total > wire.MaxConsumers {
			return errors.New("the account is past the limit on consumers")
		}
	}
	if total > cheapConsumers {
		api.patience += leaderPatience
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelRequests)
	var mu sync.Mutex
	gone := map[string]bool{}
	for i := range account.Streams {
		stream := &account.Streams[i]
		if stream.State.Consumers == 0 {
			continue
		}
		group.Go(func() error {
			err := api.readConsumers(ctx, stream, clustered)
			if !refusedWith(err, codeStreamNotFound, codeStreamOffline) {
				return err
			}
			mu.Lock()
			defer mu.Unlock()
			gone[stream.Name] = true
			account.Silent = append(account.Silent, stream.Name)
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	account.Streams = slices.DeleteFunc(account.Streams, func(s snapshot.Stream) bool { return gone[s.Name] })
	return nil
}

func (api jetStreamAPI) readConsumers(ctx context.Context, stream *snapshot.Stream, clustered bool) error {
	var complete bool
	err := eachPage(func(body []byte) (wire.Page[snapshot.Consumer], error) {
		return call(ctx, api, (*wire.Decoder).ConsumerPage, body, "CONSUMER.LIST", stream.Name)
	}, wire.MaxConsumers, func(page wire.Page[snapshot.Consumer]) []string {
		complete = stream.Consumers == nil && page.Total <= page.Limit && len(page.Items) == page.Total
		if stream.Consumers == nil {
			stream.Consumers = page.Items
		} else {
			stream.Consumers = append(stream.Consumers, page.Items...)
		}
		stream.SilentConsumers = append(stream.SilentConsumers, page.Missing...)
		return nil // some versions do not sort this list by name
	})
	if err != nil {
		return err
	}
	sortConsumers(stream)
	if !complete {
		if err := api.addUnlisted(ctx, stream); err != nil {
			return err
		}
		sortConsumers(stream)
	}
	slices.Sort(stream.SilentConsumers)
	missing := stream.SilentConsumers
	// Without a leader the figures are zeros, or a follower's.
	stream.Consumers = slices.DeleteFunc(stream.Consumers, func(c snapshot.Consumer) bool {
		if c.Config == nil || clustered && c.Leader == "" {
			stream.SilentConsumers = append(stream.SilentConsumers, c.Name)
			return true
		}
		_, silent := slices.BinarySearch(missing, c.Name)
		return silent
	})
	slices.Sort(stream.SilentConsumers)
	stream.SilentConsumers = slices.Compact(stream.SilentConsumers)
	return nil
}

// sortConsumers also drops those that two pages listed.
func sortConsumers(stream *snapshot.Stream) {
	slices.SortFunc(stream.Consumers, func(a, b snapshot.Consumer) int { return cmp.Compare(a.Name, b.Name) })
	stream.Consumers = slices.CompactFunc(stream.Consumers, func(a, b snapshot.Consumer) bool { return a.Name == b.Name })
}

// addUnlisted asks one by one for the consumers that the list skipped, as the pages
// of clustered servers from 2.10.19 to 2.12.4 do. The list of names is sound.
func (api jetStreamAPI) addUnlisted(ctx context.Context, stream *snapshot.Stream) error {
	unlisted := map[string]bool{}
	err := eachPage(func(body []byte) (wire.Page[string], error) {
		return call(ctx, api, (*wire.Decoder).ConsumerNamePage, body, "CONSUMER.NAMES", stream.Name)
	}, wire.MaxConsumers, func(page wire.Page[string]) []string {
		for _, name := range page.Items {
			unlisted[name] = true
		}
		return page.Items
	})
	if err != nil {
		return err
	}
	for _, consumer := range stream.Consumers {
		delete(unlisted, consumer.Name)
	}
	for _, name := range stream.SilentConsumers {
		delete(unlisted, name)
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelRequests)
	var mu sync.Mutex
	for name := range unlisted {
		group.Go(func() error {
			consumer, answered, err := api.consumer(ctx, stream.Name, name)
			mu.Lock()
			defer mu.Unlock()
			if answered {
				stream.Consumers = append(stream.Consumers, consumer)
			} else {
				stream.SilentConsumers = append(stream.SilentConsumers, name)
			}
			return err
		})
	}
	return group.Wait()
}

func (api jetStreamAPI) consumer(ctx context.Context, stream, name string) (c snapshot.Consumer, answered bool, err error) {
	limited, cancel := context.WithTimeout(ctx, leaderPatience)
	defer cancel()
	c, err = call(limited, api, (*wire.Decoder).ConsumerInfo, nil, "CONSUMER.INFO", stream, name)
	// "Not found" is also the answer for one that is being set up.
	if errors.Is(err, errTimeout) && ctx.Err() == nil || errors.Is(err, wire.ErrNotAPI) ||
		refusedWith(err, codeConsumerNotFound, codeConsumerOffline, codeNoLeader) {
		return c, false, nil
	}
	return c, err == nil, err
}
