//go:build stack

package remedies

import (
	"io/fs"
	"strings"
	"testing"

	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab/fault"
	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab/labtest"
	"github.com/jetstream-exporter/jetstream-exporter/rules"
)

func TestEveryDiagnosisRuns(t *testing.T) {
	t.Parallel()
	s := stage(t, fault.QuorumLost, current) // A healthy cluster: the fault never strikes.
	s.set("SERVER", s.Victim.Name)
	s.set("STORE", s.Victim.StoreDir)
	files, err := fs.Glob(rules.Runbooks, "*.md")
	labtest.Must(t, err)
	tried := map[string]bool{}
	for _, file := range files {
		for command := range strings.Lines(commands(t, strings.TrimSuffix(file, ".md"), "Diagnosis")) {
			if !tried[command] {
				tried[command] = true
				s.run(command)
			}
		}
	}
	if len(tried) == 0 {
		t.Error("no command was found")
	}
}

// These remedies are not tried on their faults. The server must at least accept them, as written but for the prompts.
func TestOtherRemediesAreAccepted(t *testing.T) {
	t.Parallel()
	s := stage(t, fault.QuorumLost, current)
	for variable, value := range map[string]string{
		"BYTES": "1000000", "MESSAGES": "500", "SEQUENCE": "50", "FROM": "60", "FLOOR": "10", "WAIT": "2m", "NAME": fault.Stream,
	} {
		s.set(variable, value)
	}
	unprompted := strings.NewReplacer(" edit ", " edit --force ", " rm ", " rm --force ")
	for _, alert := range []string{
		"UnreadEvicted", "MaxDeliveries", "AckFloorStuck", "ConsumerRewound", "AckedRetained", "MemoryOvercommitted",
		"MemoryStreamUnbounded", "StreamFull", "BacklogNearLimit", "BacklogGrowing", "AckWindowTooLarge", "Redeliveries",
		"ConsumerStalled", "PendingMiscounted", "MirrorStalled", "ServerCPUHigh", "BacklogUnattended",
	} {
		s.run(unprompted.Replace(s.script("JetStream"+alert, "Mitigation")))
		labtest.Must(t, s.Lab.WaitSettled())
	}
}
