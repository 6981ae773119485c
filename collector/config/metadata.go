package config

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jetstream-exporter/jetstream-exporter/collector/invariant"
)

// The metadata keys that hold settings: the nats CLI's, and the exporter's own.
const (
	cliPrefix       = "io.nats.monitor."
	ownPrefix       = "jetstream-exporter."
	enabledKey      = cliPrefix + "enabled"
	checkPrefix     = ownPrefix + "check."
	thresholdPrefix = ownPrefix + "threshold."
)

// cliFigures maps the nats CLI's keys to their counterparts.
var cliFigures = map[string]ThresholdFigure{
	"msgs-warn":          MessagesLow,
	"msgs-critical":      MessagesLow,
	"subjects-warn":      SubjectsHigh,
	"subjects-critical":  SubjectsHigh,
	"min-sources":        MinSources,
	"max-sources":        MaxSources,
	"lag-critical":       SourceLag,
	"seen-critical":      SourceSeen,
	"peer-expect":        Replicas,
	"peer-lag-critical":  ReplicaLag,
	"peer-seen-critical": ReplicaSeen,

	"unprocessed-critical":     Pending,
	"outstanding-ack-critical": AckPending,
	"redelivery-critical":      Redelivered,
	"waiting-critical":         Waiting,
	"last-delivery-critical":   LastDelivery,
	"last-ack-critical":        LastAck,
}

// appendSettingKeys appends the keys that hold settings, sorted. The order makes -warn win
// over -critical, as the earlier sign of trouble, and the exporter's own keys win over the CLI's.
func appendSettingKeys(keys []string, metadata map[string]string) []string {
	for key := range metadata {
		if strings.HasPrefix(key, cliPrefix) || strings.HasPrefix(key, ownPrefix) {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return keys
}

// kind is what the metadata of a stream, or of a consumer, can set.
type kind struct {
	// figures are the object's own: the CLI's keys are not inherited.
	figures []ThresholdFigure
	// reaches reports whether the check runs on the object, or on anything in it.
	reaches func(*invariant.Invariant) bool
}

var (
	streamKind = kind{streamFigures, func(inv *invariant.Invariant) bool {
		return inv.Stream != nil || inv.Replica != nil || inv.Link != nil || inv.Consumers != nil || inv.Consumer != nil
	}}
	consumerKind = kind{consumerFigures, func(inv *invariant.Invariant) bool { return inv.Consumer != nil }}
)

// readMetadata returns the settings in one object's metadata, and why any of its keys had no effect.
func readMetadata(metadata map[string]string, of kind) (s settings, ignored []string) {
	s = newSettings()
	for _, key := range appendSettingKeys(nil, metadata) {
		if err := s.setFromMetadata(key, metadata, of); err != nil {
			ignored = append(ignored, fmt.Sprintf("%.100s: %v", key, err))
		}
	}
	return s, ignored
}

func (s settings) setFromMetadata(key string, metadata map[string]string, of kind) error {
	text := strings.TrimSpace(metadata[key])
	if key == enabledKey {
		_, err := parseBool(text)
		return err
	}
	if id, found := strings.CutPrefix(key, checkPrefix); found {
		if inv := invariant.Lookup(invariant.ID(id)); inv != nil && of.reaches(inv) {
			return s.setCheck(inv, text)
		}
	}
	if name, found := strings.CutPrefix(key, thresholdPrefix); found {
		if figure := ThresholdFigure(name); slices.Contains(of.figures, figure) || slices.Contains(consumerFigures, figure) {
			return s.setLimit(figure, text)
		}
	}
	figure := cliFigures[strings.TrimPrefix(key, cliPrefix)]
	if !slices.Contains(of.figures, figure) {
		return errors.New("the exporter has no such setting for this kind of object")
	}
	limit, err := figure.parseLimit(text)
	if err != nil || limit == 0 { // to the CLI, 0 is not set
		return err
	}
	if figure == SubjectsHigh && !subjectsRise(metadata) {
		figure = SubjectsLow
	}
	s.limits[figure] = limit
	return nil
}

// subjectsRise tells which way the CLI reads its two subject limits: upwards only if critical is the higher.
func subjectsRise(metadata map[string]string) bool {
	warn, _ := parseCount(strings.TrimSpace(metadata[cliPrefix+"subjects-warn"]))
	critical, _ := parseCount(strings.TrimSpace(metadata[cliPrefix+"subjects-critical"]))
	return warn < critical
}

// monitoringDisabled reads the CLI's switch: the consumer's, or else its stream's.
func monitoringDisabled(o *Object) bool {
	for _, metadata := range []map[string]string{o.ConsumerMetadata, o.StreamMetadata} {
		if enabled, err := parseBool(strings.TrimSpace(metadata[enabledKey])); err == nil {
			return !enabled
		}
	}
	return false
}

// silence drops every threshold and every check but the loss class, which goes off by name only.
func (s settings) silence() {
	clear(s.limits)
	for _, inv := range invariant.Catalogue {
		if !inv.Loss {
			s.checks[inv.ID] = checkSetting{off: true}
		}
	}
}
