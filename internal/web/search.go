package web

import (
	"iter"
	"slices"
	"strings"

	"github.com/jetstream-exporter/jetstream-exporter/collector/report"
	"github.com/jetstream-exporter/jetstream-exporter/internal/status"
)

// search is words that must each be part of one of an object's names, in any case.
type search []string

const maxSearchWords = 8

func newSearch(text string) search {
	words := strings.Fields(strings.ToLower(text))
	return words[:min(len(words), maxSearchWords)]
}

// missingFrom returns the words that none of the stream's names holds.
func (s search) missingFrom(stream *report.Stream) search {
	if len(s) == 0 {
		return nil
	}
	names := strings.ToLower(stream.System + " " + stream.Account + " " + stream.Name)
	return slices.DeleteFunc(slices.Clone(s), func(word string) bool { return strings.Contains(names, word) })
}

func (s search) matches(name string) bool {
	return !slices.ContainsFunc(s, func(word string) bool { return !strings.Contains(strings.ToLower(name), word) })
}

// streamRow and consumerRow convert their object only if it is shown.
type (
	streamRow   struct{ stream *report.Stream }
	consumerRow struct {
		stream   *report.Stream
		consumer *report.Consumer
	}
)

func (r streamRow) Stream() status.Stream       { return status.StreamOf(r.stream) }
func (r consumerRow) Place() status.Place       { return status.PlaceOf(r.stream) }
func (r consumerRow) Consumer() status.Consumer { return status.ConsumerOf(r.consumer) }

func (s search) streams(streams []report.Stream) iter.Seq[streamRow] {
	return func(yield func(streamRow) bool) {
		for i := range streams {
			if len(s.missingFrom(&streams[i])) == 0 && !yield(streamRow{&streams[i]}) {
				return
			}
		}
	}
}

func (s search) consumers(streams []report.Stream) iter.Seq[consumerRow] {
	return func(yield func(consumerRow) bool) {
		for i := range streams {
			stream := &streams[i]
			missing := s.missingFrom(stream)
			for j := range stream.Consumers {
				if consumer := &stream.Consumers[j]; missing.matches(consumer.Name) && !yield(consumerRow{stream, consumer}) {
					return
				}
			}
		}
	}
}
