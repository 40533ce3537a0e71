package signature

import (
	"slices"
	"strings"

	"github.com/trine-hpc/trine/internal/native/fsource"
)

type cReader struct {
	*program
	file       string
	scope      *scope
	pending    []fsource.Token // of the declaration or function being read
	depth      int             // of braces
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
	for _, line := range fsource.CLines(p.files[file]) {
		if line[0].Text == "#" && len(line) > 1 {
			c.directive(line[1].Text, line[2:])
		} else if c.dead == 0 {
			for _, t := range line {
				c.add(t)
			}
		}
	}
}

func (c *cReader) directive(name string, rest []fsource.Token) {
	switch open := len(c.conditions) - 1; {
	case strings.HasPrefix(name, "if"):
		dead := name == "if" && len(rest) == 1 && rest[0].Text == "0"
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
		macro := c.declare(c.scope, rest[0].Text)
		macro.defined = true
		macro.references = append(macro.references, c.references(rest[1:], nil)...)
	case name == "include":
		var path strings.Builder
		for _, t := range rest {
			path.WriteString(strings.Trim(t.Text, `"<>`))
		}
		if file := c.include(c.file, path.String()); file != "" {
			c.readC(file)
			c.scope.imports = append(c.scope.imports, imported{module: "/" + file})
		}
	}
}

func (c *cReader) add(t fsource.Token) {
	c.pending = append(c.pending, t)
	n := len(c.pending)
	switch {
	case t.Text == "{" && c.depth == 0 && n > 1 && c.pending[n-2].Text == `"C"`:
		c.pending = nil
	case t.Text == "{":
		c.depth++
	case t.Text == "}":
		c.depth = max(0, c.depth-1)
		if c.depth == 0 {
			c.definition()
			c.pending = nil
		}
	case t.Text == ";" && c.depth == 0 && !c.inOldStyleHeader():
		c.variables()
		c.pending = nil
	}
}

// inOldStyleHeader reports whether the pending tokens start like "int f(a, b) int a;".
func (c *cReader) inOldStyleHeader() bool {
	const longest = 256
	head := c.pending[:min(len(c.pending), longest)]
	i := slices.IndexFunc(head, func(t fsource.Token) bool { return t.Text == ")" || t.Text == "=" })
	if i < 2 || i+2 >= len(head) || head[i].Text != ")" {
		return false
	}
	before := head[i-2].Text
	return (before == "(" || before == ",") && head[i+1].IsName() && !strings.HasPrefix(head[i+1].Text, "__")
}

// definition reads the pending tokens, which end in a brace.
func (c *cReader) definition() {
	name, depth := -1, 0
	for i, t := range c.pending {
		if t.Text == "=" && depth == 0 {
			c.variables()
			return
		}
		if t.Text == "{" || t.Text == ";" {
			break
		}
		if t.Text == "(" && depth == 0 && i > 0 && c.pending[i-1].IsName() && !strings.HasPrefix(c.pending[i-1].Text, "__attr") {
			name = i - 1
		}
		depth += t.Nesting()
	}
	if name < 0 {
		return // a type
	}
	e := c.export(c.pending[name].Text, c.pending[:name])
	if !e.procedure {
		e.scope, e.procedure = newScope(c.scope, true), true
	}
	e.references = append(e.references, c.references(c.pending[name+1:], e.scope)...)
}

func (c *cReader) export(name string, specifiers []fsource.Token) *entity {
	e := c.declare(c.scope, name)
	e.defined = true
	if !slices.ContainsFunc(specifiers, func(t fsource.Token) bool { return t.Text == "static" }) {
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
		depth += t.Nesting()
		switch {
		case e != nil && (depth == 0 && t.Text == "," || i == len(c.pending)-1):
			e.references, e = append(e.references, c.references(c.pending[start:i], nil)...), nil
		case e != nil:
		case t.IsName() && (depth == 0 || i > 1 && c.pending[i-1].Text == "*" && c.pending[i-2].Text == "("):
			name = t.Text
		case t.Text == "=" && depth == 0:
			e, start = c.export(name, c.pending[:min(i, 3)]), i
		}
	}
}

// references returns the names in tokens. Those declared there go into locals,
// if that is not nil, and hide the file's.
func (c *cReader) references(tokens []fsource.Token, locals *scope) (refs []reference) {
	for i := 0; i < len(tokens); i++ {
		t := tokens[i]
		switch {
		case !t.IsName() || i > 0 && (tokens[i-1].Text == "." || tokens[i-1].Text == "->"):
		case t.Text == "MPI_Abort" && i+1 < len(tokens) && tokens[i+1].Text == "(":
			for depth := 0; i+1 < len(tokens); {
				i++
				if depth += tokens[i].Nesting(); depth == 0 {
					break
				}
			}
		case locals != nil && declares(tokens, i):
			c.declare(locals, t.Text).dummy = true
		default:
			refs = append(refs, reference{name: t.Text, file: c.file, line: t.Line})
		}
	}
	return refs
}

// declares reports whether the name at i is that of a new variable, as in "T *x;".
func declares(tokens []fsource.Token, i int) bool {
	if i+1 >= len(tokens) || tokens[i+1].Text == "(" || isWorld(tokens[i].Text, true) {
		return false
	}
	j := i - 1
	for j >= 0 && tokens[j].Text == "*" {
		j--
	}
	if j < 0 || !tokens[j].IsName() || j > 0 && tokens[j-1].Text == "extern" {
		return false
	}
	if j < i-1 && j > 0 && !tokens[j-1].IsName() && !strings.Contains("(,;{}", tokens[j-1].Text) {
		return false // a product
	}
	return !slices.Contains([]string{"return", "else", "do", "case", "sizeof"}, tokens[j].Text)
}
