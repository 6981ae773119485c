// Package check prints the outcome of one look, for a terminal, cron or an upgrade gate.
package check

import (
	"fmt"
	"io"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/jetstream-exporter/jetstream-exporter/collector/report"
	"github.com/jetstream-exporter/jetstream-exporter/internal/status"
)

// exitCodes are those of a Nagios plugin.
var exitCodes = map[status.Level]int{
	status.Healthy:    0,
	status.Warning:    1,
	status.Critical:   2,
	status.Unreadable: 3,
	status.Starting:   3,
}

// Write prints the report and returns the code to exit with.
func Write(w io.Writer, r *report.Report, asJSON bool) (exitCode int, err error) {
	summary := status.Summarize(r)
	// A running exporter would settle a suspected loss by reading again. One look cannot, so it must not pass.
	if summary.Status == status.Healthy && status.HasLoss(summary.Unconfirmed) {
		summary.Status = status.Warning
	}
	var output string
	if asJSON {
		output, err = formatJSON(summary)
	} else {
		output = formatText(summary)
	}
	if err == nil {
		_, err = io.WriteString(w, output)
	}
	return exitCodes[summary.Status], err
}

// formatJSON also escapes the control characters that JSON allows, since a terminal may obey them.
func formatJSON(summary *status.Summary) (string, error) {
	var raw, out strings.Builder
	if err := summary.WriteJSON(&raw, nil, jsontext.WithIndent("  ")); err != nil {
		return "", err
	}
	for _, r := range raw.String() + "\n" {
		if r == '\n' || unicode.IsGraphic(r) {
			out.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&out, `\u%04x`, unit)
		}
	}
	return out.String(), nil
}
