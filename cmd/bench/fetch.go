package main

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/prometheus/common/expfmt"
)

var (
	client = &http.Client{Timeout: 5 * time.Minute, Transport: &http.Transport{DisableCompression: true}}

	asText     = http.Header{"Accept": {string(expfmt.NewFormat(expfmt.TypeTextPlain))}, "Accept-Encoding": {"gzip"}}
	asProtobuf = http.Header{"Accept": {string(expfmt.NewFormat(expfmt.TypeProtoDelim))}, "Accept-Encoding": {"gzip"}}
	asBrowser  = http.Header{"Accept-Encoding": {"gzip"}}
)

// reply is a response as it came off the wire.
type reply struct {
	body    []byte
	gzipped bool
	// took runs to the last byte. Decompressing is the scraper's cost, so it is left out.
	took time.Duration
}

func fetch(ctx context.Context, url string, header http.Header) (reply, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return reply{}, err
	}
	request.Header = header
	began := time.Now()
	response, err := client.Do(request)
	if err != nil {
		return reply{}, err
	}
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s answered %s", url, response.Status)
	}
	return reply{body: body, gzipped: response.Header.Get("Content-Encoding") == "gzip", took: time.Since(began)}, err
}

// count returns the series of a scrape in the text format, and how many of them belong to the family.
func (r reply) count(family string) (series, ofFamily int, err error) {
	var text io.Reader = bytes.NewReader(r.body)
	if r.gzipped {
		if text, err = gzip.NewReader(text); err != nil {
			return 0, 0, err
		}
	}
	lines, prefix := bufio.NewScanner(text), []byte(family+"{")
	for lines.Scan() {
		if line := lines.Bytes(); len(line) > 0 && line[0] != '#' {
			series++
			if bytes.HasPrefix(line, prefix) {
				ofFamily++
			}
		}
	}
	return series, ofFamily, lines.Err()
}
