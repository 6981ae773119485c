package source

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// parseURL parses what a user wrote. The first of schemes is the default.
// No error repeats the text, which may hold a password.
func parseURL(text string, schemes ...string) (*url.URL, error) {
	text = strings.TrimSpace(text)
	if !strings.Contains(text, "://") {
		text = schemes[0] + "://" + text
	}
	u, err := url.Parse(text)
	switch {
	// A "/", "?" or "#" in a password ends the host early, and leaves the "@" beyond it.
	case strings.Contains(text, "@") && (err != nil || strings.Contains(u.EscapedPath()+u.RawQuery+u.EscapedFragment(), "@")):
		return nil, errors.New("malformed URL: check the host and the port, and percent-encode special characters in the password")
	case err != nil || u.Hostname() == "":
		return nil, errors.New("malformed URL: check the host and the port")
	case !slices.Contains(schemes, u.Scheme):
		return nil, fmt.Errorf("malformed URL: the scheme is %s, and must be one of %s", u.Scheme, strings.Join(schemes, ", "))
	}
	u.Host = strings.ToLower(u.Host)
	return u, nil
}

// redactMalformed names a URL that could not be parsed, without anything that may be a secret.
func redactMalformed(text string) string {
	if at := strings.LastIndex(text, "@"); at >= 0 {
		text = text[at+1:]
	}
	text, _, _ = strings.Cut(text, "?")
	if text = strings.TrimSpace(text); text == "" {
		return "(no URL)"
	}
	return strings.ToValidUTF8(text, "\uFFFD")
}

// isLoopback takes a host, with or without a port.
func isLoopback(host string) bool {
	if bare, _, err := net.SplitHostPort(host); err == nil {
		host = bare
	}
	ip, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && ip.IsLoopback()
}
