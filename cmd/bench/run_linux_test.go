package main

import (
	"regexp"
	"strings"
	"testing"
)

func TestSmallRunPrintsEveryTable(t *testing.T) {
	var out strings.Builder
	args := strings.Fields("--shape=accounts --consumers=3 --traffic=busy --cycles=1 --cycle=300ms --no-peers --latency")
	if err := run(t.Context(), args, &out); err != nil {
		t.Fatalf("%v\n%s", err, &out)
	}
	for _, want := range []string{
		`## 3 consumers, 100% busy \([1-9]\d* ack`,
		`\| jetstream-exporter \(monitor\) \|.* \| 3 \|\n`,
		"`/report.json`", "`check`", `\| no exporter \|`,
	} {
		if !regexp.MustCompile(want).MatchString(out.String()) {
			t.Errorf("nothing matches %s in\n%s", want, &out)
		}
	}
}
