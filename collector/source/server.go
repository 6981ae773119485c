package source

import (
	"context"
	"errors"
	"io"
	"slices"

	"golang.org/x/mod/semver"

	"github.com/jetstream-exporter/jetstream-exporter/collector/snapshot"
	"github.com/jetstream-exporter/jetstream-exporter/collector/source/wire"
)

// endpoints are one server's monitoring endpoints, over HTTP or through the system account.
// Each method hands the reply to decode.
type endpoints interface {
	packing() wire.Packing
	varz(ctx context.Context, decode decodeFunc) error
	// healthz sets the option of that name, if any, to true.
	healthz(ctx context.Context, option string, decode decodeFunc) error
	jsz(ctx context.Context, request jszRequest, decode decodeFunc) error
}

type decodeFunc func(io.Reader) error

// unsettled is an error that comes of a change during the read, and that another read may not meet.
type unsettled string

func (e unsettled) Error() string { return string(e) }

const (
	errRestarted       unsettled = "the server ID changed during the read: the server is restarting, or several answer at this address"
	errAccountsMissing unsettled = "the server lists fewer accounts than it says it has"
)

var errNoJetStream = errors.New("JetStream is not enabled on this server")

// settled repeats a read that met a change, twice at most.
func settled[T any](read func() (T, error)) (T, error) {
	for attempt := 1; ; attempt++ {
		result, err := read()
		if _, again := errors.AsType[unsettled](err); !again || attempt == 3 {
			return result, err
		}
	}
}

// serverReader makes snapshots from one server's endpoints.
type serverReader struct {
	decoder wire.Decoder
	// census is what the last full list of accounts showed, or nil.
	census *census
	// healthyRun is the server's ID while its last full health check passed.
	healthyRun  string
	assignments assignments
}

// manyStreams is where a full health check, which visits each stream and account, begins to cost the server as much as /jsz.
const manyStreams = 500

// healthOption spares a large, healthy server the full check, except with each read of its streams' configuration.
func (r *serverReader) healthOption(server snapshot.Server, query snapshot.Query) string {
	large := r.census != nil && r.census.streams+uint64(len(r.census.accounts)) > manyStreams
	if large && r.healthyRun == server.ID && (!query.Config || query.Consumers) {
		return enabledOnly
	}
	return harmlessHealthOption(server.Version)
}

func (r *serverReader) read(ctx context.Context, server endpoints, query snapshot.Query) (*snapshot.Snapshot, error) {
	defer r.decoder.Tidy()
	if !query.Consumers {
		query.Only = nil
	}
	var varz wire.Varz
	err := server.varz(ctx, func(reply io.Reader) (err error) {
		varz, err = r.decoder.Varz(reply, server.packing())
		return err
	})
	if err != nil {
		return nil, err
	}
	result := &snapshot.Snapshot{Query: query, Server: varz.Server, ShowsAssignments: r.assignments.inDoubt(varz.Server)}
	err = server.healthz(ctx, r.healthOption(varz.Server, query), func(reply io.Reader) (err error) {
		result.Health, _, err = r.decoder.Health(reply, server.packing())
		return err
	})
	if err != nil {
		return nil, err
	}
	if r.healthyRun = ""; result.Health.State == snapshot.HealthOK {
		r.healthyRun = varz.ID
	}
	if err := r.readAccounts(ctx, server, result); err != nil {
		r.census = nil
		return nil, err
	}
	// Where JetStream is configured but has shut down, /healthz complains.
	if result.JetStream.Disabled && !varz.HasJetStream && result.Health.State == snapshot.HealthOK {
		return nil, errNoJetStream
	}
	r.assignments.note(result)
	return result, nil
}

const enabledOnly = "js-enabled-only"

// harmlessHealthOption picks the fullest /healthz that only reads. Up to 2.11.4 the plain
// one deletes Raft nodes and resets streams that it finds skewed.
func harmlessHealthOption(version string) string {
	version = "v" + version
	switch {
	case !semver.IsValid(version):
		return enabledOnly
	case semver.Compare(semver.MajorMinor(version), "v2.11") < 0:
		return "js-server-only"
	case semver.Compare(version, "v2.11.5") < 0:
		return "js-meta-only"
	}
	return ""
}

// readAccounts fills in JetStream and Accounts: with one request, or page by page
// if the consumers are many or only some accounts' are wanted.
func (r *serverReader) readAccounts(ctx context.Context, server endpoints, result *snapshot.Snapshot) error {
	query := result.Query
	if query.Consumers && (r.census == nil || r.census.serverID != result.Server.ID) {
		if err := r.readAll(ctx, server, jszRequest{}, result); err != nil {
			return err
		}
	}
	request := jszRequest{config: query.Config, consumers: query.Consumers, raft: result.ShowsAssignments}
	if !query.Consumers || query.Only == nil && r.census.fitsOnePage() {
		return r.readAll(ctx, server, request, result)
	}
	result.Accounts = nil
	for _, page := range r.census.pages(query.Only) {
		request.page = page
		jsz, err := r.ask(ctx, server, request, result)
		if err != nil {
			return err
		}
		if !r.census.agrees(page, jsz) {
			return errAccountsMissing
		}
		result.Accounts = append(result.Accounts, slices.DeleteFunc(jsz.Accounts, func(a snapshot.Account) bool {
			return !page.wanted[a.ID]
		})...)
	}
	return nil
}

func (r *serverReader) readAll(ctx context.Context, server endpoints, request jszRequest, result *snapshot.Snapshot) error {
	if request.consumers {
		request.page.consumers = r.census.consumers
	}
	jsz, err := r.ask(ctx, server, request, result)
	if err != nil {
		return err
	}
	if uint64(len(jsz.Accounts)) < jsz.Total {
		return errAccountsMissing
	}
	result.Accounts, r.census = jsz.Accounts, takeCensus(jsz)
	return nil
}

// ask makes one request, and keeps the top of the reply in result.
func (r *serverReader) ask(ctx context.Context, server endpoints, request jszRequest, result *snapshot.Snapshot) (jsz wire.Jsz, err error) {
	err = server.jsz(ctx, request, func(reply io.Reader) (err error) {
		jsz, err = r.decoder.Jsz(reply)
		return err
	})
	if err == nil && jsz.Server.ID != result.Server.ID {
		err = errRestarted
	}
	result.JetStream = jsz.JetStream
	return jsz, err
}
