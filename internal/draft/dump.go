package draft

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A unit is a module or a procedure, as -fdump-fortran-original shows it.
type unit struct {
	name, file string
	parent     *unit
	children   []*unit
	symbols    map[string]*symbol
	code       []string
	indent     int
}

// A symbol is a name that a unit knows.
type symbol struct {
	name       string
	typ        fortranType
	attributes []string
	label      string // of BIND(C)
	result     string // a function's result variable
	formals    []string
	specifics  []string // of a generic name
	value      string   // of a constant
	arrayKind  string   // such as AS_EXPLICIT; "" for a scalar
	dims       []bounds
	coarray    bool
}

// A fortranType is such as REAL 8. The kind of a derived type is its name.
type fortranType struct{ base, kind, length string }

// bounds are those of one axis. Either is nil if the declaration has none.
type bounds struct{ lower, upper *node }

func (s *symbol) is(attribute string) bool { return slices.Contains(s.attributes, attribute) }

func (s *symbol) isProcedure() bool { return s.is("PROCEDURE") || s.is("EXTERNAL") }

func (s *symbol) isInteger() bool {
	return s.typ.base == "INTEGER" && s.arrayKind == "" && !s.isProcedure()
}

// lookup returns the symbol that a name means in u, or nil.
func (u *unit) lookup(name string) *symbol {
	for ; u != nil; u = u.parent {
		if s := u.symbols[name]; s != nil {
			return s
		}
	}
	return nil
}

// variable returns the symbol that n refers to in u, or nil.
func (u *unit) variable(n *node) *symbol {
	if n == nil || n.kind != variableNode {
		return nil
	}
	for ; u != nil; u = u.parent {
		if u.name == n.owner {
			return u.symbols[n.text]
		}
	}
	return nil
}

// module returns the name of the module that u is, or is a submodule of, or "".
func (u *unit) module() string {
	if u == nil {
		return ""
	}
	name, submodule, _ := strings.Cut(u.name, ".")
	if s := u.symbols[cmp.Or(submodule, name)]; s == nil || !s.is("MODULE") {
		return ""
	}
	return name
}

var (
	symbolLine = regexp.MustCompile(`^symtree: '([^']*)' *\|\| symbol: '[^']*' *(?:\|\| binding_label: '([^']*)')? *(from namespace)?`)
	arraySpec  = regexp.MustCompile(`^\(-?\d+ \[(\d+)\] (\w*)(.*)\)$`)
	literal    = regexp.MustCompile(`'(?:[^']|'')*'`)
	// Statements in WHERE, FORALL and DO CONCURRENT do not all start a line.
	embedded = regexp.MustCompile(`(?:POINTER |LABEL )?ASSIGN |CALL |END (?:WHERE|FORALL|DO)`)
)

func parseDump(dump, file string) (top []*unit) {
	var current *unit
	var last *symbol
	inCode := false
	for line := range strings.Lines(dump) {
		text := strings.TrimSpace(line)
		key, value, _ := strings.Cut(text, ":")
		switch name, isUnit := strings.CutPrefix(text, "procedure name = "); {
		case isUnit:
			u := &unit{name: name, file: file, symbols: map[string]*symbol{}, indent: strings.Index(line, "p"), parent: current}
			for u.parent != nil && u.parent.indent >= u.indent {
				u.parent = u.parent.parent
			}
			if u.parent == nil {
				top = append(top, u)
			} else {
				u.parent.children = append(u.parent.children, u)
			}
			current, last, inCode = u, nil, false
		case current == nil || text == "":
		case text == "code:" || text == "CONTAINS" || key == "Namespace":
			inCode, last = text == "code:", nil
		case inCode && (key == "symtree" || key == "Array spec" || key == "attributes"): // of a BLOCK
		case inCode:
			text = embedded.ReplaceAllString(literal.ReplaceAllString(text, "''"), "\n$0")
			current.code = append(current.code, strings.Split(text, "\n")...)
		case key == "symtree":
			last = nil
			if m := symbolLine.FindStringSubmatch(text); m != nil && m[3] == "" {
				last = &symbol{name: strings.Clone(m[1]), label: m[2]}
				current.symbols[last.name] = last
			}
		case last != nil:
			last.set(strings.TrimSpace(key), strings.TrimSpace(value))
		}
	}
	return top
}

func (s *symbol) set(key, value string) {
	inner := strings.TrimSuffix(strings.TrimPrefix(value, "("), ")")
	switch key {
	case "type spec":
		fields := append(strings.Fields(inner), "", "")
		s.typ = fortranType{base: fields[0], kind: fields[1]}
		if items := parseNodes(inner); s.typ.base == "CHARACTER" && len(items) > 2 {
			s.typ.kind = items[2].text
			if n, ok := items[1].integer(); ok {
				s.typ.length = strconv.Itoa(n)
			}
		}
	case "attributes":
		s.attributes = strings.Fields(inner)
	case "Formal arglist":
		s.formals = strings.Fields(strings.ReplaceAll(value, "[Alt Return]", "*"))
	case "Generic interfaces":
		s.specifics = strings.Fields(value)
	case "result":
		s.result = value
	case "value":
		s.value = value
	case "Array spec":
		m := arraySpec.FindStringSubmatch(value)
		if m == nil {
			s.arrayKind = "unreadable"
			return
		}
		s.arrayKind, s.coarray = m[2], m[1] != "0"
		for pair := range slices.Chunk(parseNodes(m[3]), 2) {
			s.dims = append(s.dims, bounds{pair[0].orNil(), pair[len(pair)-1].orNil()})
		}
	}
}
