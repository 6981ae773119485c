package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/jetstream-exporter/jetstream-exporter/collector/config"
	"github.com/jetstream-exporter/jetstream-exporter/collector/snapshot"
	"github.com/jetstream-exporter/jetstream-exporter/collector/source/wire"
)

// Error codes of the JetStream API.
const (
	codeNoLeader          = 10008
	codeConsumerNotFound  = 10014
	codeAccountNotEnabled = 10039
	codeStreamNotFound    = 10059
	codeServerNotEnabled  = 10076
	codeStreamOffline     = 10118
	codeConsumerOffline   = 10119
)

// leaderPatience is how long a server that makes a list waits for each stream's or consumer's leader.
const leaderPatience = 4 * time.Second

func refusedWith(err error, codes ...int) bool {
	refusal, ok := errors.AsType[*wire.APIError](err)
	return ok && slices.Contains(codes, refusal.Code)
}

// sharedDecoder lets requests run side by side, and their replies be decoded in turn.
type sharedDecoder struct {
	sync.Mutex
	wire.Decoder
}

// jetStreamAPI asks one account's JetStream API.
type jetStreamAPI struct {
	session *session
	decoder *sharedDecoder
	// patience is how long a request waits for its reply before it is sent again.
	patience time.Duration
}

func newJetStreamAPI(s *session, decoder *sharedDecoder) jetStreamAPI {
	return jetStreamAPI{session: s, decoder: decoder, patience: time.Second}
}

func apiPrefix(cfg config.NATS) string {
	if cfg.Domain != "" {
		return "$JS." + cfg.Domain + ".API"
	}
	return cmp.Or(strings.TrimSuffix(cfg.APIPrefix, "."), "$JS.API")
}

// call asks at an endpoint, such as "CONSUMER.LIST", about the named objects.
// Errors show the subject as it is written in a permission, with wildcards for the names.
func call[T any](ctx context.Context, api jetStreamAPI, decode func(*wire.Decoder, io.Reader) (T, error), body []byte, endpoint string, names ...string) (value T, err error) {
	subject := apiPrefix(api.session.cfg) + "." + endpoint
	err = api.session.insist(ctx, api.patience, strings.Join(append([]string{subject}, names...), "."), body, func(reply io.Reader) (err error) {
		api.decoder.Lock()
		defer api.decoder.Unlock()
		value, err = decode(&api.decoder.Decoder, reply)
		return err
	})
	if err != nil {
		err = fmt.Errorf("%s%s: %w", subject, strings.Repeat(".*", len(names)), err)
	}
	return value, err
}

func (api jetStreamAPI) accountInfo(ctx context.Context) (wire.AccountInfo, error) {
	info, err := call(ctx, api, (*wire.Decoder).AccountInfo, nil, "INFO")
	switch {
	case refusedWith(err, codeAccountNotEnabled):
		err = errors.New("JetStream is not enabled for this user's account")
	case refusedWith(err, codeNoLeader):
		err = errors.New(snapshot.NoMetaLeader)
	case refusedWith(err, codeServerNotEnabled):
		err = errNoJetStream
	case errors.Is(err, errNoResponders):
		err = fmt.Errorf("%w: JetStream is not enabled or not running there, or the domain or API prefix is wrong", err)
	}
	return info, err
}

// pageOverlap is how many entries of one page the next repeats.
const pageOverlap = 16

const errListShifted unsettled = "so much was deleted while a list was paged that it may have a gap"

// eachPage goes through a list that is sorted by name. A deletion shifts all later entries towards
// pages already read, so pages overlap, and each must begin no later than the last one ended.
// visit returns the names on its page; without any the pages are not checked.
func eachPage[T any](fetch func(body []byte) (wire.Page[T], error), limit int, visit func(wire.Page[T]) []string) error {
	var reached string
	for offset := 0; ; {
		page, err := fetch(fmt.Appendf(nil, `{"offset":%d}`, offset))
		if err != nil {
			return err
		}
		if page.Total > limit {
			return fmt.Errorf("the list is past the limit of %d entries", limit)
		}
		names := visit(page)
		if reached != "" && (len(names) == 0 || slices.Min(names) > reached) {
			return errListShifted
		}
		if offset+page.Limit >= page.Total {
			return nil
		}
		if page.Limit <= pageOverlap {
			return wire.ErrNotAPI
		}
		if len(names) > 0 {
			reached = slices.Max(names)
		}
		offset += page.Limit - pageOverlap
	}
}
