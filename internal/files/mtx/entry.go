package mtx

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
)

// An Entry is one value of a matrix. It has no pointers, so it can be sent as memory.
type Entry struct {
	Row, Col int // from 0
	Line     int // from 1
	Value    complex128
	Int      int64 // the value without rounding, if Exact
	Exact    bool  // it was written as an integer, and an int64 holds it
	Mirror   bool  // it follows by symmetry from the entry on Line
}

// mirror returns the entry that symmetry implies across the diagonal.
func (h *Header) mirror(e Entry) Entry {
	e.Row, e.Col, e.Mirror = e.Col, e.Row, true
	// Subtracting from 0 makes no negative zeros.
	switch h.Symmetry {
	case Skew:
		e.Value, e.Int, e.Exact = 0-e.Value, -e.Int, e.Exact && e.Int != math.MinInt64
	case Hermitian:
		e.Value = complex(real(e.Value), 0-imag(e.Value))
	}
	return e
}

// BothTriangles refuses a mirror image that falls on an entry which the file has listed.
func (s Symmetry) BothTriangles(mirror Entry) error {
	return fmt.Errorf("entries (%d,%d) and (%[2]d,%[1]d) are both given, but a %[3]s file lists only one of each pair; remove one triangle or make the file general",
		mirror.Col+1, mirror.Row+1, s)
}

// PairCheck returns a visitor of entries that refuses an entry and its mirror image both.
// It keeps a table of all that it sees.
func (s Symmetry) PairCheck() func(Entry) error {
	given := map[[2]int]bool{}
	return func(e Entry) error {
		if at := [2]int{e.Row, e.Col}; !e.Mirror {
			given[at] = true
		} else if given[at] {
			return s.BothTriangles(e)
		}
		return nil
	}
}

// A parser turns lines into entries.
type parser struct {
	*Header
	names   []string // of an entry's words
	indices int      // how many of those are indices
}

func newParser(h *Header) parser {
	p := parser{Header: h}
	if h.Coordinate {
		p.indices = len(h.Shape())
		p.names = []string{"row", "column"}[:p.indices]
	}
	switch h.Field {
	case Real, Integer:
		p.names = append(p.names, "value")
	case Complex:
		p.names = append(p.names, "real", "imaginary")
	}
	return p
}

// parse fills e from a line's words. An entry of the array form gets its indices later.
func (p *parser) parse(e *Entry, words [][]byte, line []byte) (err error) {
	if len(words) != len(p.names) {
		return fmt.Errorf("the entry is %s; this banner needs \"%s\" on each line", quote(line), strings.Join(p.names, " "))
	}
	if p.indices > 0 {
		e.Row, err = parseIndex(words[0], "row", p.Rows)
	}
	if p.indices > 1 && err == nil {
		e.Col, err = parseIndex(words[1], "column", p.Cols)
	}
	if err == nil {
		err = e.parseValue(words[p.indices:])
	}
	if err == nil && p.Symmetry == Skew && p.Coordinate && e.Row == e.Col && e.Value != 0 {
		return fmt.Errorf("the diagonal entry %s is not zero, as it must be in a skew-symmetric matrix; remove it or make the file general", quote(line))
	}
	return err
}

func parseIndex(word []byte, name string, extent int) (int, error) {
	i, ok := parseInt(word)
	switch {
	case !ok:
		return 0, fmt.Errorf("the %s is %s; it must be a whole number from 1 to %d", name, quote(word), extent)
	case i < 1 || i > int64(extent):
		return 0, fmt.Errorf("%s %d is out of range: %ss count from 1, and the size line gives %d", name, i, name, extent)
	}
	return int(i - 1), nil
}

func (e *Entry) parseValue(words [][]byte) (err error) {
	if len(words) == 0 {
		e.Value, e.Int, e.Exact = 1, 1, true
		return nil
	}
	var re, im float64
	// Only a float keeps the sign of zero.
	if e.Int, e.Exact = parseInt(words[0]); e.Exact && (e.Int != 0 || words[0][0] != '-') {
		re = float64(e.Int)
	} else {
		e.Exact = false
		re, err = parseFloat(words[0])
	}
	if len(words) > 1 && err == nil {
		im, err = parseFloat(words[1])
		e.Exact = e.Exact && im == 0
	}
	e.Value = complex(re, im)
	return err
}

// parseInt is hand-written because strconv would allocate an error for every real.
func parseInt(word []byte) (n int64, ok bool) {
	digits := word
	if word[0] == '-' || word[0] == '+' {
		digits = word[1:]
	}
	for _, c := range digits {
		if c < '0' || c > '9' {
			return 0, false
		}
		n = 10*n + int64(c-'0')
	}
	if len(digits) > 18 { // it may have overflowed
		n, err := strconv.ParseInt(string(word), 10, 64)
		return n, err == nil
	}
	if word[0] == '-' {
		n = -n
	}
	return n, len(digits) > 0
}

// parseFloat reads what C and Fortran print. As with strtod, a number beyond
// float64 is infinite.
func parseFloat(word []byte) (float64, error) {
	x, err := strconv.ParseFloat(string(word), 64)
	if errors.Is(err, strconv.ErrSyntax) {
		if bytes.EqualFold(word[1:], []byte("nan")) && (word[0] == '-' || word[0] == '+') {
			return math.NaN(), nil
		}
		if d := bytes.IndexAny(word, "dD"); d >= 0 {
			x, err = strconv.ParseFloat(string(word[:d])+"e"+string(word[d+1:]), 64)
		}
	}
	// Go alone allows underscores.
	if errors.Is(err, strconv.ErrSyntax) || bytes.IndexByte(word, '_') >= 0 {
		return 0, fmt.Errorf("%s is not a number; write it like -1234.5 or 1.2345e3", quote(word))
	}
	return x, nil
}

// maxWords is one more than the longest line, the banner, has.
const maxWords = 6

// split appends the words of a line to dst, up to a comment or maxWords.
func split(dst [][]byte, line []byte) [][]byte {
	for i := 0; i < len(line) && len(dst) < maxWords; i++ {
		if line[i] == '%' {
			break
		}
		start := i
		for i < len(line) && !isSpace(line[i]) {
			i++
		}
		if i > start {
			dst = append(dst, line[start:i])
		}
	}
	return dst
}

func isSpace(c byte) bool { return c <= ' ' && (c == ' ' || '\t' <= c && c <= '\r') }
