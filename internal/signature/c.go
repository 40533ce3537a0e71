package signature

import (
	"slices"
	"strings"
)

// A token is a C name or punctuator. A string keeps its quotes.
type token struct {
	text string
	line int
}

func (t token) isName() bool { return isLetter(t.text[0]) }

// cLines splits C into logical lines of tokens, without comments.
func cLines(source string) (lines [][]token) {
	var current []token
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
			n, keep = max(1, wordEnd(rest, 0)), true
		}
		if keep {
			current = append(current, token{rest[:n], line})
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

type cReader struct {
	*program
	file       string
	scope      *scope
	pending    []token // of the declaration or function being read
	depth      int     // of braces
	conditions []condition
	dead       int // the number of open "#if 0"
}

// A condition is an open #if. Every branch is read, except after "#if 0".
type condition struct {
	depth int
	dead  bool
}

func (p *program) readC(file string) {
	key := "/" + file // unlike any Fortran module
	if p.modules[key] != nil {
		return
	}
	c := cReader{program: p, file: file, scope: newScope(nil, true)}
	p.modules[key] = c.scope
	for _, line := range cLines(p.files[file]) {
		if line[0].text == "#" && len(line) > 1 {
			c.directive(line[1].text, line[2:])
		} else if c.dead == 0 {
			for _, t := range line {
				c.add(t)
			}
		}
	}
}

func (c *cReader) directive(name string, rest []token) {
	switch open := len(c.conditions) - 1; {
	case strings.HasPrefix(name, "if"):
		dead := name == "if" && len(rest) == 1 && rest[0].text == "0"
		c.conditions = append(c.conditions, condition{c.depth, dead})
		if dead {
			c.dead++
		}
	case open >= 0 && (name == "endif" || strings.HasPrefix(name, "el")):
		if c.conditions[open].dead {
			c.conditions[open].dead = false
			c.dead--
		}
		if name == "endif" {
			c.conditions = c.conditions[:open]
		} else {
			c.depth = c.conditions[open].depth // each branch may open the same brace
		}
	case c.dead > 0 || len(rest) == 0:
	case name == "define":
		macro := c.declare(c.scope, rest[0].text)
		macro.defined = true
		macro.references = append(macro.references, c.references(rest[1:], nil)...)
	case name == "include":
		var path strings.Builder
		for _, t := range rest {
			path.WriteString(strings.Trim(t.text, `"<>`))
		}
		if file := c.include(c.file, path.String()); file != "" {
			c.readC(file)
			c.scope.imports = append(c.scope.imports, imported{module: "/" + file})
		}
	}
}

func (c *cReader) add(t token) {
	c.pending = append(c.pending, t)
	n := len(c.pending)
	switch {
	case t.text == "{" && c.depth == 0 && n > 1 && c.pending[n-2].text == `"C"`:
		c.pending = nil
	case t.text == "{":
		c.depth++
	case t.text == "}":
		c.depth = max(0, c.depth-1)
		if c.depth == 0 {
			c.definition()
			c.pending = nil
		}
	case t.text == ";" && c.depth == 0 && !c.inOldStyleHeader():
		c.variables()
		c.pending = nil
	}
}

// inOldStyleHeader reports whether the pending tokens start like "int f(a, b) int a;".
func (c *cReader) inOldStyleHeader() bool {
	const longest = 256
	head := c.pending[:min(len(c.pending), longest)]
	i := slices.IndexFunc(head, func(t token) bool { return t.text == ")" || t.text == "=" })
	if i < 2 || i+2 >= len(head) || head[i].text != ")" {
		return false
	}
	before := head[i-2].text
	return (before == "(" || before == ",") && head[i+1].isName() && !strings.HasPrefix(head[i+1].text, "__")
}

// definition reads the pending tokens, which end in a brace.
func (c *cReader) definition() {
	name, depth := -1, 0
	for i, t := range c.pending {
		if t.text == "=" && depth == 0 {
			c.variables()
			return
		}
		if t.text == "{" || t.text == ";" {
			break
		}
		if t.text == "(" && depth == 0 && i > 0 && c.pending[i-1].isName() && !strings.HasPrefix(c.pending[i-1].text, "__attr") {
			name = i - 1
		}
		depth += nesting(t)
	}
	if name < 0 {
		return // a type
	}
	e := c.export(c.pending[name].text, c.pending[:name])
	if !e.procedure {
		e.scope, e.procedure = newScope(c.scope, true), true
	}
	e.references = append(e.references, c.references(c.pending[name+1:], e.scope)...)
}

func nesting(t token) int {
	switch t.text {
	case "(", "[", "{":
		return 1
	case ")", "]", "}":
		return -1
	}
	return 0
}

func (c *cReader) export(name string, specifiers []token) *entity {
	e := c.declare(c.scope, name)
	e.defined = true
	if !slices.ContainsFunc(specifiers, func(t token) bool { return t.text == "static" }) {
		c.symbols[name] = e
	}
	return e
}

// variables defines the pending variables that have initial values.
func (c *cReader) variables() {
	var name string
	var e *entity
	start, depth := 0, 0
	for i, t := range c.pending {
		depth += nesting(t)
		switch {
		case e != nil && (depth == 0 && t.text == "," || i == len(c.pending)-1):
			e.references, e = append(e.references, c.references(c.pending[start:i], nil)...), nil
		case e != nil:
		case t.isName() && (depth == 0 || i > 1 && c.pending[i-1].text == "*" && c.pending[i-2].text == "("):
			name = t.text
		case t.text == "=" && depth == 0:
			e, start = c.export(name, c.pending[:min(i, 3)]), i
		}
	}
}

// references returns the names in tokens. Those declared there go into locals,
// if that is not nil, and hide the file's.
func (c *cReader) references(tokens []token, locals *scope) (refs []reference) {
	for i := 0; i < len(tokens); i++ {
		t := tokens[i]
		switch {
		case !t.isName() || i > 0 && (tokens[i-1].text == "." || tokens[i-1].text == "->"):
		case t.text == "MPI_Abort" && i+1 < len(tokens) && tokens[i+1].text == "(":
			for depth := 0; i+1 < len(tokens); {
				i++
				if depth += nesting(tokens[i]); depth == 0 {
					break
				}
			}
		case locals != nil && declares(tokens, i):
			c.declare(locals, t.text).dummy = true
		default:
			refs = append(refs, reference{name: t.text, file: c.file, line: t.line})
		}
	}
	return refs
}

// declares reports whether the name at i is that of a new variable, as in "T *x;".
func declares(tokens []token, i int) bool {
	if i+1 >= len(tokens) || tokens[i+1].text == "(" || isWorld(tokens[i].text, true) {
		return false
	}
	j := i - 1
	for j >= 0 && tokens[j].text == "*" {
		j--
	}
	if j < 0 || !tokens[j].isName() || j > 0 && tokens[j-1].text == "extern" {
		return false
	}
	if j < i-1 && j > 0 && !tokens[j-1].isName() && !strings.Contains("(,;{}", tokens[j-1].text) {
		return false // a product
	}
	return !slices.Contains([]string{"return", "else", "do", "case", "sizeof"}, tokens[j].text)
}
