package config

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/alecthomas/kingpin/v2"
)

// DefaultMonitorURL is read when neither a flag nor the file gives a source.
const DefaultMonitorURL = "http://127.0.0.1:8222"

func defaults() *Config {
	return &Config{
		Stores:       Stores{Auto: true},
		PollInterval: 15 * time.Second,
		Timeout:      10 * time.Second,
		KeepLosses:   time.Hour,
		RetireAfter:  24 * time.Hour,
		Series:       Series{Max: 50_000_000},
	}
}

// Flags is the command line, kept so that the configuration can be loaded again.
type Flags struct {
	file string

	system                string
	monitorURLs, natsURLs []string
	monitor               Monitor
	nats                  NATS

	stores     []string
	probeOnly  bool
	shardIndex string
	shardCount int

	// overrides each put one flag, if it was given, in place of the file's value.
	overrides []func(*Config)
}

// AddFlags declares the flags on the application, so that every command shares them.
func AddFlags(app *kingpin.Application) *Flags {
	f := &Flags{}
	app.Flag("config.file", "YAML file for what flags cannot say. SIGHUP reads it again.").PlaceHolder("FILE").StringVar(&f.file)
	f.addMonitorFlags(app)
	f.addNATSFlags(app)
	app.Flag("nats.system", "Value of the system label for the sources given by flag. By default it is derived from the servers.").PlaceHolder("NAME").StringVar(&f.system)
	override(f, app.Flag("nats.timeout", "Longest wait for one read of a server, or one store probe."),
		(*kingpin.FlagClause).Duration, func(c *Config) *time.Duration { return &c.Timeout })

	app.Flag("store.dir", "Store to probe for writability: auto (the default), off, or [SERVER=]PATH. Repeatable.").PlaceHolder("auto").StringsVar(&f.stores)
	app.Flag("store.probe-only", "Export nothing but the store probe, as a sidecar of one server.").BoolVar(&f.probeOnly)
	override(f, app.Flag("poll.interval", "How often consumers are read. Streams, health and stores are read every 2s, or at this interval if it is shorter."),
		(*kingpin.FlagClause).Duration, func(c *Config) *time.Duration { return &c.PollInterval })
	override(f, app.Flag("findings.keep", "How long a loss-class finding stays after its condition ends."),
		(*kingpin.FlagClause).Duration, func(c *Config) *time.Duration { return &c.KeepLosses })

	override(f, app.Flag("metrics.ephemerals", "Give ephemeral consumers series of their own."),
		(*kingpin.FlagClause).Bool, func(c *Config) *bool { return &c.Series.Ephemerals })
	override(f, app.Flag("metrics.consumer-detail", "Export the consumer families that are off by default."),
		(*kingpin.FlagClause).Bool, func(c *Config) *bool { return &c.Series.ConsumerDetail })
	override(f, app.Flag("metrics.max-series", "Cap on the stream and consumer series of one scrape. Checks still cover everything."),
		(*kingpin.FlagClause).Int, func(c *Config) *int { return &c.Series.Max })

	app.Flag("shard.index", "This shard, from 0: a number, or a StatefulSet pod name that ends in its ordinal.").Default("0").StringVar(&f.shardIndex)
	app.Flag("shard.count", "How many exporters share the accounts.").Default("1").IntVar(&f.shardCount)
	return f
}

// override declares a flag that the file can set too.
func override[T time.Duration | int | bool](f *Flags, flag *kingpin.FlagClause, bind func(*kingpin.FlagClause) *T, field func(*Config) *T) {
	var given bool
	value := bind(flag.IsSetByUser(&given).Default(fmt.Sprint(*field(defaults()))))
	f.overrides = append(f.overrides, func(c *Config) {
		if given {
			*field(c) = *value
		}
	})
}

func (f *Flags) addMonitorFlags(app *kingpin.Application) {
	m := &f.monitor
	app.Flag("nats.monitor-url", "Monitoring port of a server; dns+http://NAME:PORT reads every address of a name. Repeatable. The default applies only if no source is given.").
		PlaceHolder(DefaultMonitorURL).StringsVar(&f.monitorURLs)
	app.Flag("nats.monitor-user", "Basic auth user for the monitoring ports.").PlaceHolder("USER").StringVar(&m.User)
	addSecretFlags(app, "nats.monitor-password", "Basic auth password for the monitoring ports", envMonitorPassword, &m.Password)
	addTLSFlags(app, "nats.monitor-tls", "the monitoring ports", &m.TLS)
}

