package web

import (
	"html/template"
	"io/fs"
	"net/http"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"

	"github.com/jetstream-exporter/jetstream-exporter/rules"
)

var markdown = goldmark.New(goldmark.WithExtensions(extension.Table), goldmark.WithParserOptions(parser.WithAutoHeadingID()))

// runbookView is one runbook, or else the index.
type runbookView struct {
	frame
	Body    template.HTML
	Alerts  []string
	Missing string
}

func serveRunbook(w http.ResponseWriter, r *http.Request) {
	// Runbooks link to each other by file name, so that the links work in the repository too.
	alert := strings.TrimSuffix(r.PathValue("alert"), ".md")
	source, err := fs.ReadFile(rules.Runbooks, alert+".md")
	if err != nil {
		index := runbookIndex()
		index.Missing = alert
		render(w, http.StatusNotFound, "runbook.html", index)
		return
	}
	var body strings.Builder
	if err := markdown.Convert(source, &body); err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	render(w, http.StatusOK, "runbook.html", runbookView{frame: frame{alert, "../"}, Body: template.HTML(body.String())})
}

func serveRunbookIndex(w http.ResponseWriter, _ *http.Request) {
	render(w, http.StatusOK, "runbook.html", runbookIndex())
}

func runbookIndex() runbookView {
	index := runbookView{frame: frame{"Runbooks", "../"}}
	names, _ := fs.Glob(rules.Runbooks, "*.md") // Glob only fails on a malformed pattern.
	for _, name := range names {
		index.Alerts = append(index.Alerts, strings.TrimSuffix(name, ".md"))
	}
	return index
}
