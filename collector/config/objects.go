package config

import (
	"encoding/binary"
	"slices"
	"sync"

	"github.com/jetstream-exporter/jetstream-exporter/collector/invariant"
)

// Objects decides how each stream and consumer is treated. The zero value goes by their metadata alone.
// It is safe for concurrent use.
type Objects struct {
	rules *rules
}

// Object names an account, a stream in it, or a consumer of that. Deeper names are empty.
type Object struct {
	System string
	// AccountID and AccountName differ in operator mode. A pattern may match either.
	AccountID, AccountName string
	Stream, Consumer       string
	// The metadata maps are nil above their level.
	StreamMetadata, ConsumerMetadata map[string]string
}

// Treatment is how one object is checked and exported. Objects that are treated alike share one, so it is never changed.
type Treatment struct {
	// Excluded objects are neither checked nor exported.
	Excluded bool
	// Labels come from metadata. Their names are valid, sorted, unique and none of the exporter's own.
	Labels []Label
	Checks invariant.Options
	// Thresholds are the object's own limits on its figures.
	Thresholds []Threshold
	// Ignored says which settings in the object's own metadata have no effect, and why.
	Ignored []string
}

// rules are what the file says about objects.
type rules struct {
	include, exclude []*selector
	labels           []labelRule // sorted by name
	overrides        []*objectOverride
	ignoreMetadata   bool

	mutex sync.Mutex
	// known holds treatments by the fingerprint of their objects.
	known map[string]*Treatment
}

// maxKnownBytes and maxKnown bound rules.known where metadata differs from object to object.
const (
	maxKnown      = 10_000
	maxKnownBytes = 4096
)

var (
	noRules  rules
	ordinary Treatment
	excluded = Treatment{Excluded: true}
)

// Treat says how the object is handled. It is called when an object is new or its configuration was read again.
// It allocates only for the first of the objects that are treated alike.
func (objects Objects) Treat(o Object) *Treatment {
	r := objects.rules
	if r == nil {
		r = &noRules
	}
	if !r.selects(&o) {
		return &excluded
	}
	if o.Stream == "" || len(r.overrides)+len(o.StreamMetadata)+len(o.ConsumerMetadata) == 0 {
		return &ordinary
	}
	fingerprint := r.appendFingerprint(make([]byte, 0, 512), &o)
	if len(fingerprint) > maxKnownBytes {
		return r.treat(&o)
	}

	r.mutex.Lock()
	defer r.mutex.Unlock()
	treatment := r.known[string(fingerprint)]
	if treatment == nil {
		if r.known == nil || len(r.known) == maxKnown {
			r.known = map[string]*Treatment{}
		}
		treatment = r.treat(&o)
		r.known[string(fingerprint)] = treatment
	}
	return treatment
}

// TreatSystem says how a system's meta group is checked: by the overrides that name no account, stream or consumer.
func (objects Objects) TreatSystem(name string) *Treatment {
	if objects.rules == nil {
		return &ordinary
	}
	s := newSettings()
	for _, override := range objects.rules.overrides {
		if override.match.account == nil && override.match.covers(&Object{System: name}) {
			s.overlay(override.settings)
		}
	}
	return &Treatment{Checks: s.options()}
}

func (r *rules) selects(o *Object) bool {
	return (r.include == nil || slices.ContainsFunc(r.include, func(s *selector) bool { return s.reaches(o) })) &&
		!slices.ContainsFunc(r.exclude, func(s *selector) bool { return s.covers(o) })
}

// appendFingerprint spells out all that treat looks at.
func (r *rules) appendFingerprint(b []byte, o *Object) []byte {
	b = append(b, byte(min(len(o.Consumer), 1)))
	for _, label := range r.labels {
		b = appendText(b, label.of(o))
	}
	for _, metadata := range [...]map[string]string{o.StreamMetadata, o.ConsumerMetadata} {
		for _, key := range appendSettingKeys(make([]string, 0, 16), metadata) {
			b = appendText(appendText(b, key), metadata[key])
		}
		b = appendText(b, "")
	}
	for i, override := range r.overrides {
		if override.match.covers(o) {
			b = binary.AppendUvarint(b, uint64(i))
		}
	}
	return b
}

func appendText(b []byte, s string) []byte {
	return append(binary.AppendUvarint(b, uint64(len(s))), s...)
}

// treat applies the file's overrides in order, then the stream's metadata, then the consumer's.
func (r *rules) treat(o *Object) *Treatment {
	t := &Treatment{}
	for _, label := range r.labels {
		if value := label.of(o); value != "" {
			t.Labels = append(t.Labels, Label{label.name, labelValue(value)})
		}
	}

	s := newSettings()
	for _, override := range r.overrides {
		if override.match.covers(o) {
			s.overlay(override.settings)
		}
	}
	figures := streamFigures
	if o.Consumer != "" {
		figures = consumerFigures
	}
	if !r.ignoreMetadata {
		var own settings
		own, t.Ignored = readMetadata(o.StreamMetadata, streamKind)
		if o.Consumer != "" {
			s.overlay(own)
			own, t.Ignored = readMetadata(o.ConsumerMetadata, consumerKind)
		}
		if s.overlay(own); monitoringDisabled(o) {
			s.silence()
		}
	}
	t.Checks, t.Thresholds = s.options(), s.thresholds(figures)
	return t
}
