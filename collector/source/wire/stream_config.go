package wire

import (
	"time"

	"github.com/jetstream-exporter/jetstream-exporter/collector/snapshot"
)

// namedConfig carries the name too, as the JetStream API gives it nowhere else.
type namedConfig struct {
	name   string
	config *snapshot.StreamConfig
}

type streamConfig struct {
	Name          string            `json:"name"`
	Retention     string            `json:"retention"`
	Storage       string            `json:"storage"`
	Replicas      int               `json:"num_replicas"`
	MaxMessages   int64             `json:"max_msgs"`
	MaxBytes      int64             `json:"max_bytes"`
	MaxPerSubject int64             `json:"max_msgs_per_subject"`
	MaxConsumers  int64             `json:"max_consumers"`
	MaxAge        int64             `json:"max_age"`
	Discard       string            `json:"discard"`
	DenyDelete    bool              `json:"deny_delete"`
	DenyPurge     bool              `json:"deny_purge"`
	AllowRollup   bool              `json:"allow_rollup_hdrs"`
	AllowTTL      bool              `json:"allow_msg_ttl"`
	AllowSchedule bool              `json:"allow_msg_schedules"`
	Mirror        *origin           `json:"mirror"`
	Sources       []origin          `json:"sources"`
	Metadata      map[string]string `json:"metadata"`
}

func (c streamConfig) convert() namedConfig {
	config := &snapshot.StreamConfig{
		Retention:     snapshot.Retention(c.Retention),
		Memory:        c.Storage == "memory",
		Replicas:      c.Replicas,
		MaxMessages:   unsigned(c.MaxMessages),
		MaxBytes:      unsigned(c.MaxBytes),
		MaxPerSubject: unsigned(c.MaxPerSubject),
		MaxConsumers:  unsigned(c.MaxConsumers),
		MaxAge:        time.Duration(c.MaxAge),
		DiscardNew:    c.Discard == "new",
		DenyDelete:    c.DenyDelete,
		DenyPurge:     c.DenyPurge,
		AllowRollup:   c.AllowRollup,
		SelfDeleting:  c.AllowTTL || c.AllowSchedule,
		Metadata:      usersOwn(c.Metadata),
	}
	if c.Mirror != nil {
		config.Origins = append(config.Origins, c.Mirror.configured(true))
	}
	for _, source := range c.Sources {
		config.Origins = append(config.Origins, source.configured(false))
	}
	return namedConfig{c.Name, config}
}
