package wire

import (
	"slices"
	"strings"
	"time"

	"github.com/jetstream-exporter/jetstream-exporter/collector/snapshot"
)

// consumerConfig copies out the fields that matter, without the names that make each
// consumer's text unique, so that like consumers share one parse and one value.
func (d *Decoder) consumerConfig() *snapshot.ConsumerConfig {
	essence := append(d.essence[:0], `{"":0`...)
	for key := range d.fields() {
		switch string(key) {
		case "durable_name", "deliver_subject":
			essence = appendKey(essence, key)
			if len(d.text()) > 0 {
				essence = append(essence, "true"...)
			} else {
				essence = append(essence, "false"...)
			}
		case "deliver_policy", "ack_policy", "ack_wait", "max_deliver", "backoff", "filter_subject", "filter_subjects",
			"replay_policy", "rate_limit_bps", "max_ack_pending", "flow_control", "inactive_threshold",
			"num_replicas", "mem_storage", "metadata", "priority_groups":
			essence = appendKey(essence, key)
			essence = append(essence, d.raw()...)
		default:
			d.skip()
		}
		if len(essence) > MaxValueBytes {
			d.fail(overLimit(MaxValueBytes, "bytes in one value"))
		}
	}
	d.essence = append(essence, '}')
	return shared[consumerConfig](&d.scanner, &d.consumerConfigs, d.essence)
}

func appendKey(object, key []byte) []byte {
	return append(append(append(object, `,"`...), key...), `":`...)
}

type consumerConfig struct {
	Durable           bool              `json:"durable_name"`
	Push              bool              `json:"deliver_subject"`
	DeliverPolicy     string            `json:"deliver_policy"`
	AckPolicy         string            `json:"ack_policy"`
	AckWait           int64             `json:"ack_wait"`
	MaxDeliver        int64             `json:"max_deliver"`
	BackOff           []int64           `json:"backoff"`
	Filter            string            `json:"filter_subject"`
	Filters           []string          `json:"filter_subjects"`
	ReplayPolicy      string            `json:"replay_policy"`
	RateLimit         uint64            `json:"rate_limit_bps"`
	MaxAckPending     int64             `json:"max_ack_pending"`
	FlowControl       bool              `json:"flow_control"`
	InactiveThreshold int64             `json:"inactive_threshold"`
	Replicas          int               `json:"num_replicas"`
	Memory            bool              `json:"mem_storage"`
	Metadata          map[string]string `json:"metadata"`
	PriorityGroups    []string          `json:"priority_groups"`
}

func (c consumerConfig) convert() *snapshot.ConsumerConfig {
	if c.Filter != "" {
		c.Filters = append(c.Filters, c.Filter)
	}
	return &snapshot.ConsumerConfig{
		Durable:           c.Durable,
		InactiveThreshold: time.Duration(c.InactiveThreshold),
		Memory:            c.Memory,
		Replicas:          c.Replicas,
		Push:              c.Push,
		Filters:           c.Filters,
		LastPerSubject:    c.DeliverPolicy == "last_per_subject",
		AckNone:           c.AckPolicy == "none",
		AckWait:           time.Duration(slices.Max(append(c.BackOff, c.AckWait))),
		MaxDeliver:        unsigned(c.MaxDeliver),
		MaxAckPending:     unsigned(c.MaxAckPending),
		Throttled:         c.RateLimit > 0 || c.ReplayPolicy == "original" || c.FlowControl || len(c.PriorityGroups) > 0,
		Metadata:          usersOwn(c.Metadata),
	}
}

// unsigned turns the server's -1, which among limits means none, into 0.
func unsigned(n int64) uint64 { return uint64(max(n, 0)) }

func usersOwn(metadata map[string]string) (own map[string]string) {
	for key, value := range metadata {
		if strings.HasPrefix(key, "_nats.") {
			continue
		}
		if own == nil {
			own = map[string]string{}
		}
		own[key] = value
	}
	return own
}
