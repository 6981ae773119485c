package web

import (
	"fmt"
	"html/template"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/jetstream-exporter/jetstream-exporter/collector/invariant"
	"github.com/jetstream-exporter/jetstream-exporter/internal/status"
)

var functions = template.FuncMap{
	"text":      status.Printable,
	"count":     status.Count,
	"figure":    status.FigureText,
	"int":       status.Number[int],
	"u32":       status.Number[uint32],
	"u64":       status.Number[uint64],
	"bytes":     formatBytes,
	"ago":       func(t time.Time) string { return status.Duration(max(time.Since(t), 0).Truncate(time.Second)) + " ago" },
	"stamp":     func(t time.Time) string { return t.UTC().Format("2006-01-02 15:04:05 UTC") },
	"words":     func(id invariant.ID) string { return strings.ReplaceAll(string(id), "_", " ") },
	"streamURL": streamURL,
	"variables": shellVariables,
}

func formatBytes(n uint64) string {
	if n < 1024 {
		return fmt.Sprintf("%d B", n)
	}
	size, unit := float64(n)/1024, 0
	for ; size >= 1024; unit++ {
		size /= 1024
	}
	return fmt.Sprintf("%.1f %ciB", size, "KMGTPE"[unit])
}

func streamURL(place status.Place) string {
	return "stream?" + url.Values{"system": {place.System}, "account": {place.Account}, "name": {place.Stream}}.Encode()
}

// shellVariables sets the variables that the runbooks' commands use.
func shellVariables(f *status.Finding) string {
	var assignments []string
	for _, variable := range [][2]string{{"STREAM", f.Stream}, {"CONSUMER", f.Consumer}, {"SERVER", f.Server}} {
		if variable[1] != "" {
			assignments = append(assignments, variable[0]+"="+shellQuote(variable[1]))
		}
	}
	return strings.Join(assignments, " ")
}

var shellWord = regexp.MustCompile(`^[\w.-]+$`)

// shellQuote makes any text one word that is safe to show and to paste.
func shellQuote(s string) string {
	switch {
	case shellWord.MatchString(s):
		return s
	case status.Printable(s) == s:
		return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
	}
	var escaped strings.Builder
	for _, b := range []byte(s) {
		if c := string(rune(b)); shellWord.MatchString(c) {
			escaped.WriteString(c)
		} else {
			fmt.Fprintf(&escaped, `\%03o`, b)
		}
	}
	return "$'" + escaped.String() + "'"
}
