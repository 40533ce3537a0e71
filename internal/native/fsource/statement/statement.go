// Package statement splits Fortran source into statements. It is the only lexer of Fortran, and serves what
// the compiler cannot tell: the order in which to compile, and the text that its dump leaves out.
package statement

import (
	"regexp"
	"strings"
)

// A Statement is Fortran in lower case, without blanks, comments, its label or the contents of its strings.
type Statement struct {
	Text      string
	Literal   string // the contents of its strings
	Directive string // the line as written, if it is the preprocessor's
	Line      int    // on which it starts
	File      string // which the caller of Split may fill in
}

// A Form is a source form. The zero Form is free.
type Form struct {
	Fixed     bool
	LongLines bool // in fixed form, code may go beyond column 72
}

type splitter struct {
	Form
	done            []Statement
	text, literal   []byte
	line, firstLine int
	quote           byte
}

// Split returns the statements of a source.
func Split(source string, form Form) []Statement {
	s := splitter{Form: form}
	var directive []string
	for line := range strings.Lines(source) {
		s.line++
		line = strings.TrimRight(line, "\r\n")
		switch {
		case strings.HasPrefix(line, "#") || directive != nil:
			line, continued := strings.CutSuffix(line, `\`)
			if directive = append(directive, line); !continued {
				if s.Fixed && strings.Contains(directive[0], "include") {
					s.end()
				}
				s.done = append(s.done, Statement{Directive: strings.Join(directive, " "), Line: s.line})
				directive = nil
			}
		case s.Fixed:
			s.fixedLine(line)
		default:
			s.freeLine(line)
		}
	}
	s.end()
	return s.done
}

// cardLabel matches what follows column 72 if that is not plainly code. The compiler's
// wrapper may allow long lines by a flag of its own.
var cardLabel = regexp.MustCompile(`^[^(),=]*$`)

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
	if len(line) > width && !s.LongLines && cardLabel.MatchString(line[width:]) {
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
			if len(s.text) == 0 {
				s.firstLine = s.line
			}
			s.text = append(s.text, c)
		}
		continued = c == '&'
	}
	return continued
}

func (s *splitter) end() {
	if len(s.text) > 0 {
		s.done = append(s.done, Statement{Text: string(s.text), Line: s.firstLine, Literal: string(s.literal)})
	}
	s.text, s.literal, s.quote = s.text[:0], s.literal[:0], 0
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

// Index returns the place of the first sub outside brackets, or -1.
func Index(text, sub string) int {
	depth := 0
	for i := range len(text) {
		if depth == 0 && strings.HasPrefix(text[i:], sub) {
			return i
		}
		switch text[i] {
		case '(', '[':
			depth++
		case ')', ']':
			depth--
		}
	}
	return -1
}

// List splits text at the commas outside brackets.
func List(text string) (items []string) {
	for i := Index(text, ","); i >= 0; i = Index(text, ",") {
		items, text = append(items, text[:i]), text[i+1:]
	}
	return append(items, text)
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }
