package config

import (
	"fmt"
	"os"
	"strings"
)

// Secret is a value given in place or in a file.
type Secret struct {
	Value, File string
}

// IsSet reports whether a secret was configured.
func (s Secret) IsSet() bool { return s != Secret{} }

// Read returns the secret. A file is read on every call, so that it can be rotated.
func (s Secret) Read() (string, error) {
	if s.File == "" {
		return s.Value, nil
	}
	content, err := os.ReadFile(s.File)
	return strings.TrimSpace(string(content)), err
}

// String keeps the value out of logs.
func (s Secret) String() string { return "<secret>" }

// GoString keeps the value out of %#v.
func (s Secret) GoString() string { return s.String() }

func (s Secret) orEnv(name string) Secret {
	if s.IsSet() {
		return s
	}
	return Secret{Value: os.Getenv(name)}
}

func (s Secret) validate(name string) error {
	if s.Value != "" && s.File != "" {
		return fmt.Errorf("give the %s or its file, not both", name)
	}
	return nil
}
