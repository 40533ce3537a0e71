// Package fsource is the model of a library's sources, as the compiler sees them:
// gfortran's dump of the Fortran, and the preprocessor's output for C. Drafts read the
// model itself, and checks read the [Summary] that a build keeps of it.
package fsource

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/trine-hpc/trine/internal/native/fsource/statement"
)

// A Unit is a module or a procedure, as -fdump-fortran-original shows it.
type Unit struct {
	Name, File string
	Parent     *Unit
	children   []*Unit
	Symbols    map[string]*Symbol
	// Position orders the units of one source as its text does. The dump has callees first.
	Position int
	// Interfaces holds the statements of each of its interface bodies.
	Interfaces map[string][]string
	// F2C is set for an outermost unit that is compiled with -ff2c, which changes how results are returned.
	F2C bool
	// PackedCommon is set likewise for -fno-align-commons.
	PackedCommon bool

	code   []string // the dump's lines
	text   []statement.Statement
	macros map[string]string // of its source, by their names in lower case
	indent int

	renamed      map[string]*Symbol   // by the names that their modules know them by
	inBlocks     map[string]*Symbol   // of its BLOCK and ASSOCIATE constructs
	commons      map[string][]string  // the members of each COMMON block; blank COMMON is ""
	types        map[string][]*Symbol // the derived types, by the names that their modules know them by
	equivalenced []*Node
}

// A Symbol is a name that a unit knows.
type Symbol struct {
	Name       string
	Type       Type
	attributes []string
	Label      string // of BIND(C)
	Result     string // a function's result variable
	Formals    []string
	specifics  []string // of a generic name
	Value      string   // of a constant
	ArrayKind  string   // such as AS_EXPLICIT; "" for a scalar
	Dims       []Bounds
	Length     *Node // of a string, if that is neither a constant, * nor :
	Coarray    bool
	Derived    *TypeName // of TYPE or CLASS, if a module defines it

	unit       *Unit
	members    []string          // of a NAMELIST
	definition *Symbol           // of its derived type
	components []*Symbol         // of a derived type
	bindings   []binding         // likewise
	whole      *Symbol           // the static data that it is a component of
	explicit   func() *Procedure // returns the interface of a dummy procedure from a module file
	static     string            // its name in messages, if it stands for module, COMMON or SAVE data
	wholeBlock bool              // it stands for a whole COMMON block
}

// A Type is such as REAL 8. The kind of a derived type is its name, or "*" for CLASS(*).
// The length of a string is a number, ":" if it is deferred, or else "".
type Type struct {
	Base, Kind, Length string `json:",omitempty"`
}

// Bounds are those of one axis. Either is nil if the declaration has none.
type Bounds struct{ Lower, Upper *Node }

// Is reports whether the dump lists an attribute, such as DUMMY(IN).
func (s *Symbol) Is(attribute string) bool { return slices.Contains(s.attributes, attribute) }

// IsProcedure reports whether s can be called.
func (s *Symbol) IsProcedure() bool { return s.Is("PROCEDURE") || s.Is("EXTERNAL") }

// Intent returns "IN", "OUT" or "INOUT", or "" if s declares none.
func (s *Symbol) Intent() string {
	if s.Is("VALUE") {
		return "IN"
	}
	return s.argumentOf("DUMMY")
}

// argumentOf returns the x of an attribute such as DUMMY(x), or "".
func (s *Symbol) argumentOf(keyword string) string {
	for _, attribute := range s.attributes {
		if name, argument, ok := strings.Cut(attribute, "("); ok && name == keyword {
			return strings.TrimSuffix(argument, ")")
		}
	}
	return ""
}

func (s *Symbol) isDummy() bool { return s.Is("DUMMY") || s.Intent() != "" }

// homeModule returns the module that declares s, or "".
func (s *Symbol) homeModule() string { return cmp.Or(s.argumentOf("USE-ASSOC"), s.unit.module()) }

// IsInteger reports whether s is an integer scalar.
func (s *Symbol) IsInteger() bool {
	return s.Type.Base == "INTEGER" && s.ArrayKind == "" && !s.IsProcedure()
}

