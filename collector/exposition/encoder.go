package exposition

import (
	"errors"
	"fmt"
	"hash/maphash"
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"

	dto "github.com/prometheus/client_model/go"
)

// maxWorkers bounds the cores that a scrape takes, and the memory of their buffers.
const maxWorkers = 4

// Encoder makes responses in one format, and remembers the chunks of the last.
// It makes one at a time: Encode must not be called concurrently.
type Encoder struct {
	format  Format
	cache   map[uint64]*chunk
	workers []*worker
}

// NewEncoder returns an encoder that holds no memory until it is used.
func NewEncoder(format Format) *Encoder {
	e := &Encoder{format: format}
	for range min(runtime.GOMAXPROCS(0), maxWorkers) {
		e.workers = append(e.workers, &worker{Encoder: e})
	}
	return e
}

// Encode returns the tables' families, followed by those that a registry gathered. No name may occur twice.
func (e *Encoder) Encode(tables []Table, gathered []*dto.MetricFamily) (Body, error) {
	var body Body
	for i := range tables {
		table := &tables[i]
		blocks := cut(table)
		if err := e.encodeBlocks(blocks); err != nil {
			return nil, err
		}
		for column, family := range table.Families {
			var series Body
			for _, b := range blocks {
				if c := b.chunks[column]; c != nil {
					series = append(series, c)
				}
			}
			if err := e.appendFamily(&body, family.Name, family.Help, family.Type, series); err != nil {
				return nil, err
			}
		}
	}
	for _, family := range gathered {
		series, err := e.workers[0].encodeSeries(0, family)
		if err == nil {
			err = e.appendFamily(&body, family.GetName(), family.GetHelp(), family.GetType(), Body{series})
		}
		if err != nil {
			return nil, err
		}
	}

	e.cache = make(map[uint64]*chunk, len(body))
	for _, c := range body {
		e.cache[c.key] = c
	}
	return body, nil
}

// appendFamily adds the series under their header, if there are any.
func (e *Encoder) appendFamily(body *Body, name, help string, kind dto.MetricType, series Body) error {
	if len(series) == 0 {
		return nil
	}
	raw, err := e.format.header(&dto.MetricFamily{Name: &name, Help: &help, Type: &kind}, series.size())
	if err != nil {
		return err
	}
	key := maphash.Bytes(seed, raw)
	header := e.cache[key]
	if header == nil {
		if header, err = e.workers[0].compress(key, raw); err != nil {
			return err
		}
	}
	*body = append(append(*body, header), series...)
	return nil
}

func (e *Encoder) encodeBlocks(blocks []block) error {
	var (
		running sync.WaitGroup
		taken   atomic.Int64
	)
	failures := make([]error, min(len(e.workers), len(blocks)))
	for i := range failures {
		running.Go(func() {
			// net/http cannot recover a panic on this goroutine, and a bad scrape must not end the checks.
			defer func() {
				if cause := recover(); cause != nil {
					failures[i] = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
				}
			}()
			for n := taken.Add(1); n <= int64(len(blocks)) && failures[i] == nil; n = taken.Add(1) {
				failures[i] = e.workers[i].encodeBlock(&blocks[n-1])
			}
		})
	}
	running.Wait()
	return errors.Join(failures...)
}
