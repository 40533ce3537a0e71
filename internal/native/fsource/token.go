package fsource

import (
	"path"
	"regexp"
	"strconv"
	"strings"
)

// A token is a C name, constant or punctuator. A string keeps its quotes.
type token struct {
	text, file string
	line       int
}

func (t token) isName() bool { return isLetter(t.text[0]) }

// nesting is 1 for an opening bracket, -1 for a closing one, and otherwise 0.
func (t token) nesting() int {
	switch t.text {
	case "(", "[", "{":
		return 1
	case ")", "]", "}":
		return -1
	}
	return 0
}

var lineMarker = regexp.MustCompile(`^# (\d+) (".*")`)

// cTokens splits the preprocessor's output, which has no comments or continued lines.
func cTokens(source string) (tokens []token) {
	file, number := "", 0
	for line := range strings.Lines(source) {
		number++
		if line[0] == '#' {
			if m := lineMarker.FindStringSubmatch(line); m != nil {
				next, _ := strconv.Atoi(m[1])
				file, _ = strconv.Unquote(m[2]) // an unreadable name only makes a message poorer
				file, number = path.Clean(file), next-1
			}
			continue
		}
		for rest := strings.TrimSpace(line); rest != ""; {
			n := max(1, wordEnd(rest, 0))
			if rest[0] == '"' || rest[0] == '\'' {
				n = quotedLength(rest)
			} else if strings.HasPrefix(rest, "->") {
				n = len("->")
			}
			tokens, rest = append(tokens, token{rest[:n], file, number}), strings.TrimLeft(rest[n:], " \t\r\f")
		}
	}
	return tokens
}

// quotedLength returns the length of the string or character constant that s starts with.
func quotedLength(s string) int {
	i := 1
	for ; i < len(s) && s[i] != s[0]; i++ {
		if s[i] == '\\' {
			i++
		}
	}
	return min(i+1, len(s))
}

// isLetter reports whether a name can start with c.
func isLetter(c byte) bool {
	return c == '_' || c == '$' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
}

// wordEnd returns the end of the name or number that starts at i.
func wordEnd(s string, i int) int {
	for i < len(s) && (isLetter(s[i]) || '0' <= s[i] && s[i] <= '9') {
		i++
	}
	return i
}
