package hpf

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/trine-hpc/trine/internal/base/human"
)

type tokenKind int

const (
	endToken tokenKind = iota // of a statement
	nameToken
	numberToken
	logicalToken
	stringToken
	markToken
)

type token struct {
	kind tokenKind
	text string // as written; of a string, its value
	key  string // in upper case; empty for a string, so that it matches no keyword
	at   Pos
}

func (t token) String() string {
	switch t.kind {
	case endToken:
		return "the end of the statement"
	case stringToken:
		return fmt.Sprintf("the string %q", human.Abridge(t.text))
	}
	return fmt.Sprintf("%q", human.Abridge(t.text))
}

// A scanner is a cursor over the tokens of one statement at a time.
type scanner struct {
	source
	sentinel string  // of the current statement, or ""
	chars    []char  // what is left of the line, after a ";"
	tokens   []token // what is left of the statement; the last is an endToken
}

// statement moves to the next statement, and reports whether there is one.
func (s *scanner) statement() bool {
	for {
		if len(s.chars) == 0 {
			var ok bool
			if s.sentinel, s.chars, ok = s.logical(); !ok {
				return false
			}
		}
		if s.split(); len(s.tokens) > 1 {
			return true
		}
	}
}

// split makes tokens of the characters up to a ";" or the end of the line.
func (s *scanner) split() {
	s.tokens = nil
	var end Pos
	for depth := 0; len(s.chars) > 0; {
		r := s.chars[0].r
		if r == ';' {
			s.chars = s.chars[1:]
			break
		} else if unicode.IsSpace(r) {
			s.chars = s.chars[1:]
			continue
		}
		t := token{at: s.pos(s.chars[0])}
		var n int
		t.kind, n = s.measure(depth)
		if t.text = text(s.chars[:n]); t.kind == stringToken {
			q := t.text[:1]
			t.text = strings.ReplaceAll(t.text[1:len(t.text)-1], q+q, q)
		} else {
			t.key = strings.ToUpper(t.text)
		}
		switch t.key {
		case "(":
			depth++
		case ")":
			depth--
		}
		end = s.pos(s.chars[n-1])
		end.Column++
		s.tokens, s.chars = append(s.tokens, t), s.chars[n:]
	}
	s.tokens = append(s.tokens, token{at: end})
}

func isDigit(r rune) bool    { return '0' <= r && r <= '9' }
func isLetter(r rune) bool   { return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' }
func isNamePart(r rune) bool { return isLetter(r) || isDigit(r) || r == '_' }

func (s *scanner) char(i int) rune {
	if i < len(s.chars) {
		return s.chars[i].r
	}
	return 0
}

func (s *scanner) skip(i int, in func(rune) bool) int {
	for in(s.char(i)) {
		i++
	}
	return i
}

// measure returns the kind and length of the next token, inside that many parentheses.
func (s *scanner) measure(depth int) (tokenKind, int) {
	r, at := s.char(0), s.pos(s.chars[0])
	switch {
	case isLetter(r):
		n := s.skip(0, isNamePart)
		if n > maxName {
			fail(at, "this name has %d characters; shorten it to at most %d", n, maxName)
		}
		return nameToken, n
	case isDigit(r) || r == '.' && isDigit(s.char(1)):
		return numberToken, s.suffix(s.number())
	case r == '\'' || r == '"':
		return stringToken, s.quoted()
	case r == '.':
		n := s.skip(1, isLetter)
		if word := strings.ToUpper(text(s.chars[1:n])); s.char(n) == '.' && (word == "TRUE" || word == "FALSE") {
			return logicalToken, s.suffix(n + 1)
		}
	case r == s.char(1) && (r == '*' || r == ':' && depth == 0): // in parentheses, "::" is part of a triplet
		return markToken, 2
	case r > unicode.MaxASCII || !unicode.IsPrint(r):
		fail(at, "%#U cannot stand outside a comment or a string; retype it in plain ASCII", r)
	}
	return markToken, 1
}

func (s *scanner) number() int {
	n := s.skip(0, isDigit)
	if s.char(n) == '.' {
		n = s.skip(n+1, isDigit)
	}
	if strings.ContainsRune("eEdD", s.char(n)) {
		digits := n + 1
		if s.char(digits) == '+' || s.char(digits) == '-' {
			digits++
		}
		if isDigit(s.char(digits)) {
			n = s.skip(digits, isDigit)
		}
	}
	return n
}

// suffix skips a literal's kind.
func (s *scanner) suffix(n int) int {
	if s.char(n) == '_' && isNamePart(s.char(n+1)) {
		return s.skip(n, isNamePart)
	}
	return n
}

func (s *scanner) quoted() int {
	quote := s.char(0)
	for n := 1; n < len(s.chars); n++ {
		switch r := s.char(n); {
		case r == utf8.RuneError:
			fail(s.pos(s.chars[n]), "this string is not UTF-8; save the file as UTF-8 text")
		case r == quote && s.char(n+1) == quote:
			n++
		case r == quote:
			return n + 1
		}
	}
	fail(s.pos(s.chars[0]), "this string does not end; close it with %c", quote)
	return 0
}

func (s *scanner) peek() token { return s.tokens[0] }

// sees reports whether these keywords or marks come next.
func (s *scanner) sees(keys ...string) bool {
	for i, key := range keys {
		if s.tokens[i].key != key { // the endToken matches none, which keeps i in range
			return false
		}
	}
	return true
}

// seesKeyword reports whether a name and "=" come next.
func (s *scanner) seesKeyword() bool { return s.peek().kind == nameToken && s.tokens[1].key == "=" }

func (s *scanner) take() token {
	t := s.tokens[0]
	if t.kind != endToken {
		s.tokens = s.tokens[1:]
	}
	return t
}

// accept takes these keywords or marks, if they all come next.
func (s *scanner) accept(keys ...string) bool {
	if !s.sees(keys...) {
		return false
	}
	s.tokens = s.tokens[len(keys):]
	return true
}

// acceptPair takes two words, with or without a blank between them.
func (s *scanner) acceptPair(first, second string) bool {
	return s.accept(first, second) || s.accept(first+second)
}

// unexpected fails at the next token. Form shows how the construct is written.
func (s *scanner) unexpected(want, form string) {
	fail(s.peek().at, "expected %s, but found %v; write %s", want, s.peek(), form)
}

func (s *scanner) expect(key, form string) {
	if !s.accept(key) {
		s.unexpected(`"`+key+`"`, form)
	}
}

func (s *scanner) word(form string) token {
	if s.peek().kind != nameToken {
		s.unexpected("a name", form)
	}
	return s.take()
}

func (s *scanner) finish(form string) {
	if s.peek().kind != endToken {
		s.unexpected("the end of the statement", form)
	}
}

// list reads one or more items with commas between them.
func (s *scanner) list(item func()) {
	for item(); s.accept(","); {
		item()
	}
}

// axes reads a list in parentheses that has one item for each axis.
func axes[T any](s *scanner, form string, item func() T) (items []T) {
	s.expect("(", form)
	s.list(func() {
		if len(items) == maxAxes {
			fail(s.peek().at, "this is axis %d; use at most %d", maxAxes+1, maxAxes)
		}
		items = append(items, item())
	})
	s.expect(")", form)
	return items
}