func (f *Flags) addNATSFlags(app *kingpin.Application) {
	n := &f.nats
	app.Flag("nats.url", "Read through NATS, as a user of the system account or of a plain one. Separate the servers of one system with commas. Repeatable.").
		PlaceHolder("URL").StringsVar(&f.natsURLs)
	app.Flag("nats.context", "Context of the nats CLI: its name, or the path of its file. Other flags override it.").PlaceHolder("NAME").StringVar(&n.Context)
	app.Flag("nats.user", "NATS user ($"+envUser+").").PlaceHolder("USER").StringVar(&n.User)
	addSecretFlags(app, "nats.password", "NATS password", envPassword, &n.Password)
	addSecretFlags(app, "nats.token", "NATS token", envToken, &n.Token)
	app.Flag("nats.nkey", "File with an NKey seed.").PlaceHolder("FILE").StringVar(&n.NKeyFile)
	app.Flag("nats.creds", "Credentials file, for operator mode.").PlaceHolder("FILE").StringVar(&n.CredsFile)
	addTLSFlags(app, "nats.tls", "NATS", &n.TLS)
	app.Flag("nats.tls-first", "Shake hands before the server's INFO, for servers with handshake_first.").BoolVar(&n.TLSFirst)
	app.Flag("nats.inbox-prefix", "Prefix of reply subjects, for a user who may not subscribe to _INBOX.").PlaceHolder("SUBJECT").StringVar(&n.InboxPrefix)
	app.Flag("nats.domain", "JetStream domain of a plain account.").PlaceHolder("DOMAIN").StringVar(&n.Domain)
	app.Flag("nats.api-prefix", "Prefix under which a plain account imports the JetStream API.").PlaceHolder("SUBJECT").StringVar(&n.APIPrefix)
	app.Flag("nats.account", "Value of the account label for a plain account, if the server does not tell.").PlaceHolder("NAME").StringVar(&n.Account)
}

// The first three are the nats CLI's own. A flag wins over its variable.
const (
	envUser            = "NATS_USER"
	envPassword        = "NATS_PASSWORD"
	envToken           = "NATS_TOKEN"
	envMonitorPassword = "NATS_MONITOR_PASSWORD"
)

func addSecretFlags(app *kingpin.Application, name, what, env string, secret *Secret) {
	app.Flag(name, what+" ($"+env+"). A flag shows in the process list: prefer the variable or the file.").PlaceHolder("SECRET").StringVar(&secret.Value)
	app.Flag(name+"-file", what+", from a file that may be rotated.").PlaceHolder("FILE").StringVar(&secret.File)
}

func addTLSFlags(app *kingpin.Application, prefix, peer string, tls *TLS) {
	app.Flag(prefix+"-ca", "CA certificates to verify "+peer+" with.").PlaceHolder("FILE").StringVar(&tls.CAFile)
	app.Flag(prefix+"-cert", "Client certificate for "+peer+".").PlaceHolder("FILE").StringVar(&tls.CertFile)
	app.Flag(prefix+"-key", "Key of the client certificate for "+peer+".").PlaceHolder("FILE").StringVar(&tls.KeyFile)
	app.Flag(prefix+"-server-name", "Name to expect in the certificate of "+peer+", if not the URL's host.").PlaceHolder("NAME").StringVar(&tls.ServerName)
}

// Load reads the file, if there is one, and lays the flags over it: a flag that was given
// wins over the file's key, and the sources of both add up. It can be called again to reload.
func (f *Flags) Load() (c *Config, err error) {
	c = defaults()
	if f.file != "" {
		if err := readFile(f.file, c); err != nil {
			return nil, err
		}
	}
	for _, apply := range f.overrides {
		apply(c)
	}
	if err := checkRanges(c); err != nil {
		return nil, err
	}

	sources, err := f.sources(len(c.Sources) > 0)
	if err != nil {
		return nil, err
	}
	c.Sources = append(sources, c.Sources...)

	if len(f.stores) > 0 {
		if c.Stores, err = parseStores(f.stores); err != nil {
			return nil, fmt.Errorf("--store.dir: %w", err)
		}
	}
	if c.Stores.ProbeOnly = f.probeOnly; f.probeOnly && !c.Stores.Auto && len(c.Stores.Paths) == 0 {
		return nil, errors.New("--store.probe-only has nothing to do while the probe is off")
	}

	if c.Shard, err = parseShard(f.shardIndex, f.shardCount); err != nil {
		return nil, err
	}
	return c, nil
}