// Lookup returns the symbol that a name means in u, or nil.
func (u *Unit) Lookup(name string) *Symbol {
	for ; u != nil; u = u.Parent {
		if s := cmp.Or(u.Symbols[name], u.renamed[name]); s != nil {
			return s
		}
	}
	return nil
}

// Variable returns the symbol that n refers to in u, or nil.
func (u *Unit) Variable(n *Node) *Symbol {
	if n == nil || n.kind != variableNode {
		return nil
	}
	for host := u; host != nil; host = host.Parent {
		if host.Name == n.owner {
			return cmp.Or(host.Symbols[n.Text], host.renamed[n.Text])
		}
	}
	return u.inBlocks[n.Text]
}

// module returns the name of the module that u is, or is a submodule of, or "".
func (u *Unit) module() string {
	if u == nil {
		return ""
	}
	name, submodule, _ := strings.Cut(u.Name, ".")
	if s := u.Symbols[cmp.Or(submodule, name)]; s == nil || !s.Is("MODULE") {
		return ""
	}
	return name
}

var (
	symbolLine  = regexp.MustCompile(`^symtree: '([^']*)' *\|\| symbol: '([^']*)' *(?:\|\| binding_label: '([^']*)')? *(from namespace)?`)
	commonLine  = regexp.MustCompile(`^common: /(?:_\d+_)?(.*)/ (.*)$`)
	bindingLine = regexp.MustCompile(`^(?:PROCEDURE.* :: (\w+) =>|FINAL) (\w+)`)
	// A procedure with ENTRY statements is dumped under such a name.
	masterName = regexp.MustCompile(`^master\.\d+\.(.*)`)
	arraySpec  = regexp.MustCompile(`^\(-?\d+ \[(\d+)\] (\w*)(.*)\)$`)
	literal    = regexp.MustCompile(`'(?:[^']|'')*'`)
	// The block around a SELECT TYPE is an ASSOCIATE in the dumps of gfortran 12.
	selectType = regexp.MustCompile(`^(\d*\s*(?:END )?)SELECT TYPE(\s+\S*\s*= .*)?$`)
	// Statements in WHERE, FORALL and DO CONCURRENT do not all start a line.
	embedded = regexp.MustCompile(`(?:POINTER |LABEL )?ASSIGN |CALL |END (?:WHERE|FORALL|DO)`)
)

// DumpFlags make gfortran print what [ParseDump] reads, and compile nothing. They follow the user's.
var DumpFlags = []string{"-fsyntax-only", "-fdump-fortran-original", "-fno-frontend-optimize", "-w"}

// undumpable matches the directives on which gfortran 12 crashes when it dumps them.
var undumpable = regexp.MustCompile(`(?im)^(?:[ \t]*!|[c*])\$(?:omp[ \t]+(?:cancel|flush[ \t]+[ar])|acc[ \t]+(?:wait|(?:end[ \t]*)?atomic))[^&\n]*$`)

// Dumpable returns a Fortran source without those directives, which the model does not need.
func Dumpable(source string) string { return undumpable.ReplaceAllString(source, "") }

// symbolKeys start the lines that describe a symbol.
var symbolKeys = []string{"type spec", "attributes", "Formal arglist", "Generic interfaces", "result", "value", "Array spec", "variables"}

// ParseDump returns the program units in the dump of a file, whose statements are also given.
func ParseDump(dump, file string, statements []statement.Statement) (top []*Unit) {
	var current *Unit
	var last *Symbol
	inCode := false
	for line := range strings.Lines(dump) {
		text := strings.TrimSpace(line)
		key, value, _ := strings.Cut(text, ":")
		key = strings.TrimSpace(key)
		switch name, isUnit := strings.CutPrefix(text, "procedure name ="); {
		case isUnit:
			u := newUnit(strings.TrimSpace(name), file, current, strings.Index(line, "p"))
			if u.Parent == nil {
				top = append(top, u)
			}
			current, last, inCode = u, nil, false
		case key == "Namespace" && line[0] == 'N':
			current = nil // a BLOCK DATA may have no name
		case current == nil || text == "":
		case text == "code:" || text == "CONTAINS" || key == "Namespace":
			inCode, last = text == "code:", nil
		case key == "symtree":
			last = current.declare(text, inCode)
		case slices.Contains(symbolKeys, key):
			if last != nil {
				last.set(key, strings.TrimSpace(value))
				if key == "attributes" && last.Is("DERIVED") {
					current.types[last.Name] = append(current.types[last.Name], last)
				}
			}
		case inCode:
			if strings.Contains(text, "SELECT TYPE") {
				text = selectType.ReplaceAllString(text, "${1}ASSOCIATE$2")
			}
			text = embedded.ReplaceAllString(literal.ReplaceAllString(text, "''"), "\n$0")
			current.code = append(current.code, strings.Split(text, "\n")...)
		case text[0] == '(' && last != nil:
			last.addComponent(text)
		case key == "common":
			if m := commonLine.FindStringSubmatch(text); m != nil {
				current.commons[m[1]] = strings.Split(m[2], ", ")
			}
		case key == "Equivalence":
			current.equivalenced = append(current.equivalenced, parseNodes(value)...)
		case last != nil && last.Is("DERIVED"):
			if m := bindingLine.FindStringSubmatch(text); m != nil {
				last.bindings = append(last.bindings, binding{m[1], m[2]})
			}
		}
	}
	attachText(top, statements)
	for _, u := range allUnits(top) {
		u.resolveTypes()
	}
	return top
}

