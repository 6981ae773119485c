package main

import (
	"context"
	"log/slog"
	"os"

	"github.com/alecthomas/kingpin/v2"
	"github.com/go-kit/log"
	"github.com/go-kit/log/level"
)

type logFlags struct {
	level, format *string
}

func addLogFlags(app *kingpin.Application) logFlags {
	return logFlags{
		level:  app.Flag("log.level", "The least severe lines to log: debug, info, warn or error.").Default("info").Enum("debug", "info", "warn", "error"),
		format: app.Flag("log.format", "The format of log lines: logfmt or json.").Default("logfmt").Enum("logfmt", "json"),
	}
}

func (f logFlags) logger() log.Logger {
	newLogger := log.NewLogfmtLogger
	if *f.format == "json" {
		newLogger = log.NewJSONLogger
	}
	logger := log.With(newLogger(log.NewSyncWriter(os.Stderr)), "ts", log.DefaultTimestampUTC)
	return level.NewFilter(logger, level.Allow(level.ParseDefault(*f.level, level.InfoValue())))
}

// slogBridge sends exporter-toolkit's lines to the one logger.
type slogBridge struct {
	logger log.Logger
}

func (b slogBridge) Enabled(context.Context, slog.Level) bool { return true }

func (b slogBridge) Handle(_ context.Context, record slog.Record) error {
	line := log.With(b.logger, level.Key(), level.ParseDefault(record.Level.String(), level.InfoValue()), "msg", record.Message)
	for attr := range record.Attrs {
		line = log.With(line, attr.Key, attr.Value.String())
	}
	return line.Log()
}

func (b slogBridge) WithAttrs(attrs []slog.Attr) slog.Handler {
	for _, attr := range attrs {
		b.logger = log.With(b.logger, attr.Key, attr.Value.String())
	}
	return b
}

func (b slogBridge) WithGroup(string) slog.Handler { return b }
