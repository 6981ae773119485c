package natslab

import (
	"fmt"
	"io"
	"net/http"
	"time"
)

var pageClient = &http.Client{Timeout: 30 * time.Second, Transport: &http.Transport{DisableKeepAlives: true}}

// Get fetches a page, whatever its status.
func Get(url string) (code int, body string, err error) {
	reply, err := pageClient.Get(url)
	if err != nil {
		return 0, "", err
	}
	defer func() { _ = reply.Body.Close() }()
	text, err := io.ReadAll(reply.Body)
	return reply.StatusCode, string(text), err
}

// Fetch returns the body of a page, which must answer 200.
func Fetch(url string) (string, error) {
	code, body, err := Get(url)
	if err == nil && code != http.StatusOK {
		err = fmt.Errorf("%s answered %d: %s", url, code, body)
	}
	return body, err
}
