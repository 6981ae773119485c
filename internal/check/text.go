package check

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/jetstream-exporter/jetstream-exporter/internal/status"
)

// How much of a long report is printed. JSON has the rest.
const (
	maxDetailed = 10 // incidents with their figures
	maxOthers   = 3  // further findings of one kind in an incident
	maxLines    = 20 // lines of any plain list
)

// printer collects lines. All text goes through line, so no name can carry an escape or forge a line.
type printer struct {
	strings.Builder
}

func (p *printer) line(format string, args ...any) {
	p.WriteString(status.Printable(strings.TrimRight(fmt.Sprintf(format, args...), " ")))
	p.WriteByte('\n')
}

func (p *printer) heading(format string, args ...any) {
	p.WriteByte('\n')
	p.line(format, args...)
}

// list prints a heading and the first of total items, unless there are none.
func list[T any](p *printer, heading string, items []T, total int, format func(T) string) {
	if len(items) == 0 {
		return
	}
	p.heading("%s", heading)
	for _, item := range items[:min(len(items), maxLines)] {
		p.line("  %s", format(item))
	}
	if total > maxLines {
		p.line("  and %s more", status.Number(total-maxLines))
	}
}

func formatText(s *status.Summary) string {
	p := &printer{}
	headline := s.Headline()
	if s.Status == status.Warning && len(s.Findings)+len(s.Breaches)+len(s.Unhealthy()) == 0 {
		headline = "a suspected loss, which one look cannot confirm"
	}
	p.line("%s: %s", strings.ToUpper(string(s.Status)), headline)
	p.line("Looked once at %s.", s.Coverage())

	for _, store := range s.FailingStores() {
		p.heading("CRITICAL  store of %s (system %s) %s", store.Server, store.System, store.Path)
		for _, failure := range store.Errors {
			p.line("  %s: %s", failure.Reason, failure.Detail)
			p.line("    runbook: %s", failure.Alert)
		}
	}
	p.incidents(status.Incidents(s.Findings))

	down := s.Down()
	list(p, "Could not be read:", down, len(down), func(server status.Server) string { return server.Name + ": " + server.Error })
	unhealthy := s.Unhealthy()
	list(p, "Failing /healthz:", unhealthy, len(unhealthy), func(server status.Server) string { return server.Name + ": " + server.Health })
	list(p, "Breached thresholds:", s.Breaches, s.Totals.Breaches, func(b status.Breach) string {
		return fmt.Sprintf("%s: %s %s", name(b.Place, b.Consumer), b.Threshold, b.Figures())
	})
	p.suspicions(s.Unconfirmed)
	list(p, "Settings in metadata that have no effect:", s.Ignored, s.Totals.Ignored, func(i status.Ignored) string {
		return name(i.Place, i.Consumer) + ": " + i.Reason
	})
	spots := s.BlindSpots()
	list(p, "Blind spots:", spots, len(spots), func(spot string) string { return spot })
	unknown := s.Unknown()
	list(p, "Unknown, for want of history or of a view:", unknown, len(unknown), func(c status.Check) string {
		return fmt.Sprintf("%-20s %s", c.Invariant, status.Count(c.Unknown, "object"))
	})
	return p.String()
}

func (p *printer) incidents(incidents []status.Incident) {
	detailed := min(len(incidents), maxDetailed)
	for _, incident := range incidents[:detailed] {
		severity := "WARNING"
		if incident.Loss() {
			severity = "CRITICAL"
		}
		p.heading("%s  %s", severity, name(incident.Place, ""))
		for _, kind := range incident.Kinds {
			p.kind(kind)
		}
	}
	rest := incidents[detailed:]
	list(p, "Further findings (--json has their figures):", rest, len(rest), func(i status.Incident) string { return brief(i.Kinds[0]) })
}

func (p *printer) kind(kind status.Kind) {
	worst := kind.Worst()
	p.line("  %s%s", worst.Invariant, strings.TrimSuffix(": "+culprit(worst), ": "))
	p.line("    %s.", worst.Summary)
	var width int
	for _, figure := range worst.Figures {
		width = max(width, utf8.RuneCountInString(figure.Name))
	}
	for _, figure := range worst.Figures {
		value := status.FigureText(figure.After)
		if figure.Before != "" {
			value = status.FigureText(figure.Before) + " -> " + value
		}
		p.line("      %-*s  %s", width, figure.Name, value)
	}
	for _, other := range kind.Others(maxOthers) {
		p.line("    also %s: %s.", culprit(other), other.Summary)
	}
	if beyond := kind.Beyond(maxOthers); beyond > 0 {
		p.line("    and %s more (--json lists them all)", status.Number(beyond))
	}
	p.line("    runbook: %s", worst.Alert)
}

func (p *printer) suspicions(findings []status.Finding) {
	var losses, others []status.Kind
	for _, incident := range status.Incidents(findings) {
		for _, kind := range incident.Kinds {
			if kind.Worst().Loss {
				losses = append(losses, kind)
			} else {
				others = append(others, kind)
			}
		}
	}
	list(p, "Suspected loss, which cannot be confirmed in one look (figures read a moment apart can look like this; look again):", losses, len(losses), brief)
	list(p, "Cannot be confirmed in one look (these count only if they last, and do not affect the exit code):", others, len(others), brief)
}

// brief fits findings of one kind on a line.
func brief(kind status.Kind) string {
	f := kind.Worst()
	line := fmt.Sprintf("%s, %s: %s.", f.Invariant, name(f.Place, f.Consumer), f.Summary)
	if beyond := kind.Beyond(0); beyond > 0 {
		line += " And " + status.Number(beyond) + " more."
	}
	return line
}

func culprit(f *status.Finding) string {
	var parts []string
	if f.Consumer != "" {
		parts = append(parts, "consumer "+f.Consumer)
	}
	if f.Server != "" {
		parts = append(parts, "server "+f.Server)
	}
	return strings.Join(parts, ", ")
}

func name(place status.Place, consumer string) string {
	if place.Stream == "" {
		return "system " + place.System
	}
	stream := fmt.Sprintf("stream %s (account %s, system %s)", place.Stream, place.Account, place.System)
	if consumer == "" {
		return stream
	}
	return "consumer " + consumer + " of " + stream
}
