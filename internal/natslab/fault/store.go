package fault

import (
	"context"
	"errors"
	"fmt"

	"github.com/nats-io/nats.go/jetstream"
	"github.com/nats-io/nuid"

	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab"
)

var plainStream = workedStream(jetstream.StreamConfig{}, 100, smallMessage)

// ReadOnlyStore mounts the store read-only. It needs natslab.EnterNamespace.
var ReadOnlyStore = Fault{
	Prepare: plainStream,
	Cause:   breakStore((*natslab.Server).MakeStoreReadOnly),
	Harms:   newStreamIsRefused,
}

// FullStore fills the disk. It needs natslab.EnterNamespace.
var FullStore = Fault{
	Lab:     natslab.Options{JetStream: roomyLimit},
	Disk:    (*natslab.Server).UseSmallDisk,
	Prepare: plainStream,
	Cause:   breakStore((*natslab.Server).FillStore),
	Harms:   publishIsRefused,
}

// FullReplica fills the disk of a follower, and publishes until that follower
// is left behind. It needs natslab.EnterNamespace.
var FullReplica = Fault{
	Lab:     natslab.Options{Servers: 3, JetStream: roomyLimit},
	Disk:    (*natslab.Server).UseSmallDisk,
	Prepare: replicatedStream,
	Cause:   FullStore.Cause,
	Harms: steps(publish(10, largeMessage), await(elsewhere(streamAt(Stream, 110))), func(s *Scene) error {
		if atVictim(streamAt(Stream, 110))(s) == nil {
			return errors.New("the follower kept up")
		}
		return nil
	}),
}

// roomyLimit keeps the server's own limit, which it would take from the disk, out of the way.
const roomyLimit = "max_file_store: 1GB"

// DeniedStore takes away the write permission. As root it needs natslab.EnterNamespace.
var DeniedStore = Fault{
	Prepare: plainStream,
	Cause:   breakStore((*natslab.Server).DenyStoreWrites),
	Harms:   publishIsRefused,
}

// RemovedStore deletes the store folder under a running server, which goes on
// reporting its messages, and taking more for as long as its files are open.
var RemovedStore = Fault{
	Prepare: plainStream,
	Cause:   breakStore((*natslab.Server).RemoveStore),
	Harms:   steps(atVictim(streamHolds(Stream, 100)), killAll, startAll, atVictim(streamIsGone)),
}

// FrozenStore blocks all writes with fsfreeze. It needs real root, and its Cure
// must be called before the lab is closed.
var FrozenStore = Fault{
	Lab:     natslab.Options{JetStream: roomyLimit},
	Disk:    (*natslab.Server).UseLoopDisk,
	Prepare: plainStream,
	Cause:   breakStore((*natslab.Server).FreezeStore),
	Harms:   publishIsRefused,
}

func breakStore(how func(*natslab.Server) (func() error, error)) Step {
	return func(s *Scene) (err error) {
		if s.Cure, err = how(s.Victim); err != nil {
			return fmt.Errorf("breaking the store of %s: %w", s.Victim.Name, err)
		}
		return nil
	}
}

// Provoked makes the harm part of the cause: without a failed write, the server has nothing to admit.
func (f Fault) Provoked() Fault {
	f.Cause, f.Harms = steps(f.Cause, f.Harms), nil
	return f
}

var newStreamIsRefused = refused("new streams", func(ctx context.Context, s *Scene) error {
	_, err := s.JS.CreateStream(ctx, jetstream.StreamConfig{Name: nuid.Next()})
	return err
})
