package fsource

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"
)

// This file gives the procedures of a module file the form that the dump gives them, less their statements.

// An Export is a procedure with a name by which a module's users call it.
type Export struct {
	Name      string // its own, a new one, or a generic one
	Procedure *Procedure
}

// Exports returns the public procedures of a module that have interfaces, sorted by name. A
// procedure is the same [Procedure] in every module that passes it on.
func (m *Modules) Exports(module string) (exports []Export, err error) {
	f, err := m.file(module)
	if err != nil {
		return nil, err
	}
	for _, name := range f.procedureNames() {
		for _, s := range f.specifics(name) {
			if proc := m.procedure(f, s); proc != nil && !s.is("ABSTRACT") {
				exports = append(exports, Export{name, proc})
			}
		}
	}
	return exports, nil
}

// procedureNames returns the public ones, sorted.
func (f *moduleFile) procedureNames() []string {
	names := slices.Collect(maps.Keys(f.generics))
	for name, s := range f.public {
		// Each type has a generic name, even if that leads nowhere.
		if s.flavor() == "PROCEDURE" && !s.is("PROC_POINTER") && f.generics[name] == nil && f.public[capitalized(name)] == nil {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// specifics returns the procedures that one of those names leads to, sorted.
func (f *moduleFile) specifics(name string) []*moduleSymbol {
	if f.generics[name] == nil {
		return []*moduleSymbol{f.public[name]}
	}
	return slices.SortedStableFunc(slices.Values(f.generics[name]), func(s, t *moduleSymbol) int { return cmp.Compare(s.name, t.name) })
}

// Bound returns the procedure of one of a type's own bindings, or the interface of a deferred one, or nil.
func (m *Modules) Bound(t TypeName, b Binding) *Procedure { return m.bound[t.Scope+"."+b.Procedure] }

// procedure returns nil if s has no explicit interface.
func (m *Modules) procedure(f *moduleFile, s *moduleSymbol) *Procedure {
	key := s.module + "." + s.name
	if _, known := m.procedures[key]; !known {
		m.procedures[key] = m.newProcedure(f, s)
	}
	return m.procedures[key]
}

// interfaceOf follows PROCEDURE(name). It returns nil if s has no explicit interface.
func (f *moduleFile) interfaceOf(s *moduleSymbol) *moduleSymbol {
	for range len(f.symbols) {
		next := f.symbols[s.typeSpec.at(2).text]
		if next == nil || next == s {
			break
		}
		s = next
	}
	if source := s.attributes.at(3).text; source != "DECL" && source != "BODY" || s.is("INTRINSIC") {
		return nil
	}
	return s
}

func (m *Modules) newProcedure(f *moduleFile, s *moduleSymbol) *Procedure {
	declared := f.interfaceOf(s)
	if declared == nil {
		return nil
	}
	c := converter{m: m, f: f, unit: newUnit(s.name, f.name+".mod", nil, 0), symbols: map[*moduleSymbol]*Symbol{}}
	if s.module != "" {
		c.unit.File = s.module + ".mod"
	}
	proc := &Procedure{Symbol: c.symbol(declared), Unit: c.unit, Module: s.module, Bodiless: true}
	proc.Symbol.Name, proc.Symbol.Label = s.name, s.label
	if s.is("EXTERNAL") && !s.is("MODULE_PROCEDURE") {
		proc.Module = ""
	}
	for _, number := range declared.formals.items {
		if number.text == "0" {
			proc.Symbol.Formals = append(proc.Symbol.Formals, "*")
			continue
		}
		formal := f.symbol(number)
		dummy := c.symbol(formal)
		if dummy.IsProcedure() {
			// An interface may lead back to itself, so this waits until it is asked for.
			dummy.explicit = func() *Procedure { return m.newProcedure(f, formal) }
		}
		proc.Symbol.Formals, c.unit.Symbols[dummy.Name] = append(proc.Symbol.Formals, dummy.Name), dummy
	}
	if result := f.symbols[declared.result]; result != nil && result != declared {
		proc.Symbol.Result, c.unit.Symbols[result.name] = result.name, c.symbol(result)
	}
	return proc
}

// Interface returns that of a dummy procedure, if p is from a module file and it has an explicit one.
func (p *Procedure) Interface(dummy string) *Procedure {
	if s := p.Unit.Symbols[dummy]; s != nil && s.explicit != nil {
		return s.explicit()
	}
	return nil
}

// A converter makes the symbols of one procedure.
type converter struct {
	m       *Modules
	f       *moduleFile
	unit    *Unit
	symbols map[*moduleSymbol]*Symbol
}

func (c converter) symbol(from *moduleSymbol) *Symbol {
	if s := c.symbols[from]; s != nil {
		return s
	}
	d := c.f.declared(from.typeSpec, from.arraySpec, from.attributes)
	s := &Symbol{Name: from.name, Label: from.label, Type: d.Type, unit: c.unit, attributes: []string{from.flavor()}}
	c.symbols[from] = s
	if d.derived != nil && d.derived.module != "" {
		s.Derived = &TypeName{d.derived.module, d.derived.name}
		c.m.typeName(c.f, d.derived) // so that it can be looked up
	}
	for _, word := range from.attributes.from(7) {
		switch attribute, intent := strings.ReplaceAll(word.text, "_", "-"), from.attributes.at(1).text; {
		case attribute == "DUMMY" && intent != "UNKNOWN-INTENT":
			s.attributes = append(s.attributes, "DUMMY("+intent+")")
		case attribute == "IS-BIND-C":
			s.attributes = append(s.attributes, "BIND(C)")
		case attribute != "POINTER" && attribute != "ALLOCATABLE":
			s.attributes = append(s.attributes, attribute)
		}
	}
	if d.pointer {
		s.attributes = append(s.attributes, "POINTER")
	} else if d.allocatable {
		s.attributes = append(s.attributes, "ALLOCATABLE")
	}
	if from.module != "" && from.flavor() == "VARIABLE" && !from.is("DUMMY") && !from.is("RESULT") {
		s.attributes = append(s.attributes, "USE-ASSOC("+from.module+")")
	}
	if d.Base == "CHARACTER" && d.Length == "" {
		s.Length = c.node(from.typeSpec.at(6).at(0))
	}
	if len(d.arraySpec.items) > 0 {
		s.ArrayKind, s.Coarray = "AS_"+d.arraySpec.at(2).text, d.arraySpec.at(1).text != "0"
	}
	for axis := range d.rank() {
		lower, upper := d.bounds(axis)
		s.Dims = append(s.Dims, Bounds{c.node(lower), c.node(upper)})
	}
	return s
}

// moduleOperators spells the arithmetic of a module file as the dump does.
var moduleOperators = map[string]string{
	"PLUS": "+", "MINUS": "-", "TIMES": "*", "DIVIDE": "/", "POWER": "**", "UMINUS": "U-", "UPLUS": "U+", "PARENTHESES": "parens",
}

// node converts an expression, which starts with its form, type and rank. It returns nil for none.
func (c converter) node(e term) *Node {
	switch e.at(0).text {
	case "":
		return nil
	case "CONSTANT":
		if _, ok := integerOf(e); ok && e.at(1).at(0).text == "INTEGER" {
			return &Node{Text: e.at(3).text}
		}
	case "OP":
		n := &Node{kind: groupNode, Children: []*Node{{Text: cmp.Or(moduleOperators[e.at(3).text], e.at(3).text)}}}
		for _, operand := range e.from(4) {
			if operand := c.node(operand); operand != nil { // the last is a list of type parameters
				n.Children = append(n.Children, operand)
			}
		}
		return n
	case "VARIABLE":
		return c.variable(e)
	case "FUNCTION":
		n := &Node{kind: callNode, Text: cmp.Or(e.at(5).text, c.f.symbol(e.at(3)).name, e.at(7).text)}
		for _, actual := range e.at(4).items {
			absent := &Node{kind: groupNode, Children: []*Node{{Text: "arg"}, {Text: "not-present"}}}
			n.Children = append(n.Children, &Node{kind: groupNode, Children: []*Node{cmp.Or(c.node(actual.at(1)), absent)}})
		}
		return n
	}
	return &Node{Text: "?"}
}

// variable leaves out subscripts and components, but shows that there are some.
func (c converter) variable(e term) *Node {
	s := c.symbol(c.f.symbol(e.at(3)))
	if c.unit.Symbols[s.Name] == nil {
		c.unit.Symbols[s.Name] = s
	}
	n := &Node{kind: variableNode, owner: c.unit.Name, Text: s.Name}
	if parts := e.at(4).items; len(parts) == 1 && parts[0].at(1).at(0).text == "FULL" {
		n.Children = []*Node{{Text: "FULL"}}
	} else if len(parts) > 0 {
		n.parts = []*Node{{Text: "?"}}
	}
	return n
}

// declare adds a module's procedures to a summary. It keeps what the sources have shown of one.
func (m *Modules) declare(s *Summary, module string, isWanted func(*moduleSymbol) bool) {
	f := m.files[module]
	for _, name := range f.procedureNames() {
		var specifics []Specific
		for _, symbol := range f.specifics(name) {
			if proc := m.procedure(f, symbol); proc != nil && isWanted(symbol) {
				specifics = append(specifics, s.declare(proc))
			}
		}
		if len(specifics) == len(f.specifics(name)) {
			s.Names[module+"."+name] = specifics
		}
	}
}

// declareBound adds the procedures of the bindings of all types so far, under their types' modules.
func (m *Modules) declareBound(s *Summary) {
	for _, name := range slices.Sorted(maps.Keys(m.bound)) {
		if specific := s.declare(m.bound[name]); !slices.ContainsFunc(s.Names[name], func(known Specific) bool { return known.Symbol == specific.Symbol }) {
			s.Names[name] = []Specific{specific}
		}
	}
}

func (s *Summary) declare(proc *Procedure) Specific {
	symbol, declared := proc.linkName(), proc.declared()
	switch known := s.Routines[symbol]; {
	case known == nil:
		declared.File, declared.Place, declared.Typed, declared.Bodiless = proc.Unit.File, proc.Unit.File, true, true
		s.Routines[symbol] = declared
	case len(known.Dummies) == len(declared.Dummies):
		for i, d := range declared.Dummies {
			known.Dummies[i].Interface = d.Interface
		}
	}
	return Specific{symbol, proc.Symbol.Formals}
}

// Summary describes the procedures and types of some modules, from their files alone. It leaves out those that have none.
func (m *Modules) Summary(modules ...string) (*Summary, error) {
	s := newSummary()
	s.Scopes = m.scopes
	for _, module := range modules {
		if err := m.add(module); errors.Is(err, ErrNoScope) {
			continue
		} else if err != nil {
			return nil, err
		}
		m.declare(s, module, func(*moduleSymbol) bool { return true })
	}
	m.declareBound(s)
	return s, nil
}

// AddModules adds the modules that the sources define, whose files are in the first folder.
func (s *Summary) AddModules(folders ...Folder) error {
	m, own := NewModules(folders...), folders[0].Modules()
	m.scopes = s.Scopes
	// A module that uses or includes MPI passes on hundreds of its procedures.
	m.isDescribed = func(symbol *moduleSymbol) bool {
		_, found := slices.BinarySearch(own, symbol.module)
		return found && (!symbol.is("EXTERNAL") || !mpiRoutine.MatchString(symbol.name)) || symbol.is("ABSTRACT")
	}
	for _, module := range own {
		if err := m.add(module); err != nil {
			return err
		}
		m.declare(s, module, m.isDescribed)
	}
	m.declareBound(s)
	return nil
}

// declaredOutside returns the procedure that a module's file has for s, or nil. A file that
// cannot be read shows nothing, and is reported when an interface asks for its module.
func (p *Program) declaredOutside(s *Symbol) *Procedure {
	if s == nil || p.Outside == nil || s.homeModule() == "" || !s.IsProcedure() {
		return nil
	}
	f, err := p.Outside.file(s.homeModule())
	if err != nil || f.procedures[s.Name] == nil {
		return nil
	}
	return p.Outside.procedure(f, f.procedures[s.Name])
}
