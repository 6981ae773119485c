//go:build slow

package chaos

import (
	"errors"
	"os"
	"slices"
	"testing"

	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab"
	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab/blackbox"
	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab/labtest"
	"github.com/jetstream-exporter/jetstream-exporter/test/healthy/rig"
)

// The record is the judge of the chaos run, so it has to be right both ways.
func TestRecordBearsOutOnlyARealLoss(t *testing.T) {
	t.Parallel()
	r := newRun(t, natslab.Options{})
	intact, damaged := r.addStream(kinds[0]), r.addStream(kinds[0])
	r.letPoll()

	server := r.lab.Servers[0]
	labtest.Must(t, server.Kill())
	labtest.Must(t, os.RemoveAll(server.StreamDir(natslab.AppAccount, damaged.name)+"/msgs"))
	r.startServers()

	for _, invariant := range blackbox.LossClass {
		claim := rig.Finding{Invariant: invariant, Labels: blackbox.Labels{"stream": intact.name}}
		if proof := r.proofOf(intact, claim); len(proof) > 0 {
			t.Errorf("%s is borne out on an intact stream: %v", invariant, proof)
		}
	}
	var page rig.Finding
	labtest.Must(t, natslab.Eventually(natslab.Patience, func() error {
		findings := r.watchers[0].Findings()
		i := slices.IndexFunc(findings, rig.Finding.Pages)
		if i < 0 {
			return errors.New("no page")
		}
		page = findings[i]
		return nil
	}))
	if page.Labels["stream"] != damaged.name || len(r.proofOf(damaged, page)) == 0 {
		t.Errorf("%v is not borne out", page)
	}
}
