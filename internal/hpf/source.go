package hpf

import (
	"regexp"
	"strings"
	"unicode"
)

// The sentinels that start directive lines.
const (
	hpfLine   = "!HPF$"
	trineLine = "!TRINE$"
)

// A char is a character with the place that it had before lines were joined.
type char struct {
	r            rune
	line, column int32
}

// A source joins continued lines, and drops comments.
type source struct {
	name, rest string
	line       int32
}

func newSource(name string, text []byte) source {
	rest := strings.TrimPrefix(string(text), "\ufeff")
	return source{name: name, rest: strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(rest)}
}

func (s *source) pos(c char) Pos { return Pos{s.name, int(c.line), int(c.column)} }

// A mistyped sentinel would make a comment of its line, and so change the call silently.
var mistypedSentinel = regexp.MustCompile(`(?i)^!(?:\s+(?:HPF|TRINE)\$|\$(?:HPF|TRINE)\$?|HPF|TRINE)\s+` +
	`(?:PROCESSORS|TEMPLATE|DISTRIBUTE|ALIGN|SHADOW|INHERIT|SUPPLY|SCRATCH|PRIVATE|STATUS|REDUCE|ACCUMULATE|PERIODIC|MODULE)\b`)

func sentinelOf(text string) string {
	for _, s := range [...]string{hpfLine, trineLine} {
		if len(text) >= len(s) && strings.EqualFold(text[:len(s)], s) {
			return s
		}
	}
	return ""
}

// physical returns the next line that is neither blank nor a comment, from just
// after its indent and any sentinel.
func (s *source) physical() (sentinel string, chars []char, ok bool) {
	for s.rest != "" {
		var whole string
		whole, s.rest, _ = strings.Cut(s.rest, "\n")
		s.line++
		text := strings.TrimLeftFunc(whole, unicode.IsSpace)
		column := int32(len([]rune(whole[:len(whole)-len(text)]))) + 1
		sentinel = sentinelOf(text)
		if text == "" || sentinel == "" && text[0] == '!' {
			if mistypedSentinel.MatchString(text) {
				fail(s.pos(char{0, s.line, column}), "this comment looks like a directive; start it with exactly !HPF$ or !TRINE$, or with !! to keep it a comment")
			}
			continue
		}
		for i, r := range []rune(text[len(sentinel):]) {
			chars = append(chars, char{r, s.line, column + int32(len(sentinel)+i)})
		}
		// The blank keeps words apart, and gives an empty directive a place.
		return sentinel, append(chars, char{' ', s.line, column + int32(len(sentinel)+len(chars))}), true
	}
	return "", nil, false
}

// logical returns the next line with all its continuations.
func (s *source) logical() (sentinel string, joined []char, ok bool) {
	sentinel, chars, ok := s.physical()
	var quote rune
	for ok {
		chars, quote = s.uncomment(chars, quote)
		last := len(chars) - 1
		for last >= 0 && unicode.IsSpace(chars[last].r) {
			last--
		}
		if last < 0 || chars[last].r != '&' {
			return sentinel, append(joined, chars...), true
		}
		joined = append(joined, chars[:last]...)
		ampersand := chars[last]
		var next string
		switch next, chars, ok = s.physical(); {
		case !ok:
			fail(s.pos(ampersand), "the file ends after this &; finish the statement, or drop the &")
		case next != sentinel && sentinel != "":
			fail(s.pos(ampersand), "this & continues a directive; start the next line with %s too, or drop the &", sentinel)
		case next != sentinel:
			fail(s.pos(ampersand), "a directive follows this &; finish the statement first, or drop the &")
		}
		first := 0
		for first < len(chars)-1 && unicode.IsSpace(chars[first].r) {
			first++
		}
		if chars[first].r == '&' {
			chars = chars[first+1:]
		} else {
			joined = append(joined, char{' ', ampersand.line, ampersand.column})
		}
	}
	return "", nil, false
}

// uncomment cuts off a trailing comment. Quote is the delimiter of the string that
// is open, or 0.
func (s *source) uncomment(chars []char, quote rune) ([]char, rune) {
	for i, c := range chars {
		switch {
		case c.r == 0:
			fail(s.pos(c), "the file holds a NUL byte, as UTF-16 and binary files do; save it as UTF-8 text")
		case c.r == quote:
			quote = 0
		case quote != 0:
		case c.r == '\'' || c.r == '"':
			quote = c.r
		case c.r == '!':
			if sentinel := sentinelOf(text(chars[i:])); sentinel != "" {
				fail(s.pos(c), "%s does not start its line; move it to a line of its own", sentinel)
			}
			return chars[:i], 0
		}
	}
	return chars, quote
}

func text(chars []char) string {
	var b strings.Builder
	for _, c := range chars {
		b.WriteRune(c.r)
	}
	return b.String()
}
