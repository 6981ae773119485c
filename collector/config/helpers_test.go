package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/alecthomas/kingpin/v2"
)

func write(t testing.TB, content string) (path string) {
	t.Helper()
	path = filepath.Join(t.TempDir(), "config.yaml")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func parseFlags(t *testing.T, args ...string) *Flags {
	t.Helper()
	app := kingpin.New("test", "")
	flags := AddFlags(app)
	if _, err := app.Parse(args); err != nil {
		t.Fatal(err)
	}
	return flags
}

func mustLoad(t *testing.T, args ...string) *Config {
	t.Helper()
	c, err := parseFlags(t, args...).Load()
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func decodeText(content string) (*Config, error) {
	c := defaults()
	return c, folder("/etc/exporter").decode([]byte(content), c)
}

func mustDecode(t testing.TB, content string) *Config {
	t.Helper()
	c, err := decodeText(content)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

// secretWord stands for a secret in tests. No error may hold it.
const secretWord = "hunter2"

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), secretWord) {
		t.Errorf("got error %v\nwant one with %q, and no secret", err, want)
	}
}

// object reads system/account/stream/consumer.
func object(path string) Object {
	names := append(strings.Split(path, "/"), "", "")
	return Object{System: names[0], AccountID: names[1], AccountName: names[1], Stream: names[2], Consumer: names[3]}
}
