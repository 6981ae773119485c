package config

import "github.com/jetstream-exporter/jetstream-exporter/collector/invariant"

// Objects decides how each stream and consumer is treated.
type Objects struct{}

// Object names an account, a stream in it, or a consumer of that. Deeper names are empty.
type Object struct {
	System string
	// AccountID and AccountName differ in operator mode. A pattern may match either.
	AccountID, AccountName string
	Stream, Consumer       string
	// The metadata maps are nil above their level.
	StreamMetadata, ConsumerMetadata map[string]string
}

// Treatment is how one object is checked and exported. Objects that are treated alike may share one.
type Treatment struct {
	// Excluded objects are neither checked nor exported.
	Excluded bool
	// Labels come from metadata. Their names are valid, sorted, unique and none of the exporter's own.
	Labels []Label
	Checks invariant.Options
	// Thresholds are the object's own limits on its figures.
	Thresholds []Threshold
}

// Label is one extra label of an object's series.
type Label struct {
	Name, Value string
}

// Threshold is a limit that a user set on one figure of one object.
type Threshold struct {
	Figure ThresholdFigure
	Limit  float64
}

// ThresholdFigure names what a Threshold limits. It is the `threshold` label.
type ThresholdFigure string

// Treat says how the object is handled. It is called when an object is new or its configuration was read again.
func (o Objects) Treat(Object) *Treatment { return &Treatment{} }
