package natslab

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab/child"
)

const serverModule = "github.com/nats-io/nats-server/v2"

// AllVersions has one release of each supported minor version of nats-server.
var AllVersions = []string{"2.9.25", "2.10.22", "2.11.17", "2.12.15", "2.14.10", "2.15.3"}

var versionPattern = regexp.MustCompile(`^2\.\d+\.\d+$`)

// DefaultVersion is the version of nats-server in go.mod, such as "2.15.3".
var DefaultVersion = sync.OnceValues(func() (string, error) {
	version, err := child.Go(nil, "list", "-m", "-f", "{{.Version}}", serverModule)
	return strings.TrimPrefix(version, "v"), err
})

// Binary returns the path of a nats-server, which it builds into the user's
// cache on first use. The empty version is the one in go.mod.
func Binary(version string) (string, error) {
	pinned, err := DefaultVersion()
	if err != nil {
		return "", err
	}
	if version == "" {
		version = pinned
	}
	if !versionPattern.MatchString(version) {
		return "", fmt.Errorf("nats-server version %q is not of the form %s", version, pinned)
	}
	dir, unlock, err := child.LockCache("nats-server", version)
	if err != nil {
		return "", err
	}
	defer unlock()
	path := filepath.Join(dir, "nats-server")
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	pkg := serverModule
	if version != pinned {
		pkg += "@v" + version
	}
	// Built aside and renamed, so that an interrupted build is never taken for a server.
	staging := filepath.Join(dir, "building")
	defer func() { _ = os.RemoveAll(staging) }()
	if _, err := child.Go([]string{"GOBIN=" + staging}, "install", pkg); err != nil {
		return "", err
	}
	return path, os.Rename(filepath.Join(staging, "nats-server"), path)
}

// AtLeast compares versions such as "2.10.22" and "2.14".
func AtLeast(version, minimum string) bool {
	return slices.Compare(versionNumbers(version), versionNumbers(minimum)) >= 0
}

func versionNumbers(version string) (numbers []int) {
	for part := range strings.SplitSeq(version, ".") {
		n, _ := strconv.Atoi(part)
		numbers = append(numbers, n)
	}
	return numbers
}