// allUnits lists units and all that they contain.
func allUnits(units []*Unit) (all []*Unit) {
	for _, u := range units {
		all = append(append(all, u), allUnits(u.children)...)
	}
	return all
}

// newUnit finds the new unit's host among previous and the hosts of that.
func newUnit(name, file string, previous *Unit, indent int) *Unit {
	u := &Unit{
		Name: name, File: file, Parent: previous, indent: indent, Interfaces: map[string][]string{}, commons: map[string][]string{},
		Symbols: map[string]*Symbol{}, renamed: map[string]*Symbol{}, inBlocks: map[string]*Symbol{}, types: map[string][]*Symbol{},
	}
	for u.Parent != nil && u.Parent.indent >= u.indent {
		u.Parent = u.Parent.Parent
	}
	if u.Parent != nil {
		u.Parent.children = append(u.Parent.children, u)
	}
	return u
}

// declare reads the first line of a symbol. It returns nil for one that another unit describes.
func (u *Unit) declare(line string, inBlock bool) *Symbol {
	m := symbolLine.FindStringSubmatch(line)
	if m == nil || m[4] != "" {
		return nil
	}
	local, s := m[1], &Symbol{Name: m[2], Label: m[3], unit: u}
	switch {
	case inBlock:
		u.inBlocks[s.Name], u.code = s, append(u.code, "DECLARE "+s.Name)
	case strings.EqualFold(local, s.Name) || strings.Contains(s.Name, "."):
		u.Symbols[local] = s
	default:
		u.Symbols[local], u.renamed[s.Name] = s, s
	}
	return s
}

func (s *Symbol) set(key, value string) {
	inner := strings.TrimSuffix(strings.TrimPrefix(value, "("), ")")
	switch key {
	case "type spec":
		fields := append(strings.Fields(inner), "", "")
		s.Type = Type{Base: fields[0], Kind: fields[1]}
		if items := parseNodes(inner); s.Type.Base == "CHARACTER" && len(items) > 2 {
			s.Type.Kind = items[2].Text
			if n, ok := items[1].Integer(); ok {
				s.Type.Length = strconv.Itoa(n)
			} else if slices.Contains(fields, "DEFERRED") {
				s.Type.Length = ":"
			} else {
				s.Length = items[1].orNil()
			}
		}
	case "attributes":
		s.attributes = strings.Fields(inner)
	case "Formal arglist":
		s.Formals = strings.Fields(strings.ReplaceAll(value, "[Alt Return]", "*"))
	case "Generic interfaces":
		s.specifics = strings.Fields(value)
	case "variables":
		s.members = strings.Fields(value)
	case "result":
		s.Result = value
	case "value":
		s.Value = value
	case "Array spec":
		m := arraySpec.FindStringSubmatch(value)
		if m == nil {
			s.ArrayKind = "unreadable"
			return
		}
		s.ArrayKind, s.Coarray = m[2], m[1] != "0"
		for pair := range slices.Chunk(parseNodes(m[3]), 2) {
			s.Dims = append(s.Dims, Bounds{pair[0].orNil(), pair[len(pair)-1].orNil()})
		}
	}
}
