package natslab

import (
	"context"
	"fmt"
	"strings"

	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/errgroup"
)

// Load is a population of file streams with durable pull consumers, for benchmarks.
// Streams are dealt evenly to the accounts, the first of which is AppAccount.
type Load struct {
	Accounts, Streams, ConsumersPerStream int
	// Replicas is also the number of servers.
	Replicas int
	// MemoryConsumers keep their state off the disk, so a small machine can keep many more of them busy.
	MemoryConsumers bool
}

// Consumers counts those of all accounts.
func (l Load) Consumers() int { return l.Streams * l.ConsumersPerStream }

// AppConsumers counts those that AppUser sees.
func (l Load) AppConsumers() int {
	return (l.Streams + l.Accounts - 1) / l.Accounts * l.ConsumersPerStream
}

func loadAccount(i int) (string, User) {
	if i == 0 {
		return AppAccount, AppUser
	}
	name := fmt.Sprintf("TENANT_%05d", i)
	return name, User{name, AppUser.Password}
}

func loadStream(i int) string   { return fmt.Sprintf("STREAM_%05d", i) }
func loadConsumer(i int) string { return fmt.Sprintf("worker-%03d", i) }

// Options describe a lab that can hold the load.
func (l Load) Options() Options {
	var b strings.Builder
	fmt.Fprintf(&b, "accounts {\n  %s { users: [{user: %q, password: %q}] }\n", SystemAccount, SystemUser.Name, SystemUser.Password)
	for i := range l.Accounts {
		name, user := loadAccount(i)
		fmt.Fprintf(&b, "  %s { jetstream: enabled, users: [{user: %q, password: %q}] }\n", name, user.Name, user.Password)
	}
	fmt.Fprintf(&b, "}\nsystem_account: %s\n", SystemAccount)
	return Options{Servers: l.Replicas, Accounts: b.String()}
}

// Loaded is a Load that exists.
type Loaded struct {
	Load
	// clients has one connection for each account.
	clients []jetstream.JetStream
}

// loadRequests is how many API requests are in flight while a load is built: enough to keep a server busy.
const loadRequests = 32

// Build creates the load in a lab that was started with its Options. No consumer is used yet.
func (l Load) Build(ctx context.Context, lab *Lab) (*Loaded, error) {
	loaded := &Loaded{Load: l, clients: make([]jetstream.JetStream, l.Accounts)}
	err := inParallel(ctx, l.Accounts, func(_ context.Context, i int) error {
		_, user := loadAccount(i)
		conn, err := lab.Connect(user)
		if err != nil {
			return err
		}
		loaded.clients[i], err = jetstream.New(conn, jetstream.WithDefaultTimeout(Patience))
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("connecting: %w", err)
	}
	err = inParallel(ctx, l.Streams, func(ctx context.Context, i int) error {
		_, err := loaded.client(i).CreateStream(ctx, jetstream.StreamConfig{Name: loadStream(i), Replicas: l.Replicas})
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("creating streams: %w", err)
	}
	// Neighbours go to different streams, because a stream adds one consumer at a time.
	err = inParallel(ctx, l.Consumers(), func(ctx context.Context, i int) error {
		stream := i % l.Streams
		_, err := loaded.client(stream).CreateOrUpdateConsumer(ctx, loadStream(stream),
			jetstream.ConsumerConfig{Durable: loadConsumer(i / l.Streams), MemoryStorage: l.MemoryConsumers})
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("creating consumers: %w", err)
	}
	return loaded, lab.WaitSettled()
}

func (l *Loaded) client(stream int) jetstream.JetStream { return l.clients[stream%l.Accounts] }

func inParallel(ctx context.Context, n int, do func(ctx context.Context, i int) error) error {
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(loadRequests)
	for i := 0; i < n && running.Err() == nil; i++ {
		group.Go(func() error { return do(running, i) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return ctx.Err()
}
