package source

import (
	"net"

	"github.com/go-kit/log"

	"github.com/jetstream-exporter/jetstream-exporter/collector/config"
)

// New returns the source that cfg describes. It never fails or blocks:
// a bad URL or a dead server is an error from Targets or Read.
func New(cfg config.Source, logger log.Logger) Source {
	if cfg.NATS != nil {
		return newNATS(*cfg.NATS, logger)
	}
	return newMonitor(*cfg.Monitor, net.DefaultResolver.LookupNetIP)
}
