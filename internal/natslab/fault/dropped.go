package fault

import (
	"context"
	"encoding/json"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab"
)

// Faults in which a cluster removes a stream while all its servers stay up.

// RestoreDropped gives up one restore, and then restores the stream with success. The first
// attempt times out, and the meta leader takes that for a failure of the second and removes the stream.
var RestoreDropped = restoreDropped(replicatedMessages(jetstream.LimitsPolicy), "2.14")

// LoneRestoreDropped is RestoreDropped for a stream with one copy, which was put right later.
var LoneRestoreDropped = restoreDropped(loneStream, "2.15")

func restoreDropped(stream Step, fixed string) Fault {
	return Fault{
		Lab:     threeServers,
		Prepare: steps(stream, pickLeader),
		// There is no Shows: the stream is also gone for a moment after each delete.
		Cause:  restoreAtSecondAttempt,
		Harms:  steps(await(everywhere(streamIsGone)), publishIsRefused),
		Spares: since(fixed),
		Intact: steps(pause(time.Second), publish(1, smallMessage), pickLeader, await(atVictim(streamHolds(Stream, 101)))),
	}
}

// restoreTimeout is how long a server waits for the next part of a backup. The meta
// leader removes a stream that fails only if it is younger than that.
const restoreTimeout = 5 * time.Second

// restoreAtSecondAttempt returns when the first attempt times out.
func restoreAtSecondAttempt(s *Scene) error {
	backup, err := s.backUp()
	if err != nil {
		return err
	}
	request, err := json.Marshal(backup)
	if err != nil {
		return err
	}
	abandon := replaceStream(func(ctx context.Context) error {
		_, err := natslab.Request(ctx, s.JS.Conn(), "$JS.API.STREAM.RESTORE."+Stream, string(request))
		return err
	})
	// The pause gives the backup an age, as a real one has.
	if err := steps(deleteStream(Stream), pause(restoreTimeout), abandon)(s); err != nil {
		return err
	}
	timesOut := time.Now().Add(restoreTimeout)
	restore := replaceStream(func(ctx context.Context) error { return backup.Restore(ctx, s.JS.Conn()) })
	// The pause keeps the stream well within the age at which it is removed.
	if err := steps(pause(restoreTimeout/10), restore)(s); err != nil {
		return err
	}
	return pause(time.Until(timesOut))(s)
}

// replaceStream deletes Stream before each try, since one that fails keeps the name taken.
func replaceStream(try func(context.Context) error) Step {
	return await(steps(deleteStream(Stream), func(s *Scene) error {
		ctx, cancel := context.WithTimeout(s.ctx, restoreTimeout)
		defer cancel()
		return try(ctx)
	}))
}
