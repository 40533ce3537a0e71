package mesh

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"iter"
	"math"
	"strconv"
	"strings"

	"github.com/trine-hpc/trine/internal/base/human"
)

const maxText = 4096 // bytes kept of a number, a name or a heading

// A scanner reads the values of a Gmsh file, as text or in binary. It keeps its first
// error, and after that returns zeros.
type scanner struct {
	in      *bufio.Reader
	name    string
	section string // being read, for messages
	line    int    // of the next byte, from 1
	offset  int64
	text    []byte
	err     error

	order   binary.ByteOrder // nil in a text file
	sizeLen int              // bytes in a binary count or tag
	binary  bool             // whether values are binary here; some are text in any file
}

func (s *scanner) fail(format string, args ...any) {
	if s.err != nil {
		return
	}
	if problem := fmt.Sprintf(format, args...); s.order != nil {
		s.err = fmt.Errorf("%s: byte %d: %s", s.name, s.offset, problem)
	} else {
		s.err = fmt.Errorf("%s:%d: %s", s.name, s.line, problem)
	}
}

func (s *scanner) truncated() {
	s.fail("the file ends inside $%s; it is truncated, so save or copy it again", s.section)
}

const eof = -1

func (s *scanner) ahead(n int) []byte {
	if s.err != nil {
		return nil
	}
	b, err := s.in.Peek(n)
	if err != nil && !errors.Is(err, io.EOF) {
		s.err = fmt.Errorf("cannot read %s: %w", s.name, err)
	}
	return b
}

// buffered returns the bytes in the buffer, which are none only at the end of the file.
func (s *scanner) buffered() []byte { return s.ahead(max(s.in.Buffered(), 1)) }

func (s *scanner) peek() int {
	if b := s.ahead(1); len(b) > 0 {
		return int(b[0])
	}
	return eof
}

// discard skips bytes that are in the buffer.
func (s *scanner) discard(n int) {
	_, _ = s.in.Discard(n) // they are in the buffer
	s.offset += int64(n)
}

// next takes one byte.
func (s *scanner) next() int {
	c := s.peek()
	if c != eof {
		s.discard(1)
	}
	if c == '\n' {
		s.line++
	}
	return c
}

func blank(c int) bool { return c == ' ' || c == '\t' || c == '\r' }

// begin moves to the start of a record, past empty lines.
func (s *scanner) begin() {
	for c := s.peek(); !s.binary && (blank(c) || c == '\n'); c = s.peek() {
		s.next()
	}
}

// end checks that nothing is left of a record.
func (s *scanner) end() {
	if s.binary {
		return
	}
	if extra := s.word(); len(extra) > 0 {
		s.fail("the line has too many values for $%s, from %q on", s.section, human.Abridge(string(extra)))
	}
}

// word returns the line's next word, which is empty at its end and valid until the next call.
func (s *scanner) word() []byte {
	s.text = s.text[:0]
	for b := s.buffered(); len(b) > 0; b = s.buffered() {
		from := 0
		for len(s.text) == 0 && from < len(b) && blank(int(b[from])) {
			from++
		}
		to := from
		for to < len(b) && !blank(int(b[to])) && b[to] != '\n' {
			to++
		}
		s.text = append(s.text, b[from:to]...)
		s.discard(to)
		if len(s.text) > maxText {
			s.fail("a value is longer than the limit of %d bytes", maxText)
		}
		if to < len(b) {
			break
		}
	}
	return s.text
}

// rest returns the rest of the line, trimmed, or as much as fits in maxText.
func (s *scanner) rest() string {
	s.text = s.text[:0]
	for c := s.peek(); c != eof && c != '\n' && len(s.text) < maxText; c = s.peek() {
		s.text = append(s.text, byte(s.next()))
	}
	return strings.TrimSpace(string(s.text))
}

// unexpected reports that a word is not what was needed.
func (s *scanner) unexpected(word []byte, what string) {
	found := human.Abridge(string(word))
	switch {
	case s.peek() == eof && !strings.HasPrefix(found, "$"):
		s.truncated()
	case found == "":
		s.fail("the line ends where %s should be", what)
	case found[0] == '$':
		s.fail("found %q where %s should be; $%s holds less than its counts say", found, what, s.section)
	default:
		s.fail("found %q where %s should be", found, what)
	}
}

// bits reads a binary value of 4 or 8 bytes.
func (s *scanner) bits(n int) (x uint64) {
	switch b := s.ahead(n); {
	case len(b) < n:
		s.truncated()
		return 0
	case n == 4:
		x = uint64(s.order.Uint32(b))
	default:
		x = s.order.Uint64(b)
	}
	s.discard(n)
	return x
}

func (s *scanner) decimal(what string, bits int) int64 {
	word := s.word()
	x, err := strconv.ParseInt(string(word), 10, bits)
	if err != nil {
		s.unexpected(word, what)
		return 0
	}
	return x
}

// int reads what the format calls an int.
func (s *scanner) int(what string) int {
	if s.binary {
		return int(int32(s.bits(4)))
	}
	return int(s.decimal(what, 32))
}

// size reads a count, or the tag of a node or an element.
func (s *scanner) size(what string) (x int64) {
	if s.binary {
		x = int64(s.bits(s.sizeLen))
	} else {
		x = s.decimal(what, 64)
	}
	if x < 0 {
		s.fail("found %d where %s should be", x, what)
		return 0
	}
	return x
}

func (s *scanner) float(what string) float64 {
	if s.binary {
		return math.Float64frombits(s.bits(8))
	}
	word := s.word()
	x, err := strconv.ParseFloat(string(word), 64)
	// The bounding box of an empty entity is the largest number, rounded up.
	if err != nil && !errors.Is(err, strconv.ErrRange) {
		s.unexpected(word, what)
	}
	return x
}

func (s *scanner) skipFloats(n int, what string) {
	for range n {
		s.float(what)
	}
}

func (s *scanner) dimension() int {
	dim := s.int("a dimension")
	if dim < 0 || dim > 3 {
		s.fail("found %d where a dimension from 0 to 3 should be", dim)
		return 0
	}
	return dim
}

// times counts to n, or to the first error. A false count in the file does no harm: nothing is
// allocated from it, and each iteration reads something, so the end of the file stops the loop.
func (s *scanner) times(n int64) iter.Seq[int64] {
	return func(yield func(int64) bool) {
		for i := int64(0); i < n && s.err == nil && yield(i); i++ {
		}
	}
}
