package natslab

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// The lab reads the monitoring port with its own code, so that a test never
// takes the exporter's word for what a server said.

// ErrNotListed means that /jsz answered without the stream or consumer asked for.
var ErrNotListed = errors.New("not listed in /jsz")

// Jsz is one server's /jsz.
type Jsz struct {
	Disabled bool                   `json:"disabled"`
	Meta     *jetstream.ClusterInfo `json:"meta_cluster"`
	Accounts []struct {
		ID      string   `json:"id"`
		Streams []Stream `json:"stream_detail"`
	} `json:"account_details"`
}

// Stream is one server's copy of a stream.
type Stream struct {
	jetstream.StreamInfo
	Name      string                   `json:"name"`
	RaftGroup string                   `json:"stream_raft_group"`
	Consumers []jetstream.ConsumerInfo `json:"consumer_detail"`
}

// Health is an answer of /healthz.
type Health struct {
	Code   int    `json:"-"`
	Status string `json:"status"`
	Error  string `json:"error"`
}

var monitorClient = &http.Client{Timeout: 5 * time.Second, Transport: &http.Transport{DisableKeepAlives: true}}

func getJSON[T any](s *Server, path string) (body T, code int, err error) {
	reply, err := monitorClient.Get(s.MonitorURL() + path)
	if err != nil {
		return body, 0, err
	}
	defer func() { _ = reply.Body.Close() }()
	err = json.NewDecoder(reply.Body).Decode(&body)
	return body, reply.StatusCode, err
}

// Jsz reads every stream and consumer on this server.
func (s *Server) Jsz() (Jsz, error) {
	jsz, _, err := getJSON[Jsz](s, "/jsz?accounts=true&consumers=true&config=true&raft=true&limit=1000000")
	return jsz, err
}

func (s *Server) routes() (int, error) {
	varz, _, err := getJSON[struct{ Routes int }](s, "/varz")
	return varz.Routes, err
}

// Healthz asks for the full check, as a readiness probe does. On a clustered
// server before 2.11.5 that check also repairs what it finds.
func (s *Server) Healthz() (Health, error) {
	health, code, err := getJSON[Health](s, "/healthz")
	health.Code = code
	return health, err
}

// Stream reads this server's copy of the stream of that name, in whichever account.
func (s *Server) Stream(name string) (Stream, error) {
	jsz, err := s.Jsz()
	if err != nil {
		return Stream{}, err
	}
	for _, account := range jsz.Accounts {
		for _, stream := range account.Streams {
			if stream.Name == name {
				return stream, nil
			}
		}
	}
	return Stream{}, fmt.Errorf("stream %s on %s: %w", name, s.Name, ErrNotListed)
}

// Consumer picks one of the stream's consumers.
func (s Stream) Consumer(name string) (jetstream.ConsumerInfo, error) {
	for _, consumer := range s.Consumers {
		if consumer.Name == name {
			return consumer, nil
		}
	}
	return jetstream.ConsumerInfo{}, fmt.Errorf("consumer %s of %s: %w", name, s.Name, ErrNotListed)
}

// Leader returns the server that says it leads the stream.
func (l *Lab) Leader(stream string) (*Server, error) {
	for _, s := range l.Awake() {
		replica, err := s.Stream(stream)
		if err == nil && (len(l.Servers) == 1 || replica.Cluster != nil && replica.Cluster.Leader == s.Name) {
			return s, nil
		}
	}
	return nil, fmt.Errorf("no server leads stream %s", stream)
}

// Awake lists the servers that run and are not frozen.
func (l *Lab) Awake() (awake []*Server) {
	for _, s := range l.Servers {
		if s.Running() && !s.frozen.Load() {
			awake = append(awake, s)
		}
	}
	return awake
}
