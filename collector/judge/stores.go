package judge

import (
	"cmp"
	"slices"
	"time"

	"github.com/jetstream-exporter/jetstream-exporter/collector/probe"
	"github.com/jetstream-exporter/jetstream-exporter/collector/report"
	"github.com/jetstream-exporter/jetstream-exporter/collector/snapshot"
)

// electionWithin is how long a meta group may take to show that it removed a server, its leader perhaps.
const electionWithin = 20 * time.Second

// judgeStores joins what the probes find with what the servers admit.
func (j *Judge) judgeStores(strangers []stranger) {
	var sites []probe.Site
	var servers []*server
	for _, s := range j.servers {
		if !j.unconfigured(s) && (!s.AccountView || len(j.Config.Stores.Paths) > 0 && len(j.servers) == 1) {
			sites = append(sites, probe.Site{System: s.System, Server: s.Name, Local: s.reading != nil && s.reading.Local, Snapshot: s.latest()})
			servers = append(servers, s)
		}
	}
	for _, stranger := range strangers {
		sites = append(sites, probe.Site{System: stranger.System, Server: stranger.Address})
	}
	if !j.Config.Shard.OwnsServers() && !j.Config.Stores.ProbeOnly {
		for _, s := range servers {
			s.storeError = len(j.admitted(s)) > 0
		}
		return
	}

	out := j.outcome.Report
	for i, store := range j.Probe(j.Config, sites) {
		hasStore := store.Path != "" || i >= len(sites)
		if i < len(servers) {
			s := servers[i]
			for reason, words := range j.admitted(s) {
				if store.Errors == nil {
					store.Errors = map[report.StoreReason]string{}
				}
				store.Errors[reason] = words
			}
			s.storeError = len(store.Errors) > 0
			hasStore = hasStore || s.storeError || s.latest() != nil && !s.latest().JetStream.Disabled
		}
		if hasStore {
			out.Stores = append(out.Stores, store)
		}
	}
	// A plain account cannot see any store, and that is a blind spot too.
	for _, s := range j.servers {
		if s.AccountView && s.latest() != nil && !slices.Contains(servers, s) && !slices.ContainsFunc(servers, func(direct *server) bool { return direct.system == s.system }) {
			out.Stores = append(out.Stores, report.Store{System: s.System, Server: s.Name, BlindSpot: "a plain account cannot see the servers' stores"})
		}
	}
	slices.SortFunc(out.Stores, func(a, b report.Store) int {
		return cmp.Or(cmp.Compare(a.System, b.System), cmp.Compare(a.Server, b.Server))
	})
	out.Stores = slices.CompactFunc(out.Stores, func(a, b report.Store) bool { return a.System == b.System && a.Server == b.Server })
}

// admitted returns the store errors that a server owns up to.
func (j *Judge) admitted(s *server) map[report.StoreReason]string {
	snap := s.latest()
	if snap != nil && snap.Health.State == snapshot.HealthWriteError && !snap.JetStream.Disabled {
		s.disabledSince = time.Time{}
		return map[report.StoreReason]string{report.WriteError: snap.Health.Error}
	}
	// A server without JetStream is healthy, and one that boots, stops or drains is not ready.
	if snap == nil || !snap.JetStream.Disabled || snap.Health.State != snapshot.HealthFailing || s.system.removed(s.Name) {
		s.disabledSince = time.Time{}
		return nil
	}
	if s.disabledSince.IsZero() {
		s.disabledSince = snap.Ended
	}
	// Removing a server from the meta group also shuts its JetStream down.
	wait := 2 * rereadFor
	if s.Clustered && (!s.system.led || !hasPeer(s.system.meta.Peers, s.Name)) {
		wait = electionWithin
	}
	if snap.Began.Sub(s.disabledSince) < wait {
		j.want(s, Want{Streams: true, Waiting: true})
		return nil
	}
	return map[report.StoreReason]string{report.JetStreamDisabled: snap.Health.Error}
}
