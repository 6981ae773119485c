package source

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/nats-io/nats.go"

	"github.com/jetstream-exporter/jetstream-exporter/collector/config"
)

// natsURLs parses a list with commas between.
func natsURLs(list string) (urls []*url.URL, err error) {
	for text := range strings.SplitSeq(list, ",") {
		if strings.TrimSpace(text) == "" {
			continue
		}
		u, err := parseURL(text, "nats", "tls", "ws", "wss")
		if err != nil {
			return nil, err
		}
		// A comma in a password splits its URL, and the first half would pass for a host.
		if len(urls) > 0 && urls[0].User == nil && u.User != nil && !strings.Contains(text, "://") {
			return nil, errors.New("malformed URL: percent-encode special characters in the password")
		}
		urls = append(urls, u)
	}
	if len(urls) == 0 {
		return nil, errors.New("malformed URL: it is empty")
	}
	return urls, nil
}

// natsName is the first server, and what tells this user and API from others there.
func natsName(cfg config.NATS) string {
	var name, user string
	if urls, err := natsURLs(cfg.URL); err == nil {
		name = urls[0].Scheme + "://" + urls[0].Host
		if _, hasPassword := urls[0].User.Password(); hasPassword { // a user alone is a token
			user = urls[0].User.Username()
		}
	} else if cfg.URL != "" || cfg.Context == "" {
		name = redactMalformed(cfg.URL)
	}
	separator := "?"
	for _, part := range [][2]string{
		{"context", cfg.Context}, {"user", cmp.Or(user, cfg.User)}, {"creds", cfg.CredsFile}, {"nkey", cfg.NKeyFile},
		{"cert", cfg.TLS.CertFile}, {"domain", cfg.Domain}, {"prefix", cfg.APIPrefix}, {"account", cfg.Account},
	} {
		if part[1] != "" {
			name += separator + part[0] + "=" + part[1]
			separator = "&"
		}
	}
	return strings.ToValidUTF8(strings.TrimPrefix(name, "?"), "\uFFFD")
}

// natsOptions says where to connect and as whom, from the files as they are now.
func natsOptions(cfg config.NATS) (servers string, options []nats.Option, err error) {
	urls, err := natsURLs(cfg.URL)
	if err != nil {
		return "", nil, err
	}
	var list []string
	for _, u := range urls {
		list = append(list, u.String())
	}
	if options, err = credentialOptions(cfg); err != nil {
		return "", nil, err
	}
	if cfg.TLS != (config.TLS{}) {
		options = append(options, tlsOption(cfg.TLS))
	}
	if cfg.TLSFirst {
		options = append(options, nats.TLSHandshakeFirst())
	}
	if cfg.InboxPrefix != "" {
		options = append(options, nats.CustomInboxPrefix(cfg.InboxPrefix))
	}
	if u := urls[0]; strings.HasPrefix(u.Scheme, "ws") && u.Path != "" {
		options = append(options, nats.ProxyPath(u.Path))
	}
	return strings.Join(list, ","), options, nil
}

func credentialOptions(cfg config.NATS) ([]nats.Option, error) {
	password, err := cfg.Password.Read()
	if err != nil {
		return nil, fmt.Errorf("password file: %w", err)
	}
	token, err := cfg.Token.Read()
	if err != nil {
		return nil, fmt.Errorf("token file: %w", err)
	}
	options := []nats.Option{nats.UserInfo(cfg.User, password), nats.Token(token)}
	if cfg.CredsFile != "" {
		options = append(options, nats.UserCredentials(cfg.CredsFile))
	}
	if cfg.NKeyFile != "" {
		nkey, err := nats.NkeyOptionFromSeed(cfg.NKeyFile)
		if err != nil {
			return nil, fmt.Errorf("NKey file: %w", err)
		}
		options = append(options, nkey)
	}
	return options, nil
}

// tlsOption has nats.go read the files again whenever it reconnects.
func tlsOption(files config.TLS) nats.Option {
	return func(o *nats.Options) (err error) {
		if o.TLSConfig, err = loadTLS(files); err != nil {
			return err
		}
		o.Secure = true
		if files.CAFile != "" {
			o.RootCAsCB = func() (*x509.CertPool, error) { return loadAuthorities(files.CAFile) }
		}
		if files.CertFile != "" {
			o.TLSCertCB = func() (tls.Certificate, error) { return loadCertificate(files) }
		}
		return nil
	}
}
