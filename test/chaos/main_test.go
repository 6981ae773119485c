//go:build slow

package chaos

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab"
	"github.com/jetstream-exporter/jetstream-exporter/test/harness"
)

var (
	duration = flag.Duration("duration", time.Minute, "how long each lab is stirred")
	seed     = flag.Uint64("seed", 1, "seed of the random choices; 0 picks one")
	history  = flag.Int("history", 30, "how many steps before a finding are printed")

	selected = harness.SelectionFlags()

	polls, operations, restarts, serverFaults, unpaged atomic.Uint64
)

func TestMain(m *testing.M) {
	harness.ParseFlags(6)
	harness.Require(selected.Resolve(true))
	if *seed == 0 {
		*seed = rand.Uint64()
	}
	code := m.Run()
	fmt.Printf("chaos with seed %d for %s on %v through %v: %d polls, %d operations, %d server restarts, %d pages borne out, %d streams with a loss and no page\n",
		*seed, *duration, selected.Versions, selected.Sources, polls.Load(), operations.Load(), restarts.Load(), serverFaults.Load(), unpaged.Load())
	os.Exit(code)
}

func TestChaos(t *testing.T) {
	for _, version := range selected.Versions {
		for name, servers := range map[string]int{"standalone": 1, "cluster": 3} {
			t.Run(version+"/"+name, func(t *testing.T) {
				t.Parallel()
				r := newRun(t, natslab.Options{Version: version, Servers: servers})
				r.stir(*duration)
				r.conclude()
			})
		}
	}
}
