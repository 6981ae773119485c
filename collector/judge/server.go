package judge

import (
	"time"

	"github.com/jetstream-exporter/jetstream-exporter/collector/ledger"
	"github.com/jetstream-exporter/jetstream-exporter/collector/snapshot"
)

// server is a ledger.Server with what this run of the exporter knows besides.
type server struct {
	*ledger.Server
	// reading is this round's, or nil if no source lists the server.
	reading *Reading
	system  *system

	// answered is when it last did, and runSeen when its current process first did.
	answered, runSeen time.Time
	// unwatchedUntil is when the exporter began to watch the current process, on the
	// server's clock, or 0 if it saw the process take over from the one before.
	unwatchedUntil snapshot.Time
	restarts       uint64
	// consumers is the read of consumers that its streams point into.
	consumers     *snapshot.Snapshot
	disabledSince time.Time

	// These are worked out anew in each round.
	storeError, movesCreated bool
	accounts                 map[string]bool
	counts                   serverCounts
}

// latest returns the last snapshot, or nil while the server is down.
func (s *server) latest() *snapshot.Snapshot {
	if s.reading == nil {
		return nil
	}
	return s.reading.Latest
}

// answering reports whether the latest snapshot is fit to judge by.
func (s *server) answering() bool { return s.latest() != nil && !s.reading.Overdue }

// serving reports whether JetStream has booted and still runs.
func (s *server) serving() bool {
	return s.answering() && !s.latest().JetStream.Disabled && s.latest().Health.State != snapshot.HealthNotReady
}

// seesRestarts is false for a plain account whose streams may be on other servers than the one it is connected to.
func (s *server) seesRestarts() bool {
	return !s.AccountView || !s.Clustered && s.latest() != nil && s.latest().JetStream.Domain == ""
}

// lists reports whether the latest snapshot has the account.
func (s *server) lists(account string) bool {
	if s.accounts == nil {
		s.accounts = map[string]bool{}
		for i := range s.latest().Accounts {
			s.accounts[s.latest().Accounts[i].ID] = true
		}
	}
	return s.accounts[account]
}
