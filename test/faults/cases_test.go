package faults

import (
	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab"
	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab/blackbox"
	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab/fault"
	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab/labtest"
)

// faultCase is a row of the matrix.
type faultCase struct {
	name  string
	fault fault.Fault
	// want must all be found. On a version that the fault spares, instead must be.
	// Unless one of them is of the loss class, no finding may be.
	want, instead []finding
	// then checks more, once the harm is done.
	then func(*cell)

	// core cases run without the slow tag.
	core  bool
	needs privilege
	// exporterDown has the exporter killed before the fault and started after it.
	exporterDown bool
	// unprobed switches the store probe off.
	unprobed bool
}

type privilege int

const (
	nothing privilege = iota
	namespace
	root
)

const incidentB = "consumer-ahead"

// samplers are quick faults that slow runs also put through the other sources, on one version.
var samplers = []string{"store-removed", "tail-lost-unwatched", "hole", "volume-wiped", "stream-gone", "consumer-gone", "replica-hole", "unread-evicted"}

var cases = []faultCase{
	{
		name: "read-only-reset", fault: fault.ReadOnlyReset, needs: namespace,
		want:    []finding{streamReset, consumerAhead, storeError("read_only", streamLevel)},
		instead: []finding{storeError("read_only", streamLevel)},
	},
	{name: incidentB, fault: fault.ConsumerAhead, core: true, want: []finding{streamReset, consumerAhead}, then: outlivesTheEvidence},

	{name: "store-read-only", fault: fault.ReadOnlyStore, needs: namespace, want: []finding{storeError("read_only", streamLevel)}},
	{name: "store-full", fault: fault.FullStore, needs: namespace, want: []finding{storeError("no_space", streamLevel)}},
	{name: "store-denied", fault: fault.DeniedStore, needs: namespace, want: []finding{storeError("permission", streamLevel)}},
	{name: "store-removed", fault: fault.RemovedStore, core: true, want: []finding{storeError("missing", streamLevel)}},
	{name: "store-frozen", fault: fault.FrozenStore, needs: root, want: []finding{storeError("hung", afterTimeout)}},
	{name: "replica-full", fault: fault.FullReplica, needs: namespace, want: []finding{storeError("no_space", streamLevel)}},
	{
		name: "store-full-unprobed", fault: fault.FullStore.Provoked(), needs: namespace, unprobed: true,
		want: []finding{storeError("write_error", streamLevel).since("2.14")},
	},
	{
		name: "store-denied-unprobed", fault: fault.DeniedStore.Provoked(), needs: namespace, unprobed: true,
		want: []finding{storeError("jetstream_disabled", streamLevel).since("2.10.25")},
	},

	// From 2.14 the server pulls the consumer back as it boots.
	{name: "tail-lost", fault: fault.TailLost, want: []finding{streamReset, consumerAhead.before("2.14")}},
	{
		name: "tail-lost-unwatched", fault: unnamed(fault.TailLost), core: true, exporterDown: true,
		want: []finding{streamReset, consumerAhead.before("2.14")},
	},
	{name: "hole", fault: fault.Hole, core: true, want: []finding{messagesVanished}, instead: []finding{streamReset}},
	{name: "block-lost", fault: fault.BlockLost, want: []finding{messagesVanished}},
	{name: "block-lost-unwatched", fault: fault.BlockLost, exporterDown: true, want: []finding{streamRewound}},
	{name: "locked-block-cut", fault: fault.LockedBlockCut, want: []finding{messagesVanished}},
	{name: "volume-wiped", fault: fault.VolumeWiped, core: true, want: []finding{streamReset}},
	{name: "stream-gone", fault: fault.StreamGone, core: true, want: []finding{streamVanished}},
	{name: "stream-gone-unwatched", fault: fault.StreamGone, exporterDown: true, want: []finding{streamRewound}},
	{name: "consumer-gone", fault: fault.ConsumerGone, core: true, want: []finding{consumerVanished}},

	{name: "orphaned", fault: fault.Orphaned, want: []finding{streamVanished.inCluster()}},
	{name: "holder-replaced", fault: fault.HolderReplaced, want: []finding{streamReset.inCluster()}},
	{name: "replica-hole", fault: fault.ReplicaHole, core: true, want: []finding{replicaDiverged}},
	{name: "memory-split", fault: fault.MemorySplit, want: []finding{replicaDiverged}},
	{name: "pair-broken", fault: fault.PairBroken, want: []finding{noLeader}},
	// Without a meta leader the API lists no stream.
	{name: "quorum-lost", fault: fault.QuorumLost, want: []finding{noLeader.hiddenFrom(plain)}},
	{name: "meta-quorum-lost", fault: fault.MetaQuorumLost, want: []finding{noMetaLeader}},
	{name: "peer-lost", fault: fault.PeerLost, want: []finding{metaPeersMissing}},
	{name: "split-brain", fault: fault.SplitBrain, want: []finding{leadersDisagree}},
	{name: "replica-frozen", fault: fault.FrozenReplica, want: []finding{replicaStuck}},

	{name: "restore-undone", fault: fault.RestoreUndone, want: []finding{streamReset}},
	{name: "newest-forgotten", fault: fault.NewestForgotten, want: []finding{streamVanished.inCluster()}},
	{name: "update-forgotten", fault: fault.UpdateForgotten, want: []finding{streamVanished.inCluster()}},
	// If the server that keeps it leads the meta group, a plain account sees it come back, and then go as if deleted.
	{name: "update-half-forgotten", fault: fault.UpdateHalfForgotten, want: []finding{streamVanished.hiddenFrom(plain)}},
	{name: "purge-undone", fault: fault.PurgeUndone, want: []finding{replicaDiverged.taking(afterGrace)}},
	{name: "acks-missed", fault: fault.AcksMissed, want: []finding{replicaDiverged.taking(afterGraceAndHold)}},
	{name: "acks-undone", fault: fault.AcksUndone, want: []finding{ackedRetained}},
	{name: "restore-dropped", fault: fault.RestoreDropped, want: []finding{streamRewound}},
	{name: "lone-restore-dropped", fault: fault.LoneRestoreDropped, want: []finding{streamRewound}},
	{name: "scaled-onto-stale", fault: fault.ScaledOntoStale, want: []finding{streamReset.inCluster()}},
	{name: "scaled-up-empty", fault: fault.ScaledUpEmpty, want: []finding{streamReset.inCluster()}},
	{name: "delete-missed", fault: fault.DeleteMissed, want: []finding{replicaDiverged, consumerAhead.since("2.10")}},
	{name: "consumer-forgotten", fault: fault.ConsumerForgotten, want: []finding{consumerVanished.hiddenFrom(plain)}},
	// 2.9 counts no redelivery, so the message looks like one that is being worked on.
	{name: "pending-purged", fault: fault.PendingPurged, want: []finding{ackFloorStuck.since("2.10")}},
	{name: "evicted-counted", fault: fault.EvictedCounted, want: []finding{pendingMiscounted}},
	{name: "skipped-counted", fault: fault.SkippedCounted, want: []finding{violation("state_impossible", fault.Stream, "", streamLevel)}},

	{name: "mirror-origin-recreated", fault: fault.MirrorOriginRecreated, core: true, want: []finding{originReset}},
	{name: "source-origin-recreated", fault: fault.SourceOriginRecreated, want: []finding{originReset}},
	{name: "mirror-rewound", fault: fault.MirrorRewound, want: []finding{stateImpossible}, instead: []finding{originReset}},
	{name: "mirror-full", fault: fault.MirrorFull, want: []finding{mirrorStalled}},

	{name: "poison-message", fault: fault.PoisonMessage, want: []finding{ackFloorStuck}},
	{name: "consumer-rewound", fault: fault.ConsumerRewound, want: []finding{consumerRewound}},
	{name: "acked-retained", fault: fault.AckedRetained, want: []finding{ackedRetained}},
	{name: "block-unreadable", fault: fault.UnreadableBlock, want: []finding{consumerStalled}},
	{name: "pending-miscounted", fault: fault.PendingMiscounted, want: []finding{pendingMiscounted}},
	{name: "unread-evicted", fault: fault.UnreadEvicted, core: true, want: []finding{unreadEvicted}, then: countsEvicted},
}

