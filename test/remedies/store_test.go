//go:build stack

package remedies

import (
	"testing"

	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab/fault"
	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab/labtest"
)

// repairStore takes the runbooks' steps on the host, in their order.
func (s *scene) repairStore() {
	s.t.Helper()
	labtest.Must(s.t, s.Victim.Stop())
	labtest.Must(s.t, s.Cure())
	labtest.Must(s.t, s.Lab.Start())
}

func TestStoreRepaired(t *testing.T) {
	for reason, c := range map[string]struct {
		fault fault.Fault
		alert string
	}{
		"read_only":  {fault.ReadOnlyStore, "JetStreamStoreReadOnly"},
		"no_space":   {fault.FullStore, "JetStreamStoreError"},
		"permission": {fault.DeniedStore, "JetStreamStoreError"},
	} {
		t.Run(reason, func(t *testing.T) {
			onBothVersions(t, func(t *testing.T, version string) {
				s := stage(t, c.fault, version).strike(reason)
				s.follow(c.alert, "Diagnosis")
				s.repairStore()
				s.follow(c.alert, "Check the streams")
				s.delivered(fault.Stream, fault.Consumer)
			})
		})
	}
}

func TestMissingStoreRestored(t *testing.T) {
	onBothVersions(t, func(t *testing.T, version string) {
		s := stage(t, fault.RemovedStore, version)
		s.set("BACKUP", "nightly")
		s.run(takeBackup)
		s.strike("missing").repairStore()
		s.follow("JetStreamStoreError", "Check the streams")
		s.follow("JetStreamStreamVanished", "Restore a backup")
		s.wantFlow(0)
	})
}

// The reset is only in memory while the store is read-only, so the restart undoes it.
func TestResetOnReadOnlyStoreIsUndone(t *testing.T) {
	t.Parallel()
	s := stage(t, fault.ReadOnlyReset, older).strike("stream_reset")
	s.repairStore()
	s.follow("JetStreamStoreReadOnly", "Check the streams")
	s.wantFlow(0)
	stream, err := s.Victim.Stream(fault.Stream)
	labtest.Must(t, err)
	if stream.State.LastSeq != 101 {
		t.Errorf("the new message has sequence %d, want 101", stream.State.LastSeq)
	}
}
