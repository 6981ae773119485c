package config

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/xhit/go-str2duration/v2"
	"gopkg.in/yaml.v3"
)

// value is a place in the file. Values are decoded by hand because yaml.v3's own errors
// leave out the key and quote the value, which may be a secret.
type value struct {
	node *yaml.Node
	path string
}

// A decoder checks a value and stores it.
type decoder func(value) error

// fields are the keys that a mapping may have.
type fields map[string]decoder

// blame adds the line and the key to an error. It returns nil for nil.
func (v value) blame(err error) error {
	switch {
	case err == nil:
		return nil
	case v.path == "":
		return fmt.Errorf("line %d: %w", v.node.Line, err)
	}
	return fmt.Errorf("line %d: %s: %w", v.node.Line, v.path, err)
}

func (v value) errorf(format string, args ...any) error { return v.blame(fmt.Errorf(format, args...)) }

func (v value) expected(what string) error {
	found := "a single value"
	switch {
	case v.node.Kind == yaml.MappingNode:
		found = "keys and values"
	case v.node.Kind == yaml.SequenceNode:
		found = "a list"
	case isNull(v.node):
		found = "nothing"
	}
	return v.errorf("expected %s, found %s", what, found)
}

// decode reads a mapping. A section with nothing under it is an empty one.
func (f fields) decode(v value) error {
	if isNull(v.node) {
		return nil
	}
	if v.node.Kind != yaml.MappingNode {
		return v.expected("keys and values (key: value)")
	}
	return f.decodeRest(v, map[string]bool{})
}

// decodeRest skips the keys that are done, since a mapping's own keys win over those merged in with <<.
func (f fields) decodeRest(v value, done map[string]bool) error {
	lines := map[string]int{}
	var merged []*yaml.Node
	for pair := range slices.Chunk(v.node.Content, 2) {
		key, node := value{pair[0], v.path}, resolve(pair[1])
		name := key.node.Value
		decode, known := f[name]
		switch {
		case key.node.ShortTag() == "!!merge" && node.Kind == yaml.MappingNode:
			merged = append(merged, node)
		case !known:
			return key.errorf("unknown key %s; the keys here are %s", quoteKey(name), strings.Join(slices.Sorted(maps.Keys(f)), ", "))
		case lines[name] > 0:
			return key.errorf("key %q is already set on line %d", name, lines[name])
		case !done[name]:
			if err := decode(value{node, strings.TrimPrefix(v.path+"."+name, ".")}); err != nil {
				return err
			}
		}
		lines[name], done[name] = key.node.Line, true
	}
	for _, node := range merged {
		if err := f.decodeRest(value{node, v.path}, done); err != nil {
			return err
		}
	}
	return nil
}

// list decodes each item. A single item needs no dash or brackets.
func list(item decoder) decoder {
	return func(v value) error {
		if isNull(v.node) {
			return nil
		}
		if v.node.Kind != yaml.SequenceNode {
			return item(v)
		}
		for i, node := range v.node.Content {
			if err := item(value{resolve(node), fmt.Sprintf("%s[%d]", v.path, i)}); err != nil {
				return err
			}
		}
		return nil
	}
}

// verbatim hands a single value to use, as it was written.
func verbatim(use func(string) error) decoder {
	return func(v value) error {
		switch {
		case v.node.Kind != yaml.ScalarNode || isNull(v.node):
			return v.expected("a single value")
		case v.node.Style&yaml.TaggedStyle != 0 && v.node.Tag != "!!str":
			return v.errorf("a value that starts with ! must be in quotes")
		case strings.TrimSpace(v.node.Value) == "":
			return v.errorf("the value is empty")
		}
		return v.blame(use(v.node.Value))
	}
}

// scalar is verbatim without the spaces around the value.
func scalar(use func(string) error) decoder {
	return verbatim(func(s string) error {
		if s = strings.TrimSpace(s); strings.Contains(s, "\n") {
			return errors.New("the value runs over several lines")
		}
		return use(s)
	})
}

func text(to *string) decoder {
	return scalar(func(s string) error { *to = s; return nil })
}

func texts(to *[]string) decoder {
	return list(scalar(func(s string) error { *to = append(*to, s); return nil }))
}

func boolean(to *bool) decoder {
	return scalar(func(s string) (err error) { *to, err = parseBool(s); return err })
}

func positive(to *int) decoder {
	return scalar(func(s string) error {
		n, err := parseCount(s)
		if *to = int(n); err == nil && *to < 1 {
			return errors.New("must be at least 1")
		}
		return err
	})
}

func duration(to *time.Duration, least time.Duration) decoder {
	return scalar(func(s string) (err error) {
		if *to, err = parseDuration(s); err == nil && *to < least {
			return fmt.Errorf("must be at least %v", least)
		}
		return err
	})
}

func parseBool(s string) (bool, error) {
	switch strings.ToLower(s) {
	case "true", "yes", "on", "t", "1":
		return true, nil
	case "false", "no", "off", "f", "0":
		return false, nil
	}
	return false, errors.New("expected true or false")
}

// isOff also takes false, which is what Helm and other tools of YAML 1.1 make of an unquoted off.
func isOff(s string) bool { return strings.EqualFold(s, "off") || strings.EqualFold(s, "false") }

func parseCount(s string) (uint64, error) {
	n, err := strconv.ParseUint(strings.ReplaceAll(s, "_", ""), 10, 63)
	if err != nil {
		return 0, errors.New("expected a whole number, such as 10000 or 10_000")
	}
	return n, nil
}

func parseDuration(s string) (time.Duration, error) {
	d, err := str2duration.ParseDuration(s)
	if err != nil || d < 0 {
		return 0, errors.New("expected a duration with its unit, such as 30s, 5m, 1h30m or 7d")
	}
	return d, nil
}
