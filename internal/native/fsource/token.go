package fsource

import "strings"

// A Token is a C name or punctuator. A string keeps its quotes.
type Token struct {
	Text string
	Line int
}

// IsName reports whether t is an identifier or a keyword.
func (t Token) IsName() bool { return IsLetter(t.Text[0]) }

// CLines splits C into logical lines of tokens, without comments.
func CLines(source string) (lines [][]Token) {
	var current []Token
	for i, line := 0, 1; i < len(source); {
		rest, n, keep := source[i:], 1, false
		switch c := rest[0]; {
		case c == '\n':
			if current != nil {
				lines, current = append(lines, current), nil
			}
		case c == ' ' || c == '\t' || c == '\r' || c == '\f':
		case c == '\\':
			n = len(rest) - len(strings.TrimPrefix(strings.TrimPrefix(rest[1:], "\r"), "\n"))
		case strings.HasPrefix(rest, "/*"):
			comment, _, _ := strings.Cut(rest[2:], "*/")
			n = min(len(comment)+len("/**/"), len(rest))
		case strings.HasPrefix(rest, "//"):
			n = lengthUntil(rest, '\n')
		case c == '"' || c == '\'':
			n, keep = lengthUntil(rest, c), true
			if n < len(rest) && rest[n] == c {
				n++
			}
		case strings.HasPrefix(rest, "->"):
			n, keep = 2, true
		default:
			n, keep = max(1, WordEnd(rest, 0)), true
		}
		if keep {
			current = append(current, Token{rest[:n], line})
		}
		line += strings.Count(rest[:n], "\n")
		i += n
	}
	if current != nil {
		lines = append(lines, current)
	}
	return lines
}

// lengthUntil finds the next unescaped end, or end of line.
func lengthUntil(s string, end byte) int {
	i := 1
	for ; i < len(s) && s[i] != end && s[i] != '\n'; i++ {
		if s[i] == '\\' {
			i++
		}
	}
	return min(i, len(s))
}

// Nesting is 1 for an opening bracket, -1 for a closing one, and otherwise 0.
func (t Token) Nesting() int {
	switch t.Text {
	case "(", "[", "{":
		return 1
	case ")", "]", "}":
		return -1
	}
	return 0
}

// IsLetter reports whether a name can start with c.
func IsLetter(c byte) bool {
	return c == '_' || c == '$' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// WordEnd returns the end of the name or number that starts at i.
func WordEnd(s string, i int) int {
	for i < len(s) && (IsLetter(s[i]) || isDigit(s[i])) {
		i++
	}
	return i
}
