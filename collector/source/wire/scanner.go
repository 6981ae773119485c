package wire

import (
	"bytes"
	"errors"
	"io"
	"iter"
	"math"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/jetstream-exporter/jetstream-exporter/collector/snapshot"
)

// The ways in which a reply can be other than the JSON that was expected.
const (
	ErrEmpty     Error = "the reply is empty"
	ErrCutShort  Error = "the reply is cut short"
	ErrHTML      Error = "the reply is HTML, not JSON"
	ErrNotJSON   Error = "the reply is not valid JSON"
	ErrTrailing  Error = "the reply goes on after its one JSON object"
	ErrWrongType Error = "the reply is JSON, but not of the shape that nats-server sends"
)

// lenient also spares the tokenizer from remembering each object's names.
var lenient = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))

// scanner reads typed values from one reply. After the first error every method returns
// a zero value and every loop ends, so callers check once, at the end.
type scanner struct {
	tokens jsontext.Decoder
	input  meter
	tally  tally
	err    error
}

// scan calls read for the one object in r.
func (s *scanner) scan(r io.Reader, read func()) error {
	s.input, s.tally, s.err = meter{from: r, consumed: s.tokens.InputOffset}, tally{}, nil
	defer func() { s.input.from = nil }()
	s.tokens.Reset(&s.input, lenient)
	if s.tokens.PeekKind() != '{' {
		return s.notAnObject()
	}
	read()
	if s.err == nil {
		if _, err := s.tokens.ReadToken(); !errors.Is(err, io.EOF) {
			s.fail(ErrTrailing)
		}
	}
	if s.input.err != nil && !errors.Is(s.input.err, io.ErrUnexpectedEOF) {
		return s.input.err
	}
	return s.err
}

func (s *scanner) notAnObject() error {
	_, err := s.tokens.ReadToken()
	switch {
	case s.input.err != nil:
		return s.input.err
	case err == nil:
		return ErrWrongType
	case errors.Is(err, io.EOF):
		return ErrEmpty
	case bytes.HasPrefix(bytes.TrimSpace(s.tokens.UnreadBuffer()), []byte("<")):
		return ErrHTML
	}
	return ErrNotJSON
}

// fail keeps the first error. The tokenizer's own texts hold offsets, so they are replaced.
func (s *scanner) fail(err error) {
	if s.err != nil {
		return
	}
	if _, ours := errors.AsType[Error](err); ours {
		s.err = err
	} else if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		s.err = ErrCutShort
	} else if _, semantic := errors.AsType[*json.SemanticError](err); semantic {
		s.err = ErrWrongType
	} else {
		s.err = ErrNotJSON
	}
}

func (s *scanner) token() jsontext.Kind {
	if s.err != nil {
		return 0
	}
	token, err := s.tokens.ReadToken()
	if err != nil {
		s.fail(err)
	}
	return token.Kind()
}

// raw returns the next value as it was written. It is valid until the next read.
func (s *scanner) raw() []byte {
	if s.err != nil {
		return nil
	}
	value, err := s.tokens.ReadValue()
	if err != nil {
		s.fail(err)
	}
	return value
}

// open enters an object or an array. Null counts as an empty one.
func (s *scanner) open(kind jsontext.Kind) bool {
	got := s.token()
	if got != kind && got != 'n' {
		s.fail(ErrWrongType)
	}
	return got == kind
}

// more reports whether the open object or array goes on, and leaves it if not.
func (s *scanner) more(end jsontext.Kind) bool {
	if s.err == nil && s.tokens.PeekKind() != end {
		return true
	}
	s.token()
	return false
}

// fields yields the keys of an object. The loop body must read or skip each value.
func (s *scanner) fields() iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		if s.open('{') {
			for s.more('}') && yield(s.key()) {
			}
		}
	}
}

// key returns a name as it was written. It is only compared with plain ASCII, which no server escapes.
func (s *scanner) key() []byte {
	quoted := s.raw()
	if s.err != nil {
		return nil
	}
	return quoted[1 : len(quoted)-1]
}

// elements runs the loop body before each element of an array.
func (s *scanner) elements() func(func() bool) {
	return func(yield func() bool) {
		if s.open('[') {
			for s.more(']') && yield() {
			}
		}
	}
}

func (s *scanner) skip() {
	depth := s.tokens.StackDepth()
	for s.token(); s.err == nil && s.tokens.StackDepth() > depth; s.token() {
		if s.tokens.StackDepth() > MaxDepth {
			s.fail(overLimit(MaxDepth, "levels of nesting"))
		}
	}
}

// text returns a string's content as valid UTF-8. It is valid until the next read.
func (s *scanner) text() []byte {
	quoted := s.raw()
	if len(quoted) == 0 || quoted[0] != '"' {
		s.fail(ErrWrongType)
		return nil
	}
	content := quoted[1 : len(quoted)-1]
	if bytes.IndexByte(content, '\\') >= 0 || !utf8.Valid(content) {
		// The only error left is invalid UTF-8, which has then been replaced.
		content, _ = jsontext.AppendUnquote(nil, quoted)
	}
	return content
}

// sequence reads a number that must be exact.
func (s *scanner) sequence() uint64 { return s.parseUint(s.raw()) }

// count reads a number that the server keeps signed, and takes a negative one for 0.
func (s *scanner) count() uint64 {
	number := s.raw()
	if len(number) > 0 && number[0] == '-' {
		return 0
	}
	return s.parseUint(number)
}

func (s *scanner) smallCount() uint32 { return uint32(min(s.count(), math.MaxUint32)) }

func (s *scanner) parseUint(number []byte) uint64 {
	if string(number) == "0" { // most are
		return 0
	}
	n, err := strconv.ParseUint(string(number), 10, 64)
	if err != nil {
		s.fail(ErrWrongType)
	}
	return n
}

func (s *scanner) flag() bool {
	kind := s.token()
	if kind != 't' && kind != 'f' {
		s.fail(ErrWrongType)
	}
	return kind == 't'
}

func (s *scanner) time() snapshot.Time {
	var t time.Time
	if t.UnmarshalJSON(s.raw()) != nil {
		s.fail(ErrWrongType)
	}
	return snapshot.TimeOf(t)
}

// unmarshal decodes by reflection, which is for the parts that come once in a reply.
func unmarshal[T any](s *scanner, raw []byte) (value T) {
	if s.err == nil {
		if err := json.Unmarshal(raw, &value, lenient); err != nil {
			s.fail(err)
		}
	}
	return value
}

// next is unmarshal for the next value.
func next[T any](s *scanner) T { return unmarshal[T](s, s.raw()) }
