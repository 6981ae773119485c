package config

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/jetstream-exporter/jetstream-exporter/collector/invariant"
)

// settings are thresholds and changes to checks, from one override or one object's metadata.
type settings struct {
	limits map[ThresholdFigure]float64
	checks map[invariant.ID]checkSetting
}

// checkSetting is a check as it runs by default, if it is zero.
type checkSetting struct {
	off  bool
	hold time.Duration
}

func newSettings() settings {
	return settings{map[ThresholdFigure]float64{}, map[invariant.ID]checkSetting{}}
}

// overlay replaces what other sets, and keeps the rest.
func (s settings) overlay(other settings) {
	maps.Copy(s.limits, other.limits)
	maps.Copy(s.checks, other.checks)
}

func (s settings) setLimit(figure ThresholdFigure, text string) error {
	limit, err := figure.parseLimit(text)
	if err != nil {
		return err
	}
	if limit == 0 && (Threshold{Figure: figure}).BreachedBy(1) && (Threshold{Figure: figure}).BreachedBy(0) {
		return errors.New("a limit of 0 is always reached; write off for no limit")
	}
	s.limits[figure] = limit
	return nil
}

// setCheck reads on, off or a hold.
func (s settings) setCheck(inv *invariant.Invariant, text string) error {
	if on, err := parseBool(text); err == nil {
		s.checks[inv.ID] = checkSetting{off: !on}
		return nil
	}
	hold, err := parseDuration(text)
	switch {
	case inv.Loss:
		return errors.New("expected on or off; a loss-class check takes no hold")
	case err != nil || hold == 0:
		return errors.New("expected on, off, or a hold such as 10m")
	}
	s.checks[inv.ID] = checkSetting{hold: hold}
	return nil
}

func (s settings) thresholds(figures []ThresholdFigure) (thresholds []Threshold) {
	for _, figure := range figures {
		if limit, set := s.limits[figure]; set && limit != noLimit {
			thresholds = append(thresholds, Threshold{figure, limit})
		}
	}
	return thresholds
}

func (s settings) options() (options invariant.Options) {
	for _, id := range slices.Sorted(maps.Keys(s.checks)) {
		switch check := s.checks[id]; {
		case check.off:
			options.Off = append(options.Off, id)
		case check.hold > 0:
			if options.Hold == nil {
				options.Hold = map[invariant.ID]time.Duration{}
			}
			options.Hold[id] = check.hold
		}
	}
	return options
}

// objectOverride is one item of the file's overrides. Without a match it applies to everything.
type objectOverride struct {
	match selector
	settings
}

func overrideItem(to *[]*objectOverride) decoder {
	return func(v value) error {
		o := &objectOverride{settings: newSettings()}
		*to = append(*to, o)
		thresholds, checks := fields{}, fields{}
		for _, figure := range slices.Concat(streamFigures, consumerFigures) {
			thresholds[string(figure)] = scalar(func(s string) error { return o.setLimit(figure, s) })
		}
		for _, inv := range invariant.Catalogue {
			checks[string(inv.ID)] = scalar(func(s string) error { return o.setCheck(inv, s) })
		}
		if err := (fields{"match": o.match.decode, "thresholds": thresholds.decode, "checks": checks.decode}).decode(v); err != nil {
			return err
		}
		return v.blame(o.validate())
	}
}

// validate refuses settings that could never take effect.
func (o *objectOverride) validate() error {
	if len(o.limits)+len(o.checks) == 0 {
		return errors.New("thresholds or checks is missing")
	}
	if o.match.consumer == nil {
		return nil
	}
	for _, figure := range streamFigures {
		if _, set := o.limits[figure]; set {
			return fmt.Errorf("%s is a threshold of streams, but match names consumers", figure)
		}
	}
	return nil
}
