package status

import (
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

var english = message.NewPrinter(language.English)

// Number formats n with thousands separators.
func Number[N int | uint32 | uint64](n N) string { return english.Sprint(n) }

// Count formats a number of things.
func Count(n int, thing string) string {
	if n != 1 {
		thing += "s"
	}
	return Number(n) + " " + thing
}

// FigureText formats a value of a Figure: a number with separators, a time to the second, and anything else as it is.
func FigureText(value string) string {
	if n, err := strconv.ParseUint(value, 10, 64); err == nil {
		return Number(n)
	}
	if t, err := time.Parse(time.RFC3339Nano, value); err == nil {
		return t.UTC().Format(time.DateTime)
	}
	return value
}

// Duration formats a time span in its two largest units.
func Duration(d time.Duration) string {
	const day = 24 * time.Hour
	switch {
	case d >= day:
		return fmt.Sprintf("%dd %dh", d/day, d%day/time.Hour)
	case d >= time.Hour:
		return fmt.Sprintf("%dh %dm", d/time.Hour, d%time.Hour/time.Minute)
	case d >= time.Second:
		return strings.Replace(d.Truncate(time.Second).String(), "m", "m ", 1)
	}
	return d.Truncate(time.Millisecond).String()
}

func someOf(names []string) string {
	const most = 5
	if len(names) > most {
		return strings.Join(names[:most], ", ") + " and " + Number(len(names)-most) + " more"
	}
	return strings.Join(names, ", ")
}

// Printable spells out what would act on a terminal or reorder a page: control characters, line breaks and direction marks.
func Printable(s string) string {
	var out strings.Builder
	for _, r := range s {
		if unicode.IsGraphic(r) {
			out.WriteRune(r)
		} else {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		}
	}
	return out.String()
}

// Headline says in one sentence what matters most.
func (s *Summary) Headline() string {
	var parts []string
	add := func(n int, thing, suffix string) {
		if n > 0 {
			parts = append(parts, Count(n, thing)+suffix)
		}
	}
	lost := map[Place]bool{}
	var others int
	for i := range s.Findings {
		if f := &s.Findings[i]; f.Loss {
			lost[f.Place] = true
		} else {
			others++
		}
	}
	add(len(lost), "stream", " with lost or skipped messages")
	add(len(s.FailingStores()), "failing store", "")
	add(len(s.Down()), "server", " that cannot be read")
	add(len(s.Unhealthy()), "unhealthy server", "")
	add(others, "warning", "")
	add(s.Totals.Breaches, "breached threshold", "")
	switch {
	case len(parts) > 0:
		return strings.Join(parts, ", ")
	case s.Status == Starting:
		return "Nothing has been read yet"
	case s.ProbeOnly:
		return "No store error found"
	}
	return "No loss found"
}

// Coverage says what was looked at.
func (s *Summary) Coverage() string {
	if s.ProbeOnly {
		return Count(len(s.Stores), "store") + " and no streams"
	}
	return Count(s.Totals.Streams, "stream") + " and " + Count(s.Totals.Consumers, "consumer") + " in " + Count(s.Totals.Accounts, "account")
}
