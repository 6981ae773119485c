package rig

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab"
)

// Evidence is what /report.json and each server's /jsz say of a stream now, in their own words.
func (w *Watcher) Evidence(stream string) string {
	var text strings.Builder
	fmt.Fprintf(&text, "at %s\n", time.Now().Format(time.RFC3339Nano))
	var report struct{ Findings []json.RawMessage }
	err := getJSON(w.URL("/report.json"), &report)
	fmt.Fprintf(&text, "/report.json: %s\n", about(stream, report.Findings, err))
	for _, server := range w.lab.Servers {
		fmt.Fprintf(&text, "/jsz of %s (%s): %s\n", server.Name, server.MonitorAddr, rawJsz(server, stream))
	}
	return text.String()
}

func rawJsz(server *natslab.Server, stream string) string {
	var jsz struct {
		Accounts []struct {
			Streams []json.RawMessage `json:"stream_detail"`
		} `json:"account_details"`
	}
	err := getJSON(server.MonitorURL()+"/jsz?accounts=true&consumers=true", &jsz)
	var streams []json.RawMessage
	for _, account := range jsz.Accounts {
		streams = append(streams, account.Streams...)
	}
	return about(stream, streams, err)
}

// about returns the objects that bear the stream's name, one a line.
func about(stream string, objects []json.RawMessage, err error) string {
	if err != nil {
		return err.Error()
	}
	var lines bytes.Buffer
	for _, object := range objects {
		var named struct{ Name, Stream string }
		if json.Unmarshal(object, &named) == nil && named.Name+named.Stream == stream {
			lines.WriteString("\n  ")
			_ = json.Compact(&lines, object) // it has just been parsed
		}
	}
	return lines.String()
}

var client = &http.Client{Timeout: RequestTimeout}

func getJSON[T any](url string, into *T) error {
	reply, err := client.Get(url)
	if err != nil {
		return err
	}
	defer func() { _ = reply.Body.Close() }()
	return json.NewDecoder(reply.Body).Decode(into)
}
