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
	remark     string // a name in a comment that follows, as a prototype may have for a parameter
	// These are what [simplify] has taken in.
	qualifier string
	inner     []token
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

var (
	lineMarker = regexp.MustCompile(`^# (\d+) (".*")( 1 3)?`)
	remark     = regexp.MustCompile(`^/\*\s*([A-Za-z]\w*)\s*\*/`)
	rawString  = regexp.MustCompile(`^(?:u8|[uUL])?R"([^ ()\\]{0,16})\(`)
)

// cTokens splits the preprocessor's output, which has no continued lines. It keeps the tokens of the wanted files.
func cTokens(source string, wanted func(path string, isSystem bool) bool) (tokens []token) {
	file, number, keep, system := "", 0, true, map[string]bool{}
	rawEnd := "" // within a raw string or a comment
	for line := range strings.Lines(source) {
		number++
		if line[0] == '#' && rawEnd == "" {
			if m := lineMarker.FindStringSubmatch(line); m != nil {
				next, _ := strconv.Atoi(m[1])
				file, _ = strconv.Unquote(m[2]) // an unreadable name only makes a message poorer
				file, number = path.Clean(file), next-1
				// Only the marker that enters a file tells, since a system's macro is marked wherever it is used.
				system[file] = system[file] || m[3] != ""
				keep = wanted(file, system[file])
			}
			continue
		}
		for rest := strings.TrimSpace(line); keep && rest != ""; rest = strings.TrimLeft(rest, " \t\r\f\v") {
			if rawEnd != "" {
				var ended bool
				if _, rest, ended = strings.Cut(rest, rawEnd); ended {
					rawEnd = ""
				}
				continue
			}
			if strings.HasPrefix(rest, "//") {
				break
			} else if strings.HasPrefix(rest, "/*") {
				if m := remark.FindStringSubmatch(rest); m != nil && len(tokens) > 0 {
					tokens[len(tokens)-1].remark = m[1]
				}
				rest, rawEnd = rest[2:], "*/"
				continue
			}
			n := tokenLength(rest)
			tokens = append(tokens, token{text: rest[:n], file: file, line: number})
			if rest[n-1] == 'R' && strings.HasPrefix(rest[n:], `"`) {
				if m := rawString.FindStringSubmatch(rest); m != nil {
					tokens[len(tokens)-1].text, rawEnd, n = `""`, ")"+m[1]+`"`, len(m[0])
				}
			}
			rest = rest[n:]
		}
	}
	return tokens
}

func tokenLength(s string) int {
	switch {
	case s[0] == '"' || s[0] == '\'':
		return quotedLength(s)
	case strings.HasPrefix(s, "->") || strings.HasPrefix(s, "::"):
		return 2
	}
	n := wordEnd(s, 0)
	for n > 0 && !isLetter(s[0]) && strings.HasPrefix(s[n:], "'") { // as in 1'000
		n = wordEnd(s, n+1)
	}
	return max(n, 1)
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
