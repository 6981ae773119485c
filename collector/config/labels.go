package config

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"
)

// Label is one extra label of an object's series.
type Label struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// ReservedLabels are names that metadata may not take: the exporter's own, and those that
// Prometheus and Alertmanager set or treat specially.
var ReservedLabels = []string{
	"system", "account", "stream", "consumer", "server", "invariant", "threshold", "leader", "kind", "reason", "verdict",
	"storage", "retention", "discard", "origin", "origin_api", "filter", "mode", "durable",
	"job", "instance", "severity", "alertname", "alertstate", "le", "quantile",
}

const (
	maxLabels     = 32
	maxLabelRunes = 256
)

// labelRule turns one metadata key into a label.
type labelRule struct {
	key, name string
}

// of returns the object's own value, or else its stream's.
func (l labelRule) of(o *Object) string {
	return cmp.Or(o.ConsumerMetadata[l.key], o.StreamMetadata[l.key])
}

// labelValue makes text valid UTF-8 of bounded length.
func labelValue(s string) string {
	runes := []rune(s)
	return string(runes[:min(len(runes), maxLabelRunes)])
}

var notInLabelNames = regexp.MustCompile(`[^a-zA-Z0-9_]+`)

// labelName derives a valid name that is not reserved.
func labelName(key string) string {
	name := strings.Trim(notInLabelNames.ReplaceAllString(key, "_"), "_")
	if name == "" || name[0] <= '9' || slices.Contains(ReservedLabels, name) {
		return strings.TrimSuffix("metadata_"+name, "_")
	}
	return name
}

// labelList decodes items that are a metadata key, or a key with the name of its label.
func labelList(to *[]labelRule) decoder {
	taken := func(name string) bool {
		return slices.ContainsFunc(*to, func(l labelRule) bool { return l.name == name })
	}
	item := func(v value) error {
		var l labelRule
		decode := text(&l.key)
		if v.node.Kind == yaml.MappingNode {
			decode = fields{"key": text(&l.key), "label": scalar(func(name string) error {
				switch l.name = name; {
				case labelName(name) != name:
					return fmt.Errorf("%q is reserved or is not a valid label name; %q would do", name, labelName(name))
				case taken(name):
					return fmt.Errorf("%q is the label of another key", name)
				}
				return nil
			})}.decode
		}
		switch err := decode(v); {
		case err != nil:
			return err
		case l.key == "":
			return v.errorf("key is missing")
		case len(*to) == maxLabels:
			return v.errorf("more than %d labels", maxLabels)
		}
		*to = append(*to, l)
		return nil
	}
	return func(v value) error {
		if err := list(item)(v); err != nil {
			return err
		}
		for i, l := range *to {
			if l.name != "" {
				continue
			}
			name := labelName(l.key)
			for n := 2; taken(name); n++ {
				name = labelName(l.key) + "_" + strconv.Itoa(n)
			}
			(*to)[i].name = name
		}
		slices.SortFunc(*to, func(a, b labelRule) int { return strings.Compare(a.name, b.name) })
		return nil
	}
}
