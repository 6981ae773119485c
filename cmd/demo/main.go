// Command demo starts a real three-server cluster and the real exporter, makes
// the cluster lose data, and shows what each of them has to say about it.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/alecthomas/kingpin/v2"

	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab"
)

func main() {
	app := kingpin.New("demo", "Make a real NATS cluster lose data while the exporter watches. Run it from the repository.")
	once := app.Flag("once", "Exit after the faults instead of staying up to be scraped.").Bool()
	listen := app.Flag("listen", "The exporter's address. The default is "+usualAddr+", or a free port if that is taken.").PlaceHolder("HOST:PORT").String()
	version := app.Flag("nats-version", "The version of nats-server, such as 2.10.22. The default is the one in go.mod.").PlaceHolder("VERSION").String()
	app.HelpFlag.Short('h')
	kingpin.MustParse(app.Parse(os.Args[1:]))

	d := demo{once: *once, listen: *listen, version: *version, canMount: natslab.EnterNamespace() == nil}
	// Signals stay caught to the end, so that a second Ctrl-C does not cut the clean-up short.
	ctx, _ := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
	err := d.run(ctx)
	if ctx.Err() != nil {
		err = nil // whatever was interrupted
	}
	app.FatalIfError(d.close(), "cleaning up")
	app.FatalIfError(err, "")
	fmt.Println("\nStopped the servers and the exporter, and removed their files.")
}
