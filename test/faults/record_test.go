package faults

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab"
	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab/blackbox"
)

const (
	recordPath = "../../docs/track-record.md"
	tableStart = "<!-- The fault matrix writes this table. -->\n"
	tableEnd   = "<!-- End of the table. -->\n"
)

// record rewrites the table in the page. Faults that did not run on every
// version keep their rows, so the one that needs root can be added separately.
func record(path string, cells []*cell) error {
	page, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	head, rest, _ := strings.Cut(string(page), tableStart)
	old, tail, found := strings.Cut(rest, tableEnd)
	if !found {
		return fmt.Errorf("%s lacks the comments around its table", path)
	}
	table := row("Fault", "Check", natslab.AllVersions) + strings.Repeat("|---", 2+len(natslab.AllVersions)) + "|\n"
	for _, fc := range cases {
		for _, source := range blackbox.Sources {
			title := "`" + fc.name + "`"
			if source != blackbox.Monitor {
				title += " (" + string(source) + ")"
			}
			ran := slices.DeleteFunc(slices.Clone(cells), func(c *cell) bool { return c.name != fc.name || c.source != source })
			if len(ran) == len(natslab.AllVersions) {
				table += rows(title, ran)
				continue
			}
			for line := range strings.Lines(old) {
				if strings.HasPrefix(line, "| "+title+" |") {
					table += line
				}
			}
		}
	}
	return os.WriteFile(path, []byte(head+tableStart+table+tableEnd+tail), 0o644)
}

// rows has a line for each check of one fault, and one for /healthz.
func rows(title string, cells []*cell) (lines string) {
	column := func(text func(*cell) string) (texts []string) {
		for _, c := range cells {
			texts = append(texts, text(c))
		}
		return texts
	}
	var checks []string
	for _, f := range slices.Concat(cells[0].want, cells[0].instead) {
		if !slices.Contains(checks, f.check) {
			checks = append(checks, f.check)
			lines += row(title, "`"+f.check+"`", column(func(c *cell) string { return c.outcome(f) }))
		}
	}
	return lines + row(title, "/healthz", column(func(c *cell) string {
		if !c.passed {
			return "**cell failed**"
		}
		return c.healthz
	}))
}

func (c *cell) outcome(f finding) string {
	if delay, found := c.delays[f.check]; found {
		return fmt.Sprintf("%.1f s", delay.Seconds())
	}
	switch {
	case slices.ContainsFunc(c.wanted(), func(w finding) bool { return w.check == f.check }):
		return "**missed**"
	case c.fault.Spared(c.version):
		return "spared"
	case !f.appliesTo(c.version):
		return "not shown"
	}
	return "–"
}

func row(first, second string, rest []string) string {
	return "| " + strings.Join(append([]string{first, second}, rest...), " | ") + " |\n"
}
