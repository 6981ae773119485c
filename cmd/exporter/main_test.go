package main

import (
	"strings"
	"testing"
)

// Other exporters take their URLs as bare arguments.
func TestABareURLIsExplainedAndNotQuoted(t *testing.T) {
	for _, command := range []string{"serve", "check"} {
		for _, url := range []string{"http://user:hunter2@nats.invalid:8222", "user:hunter2@nats.invalid"} {
			code, err := run(t.Context(), []string{command, url})
			if code != exitUnknown || err == nil || !strings.Contains(err.Error(), "--nats.monitor-url") || strings.Contains(err.Error(), "hunter2") {
				t.Errorf("%s: exit %d: %v", command, code, err)
			}
		}
	}
}
