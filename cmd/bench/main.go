// Command bench builds a load on real servers and measures what it costs to watch:
// with this exporter at default settings, and with the other exporters found on PATH.
// It reads /proc, so it runs on Linux.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"github.com/alecthomas/kingpin/v2"

	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab"
	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab/blackbox"
)

// shape is how a number of consumers is laid out.
type shape struct {
	consumers, perStream, replicas int
	accountPerStream               bool
	// churn is ephemeral consumers created a second.
	churn int
}

var shapes = map[string]shape{
	"plain":    {consumers: 10_000, perStream: 100, replicas: 1},
	"tiny":     {consumers: 10, perStream: 5, replicas: 1},
	"streams":  {consumers: 20_000, perStream: 1, replicas: 1},
	"accounts": {consumers: 5_000, perStream: 1, replicas: 1, accountPerStream: true},
	"r3":       {consumers: 1_000, perStream: 100, replicas: 3},
	"churn":    {consumers: 10_000, perStream: 100, replicas: 1, churn: 100},
}

func (s shape) load() natslab.Load {
	perStream := min(s.perStream, s.consumers)
	load := natslab.Load{Accounts: 1, Streams: s.consumers / perStream, ConsumersPerStream: perStream, Replicas: s.replicas}
	if s.accountPerStream {
		load.Accounts = load.Streams
	}
	return load
}

// plan is what the flags ask for.
type plan struct {
	shape
	version          string
	sources, traffic []string
	busyShare        float64
	cycles           int
	cycle            time.Duration
	peers, latency   bool
	profile          bool
	memoryConsumers  bool
	// flags are added to our exporter's.
	flags []string
}

func parse(args []string) (plan, error) {
	var p plan
	app := kingpin.New("bench", "Measure this exporter, and prometheus-nats-exporter and nats-surveyor if they are on PATH, on real servers.")
	name := app.Flag("shape", "plain: 10,000 consumers, 100 a stream. tiny: 10. streams: 20,000 streams of one. accounts: 5,000 accounts of one. "+
		"r3: 1,000 on three servers. churn: plain, and 100 new ephemerals a second.").Default("plain").Enum(slices.Sorted(maps.Keys(shapes))...)
	consumers := app.Flag("consumers", "Durable consumers, instead of the shape's own number.").Uint32()
	app.Flag("source", "How our exporter reads: monitor, system or account. Repeatable.").Default(string(blackbox.Monitor)).
		EnumsVar(&p.sources, string(blackbox.Monitor), string(blackbox.SystemAccount), string(blackbox.PlainAccount))
	app.Flag("traffic", "idle: no consumer was ever used. busy: they deliver and acknowledge in every cycle. Repeatable.").Default("idle", "busy").
		EnumsVar(&p.traffic, "idle", "busy")
	app.Flag("busy-share", "Share of the streams whose consumers work when busy.").Default("1").Float64Var(&p.busyShare)
	app.Flag("memory-consumers", "Keep consumer state in memory. The load builds faster, and the servers can keep more of it busy.").BoolVar(&p.memoryConsumers)
	app.Flag("cycles", "Cycles to measure, each with one scrape.").Default("4").IntVar(&p.cycles)
	app.Flag("cycle", "Length of a cycle, and our exporter's poll interval.").Default("15s").DurationVar(&p.cycle)
	app.Flag("peers", "Measure the other exporters.").Default("true").BoolVar(&p.peers)
	app.Flag("latency", "Also time 200 publishes a second. They blur the server's CPU.").BoolVar(&p.latency)
	app.Flag("profile", "Take the servers' CPU from their own profiles, and count only what goes to monitoring. "+
		"Use it for a large busy load, whose traffic drowns the difference.").BoolVar(&p.profile)
	app.Flag("server-version", "nats-server version, instead of the one in go.mod.").StringVar(&p.version)
	app.Arg("flags", "More flags for our exporter, after --.").StringsVar(&p.flags)
	if _, err := app.Parse(args); err != nil {
		return p, err
	}
	p.shape = shapes[*name]
	if *consumers > 0 {
		p.consumers = int(*consumers)
	}
	if p.cycles < 1 || p.cycle <= 0 || p.busyShare <= 0 || p.busyShare > 1 {
		return p, errors.New("--cycles and --cycle must be above 0, and --busy-share above 0 and at most 1")
	}
	if p.profile && p.cycle > longestProfile {
		return p, fmt.Errorf("--profile needs a --cycle of at most %s", longestProfile)
	}
	return p, nil
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	kingpin.FatalIfError(run(ctx, os.Args[1:], os.Stdout), "")
}

// progress goes to standard error, so that standard output is Markdown alone.
func progress(format string, args ...any) {
	fmt.Fprintf(os.Stderr, time.Now().Format(time.TimeOnly)+" "+format+"\n", args...)
}

func run(ctx context.Context, args []string, out io.Writer) (err error) {
	p, err := parse(args)
	if err != nil {
		return err
	}
	binary, err := blackbox.Binary()
	if err != nil {
		return err
	}
	load := p.load()
	load.MemoryConsumers = p.memoryConsumers
	options := load.Options()
	options.Version = p.version
	lab, err := natslab.Start(options)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, lab.Close()) }()

	progress("building %d consumers on %d streams", load.Consumers(), load.Streams)
	b := &bench{plan: p, lab: lab, binary: binary}
	if b.loaded, err = load.Build(ctx, lab); err != nil {
		return err
	}
	var failures error
	// Idle comes first, while no consumer has been used.
	for _, traffic := range []string{"idle", "busy"} {
		if !slices.Contains(p.traffic, traffic) {
			continue
		}
		r, err := b.round(ctx, traffic == "busy")
		if err != nil {
			return err
		}
		if _, err := io.WriteString(out, b.markdown(r)); err != nil {
			return err
		}
		// A peer that cannot cope is a result. Our exporter not coping is a failure.
		for _, result := range r.results {
			if err := result.failure(); err != nil && result.ours() {
				failures = errors.Join(failures, fmt.Errorf("%s: %w", result.name, err))
			}
		}
	}
	return failures
}