func unnamed(f fault.Fault) fault.Fault {
	f.Lab.Unnamed = true
	return f
}

var (
	streamLabels   = blackbox.Labels{"account": natslab.AppAccount, "stream": fault.Stream}
	consumerLabels = blackbox.Labels{"account": natslab.AppAccount, "stream": fault.Stream, "consumer": fault.Consumer}
)

// outlivesTheEvidence wants the findings kept once the stream has passed the consumer, through kill -9 too.
func outlivesTheEvidence(c *cell) {
	const drift = "nats_jetstream_consumer_sequence_drift"
	c.exporter.WaitValue(consumerLevel.limit(), drift, consumerLabels, 700)
	labtest.Must(c.t, fault.Overtake(c.scene))
	c.killExporter()
	c.exporter.Start()
	c.exporter.WaitValue(consumerLevel.limit(), drift, consumerLabels, -200)
	samples := c.exporter.Scrape()
	for _, f := range c.wanted() {
		if !f.in(samples, c.scene.Victim) {
			c.t.Errorf("%s was forgotten; findings:\n%v", f.check, samples.Violations())
		}
	}
}

func countsEvicted(c *cell) {
	c.exporter.WaitValue(consumerLevel.limit(), "nats_jetstream_consumer_evicted_messages_total", consumerLabels, fault.Evicted)
}
