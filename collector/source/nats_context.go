package source

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/jetstream-exporter/jetstream-exporter/collector/config"
)

// cliContext is a context file of the nats CLI.
type cliContext struct {
	URL         string `json:"url"`
	User        string `json:"user"`
	Password    string `json:"password"`
	Token       string `json:"token"`
	Creds       string `json:"creds"`
	NKey        string `json:"nkey"`
	Cert        string `json:"cert"`
	Key         string `json:"key"`
	CA          string `json:"ca"`
	TLSFirst    bool   `json:"tls_first"`
	InboxPrefix string `json:"inbox_prefix"`
	Domain      string `json:"jetstream_domain"`
	APIPrefix   string `json:"jetstream_api_prefix"`

	NSC        string `json:"nsc"`
	UserJWT    string `json:"user_jwt"`
	SocksProxy string `json:"socks_proxy"`
}

// reference matches the URIs that the nats CLI resolves. One that begins with data: is the secret itself.
var reference = regexp.MustCompile(`(?i)^(data:|(file|env|op|nsc)://)`)

// withContext fills what cfg leaves empty from its context, as the file is now.
func withContext(cfg config.NATS) (config.NATS, error) {
	if cfg.Context == "" {
		return cfg, nil
	}
	text, err := os.ReadFile(contextPath(cfg.Context))
	if err != nil {
		return cfg, fmt.Errorf("nats context: %w", err)
	}
	var c cliContext
	if json.Unmarshal(text, &c) != nil { // the decoder's own words could quote a password
		return cfg, fmt.Errorf("nats context %q is not the JSON that the nats CLI writes", cfg.Context)
	}
	if c.SocksProxy != "" {
		return cfg, fmt.Errorf("nats context %q: socks_proxy is not supported", cfg.Context)
	}
	if !hasCredentials(cfg) {
		if cfg.Password.IsSet() {
			c.Password = ""
		}
		if c.NSC != "" || c.UserJWT != "" || slices.ContainsFunc([]string{c.Creds, c.NKey, c.Password, c.Token}, reference.MatchString) {
			return cfg, fmt.Errorf("nats context %q: credentials that are embedded, or come from nsc, a vault or another URI, are not supported: give them by flag or in the config file", cfg.Context)
		}
		cfg.User, cfg.Token.Value = c.User, c.Token
		cfg.Password = cmp.Or(cfg.Password, config.Secret{Value: c.Password})
		cfg.CredsFile, cfg.NKeyFile = expandPath(c.Creds), expandPath(c.NKey)
	}
	if cfg.Domain == "" && cfg.APIPrefix == "" {
		cfg.Domain, cfg.APIPrefix = c.Domain, c.APIPrefix
	}
	cfg.URL = cmp.Or(cfg.URL, c.URL, "127.0.0.1:4222")
	cfg.InboxPrefix = cmp.Or(cfg.InboxPrefix, c.InboxPrefix)
	cfg.TLSFirst = cfg.TLSFirst || c.TLSFirst
	cfg.TLS.CAFile = cmp.Or(cfg.TLS.CAFile, expandPath(c.CA))
	cfg.TLS.CertFile = cmp.Or(cfg.TLS.CertFile, expandPath(c.Cert))
	cfg.TLS.KeyFile = cmp.Or(cfg.TLS.KeyFile, expandPath(c.Key))
	if err := cfg.Validate(); err != nil {
		return cfg, fmt.Errorf("nats context %q: %w", cfg.Context, err)
	}
	return cfg, nil
}

func hasCredentials(cfg config.NATS) bool {
	return cfg.User != "" || cfg.Token.IsSet() || cfg.CredsFile != "" || cfg.NKeyFile != ""
}

// contextPath is where the nats CLI keeps a context, on every operating system.
func contextPath(nameOrPath string) string {
	if filepath.Base(nameOrPath) != nameOrPath || filepath.Ext(nameOrPath) == ".json" {
		return nameOrPath
	}
	return filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), expandPath("~/.config")), "nats", "context", nameOrPath+".json")
}

func expandPath(path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		home, _ := os.UserHomeDir() // without one the file is not found, and that is reported
		path = filepath.Join(home, rest)
	}
	return os.ExpandEnv(path)
}
