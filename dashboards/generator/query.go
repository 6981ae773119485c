package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/jetstream-exporter/jetstream-exporter/collector/invariant"
)

// The most series that a ranking returns.
const (
	mostLines = 10
	mostRows  = 50
)

// labels name an object. Each is also the dashboard variable that selects by it.
type labels []string

var (
	system   = labels{"system"}
	account  = labels{"system", "account"}
	stream   = labels{"system", "account", "stream"}
	consumer = labels{"system", "account", "stream", "consumer"}
	server   = labels{"system", "server"}
	finding  = labels{"invariant", "system", "account", "stream", "consumer", "server"}
)

func (l labels) String() string { return strings.Join(l, ", ") }

func (l labels) with(more ...string) labels { return slices.Concat(l, more) }

// everything is the value of "All". Grafana inserts it as it is, which turns the = before it into =~.
const everything = `~".*"`

// series selects a nats_jetstream_ metric by these variables.
func (l labels) series(name string, more ...string) string {
	return "nats_jetstream_" + name + l.selector(more...)
}

// selector matches each label with its variable.
//
// Matches are exact and the format is named, because the data source's own escaping differs
// between Grafana versions and in most of them lets a double quote end the string.
func (l labels) selector(more ...string) string {
	var matchers []string
	for _, label := range l {
		matchers = append(matchers, fmt.Sprintf("%[1]s=${%[1]s:doublequote}", label))
	}
	return "{" + strings.Join(append(matchers, more...), ", ") + "}"
}

// each keeps one series per object, however many exporters report it. It comes before any sum or count.
func (l labels) each(expr string) string { return fmt.Sprintf("max by (%s) (%s)", l, expr) }

// value is a figure of the one object that the variables select.
func (l labels) value(name string) string { return "max(" + l.series(name) + ")" }

// rate is value for a counter.
func (l labels) rate(name string) string { return "max(" + perSecond(l.series(name)) + ")" }

// age is value for a timestamp.
func (l labels) age(name string) string { return "time() - " + l.value(name) }

func perSecond(counter string) string { return "rate(" + counter + "[$__rate_interval])" }

// growth is perSecond for a sequence. rate() would draw one that fell back as a burst.
func growth(sequence string) string { return "clamp_min(deriv(" + sequence + "[$__rate_interval]), 0)" }

func top(expr string) string { return fmt.Sprintf("topk(%d, %s)", mostRows, expr) }

// leading draws the objects that rank highest at the end of the time range.
// A plain topk would choose again at every step, and so return any number of lines.
func (l labels) leading(selector string) string {
	return fmt.Sprintf("%s and topk(%d, %s)", l.each(selector), mostLines, l.each(selector+" @ end()"))
}

// howMany counts objects. It says 0 only while a server is read: without one, nothing is known.
func howMany(expr string) string {
	return fmt.Sprintf("count(%s) or 0 * group(%s == 1)", expr, system.series("up"))
}

// lossClass is a regular expression, in quotes, for the invariants that page.
func lossClass() string {
	var ids []string
	for _, inv := range invariant.Catalogue {
		if inv.Loss {
			ids = append(ids, string(inv.ID))
		}
	}
	return `"` + strings.Join(ids, "|") + `"`
}

var (
	isLoss  = "invariant=~" + lossClass()
	notLoss = "invariant!~" + lossClass()
)

// findings selects the findings on an object and on what holds it, which leave its last label empty.
func (l labels) findings(name string, more ...string) string {
	last := len(l) - 1
	return l.series(name, more...) + " or " + l[:last].series(name, append(more, l[last]+`=""`)...)
}
