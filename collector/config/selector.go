package config

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// selector picks objects by name. Every level that it names must match, by any of its patterns.
type selector struct {
	system, account, stream, consumer patterns
}

// reaches reports whether the object is selected, or may hold something that is.
func (s *selector) reaches(o *Object) bool {
	return s.system.match(o.System) &&
		(o.Stream == "" || s.stream.match(o.Stream)) &&
		(o.Consumer == "" || s.consumer.match(o.Consumer)) &&
		(s.account.match(o.AccountID) || o.AccountName != "" && s.account.match(o.AccountName))
}

// covers reports whether the object is selected with all that it holds.
func (s *selector) covers(o *Object) bool {
	return (o.Stream != "" || s.stream == nil) && (o.Consumer != "" || s.consumer == nil) && s.reaches(o)
}

func (s *selector) decode(v value) error {
	err := fields{
		"system":   s.system.decoder(""),
		"account":  s.account.decoder(""),
		"stream":   s.stream.decoder(notInNames),
		"consumer": s.consumer.decoder(notInNames),
	}.decode(v)
	if err == nil && len(s.system)+len(s.account)+len(s.stream)+len(s.consumer) == 0 {
		return v.errorf("name at least one of system, account, stream and consumer")
	}
	return err
}

func selectorItem(to *[]*selector) decoder {
	return func(v value) error {
		s := &selector{}
		*to = append(*to, s)
		return s.decode(v)
	}
}

// notInNames are characters that the server refuses in the names of streams and consumers.
const notInNames = ".>/ \t"

// patterns match a name if any of them does, or if there are none.
type patterns []func(name string) bool

func (p patterns) match(name string) bool {
	return p == nil || slices.ContainsFunc(p, func(matches func(string) bool) bool { return matches(name) })
}

func (p *patterns) decoder(impossible string) decoder {
	return func(v value) error {
		err := list(scalar(func(s string) error {
			matches, err := compilePattern(s, impossible)
			*p = append(*p, matches)
			return err
		}))(v)
		if err == nil && *p == nil {
			return v.errorf("no pattern is given; leave the key out to match every name")
		}
		return err
	}
}

const maxPatternLength = 1000

// compilePattern reads a name in which * stands for any text, or a /regular expression/.
// Either must match the whole name. What looks like a slip is refused, or it would silently match nothing.
func compilePattern(pattern, impossible string) (func(string) bool, error) {
	var expression string
	switch {
	case len(pattern) > maxPatternLength:
		return nil, fmt.Errorf("the pattern is longer than %d bytes", maxPatternLength)
	case len(pattern) > 2 && pattern[0] == '/' && pattern[len(pattern)-1] == '/':
		expression = pattern[1 : len(pattern)-1]
		if _, err := regexp.Compile(expression); err != nil {
			return nil, badPattern(pattern, err)
		}
	case strings.ContainsAny(pattern, `?[](){}|^\`):
		return nil, badPattern(pattern, errors.New("the only wildcard is *; write a regular expression between slashes, such as /ORDERS_(EU|US)/"))
	case strings.ContainsAny(pattern, impossible):
		return nil, badPattern(pattern, errors.New("no name holds a dot, a slash, a space or >; write ORDERS* for every name that starts with ORDERS"))
	case !strings.Contains(pattern, "*"):
		return func(name string) bool { return name == pattern }, nil
	default:
		expression = strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*")
	}
	compiled, err := regexp.Compile("^(?s:" + expression + ")$")
	if err != nil {
		return nil, badPattern(pattern, err)
	}
	return compiled.MatchString, nil
}

func badPattern(pattern string, cause error) error {
	return fmt.Errorf("bad pattern %q: %w", pattern, cause)
}
