package layout

import (
	"fmt"
	"strconv"
	"strings"
	"text/scanner"

	"github.com/trine-hpc/trine/internal/base/human"
)

// Parse reads a mapping in HPF's text form, in any letter case:
//
//	(BLOCK,*)
//	(CYCLIC(64),CYCLIC(64)) ONTO (1,2)
//	(GEN_BLOCK(2,25,0,73))
//	(INDIRECT(0,1,1,0))
//	SERIAL
//	REPLICATED
//
// These clauses may follow, each once, in any order. They match the methods of
// [Mapping].
//
//	ONTO (2,3)  ON (0,2,4)  SHADOW (0,1:2)  PERIODIC (1)  ROW_MAJOR  COLUMN_MAJOR
//
// With TEMPLATE, the formats and grid map a template of that shape, and ALIGN places
// the array on it. I0 is the array's first index, and * is [Everywhere].
//
//	(BLOCK,BLOCK,*) TEMPLATE (40,20,5) ALIGN (-2*I0+39,*,3)
func Parse(text string) (Mapping, error) {
	var p parser
	p.scanner.Init(strings.NewReader(text))
	p.scanner.Mode = scanner.ScanIdents
	// Numbers are scanned as words, so that 010 is ten and 1e3 is one mistake.
	p.scanner.IsIdentRune = func(r rune, _ int) bool {
		return r == '_' || r >= '0' && r <= '9' || r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z'
	}
	p.scanner.Error = func(*scanner.Scanner, string) {} // the bad character also arrives as a token
	p.advance()
	m := p.mapping()
	if p.err == nil {
		p.err = m.check()
	}
	if p.err != nil {
		return Mapping{}, fmt.Errorf("layout: mapping %q: %w", human.Abridge(text), p.err)
	}
	return m, nil
}

// A parser keeps its first error and then acts as if the text had ended.
type parser struct {
	scanner scanner.Scanner
	token   string
	err     error
}

func (p *parser) advance() {
	p.scanner.Scan()
	p.token = strings.ToUpper(p.scanner.TokenText())
}

func (p *parser) fail(wanted string) {
	if p.err != nil {
		return
	}
	if p.token == "" {
		p.err = fmt.Errorf("expected %s at the end", wanted)
	} else {
		p.err = fmt.Errorf("column %d: expected %s, found %q", p.scanner.Column, wanted, human.Abridge(p.scanner.TokenText()))
	}
	p.token = ""
}

func (p *parser) accept(token string) bool {
	if p.token != token || p.err != nil {
		return false
	}
	p.advance()
	return true
}

func (p *parser) expect(token, wanted string) {
	if !p.accept(token) {
		p.fail(wanted)
	}
}

func (p *parser) number() int {
	n, err := strconv.Atoi(p.token)
	if err != nil {
		p.fail("a whole number from 0 to 2^63-1")
		return 0
	}
	p.advance()
	return n
}

func parseList[T any](p *parser, item func() T) (items []T) {
	p.expect("(", `"("`)
	if p.accept(")") {
		return nil
	}
	for more := true; more; more = p.accept(",") {
		items = append(items, item())
	}
	p.expect(")", `"," or ")"`)
	return items
}

// size reads an optional block size.
func (p *parser) size() (n int, given bool) {
	if !p.accept("(") {
		return 1, false
	}
	n = p.number()
	p.expect(")", `")"`)
	return n, true
}

func (p *parser) format() Format {
	switch {
	case p.accept("*"):
	case p.accept("BLOCK"):
		if n, given := p.size(); given {
			return BlockOf(n)
		}
		return Block
	case p.accept("CYCLIC"):
		n, _ := p.size()
		return Cyclic(n)
	case p.accept("GEN_BLOCK"):
		return GenBlock(parseList(p, p.number)...)
	case p.accept("INDIRECT"):
		return Indirect(parseList(p, p.number)...)
	default:
		p.fail("BLOCK, CYCLIC, GEN_BLOCK, INDIRECT or *")
	}
	return Whole
}

func (p *parser) shadow() Shadow {
	low := p.number()
	if p.accept(":") {
		return Shadow{low, p.number()}
	}
	return Shadow{low, low}
}

func (p *parser) signed() int {
	if p.accept("-") {
		return -p.number()
	}
	p.accept("+")
	return p.number()
}

func (p *parser) subscript() Subscript {
	if p.accept("*") {
		return Everywhere
	}
	stride := 1
	if !strings.HasPrefix(p.token, "I") {
		stride = p.signed()
		if p.accept(":") {
			return p.copies(stride)
		}
		if !p.accept("*") {
			return Pin(stride)
		}
	}
	digits, isIndex := strings.CutPrefix(p.token, "I")
	axis, err := strconv.Atoi(digits)
	if !isIndex || err != nil {
		p.fail("an index of the array, I0 to I6")
	}
	p.accept(p.token)
	if p.token == "+" || p.token == "-" {
		return Follow(axis, stride, p.signed())
	}
	return Follow(axis, stride, 0)
}

func (p *parser) copies(first int) Subscript {
	end := p.signed()
	p.expect(":", `":" and a step`)
	s := Subscript{Axis: -1, Offset: first, Stride: p.signed()}
	if s.Stride != 0 {
		s.Count = (end - first + s.Stride - s.Stride/max(s.Stride, -s.Stride)) / s.Stride
	}
	return s
}

func (p *parser) mapping() (m Mapping) {
	switch {
	case p.accept("SERIAL"):
		m = Serial
	case p.accept("REPLICATED"):
		m = Replicated
	case p.accept("INHERIT"):
		m = Inherit
	case p.token == "(":
		m = Dist(parseList(p, p.format)...)
	default:
		p.fail("SERIAL, REPLICATED or formats in parentheses, such as (BLOCK,*)")
	}
	seen := map[string]bool{}
	for p.token != "" {
		clause := strings.TrimPrefix(strings.TrimPrefix(p.token, "ROW"), "COLUMN")
		switch {
		case seen[clause]:
			p.fail("each clause only once")
		case p.accept("ONTO"):
			m = m.Onto(parseList(p, p.number)...)
		case p.accept("ON"):
			m = m.On(parseList(p, p.number)...)
		case p.accept("TEMPLATE"):
			shape := parseList(p, p.number)
			p.expect("ALIGN", "ALIGN")
			aligned := Align(m, shape, parseList(p, p.subscript)...)
			m.align, m.link, m.invalid = aligned.align, aligned.link, aligned.invalid
		case p.accept("SHADOW"):
			m = m.UnevenShadow(parseList(p, p.shadow)...)
		case p.accept("PERIODIC"):
			m = m.Periodic(parseList(p, p.number)...)
		case p.accept("ROW_MAJOR"):
			m = m.Ordered(RowMajor)
		case p.accept("COLUMN_MAJOR"):
			m = m.Ordered(ColumnMajor)
		default:
			p.fail("ONTO, ON, TEMPLATE, SHADOW, PERIODIC, ROW_MAJOR or COLUMN_MAJOR")
		}
		seen[clause] = true
	}
	return m
}
