//go:build stack

package deploy

import (
	"bytes"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"gopkg.in/yaml.v3"

	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab/labtest"
)

// run returns what a program prints. It must succeed.
func run(t *testing.T, program string, args ...string) []byte {
	t.Helper()
	var stderr bytes.Buffer
	cmd := exec.Command(program, args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s %s: %v\n%s%s", program, strings.Join(args, " "), err, out, &stderr)
	}
	return out
}

func read(t *testing.T, path string) []byte {
	t.Helper()
	content, err := os.ReadFile(path)
	labtest.Must(t, err)
	return content
}

func write(t *testing.T, path, content string) string {
	t.Helper()
	labtest.Must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	labtest.Must(t, os.WriteFile(path, []byte(content), 0o644))
	return path
}

// decode reads every document of a YAML text.
func decode[T any](t *testing.T, text []byte) (documents []T) {
	t.Helper()
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document T
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return documents
		}
		labtest.Must(t, err)
		documents = append(documents, document)
	}
}

// replaceIn moves arguments to this machine, given pairs of old and new text.
func replaceIn(args []string, pairs ...string) (moved []string) {
	replacer := strings.NewReplacer(pairs...)
	for _, arg := range args {
		moved = append(moved, replacer.Replace(arg))
	}
	return moved
}
