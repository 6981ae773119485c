package config

import (
	"cmp"
	"errors"
	"slices"
)

// at returns a source with these settings for each distinct URL.
func (m Monitor) at(system string, urls []string) (sources []Source) {
	for i, url := range urls {
		if !slices.Contains(urls[:i], url) {
			monitor := m
			monitor.URL = url
			sources = append(sources, Source{System: system, Monitor: &monitor})
		}
	}
	return sources
}

func (m Monitor) validate() error {
	return cmp.Or(m.Password.validate("password"), m.TLS.validate())
}

func (n NATS) validate() error {
	switch {
	case n.CredsFile != "" && n.NKeyFile != "":
		return errors.New("give a credentials file or an NKey, not both")
	case n.Domain != "" && n.APIPrefix != "":
		return errors.New("give a domain or an API prefix, not both")
	}
	return cmp.Or(n.Password.validate("password"), n.Token.validate("token"), n.TLS.validate())
}

func (t TLS) validate() error {
	if (t.CertFile == "") != (t.KeyFile == "") {
		return errors.New("a client certificate and its key go together")
	}
	return nil
}
