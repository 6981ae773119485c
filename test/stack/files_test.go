//go:build stack

package stack

import (
	"os/exec"
	"testing"
)

const (
	rulesFile        = "../../rules/alerts.yaml"
	alertmanagerFile = "../../rules/alertmanager.yaml"
)

func run(t *testing.T, program string, args ...string) {
	t.Helper()
	if output, err := exec.CommandContext(t.Context(), program, args...).CombinedOutput(); err != nil {
		t.Errorf("%s %q: %v\n%s", program, args, err, output)
	}
}

// It is not parallel, because it would take a core from the tests that measure a delay.
func TestRulesPassPromtool(t *testing.T) {
	run(t, "promtool", "check", "rules", "--lint-fatal", rulesFile)
	run(t, "promtool", "test", "rules", "../../rules/alerts_test.yaml")
}

func TestAlertmanagerFilePassesAmtool(t *testing.T) {
	run(t, "amtool", "check-config", alertmanagerFile)
	for receiver, labels := range map[string][]string{
		"pager":            {"severity=critical", "team=unknown"},
		"payments-pager":   {"severity=critical", "team=payments"},
		"tickets":          {"severity=warning"},
		"payments-tickets": {"severity=warning", "team=payments"},
		"nobody":           {"severity=info", "team=payments"},
	} {
		verify := append([]string{"config", "routes", "test", "--config.file=" + alertmanagerFile, "--verify.receivers=" + receiver}, labels...)
		run(t, "amtool", verify...)
		run(t, "amtool", append(verify, "invariant=stream_reset")...)
	}
}
