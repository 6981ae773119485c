package main

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/pprof/profile"
	"golang.org/x/sync/errgroup"

	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab"
)

// longestProfile is the most that a server records at one request.
const longestProfile = 15 * time.Second

var (
	// monitoring are the goroutines that answer the monitoring port, the system account and the JetStream API.
	monitoring = regexp.MustCompile(`http\.\(\*conn\)\.serve$|\.internal(Send|Receive)Loop$|\.apiDispatch$|\.processJSAPIRoutedRequests$`)
	collecting = regexp.MustCompile(`^runtime\.gcAssistAlloc`)
)

// profileServers has the servers record the next cycle, and sums the CPU that went to monitoring.
// Under traffic that is far less than the noise in their total.
func (b *bench) profileServers(ctx context.Context) (time.Duration, error) {
	var (
		total   atomic.Int64
		servers errgroup.Group
	)
	for _, server := range b.lab.Servers {
		servers.Go(func() error {
			recorded, err := b.cpuProfile(ctx, server)
			if err != nil {
				return fmt.Errorf("profiling %s: %w", server.Name, err)
			}
			recorded.FilterSamplesByName(monitoring, collecting, nil, nil)
			for _, sample := range recorded.Sample {
				total.Add(sample.Value[0] * recorded.Period)
			}
			return nil
		})
	}
	err := servers.Wait()
	return time.Duration(total.Load()), err
}

func (b *bench) cpuProfile(ctx context.Context, server *natslab.Server) (*profile.Profile, error) {
	conn, err := b.lab.ConnectTo(server.URL(natslab.SystemUser))
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	ctx, cancel := context.WithTimeout(ctx, b.cycle+natslab.Patience)
	defer cancel()
	answer, err := natslab.Request(ctx, conn, "$SYS.REQ.SERVER."+conn.ConnectedServerId()+".PROFILEZ",
		fmt.Sprintf(`{"name":"cpu","duration":%d}`, b.cycle))
	if err != nil {
		return nil, err
	}
	var reply struct {
		Data struct {
			Profile []byte `json:"profile"`
			Error   string `json:"error"`
		} `json:"data"`
	}
	if err := json.Unmarshal(answer, &reply); err != nil {
		return nil, err
	}
	if reply.Data.Error != "" {
		return nil, errors.New(reply.Data.Error)
	}
	return profile.ParseData(reply.Data.Profile)
}
