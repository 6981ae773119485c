// Package web serves the status page, the report as JSON and the runbooks.
// Pages run no script and link relatively, so they work behind any path prefix.
package web

import (
	"bytes"
	"embed"
	"html/template"
	"net/http"

	"github.com/jetstream-exporter/jetstream-exporter/collector/report"
	"github.com/jetstream-exporter/jetstream-exporter/internal/status"
)

//go:embed templates assets
var files embed.FS

var templates = template.Must(template.New("").Funcs(functions).ParseFS(files, "templates/*.html"))

const contentSecurityPolicy = "default-src 'none'; style-src 'self'; img-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

// NewHandler serves the report that latest returns, which is never nil.
func NewHandler(latest func() *report.Report) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, r *http.Request) {
		render(w, http.StatusOK, "overview.html", newOverview(latest(), r.URL.Query()))
	})
	mux.HandleFunc("GET /stream", func(w http.ResponseWriter, r *http.Request) {
		view, code := newStreamView(latest(), r.URL.Query()), http.StatusOK
		if view.Stream == nil && view.Findings.Total == 0 {
			code = http.StatusNotFound
		}
		render(w, code, "stream.html", view)
	})
	mux.HandleFunc("GET /report.json", func(w http.ResponseWriter, r *http.Request) {
		serveJSON(w, latest(), r.URL.Query().Has("summary"))
	})
	mux.HandleFunc("GET /runbooks", func(w http.ResponseWriter, _ *http.Request) {
		// http.Redirect would make the path absolute, and so lose a proxy's prefix.
		w.Header().Set("Location", "runbooks/")
		w.WriteHeader(http.StatusFound)
	})
	mux.HandleFunc("GET /runbooks/{$}", serveRunbookIndex)
	mux.HandleFunc("GET /runbooks/{alert}", serveRunbook)
	mux.Handle("GET /assets/{file}", http.FileServerFS(files))

	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", contentSecurityPolicy)
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "no-referrer")
		header.Set("Cache-Control", "no-cache")
		mux.ServeHTTP(w, r)
	})
}

// frame is what the top of every page needs.
type frame struct {
	Title string
	// Root leads from the page to the overview.
	Root string
}

func render[View any](w http.ResponseWriter, code int, name string, view View) {
	var page bytes.Buffer
	if err := templates.ExecuteTemplate(&page, name, view); err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(code)
	_, _ = page.WriteTo(w) // Only a client that has gone makes it fail.
}

func serveJSON(w http.ResponseWriter, r *report.Report, summaryOnly bool) {
	streams := r.Streams
	if summaryOnly {
		streams = nil
	} else if streams == nil {
		streams = []report.Stream{}
	}
	w.Header().Set("Content-Type", "application/json")
	if err := status.Summarize(r).WriteJSON(w, streams); err != nil {
		panic(http.ErrAbortHandler) // The reply has begun, and must not look complete.
	}
}
