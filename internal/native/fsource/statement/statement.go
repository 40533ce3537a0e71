// Package statement splits Fortran source into statements.
package statement

import (
	"regexp"
	"strings"
)

// A Statement is Fortran in lower case, without blanks, comments, its label or the
// contents of its strings. It keeps the line of every character, for messages.
type Statement struct {
	Text      string
	Lines     []int32
	Literal   string // the contents of its strings
	Directive string // the line as written, if it is the preprocessor's
}

type splitter struct {
	done          []Statement
	text, literal []byte
	lines         []int32
	line          int32
	quote         byte
}

// Split returns the statements of a source in fixed or free form.
func Split(source string, fixed bool) []Statement {
	var s splitter
	var directive []string
	for line := range strings.Lines(source) {
		s.line++
		line = strings.TrimRight(line, "\r\n")
		switch {
		case strings.HasPrefix(line, "#") || directive != nil:
			line, continued := strings.CutSuffix(line, `\`)
			if directive = append(directive, line); !continued {
				if fixed && strings.Contains(directive[0], "include") {
					s.end()
				}
				s.done = append(s.done, Statement{Directive: strings.Join(directive, " "), Lines: []int32{s.line}})
				directive = nil
			}
		case fixed:
			s.fixedLine(line)
		default:
			s.freeLine(line)
		}
	}
	s.end()
	return s.done
}

// cardNumber matches what follows column 72 if that is not code. Whether long
// lines are allowed is up to flags that are not known here.
var cardNumber = regexp.MustCompile(`^([\w ./-]{0,7}\d|&)? *$`)

func (s *splitter) fixedLine(line string) {
	const mark, width = 5, 72
	if len(line) > 2 && line[1:3] == "$ " { // compiled with OpenMP
		line = "  " + line[2:]
	}
	first := strings.IndexFunc(line, func(r rune) bool { return r != ' ' && r != '\t' })
	if first < 0 || strings.ContainsAny(line[:1], "cCdD*") || line[first] == '!' && first != mark {
		return
	}
	if tab := strings.IndexByte(line, '\t'); tab >= 0 && tab <= mark {
		if line = line[tab+1:]; line == "" || !isDigit(line[0]) {
			line = " " + line
		}
		line = strings.Repeat(" ", mark) + line
	}
	if len(line) > width && cardNumber.MatchString(line[width:]) {
		line = line[:width]
	}
	if len(line) <= mark {
		return
	}
	if line[mark] == ' ' || line[mark] == '0' {
		s.end()
	}
	s.add(line[mark+1:])
}

func (s *splitter) freeLine(line string) {
	line = strings.TrimPrefix(strings.TrimSpace(line), "!$ ")
	if line == "" || line[0] == '!' {
		return
	}
	if !s.add(line) {
		s.end()
	}
}

// add reports whether the last thing on the line is an ampersand.
func (s *splitter) add(line string) (continued bool) {
	for _, c := range []byte(line) {
		switch {
		case c == ' ' || c == '\t':
			if s.quote != 0 {
				s.literal = append(s.literal, c)
			}
			continue
		case s.quote == 0 && c == '!':
			return continued
		case c == '&':
		case s.quote != 0 && c != s.quote:
			s.literal = append(s.literal, c)
		case c == ';':
			s.end()
		case isDigit(c) && len(s.text) == 0:
		default:
			if c == '\'' || c == '"' {
				s.quote, c = s.quote^c, '\''
			} else if 'A' <= c && c <= 'Z' {
				c += 'a' - 'A'
			}
			s.text, s.lines = append(s.text, c), append(s.lines, s.line)
		}
		continued = c == '&'
	}
	return continued
}

func (s *splitter) end() {
	if len(s.text) > 0 {
		s.done = append(s.done, Statement{Text: string(s.text), Lines: s.lines, Literal: string(s.literal)})
	}
	s.text, s.literal, s.lines, s.quote = s.text[:0], s.literal[:0], nil, 0
}

var cppInclude = regexp.MustCompile(`^#\s*include\s*["<]([^">]+)`)

// Include returns the file that s includes, as Fortran or for the preprocessor, or "".
func (s Statement) Include() string {
	if m := cppInclude.FindStringSubmatch(s.Directive); m != nil {
		return m[1]
	}
	if s.Text == "include''" {
		return s.Literal
	}
	return ""
}

// Slice returns a part of s.
func (s Statement) Slice(from, to int) Statement {
	s.Text, s.Lines = s.Text[from:to], s.Lines[from:to]
	return s
}

// From returns s from place i on.
func (s Statement) From(i int) Statement { return s.Slice(i, len(s.Text)) }

// Index returns the place of the first sub outside brackets, or -1.
func (s Statement) Index(sub string) int {
	depth := 0
	for i := range len(s.Text) {
		if depth == 0 && strings.HasPrefix(s.Text[i:], sub) {
			return i
		}
		switch s.Text[i] {
		case '(', '[':
			depth++
		case ')', ']':
			depth--
		}
	}
	return -1
}

// List splits s at the commas outside brackets.
func (s Statement) List() (items []Statement) {
	for i := s.Index(","); i >= 0; i = s.Index(",") {
		items, s = append(items, s.Slice(0, i)), s.From(i+1)
	}
	return append(items, s)
}

// Name returns the name that s starts with.
func (s Statement) Name() string {
	end := 0
	for end < len(s.Text) && (isDigit(s.Text[end]) || 'a' <= s.Text[end] && s.Text[end] <= 'z' || s.Text[end] == '_' || s.Text[end] == '$') {
		end++
	}
	return s.Text[:end]
}

// Group splits s, which starts with a bracket, into what that holds and the rest.
func (s Statement) Group() (inside, rest Statement) {
	s = s.From(1)
	end := s.Index(")")
	if end < 0 {
		return s, Statement{}
	}
	return s.Slice(0, end), s.From(end + 1)
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }
