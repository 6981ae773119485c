// Package labtest ties a natslab.Lab to a test.
package labtest

import (
	"testing"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab"
)

// Start returns a lab that is ready, and is closed when the test ends.
func Start(t testing.TB, options natslab.Options) *natslab.Lab {
	t.Helper()
	lab := New(t, options)
	Must(t, lab.Start())
	return lab
}

// New is Start without starting the servers. A failed test prints the end of their logs.
func New(t testing.TB, options natslab.Options) *natslab.Lab {
	t.Helper()
	lab, err := natslab.New(options)
	Must(t, err)
	t.Cleanup(func() {
		if t.Failed() {
			for _, s := range lab.Servers {
				t.Logf("end of the log of %s (%s):\n%s", s.Name, s.Version, s.LogTail(25))
			}
		}
		if err := lab.Close(); err != nil {
			t.Errorf("closing the lab: %v", err)
		}
	})
	return lab
}

// JetStream connects as natslab.AppUser.
func JetStream(t testing.TB, lab *natslab.Lab, options ...jetstream.JetStreamOpt) jetstream.JetStream {
	t.Helper()
	js, err := lab.JetStream(options...)
	Must(t, err)
	return js
}

// Pull takes one message. A new consumer's subject needs a moment to reach the other servers.
func Pull(t testing.TB, consumer jetstream.Consumer) (message jetstream.Msg) {
	t.Helper()
	Must(t, natslab.Eventually(natslab.Patience, func() (err error) {
		message, err = consumer.Next()
		return err
	}))
	return message
}

// Fetch returns the body of a page, which must answer 200.
func Fetch(t testing.TB, url string) string {
	t.Helper()
	body, err := natslab.Fetch(url)
	Must(t, err)
	return body
}

// Must ends the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
