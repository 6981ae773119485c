// Package rules holds the Prometheus alerting rules, a runbook for each and an Alertmanager example.
package rules

import (
	"embed"
	"io/fs"
)

//go:embed runbooks/*.md
var embedded embed.FS

// Runbooks has one Markdown file for each alert at its root, named <Alert>.md.
var Runbooks, _ = fs.Sub(embedded, "runbooks") // Sub only fails on a malformed name.
