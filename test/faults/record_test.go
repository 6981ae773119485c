package faults

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"golang.org/x/mod/semver"

	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab"
	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab/blackbox"
)

const (
	recordPath = "../../docs/track-record.md"
	tableStart = "<!-- The fault matrix writes this table. -->\n"
	tableEnd   = "<!-- End of the table. -->\n"
)

// A column of the table sums up some cells of each fault.
type column struct {
	title    string
	source   blackbox.Source
	versions []string
	text     func(f finding, cells []*cell) string
}

func columns() (all []column) {
	for _, version := range natslab.AllVersions {
		all = append(all, column{version, blackbox.Monitor, []string{version}, outcome})
	}
	return append(all,
		column{"System", system, natslab.AllVersions, outcome},
		column{"Plain", plain, natslab.AllVersions, outcome},
		column{"/healthz", blackbox.Monitor, natslab.AllVersions, healthz})
}

// record rewrites the table in the page. An entry stays as it is unless all of
// its cells ran, so faults and sources can be recorded in separate runs.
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
	titles := []string{"Fault", "Check"}
	for _, col := range columns() {
		titles = append(titles, col.title)
	}
	table, kept := row(titles)+strings.Repeat("|---", len(titles))+"|\n", entriesOf(old)
	for _, fc := range cases {
		for _, f := range fc.findings() {
			entries := []string{"`" + fc.name + "`", "`" + f.check + "`"}
			for _, col := range columns() {
				entry, known := kept[place{entries[0], entries[1], col.title}]
				ran := slices.DeleteFunc(slices.Clone(cells), func(c *cell) bool {
					return c.name != fc.name || c.source != col.source || !slices.Contains(col.versions, c.version)
				})
				switch {
				case !f.visibleTo(col.source):
					entry = "blind"
				case len(ran) == len(col.versions):
					entry = col.text(f, ran)
				case !known:
					entry = "not run"
				}
				entries = append(entries, entry)
			}
			table += row(entries)
		}
	}
	return os.WriteFile(path, []byte(head+tableStart+table+tableEnd+tail), 0o644)
}

// findings lists each check of the fault once.
func (fc faultCase) findings() (all []finding) {
	for _, f := range slices.Concat(fc.want, fc.instead) {
		if !slices.ContainsFunc(all, f.sameCheck) {
			all = append(all, f)
		}
	}
	return all
}

func (f finding) sameCheck(other finding) bool { return f.check == other.check }

// outcome is the worst that became of a finding in the cells.
func outcome(f finding, cells []*cell) string {
	if slices.ContainsFunc(cells, func(c *cell) bool { return !c.passed }) {
		return "**failed**"
	}
	wanting := slices.DeleteFunc(slices.Clone(cells), func(c *cell) bool { return !slices.ContainsFunc(c.wanted(), f.sameCheck) })
	switch first := cells[0]; {
	case len(wanting) > 0:
		slowest := slices.MaxFunc(wanting, func(a, b *cell) int { return cmp.Compare(a.delays[f.check], b.delays[f.check]) })
		text := fmt.Sprintf("%.1f s", slowest.delays[f.check].Seconds())
		if !f.sameCheck(f.through(first.source)) {
			text += ", weaker"
		}
		return text
	case first.fault.Spared(first.version):
		return "spared"
	case !f.appliesTo(first.version):
		return "not shown"
	}
	return "–"
}

// healthz gives the oldest version's answer and each change, in a fault's first row.
func healthz(f finding, cells []*cell) string {
	if !f.sameCheck(cells[0].want[0]) {
		return ""
	}
	text := cells[0].healthz
	for i, c := range cells[1:] {
		if c.healthz != cells[i].healthz {
			text += fmt.Sprintf("; from %s: %s", semver.MajorMinor("v" + c.version)[1:], c.healthz)
		}
	}
	return text
}

// place is where an entry stands in the table.
type place struct{ fault, check, column string }

func entriesOf(table string) map[place]string {
	entries := map[place]string{}
	var titles []string
	for line := range strings.Lines(table) {
		texts := strings.Split(strings.TrimSuffix(strings.TrimPrefix(line, "| "), " |\n"), " | ")
		if titles == nil {
			titles = texts
		}
		for i := 2; i < min(len(texts), len(titles)); i++ {
			entries[place{texts[0], texts[1], titles[i]}] = texts[i]
		}
	}
	return entries
}

func row(texts []string) string { return "| " + strings.Join(texts, " | ") + " |\n" }