// LoadFile loads a file as if it were the only flag.
func LoadFile(path string) (*Config, error) {
	return (&Flags{file: path, shardIndex: "0", shardCount: 1}).Load()
}

// shortestPeriod is the least interval or timeout. Anything shorter is a slip of the unit.
const shortestPeriod = 10 * time.Millisecond

// checkRanges can fail for flags only: the file's values were checked where their line is known.
func checkRanges(c *Config) error {
	switch {
	case c.PollInterval < shortestPeriod:
		return fmt.Errorf("--poll.interval must be at least %v", shortestPeriod)
	case c.Timeout < shortestPeriod:
		return fmt.Errorf("--nats.timeout must be at least %v", shortestPeriod)
	case c.KeepLosses < 0:
		return errors.New("--findings.keep must not be negative")
	case c.Series.Max < 1:
		return errors.New("--metrics.max-series must be at least 1")
	}
	return nil
}

func (f *Flags) sources(fileHasSome bool) (sources []Source, err error) {
	monitorURLs, natsURLs := f.monitorURLs, f.natsURLs
	if len(natsURLs) == 0 && f.nats.Context != "" {
		natsURLs = []string{""}
	}
	if len(monitorURLs)+len(natsURLs) == 0 && !fileHasSome {
		monitorURLs = []string{DefaultMonitorURL}
	}
	switch {
	case slices.Contains(f.monitorURLs, ""):
		return nil, errors.New("--nats.monitor-url is empty")
	case slices.Contains(f.natsURLs, ""):
		return nil, errors.New("--nats.url is empty")
	case len(natsURLs) == 0 && f.nats != NATS{}:
		return nil, errors.New("flags for a NATS connection need --nats.url or --nats.context; they do not apply to monitoring ports or to the file's sources")
	case len(monitorURLs) == 0 && f.monitor != Monitor{}:
		return nil, errors.New("the --nats.monitor-* flags need --nats.monitor-url; they do not apply to the file's sources")
	case len(monitorURLs)+len(natsURLs) == 0 && f.system != "":
		return nil, errors.New("--nats.system names the sources given by flag, and there are none; set system in the file instead")
	}
	if err := f.monitor.validate(); err != nil {
		return nil, fmt.Errorf("--nats.monitor-* flags: %w", err)
	}
	if err := f.nats.Validate(); err != nil {
		return nil, fmt.Errorf("--nats.* flags: %w", err)
	}

	monitor := f.monitor
	monitor.Password = monitor.Password.orEnv(envMonitorPassword)
	sources = monitor.at(f.system, monitorURLs)
	for _, url := range natsURLs {
		nats := f.nats
		nats.URL = url
		nats.User = cmp.Or(nats.User, os.Getenv(envUser))
		nats.Password = nats.Password.orEnv(envPassword)
		nats.Token = nats.Token.orEnv(envToken)
		sources = append(sources, Source{System: f.system, NATS: &nats})
	}
	return sources, nil
}

func parseShard(index string, count int) (Shard, error) {
	if count < 1 {
		return Shard{}, errors.New("--shard.count must be at least 1")
	}
	ordinal := index
	if dash := strings.LastIndexByte(index, '-'); dash > 0 {
		ordinal = index[dash+1:]
	}
	n, err := strconv.Atoi(ordinal)
	if err != nil {
		return Shard{}, fmt.Errorf("--shard.index: %q is neither a number nor a name that ends in one, such as exporter-2", index)
	}
	if n < 0 || n >= count {
		return Shard{}, fmt.Errorf("--shard.index is %d, but --shard.count=%d allows 0 to %d", n, count, count-1)
	}
	return Shard{Index: n, Count: count}, nil
}
