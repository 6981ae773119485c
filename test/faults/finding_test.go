package faults

import (
	"maps"
	"slices"
	"time"

	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab"
	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab/blackbox"
	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab/fault"
)

const storeErrorMetric = "nats_jetstream_store_error"

const system, plain = blackbox.SystemAccount, blackbox.PlainAccount

// finding is a series that must turn 1.
type finding struct {
	// check names it in the track record.
	check  string
	metric string
	labels blackbox.Labels
	// blamesVictim wants the damaged server in the server label.
	blamesVictim bool
	within       promise
	// from and until limit it to some versions: from is the first, until the first without it.
	from, until string
	// blind are the sources that cannot see it.
	blind []blackbox.Source
	// weaker, if set, is all that a plain account is sure to find.
	weaker *finding
}

// promise is how long a finding may take, with a poll every 250 ms and at default settings.
type promise struct{ fast, defaults time.Duration }

var (
	streamLevel   = promise{10 * time.Second, 5 * time.Second}
	consumerLevel = promise{10 * time.Second, 20 * time.Second}
	// A condition counts after a hold of at most 20 polls.
	afterHold = promise{10*time.Second + 20*250*time.Millisecond, 10*time.Second + 20*15*time.Second}
	// A replica that has more than the others gets ten seconds to catch up with a removal, and a stream that may be on its way eight.
	afterGrace = promise{20 * time.Second, 20 * time.Second}
	// With acknowledgements, which reach each replica on their own, it gets the longer of that and a hold.
	afterGraceAndHold = promise{afterGrace.fast, afterHold.defaults}
	// A hang shows only when a request or a probe times out.
	afterTimeout = promise{20 * time.Second, 20 * time.Second}
)

func (p promise) limit() time.Duration {
	if *defaultsFlag {
		return p.defaults
	}
	return p.fast
}

func violation(invariant, stream, consumer string, within promise) finding {
	account := natslab.AppAccount
	if stream == "" {
		account = ""
	}
	return finding{check: invariant, metric: blackbox.Violation, within: within, labels: blackbox.Labels{
		"invariant": invariant, "account": account, "stream": stream, "consumer": consumer, "server": "",
	}}
}

func storeError(reason string, within promise) finding {
	f := finding{check: "store_error: " + reason, metric: storeErrorMetric, labels: blackbox.Labels{"reason": reason}, within: within}
	return f.onVictim().hiddenFrom(plain)
}

var (
	streamReset       = violation("stream_reset", fault.Stream, "", streamLevel)
	streamRewound     = violation("stream_rewound", fault.Stream, "", streamLevel)
	streamVanished    = violation("stream_vanished", fault.Stream, "", streamLevel)
	messagesVanished  = violation("messages_vanished", fault.Stream, "", streamLevel)
	replicaDiverged   = violation("replica_diverged", fault.Stream, "", streamLevel).onVictim().hiddenFrom(plain)
	originReset       = violation("origin_reset", fault.Copy, "", streamLevel)
	consumerAhead     = violation("consumer_ahead", fault.Stream, fault.Consumer, consumerLevel)
	consumerVanished  = violation("consumer_vanished", fault.Stream, fault.Consumer, afterHold)
	unreadEvicted     = violation("unread_evicted", fault.Stream, fault.Consumer, afterHold)
	replicaStuck      = violation("replica_stuck", fault.Stream, "", afterHold).onVictim()
	stateImpossible   = violation("state_impossible", fault.Copy, "", streamLevel)
	consumerRewound   = violation("consumer_rewound", fault.Stream, fault.Consumer, afterHold)
	consumerStalled   = violation("consumer_stalled", fault.Stream, fault.Consumer, afterHold)
	ackFloorStuck     = violation("ack_floor_stuck", fault.Stream, fault.Consumer, afterHold)
	pendingMiscounted = violation("pending_miscounted", fault.Stream, fault.Consumer, afterHold)
	ackedRetained     = violation("acked_retained", fault.Stream, "", afterHold)
	mirrorStalled     = violation("mirror_stalled", fault.Copy, "", afterHold)
	metaPeersMissing  = violation("meta_peers_missing", "", "", afterHold).hiddenFrom(plain)
	leadersDisagree   = violation("leaders_disagree", fault.Stream, "", afterHold).hiddenFrom(system, plain) // a connection is on one side of a split
	noMetaLeader      = violation("no_leader", "", "", afterHold)
	noLeader          = violation("no_leader", fault.Stream, "", afterHold)
)

func (f finding) onVictim() finding             { f.blamesVictim = true; return f }
func (f finding) taking(p promise) finding      { f.within = p; return f }
func (f finding) since(version string) finding  { f.from = version; return f }
func (f finding) before(version string) finding { f.until = version; return f }

func (f finding) hiddenFrom(sources ...blackbox.Source) finding { f.blind = sources; return f }

// inCluster marks a loss that only the fate of a cluster's servers tells from a delete or a restore.
// A plain account sees no server but the one it is connected to, so it may only warn.
func (f finding) inCluster() finding {
	f.weaker = new(streamRewound.taking(afterGrace))
	return f
}

func (f finding) visibleTo(source blackbox.Source) bool { return !slices.Contains(f.blind, source) }

// through returns the least that a source must find.
func (f finding) through(source blackbox.Source) finding {
	if source == plain && f.weaker != nil {
		return *f.weaker
	}
	return f
}

func (f finding) appliesTo(version string) bool {
	return natslab.AtLeast(version, f.from) && (f.until == "" || !natslab.AtLeast(version, f.until))
}

func (f finding) selector(victim *natslab.Server) blackbox.Labels {
	labels := maps.Clone(f.labels)
	if f.blamesVictim {
		labels["server"] = victim.Name
	}
	return labels
}

func (f finding) in(samples blackbox.Samples, victim *natslab.Server) bool {
	value, err := samples.Value(f.metric, f.selector(victim))
	return err == nil && value == 1
}
