package wire

import (
	"io"
	"strings"

	"github.com/jetstream-exporter/jetstream-exporter/collector/snapshot"
)

type healthz struct {
	Status string `json:"status"`
	Error  string `json:"error"`
}

// Health decodes a reply of /healthz or HEALTHZ. It goes by the body, as some versions send the wrong status code.
func (d *Decoder) Health(r io.Reader, packing Packing) (snapshot.Health, Sender, error) {
	reply, from, err := small[healthz](d, r, packing)
	health := snapshot.Health{State: snapshot.HealthFailing, Error: reply.Error}
	switch {
	case err != nil:
		return snapshot.Health{}, from, err
	case reply.Status == "":
		return snapshot.Health{}, from, Error("the reply is JSON, but not what /healthz gives")
	case reply.Status == "ok":
		health.State = snapshot.HealthOK
	case strings.HasPrefix(reply.Error, "failed to be ready for connections"):
		health.State = snapshot.HealthNotReady
	case strings.Contains(reply.Error, " write error"): // a name holds no space, so none can fake this
		health.State = snapshot.HealthWriteError
	}
	return health, from, nil
}
