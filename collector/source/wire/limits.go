package wire

import (
	"errors"
	"fmt"
	"io"
)

// What one reply may hold. A million consumers with their configuration take about 1.1 GiB.
const (
	MaxReplyBytes = 2 << 30 // after decompression
	MaxValueBytes = 16 << 20
	MaxNameBytes  = 4 << 10
	MaxDepth      = 64

	MaxAccounts  = 250_000
	MaxStreams   = 500_000
	MaxConsumers = 2_000_000
	// MaxEntries counts everything else that comes in lists: peers, sources and names.
	MaxEntries = 8_000_000
)

// Error says what is wrong with a reply, in words that are the same each time.
type Error string

func (e Error) Error() string { return string(e) }

func overLimit(limit int64, what string) error {
	return Error(fmt.Sprintf("the reply is past the limit of %d %s", limit, what))
}

// tally counts a reply's objects.
type tally struct{ accounts, streams, consumers, entries int64 }

// admit counts one more object, and fails the reply if that is one too many.
func (s *scanner) admit(count *int64, limit int64, what string) bool {
	if *count++; *count > limit {
		s.fail(overLimit(limit, what))
	}
	return s.err == nil
}

func (s *scanner) admitEntry() bool { return s.admit(&s.tally.entries, MaxEntries, "list entries") }

// meter feeds the tokenizer, and stops before it has buffered or read too much.
type meter struct {
	from     io.Reader
	consumed func() int64
	read     int64
	err      error
}

func (m *meter) Read(p []byte) (n int, err error) {
	switch {
	case m.read > MaxReplyBytes:
		err = overLimit(MaxReplyBytes, "bytes")
	case m.read-m.consumed() > MaxValueBytes:
		err = overLimit(MaxValueBytes, "bytes in one value")
	default:
		n, err = m.from.Read(p)
		m.read += int64(n)
	}
	if err != nil && !errors.Is(err, io.EOF) {
		m.err = err
	}
	return n, err
}
