package web

import (
	"iter"
	"maps"
	"net/url"
	"strconv"
)

// page is one part of a long list. Each list on a page turns by a query parameter of its own name.
type page[T any] struct {
	Items []T
	// From and To count from 1, out of Total.
	From, To, Total int

	name   string
	number int
	query  url.Values
}

// paginate keeps only the wanted page of all. Past the end, as when a list has shrunk, that is the last page.
func paginate[T any](query url.Values, name string, size int, all iter.Seq[T]) page[T] {
	wanted, _ := strconv.Atoi(query.Get(name))
	p := page[T]{name: name, query: query}
	for item := range all {
		if number := p.Total/size + 1; number <= max(wanted, 1) {
			if number > p.number {
				p.number, p.From, p.Items = number, p.Total+1, p.Items[:0]
			}
			p.Items = append(p.Items, item)
			p.To = p.Total + 1
		}
		p.Total++
	}
	return p
}

// Name says what the list holds.
func (p page[T]) Name() string { return p.name }

// Previous links to the page before, if there is one.
func (p page[T]) Previous() string { return p.link(p.number-1, p.From > 1) }

// Next links to the page after, if there is one.
func (p page[T]) Next() string { return p.link(p.number+1, p.To < p.Total) }

func (p page[T]) link(number int, exists bool) string {
	if !exists {
		return ""
	}
	query := maps.Clone(p.query)
	query.Set(p.name, strconv.Itoa(number))
	return "?" + query.Encode() + "#" + p.name
}
