// Command exporter watches NATS JetStream for lost data and serves what it finds to Prometheus.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"regexp"
	"slices"
	"syscall"

	"github.com/alecthomas/kingpin/v2"
	"github.com/prometheus/common/version"

	"github.com/jetstream-exporter/jetstream-exporter/collector/config"
)

// exitUnknown is for bad usage too: to a caller of `check`, 1 and 2 are findings.
const exitUnknown = 3

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	code, err := run(ctx, os.Args[1:])
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "jetstream-exporter:", err)
	}
	os.Exit(code)
}

func run(ctx context.Context, args []string) (exitCode int, err error) {
	version.Version = cmp.Or(version.Version, "0.1.0")
	app := kingpin.New("jetstream-exporter", "Tells Prometheus when NATS JetStream has lost or is skipping data.")
	app.Version(version.Print(app.Name)).UsageWriter(os.Stdout).HelpFlag.Short('h')
	flags, logging := config.AddFlags(app), addLogFlags(app)

	app.Command("serve", "Watch NATS and serve metrics, the status page and runbooks.").Default()
	service := addServiceFlags(app)

	look := app.Command("check", "Look once and print what is wrong. Exits 0 if healthy, 1 for a warning, 2 if critical, 3 if a source cannot be read.")
	asJSON := look.Flag("json", "Print the report as JSON.").Bool()
	saved := look.Arg("file", "Saved /jsz replies to judge instead of live servers, one for each server.").Strings()

	validate := app.Command("check-config", "Validate a config file.")
	file := validate.Arg("file", "The file to validate.").Required().String()

	command, err := app.Parse(args)
	if err != nil && urlSign.MatchString(err.Error()) || slices.ContainsFunc(*saved, urlSign.MatchString) {
		// Any other message would quote the URL, password and all.
		return exitUnknown, errors.New("a URL needs a flag: put --nats.monitor-url or --nats.url before each")
	}
	if err != nil {
		return exitUnknown, fmt.Errorf("%w; try --help", err)
	}
	switch command {
	case look.FullCommand():
		return checkOnce(ctx, flags, *saved, *asJSON)
	case validate.FullCommand():
		err = checkConfig(*file)
	default:
		err = service.serve(ctx, flags, logging.logger())
	}
	if err != nil {
		return 1, err
	}
	return 0, nil
}

// urlSign is a scheme, or user:password@ without one.
var urlSign = regexp.MustCompile(`://|:[^/\\]*@`)
