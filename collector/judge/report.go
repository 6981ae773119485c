package judge

import (
	"cmp"
	"slices"

	"github.com/jetstream-exporter/jetstream-exporter/collector/config"
	"github.com/jetstream-exporter/jetstream-exporter/collector/invariant"
	"github.com/jetstream-exporter/jetstream-exporter/collector/report"
)

// serverCounts sums up one server's streams.
type serverCounts struct {
	streamLeaders, consumerLeaders, unboundedMemoryStreams int
	memoryPromised                                         uint64
}

// countOnServers adds a stream to the counts of the servers that hold it.
func (s *stream) countOnServers() {
	if s.leader != nil {
		s.leader.server.counts.streamLeaders++
	}
	for _, read := range s.consumers.reads {
		read.server.counts.consumerLeaders += read.leaders
	}
	for i := 0; s.config != nil && s.config.Memory && i < len(s.copies); i++ {
		counts := &s.copies[i].server.counts
		if counts.memoryPromised += s.config.MaxBytes; s.config.MaxBytes == 0 {
			counts.unboundedMemoryStreams++
		}
	}
}

func (j *Judge) reportStream(s *stream, subject *invariant.Stream) {
	best := s.best()
	if best == nil || s.config == nil {
		return
	}
	row := report.Stream{
		System: s.key.System, Account: s.key.Account, Name: s.key.Name,
		Treatment: s.treatment, Config: s.config,
		Created: best.Created, Now: best.server.latest().Server.Now, State: best.State,
		Consumers: s.consumers.rows, ConsumersNow: s.consumers.clock,
		ConsumerCount: s.consumers.count, Ephemerals: s.consumers.ephemerals,
	}
	if s.leader != nil {
		row.Leader, row.Links = s.leader.name(), s.leader.Links
	}
	if len(subject.Replicas) > 1 || s.config.Replicas > 1 {
		row.Replicas = make([]report.Replica, len(subject.Replicas))
		for i, r := range subject.Replicas {
			row.Replicas[i] = report.Replica{Server: r.Server, Peer: r.Peer}
			if r.Stream != nil {
				row.Replicas[i].State = new(r.State)
			}
		}
		slices.SortFunc(row.Replicas, func(a, b report.Replica) int { return cmp.Compare(a.Server, b.Server) })
	}
	out := j.outcome.Report
	if out.Streams == nil {
		out.Streams = make([]report.Stream, 0, len(j.streams))
	}
	out.Streams = append(out.Streams, row)
}

func (j *Judge) fillReport(strangers []stranger) {
	out := j.outcome.Report
	out.Findings, out.Ended = j.ledger.Findings.Latched(), j.ledger.Findings.Ended()
	for i, check := range invariant.Catalogue {
		counts := j.tally[i]
		if j.Brief && check.NeedsHistory {
			counts[invariant.Unknown], counts[invariant.Holds] = counts[invariant.Unknown]+counts[invariant.Holds], 0
		}
		out.Tallies = append(out.Tallies, report.Tally{
			Invariant: check, Violations: j.ledger.Findings.Count(check.ID),
			Objects: [3]int{int(counts[0]), int(counts[1]), int(counts[2])},
		})
	}
	out.Accounts, out.Advisories = j.reportAccounts(), j.reportAdvisories()
	if !j.Config.Shard.OwnsServers() {
		return
	}

	for _, sys := range j.systems {
		out.Systems = append(out.Systems, report.System{Name: sys.name, Meta: sys.meta, MetaLed: sys.led, Unwatched: j.unwatched(sys)})
	}
	slices.SortFunc(out.Systems, func(a, b report.System) int { return cmp.Compare(a.Name, b.Name) })
	for _, s := range j.servers {
		if s.latest() != nil || !j.retiredByConfig(s) && !j.unconfigured(s) {
			out.Servers = append(out.Servers, s.report())
		}
	}
	for _, stranger := range strangers {
		out.Servers = append(out.Servers, report.Server{System: stranger.System, Name: stranger.Address, Address: stranger.Address, Error: stranger.Error})
	}
	slices.SortStableFunc(out.Servers, func(a, b report.Server) int {
		return cmp.Or(cmp.Compare(a.System, b.System), cmp.Compare(a.Name, b.Name))
	})
	out.Servers = slices.CompactFunc(out.Servers, func(a, b report.Server) bool { return a.System == b.System && a.Name == b.Name })
}

func (s *server) report() report.Server {
	row := report.Server{
		System: s.System, Name: s.Name, Restarts: s.restarts, Error: "no source lists this server any more",
		StreamLeaders: s.counts.streamLeaders, ConsumerLeaders: s.counts.consumerLeaders,
		MemoryPromised: s.counts.memoryPromised, UnboundedMemoryStreams: s.counts.unboundedMemoryStreams,
	}
	if len(s.Routes) > 0 {
		row.Address = s.Routes[0].Address
	}
	if s.reading != nil {
		row.Error = s.reading.Error
	}
	if snap := s.latest(); snap != nil {
		withoutAccounts := *snap
		withoutAccounts.Accounts = nil
		row.Snapshot, row.Address = &withoutAccounts, s.reading.Address
	}
	return row
}

// reportAccounts lists each account once. Every server knows an account's usage of the whole system.
func (j *Judge) reportAccounts() []report.Account {
	type key struct{ system, id string }
	var accounts []report.Account
	places := map[key]int{}
	for _, s := range j.servers {
		if s.latest() == nil {
			continue
		}
		for _, account := range s.latest().Accounts {
			account.Streams, account.Silent = nil, nil
			if i, known := places[key{s.System, account.ID}]; known {
				// A plain account sees more of its own limits, and the meta leader has the freshest usage.
				if i >= 0 && (s.AccountView || s.inMeta() && s.leadsMeta() && accounts[i].MaxStreams == 0 && accounts[i].Tiers == nil) {
					accounts[i].Account = account
				}
				continue
			}
			places[key{s.System, account.ID}] = -1
			object := config.Object{System: s.System, AccountID: account.ID, AccountName: account.Name}
			if j.Config.Shard.Owns(account.ID) && !j.Config.Objects.Treat(object).Excluded {
				places[key{s.System, account.ID}] = len(accounts)
				accounts = append(accounts, report.Account{System: s.System, Account: account})
			}
		}
	}
	for i := range j.outcome.Report.Streams {
		stream := &j.outcome.Report.Streams[i]
		if at, known := places[key{stream.System, stream.Account}]; known && at >= 0 {
			accounts[at].StreamCount++
			accounts[at].ConsumerCount += stream.ConsumerCount
			accounts[at].ReplicaCount += max(stream.Config.Replicas, 1)
		}
	}
	slices.SortFunc(accounts, func(a, b report.Account) int { return cmp.Or(cmp.Compare(a.System, b.System), cmp.Compare(a.ID, b.ID)) })
	return accounts
}
