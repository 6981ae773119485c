package judge

import (
	"slices"

	"github.com/jetstream-exporter/jetstream-exporter/collector/ledger"
)

// retiredTarget reports whether the configuration retires a target, by its address or by its server's name.
func (j *Judge) retiredTarget(route ledger.Route) bool {
	return slices.Contains(j.Config.Retired, route.Address) || slices.ContainsFunc(j.servers, func(s *server) bool {
		return slices.Contains(s.Routes, route) && slices.Contains(j.Config.Retired, s.Name)
	})
}

// retiredByConfig is retiredTarget for a known server.
func (j *Judge) retiredByConfig(s *server) bool {
	return slices.Contains(j.Config.Retired, s.Name) || slices.ContainsFunc(s.Routes, j.retiredTarget)
}

// retired reports whether a server that does not answer is no longer missed.
func (j *Judge) retired(s *server) bool {
	switch {
	case s.latest() != nil:
		return false
	case j.unconfigured(s):
		// It may turn up under a new address, and its history should still be there.
		return j.Now.Sub(later(s.answered, j.started)) > 3*j.Config.Timeout
	case slices.ContainsFunc(s.Routes, j.listed):
		return false
	case j.retiredByConfig(s):
		return true
	case s.system != nil && s.Clustered && !s.AccountView && s.system.removed(s.Name):
		return true
	}
	return j.Now.Sub(later(s.answered, j.started)) > j.Config.RetireAfter
}
