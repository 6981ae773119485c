package config

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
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

// Validate refuses settings that cannot work together. No error quotes a value.
func (n NATS) Validate() error {
	switch {
	case n.CredsFile != "" && n.NKeyFile != "":
		return errors.New("give a credentials file or an NKey, not both")
	case n.Domain != "" && n.APIPrefix != "":
		return errors.New("give a domain or an API prefix, not both")
	}
	return cmp.Or(n.Password.validate("password"), n.Token.validate("token"), n.TLS.validate(),
		checkPath("NKey", n.NKeyFile), checkPath("credentials", n.CredsFile))
}

func (t TLS) validate() error {
	if (t.CertFile == "") != (t.KeyFile == "") {
		return errors.New("a client certificate and its key go together")
	}
	return checkPath("client key", t.KeyFile)
}

// keyMaterial matches PEM, the text of a credentials file, and an NKey seed.
var keyMaterial = regexp.MustCompile(`-----BEGIN |\bS[UAO][A-Z2-7]{56}\b`)

// checkPath refuses a secret in place of its file's path, since paths show in logs, labels and pages.
func checkPath(what, path string) error {
	if keyMaterial.MatchString(path) {
		return fmt.Errorf("give the path of the %s file, not its content", what)
	}
	return nil
}
