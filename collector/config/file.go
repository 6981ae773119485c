package config

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"gopkg.in/yaml.v3"
)

// readFile lays the file's settings over c.
func readFile(path string, c *Config) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	content, err := io.ReadAll(io.LimitReader(file, maxFileSize+1))
	if err := cmp.Or(err, file.Close()); err != nil {
		return err
	}
	if err := folder(filepath.Dir(path)).decode(content, c); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// folder is where the file is. Its relative paths start there.
type folder string

func (dir folder) decode(content []byte, c *Config) error {
	if len(content) > maxFileSize {
		return fmt.Errorf("larger than %d MiB", maxFileSize>>20)
	}
	if len(bytes.TrimSpace(content)) == 0 {
		// A reload that meets a failed write must not drop every source.
		return errors.New("the file is empty; write {} to mean the defaults")
	}
	root, err := parseYAML(content)
	if root == nil {
		return err
	}
	var r rules
	err = fields{
		"sources":       list(dir.source(&c.Sources)),
		"stores":        dir.stores(&c.Stores),
		"poll_interval": duration(&c.PollInterval, shortestPeriod),
		"timeout":       duration(&c.Timeout, shortestPeriod),
		"keep_findings": duration(&c.KeepLosses, 0),
		"retire_after":  duration(&c.RetireAfter, shortestPeriod),
		"retired":       texts(&c.Retired),
		"metrics": fields{
			"ephemerals":      boolean(&c.Series.Ephemerals),
			"consumer_detail": boolean(&c.Series.ConsumerDetail),
			"max_series":      positive(&c.Series.Max),
		}.decode,
		"include":                  list(selectorItem(&r.include)),
		"exclude":                  list(selectorItem(&r.exclude)),
		"labels":                   labelList(&r.labels),
		"overrides":                list(overrideItem(&r.overrides)),
		"ignore_metadata_settings": boolean(&r.ignoreMetadata),
	}.decode(value{node: root})
	c.Objects = Objects{&r}
	return err
}

func (dir folder) source(to *[]Source) decoder {
	return func(v value) error {
		var (
			system string
			urls   []string
			m      Monitor
			n      *NATS
			kinds  int
		)
		err := fields{
			"system":  text(&system),
			"monitor": func(v value) error { kinds++; return dir.monitor(v, &m, &urls) },
			"nats":    func(v value) error { kinds++; n = &NATS{}; return dir.nats(v, n) },
		}.decode(v)
		switch {
		case err != nil:
			return err
		case kinds != 1:
			return v.errorf("a source needs either monitor or nats")
		case n != nil:
			*to = append(*to, Source{System: system, NATS: n})
		default:
			*to = append(*to, m.at(system, urls)...)
		}
		return nil
	}
}

func (dir folder) monitor(v value, m *Monitor, urls *[]string) error {
	keys := fields{"urls": texts(urls), "user": text(&m.User), "tls": dir.tls(&m.TLS)}
	dir.addSecret(keys, "password", &m.Password)
	if err := keys.decode(v); err != nil {
		return err
	}
	if len(*urls) == 0 {
		return v.errorf("urls is missing")
	}
	return v.blame(m.validate())
}

func (dir folder) nats(v value, n *NATS) error {
	keys := fields{
		"url":          text(&n.URL),
		"context":      text(&n.Context),
		"user":         text(&n.User),
		"nkey_file":    dir.path(&n.NKeyFile),
		"creds_file":   dir.path(&n.CredsFile),
		"tls":          dir.tls(&n.TLS),
		"tls_first":    boolean(&n.TLSFirst),
		"inbox_prefix": text(&n.InboxPrefix),
		"domain":       text(&n.Domain),
		"api_prefix":   text(&n.APIPrefix),
		"account":      text(&n.Account),
	}
	dir.addSecret(keys, "password", &n.Password)
	dir.addSecret(keys, "token", &n.Token)
	if err := keys.decode(v); err != nil {
		return err
	}
	if n.URL == "" && n.Context == "" {
		return v.errorf("url or context is missing")
	}
	if strings.ContainsAny(n.Context, `/\`) || strings.HasSuffix(n.Context, ".json") {
		n.Context = dir.join(n.Context)
	}
	return v.blame(n.Validate())
}

func (dir folder) tls(to *TLS) decoder {
	return fields{
		"ca_file":     dir.path(&to.CAFile),
		"cert_file":   dir.path(&to.CertFile),
		"key_file":    dir.path(&to.KeyFile),
		"server_name": text(&to.ServerName),
	}.decode
}

// addSecret adds the three keys that can give one secret.
func (dir folder) addSecret(keys fields, name string, to *Secret) {
	set := func(secret Secret) error {
		if to.IsSet() {
			return fmt.Errorf("give only one of %[1]s, %[1]s_file and %[1]s_env", name)
		}
		*to = secret
		return nil
	}
	keys[name] = verbatim(func(s string) error { return set(Secret{Value: s}) })
	keys[name+"_file"] = scalar(func(path string) error { return set(Secret{File: dir.join(path)}) })
	keys[name+"_env"] = scalar(func(variable string) error {
		secret := Secret{}.orEnv(variable)
		if !secret.IsSet() {
			// The name is left out, in case it is the secret itself.
			return errors.New("the environment variable of this name is not set")
		}
		return set(secret)
	})
}

func (dir folder) stores(to *Stores) decoder {
	return func(v value) (err error) {
		var entries []string
		if err := texts(&entries)(v); err != nil || isNull(v.node) {
			return err
		}
		if v.node.Kind == yaml.SequenceNode && len(entries) == 0 {
			return v.errorf("the list is empty; write off to probe no store")
		}
		*to, err = parseStores(entries)
		for i := range to.Paths {
			to.Paths[i].Path = dir.join(to.Paths[i].Path)
		}
		return v.blame(err)
	}
}

func (dir folder) path(to *string) decoder {
	return scalar(func(path string) error { *to = dir.join(path); return nil })
}

func (dir folder) join(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(string(dir), path)
}
