// Package report holds what the exporter knows at one moment. Metrics, the status page
// and `check` are all drawn from it. A report is never changed once it is published.
package report

import (
	"time"

	"github.com/jetstream-exporter/jetstream-exporter/collector/config"
	"github.com/jetstream-exporter/jetstream-exporter/collector/invariant"
	"github.com/jetstream-exporter/jetstream-exporter/collector/snapshot"
)

// Report is the outcome of one round of polling. It holds only what its shard exports.
// Every list is sorted by the names that identify its items.
type Report struct {
	// Time is when it was made. It is zero until the first round ends.
	Time   time.Time
	Config *config.Config

	// Findings are latched now, the loss class first. Ended ones are no longer, the newest first.
	Findings, Ended []Finding
	// Suspicions are violations that are not confirmed yet. There are at most MaxSuspicions.
	Suspicions []Finding
	// Tallies has one entry for each invariant, in the catalogue's order.
	Tallies []Tally

	Systems    []System
	Servers    []Server
	Stores     []Store
	Accounts   []Account
	Streams    []Stream
	Advisories []AdvisoryCount

	Polls  []Poll
	Ledger Ledger
}

// MaxSuspicions bounds Report.Suspicions.
const MaxSuspicions = 1000

// Tally counts one invariant's verdicts.
type Tally struct {
	Invariant *invariant.Invariant
	// Objects is indexed by verdict. A suspicion that is not confirmed counts as unknown.
	Objects [3]int
	// Violations counts findings since the exporter started.
	Violations uint64
}

// AdvisoryCount is how often an event was announced since the exporter started.
type AdvisoryCount struct {
	System string
	snapshot.Advisory
	Count  uint64
	Labels []config.Label // of the stream or consumer
}

// Poll is how reading one target goes. Every shard has its own.
type Poll struct {
	// Target is the address that is read, or the name of a source that found none.
	Target string
	// Error is why the last read failed, or empty.
	Error  string
	Errors uint64
	// Streams and Consumers are the two speeds.
	Streams, Consumers Reads
}

// Reads describes one speed of polling one target.
type Reads struct {
	Total uint64 // that succeeded
	// Succeeded is when the last good read ended, and Took how long it ran.
	Succeeded time.Time
	Took      time.Duration
	// Interval is the time between reads now. Paced is set when it is longer
	// than configured, because the server answers slowly.
	Interval time.Duration
	Paced    bool
}

// Ledger is the health of the state on disk.
type Ledger struct {
	// Unwritable is why state cannot be saved now, or empty.
	Unwritable string
	// Corrupt lists files that could not be read and were set aside. They count until someone removes them.
	Corrupt []string
	Saved   time.Time
	// Size is the bytes on disk, and Written the bytes written since the exporter started.
	Size, Written uint64
}
