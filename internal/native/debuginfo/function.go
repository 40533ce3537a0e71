package debuginfo

import (
	"debug/dwarf"
	"strings"
)

// A probe is a source that makes the compiler describe the functions of a header, for which it would otherwise write nothing.
const (
	// ProbeName starts the name of such a source.
	ProbeName = "trine_probe"
	// ProbePrefix starts the name of a pointer in it, to the type of the C function that the rest names.
	ProbePrefix = ProbeName + "_"
)

// A Function is a function of C or C++, or the type of one.
type Function struct {
	Name   string // with its namespaces
	Symbol string
	Place  string // such as "relax.c:3", or ""
	Params []Param
	Result *Type
	// Prototyped is false for an old-style definition, and for a declaration with empty parentheses.
	CXX, Prototyped, Variadic bool
}

// A Param has a name only in a definition.
type Param struct {
	Name string
	Type *Type
}

// Function describes a subprogram of a C or C++ unit.
func (f *File) Function(e *dwarf.Entry) *Function {
	declaration := f.Declaration(e)
	fn := f.signature(e, 0)
	fn.Name, fn.Symbol, fn.Place = f.name(declaration), Symbol(declaration), f.Place(e)
	if !Has(e, dwarf.AttrType) { // which a definition has only if it says more, as of auto
		fn.Result = f.typeOf(declaration, 0)
	}
	return fn
}

func (f *File) signature(e *dwarf.Entry, depth int) *Function {
	fn := &Function{Result: f.typeOf(e, depth), CXX: f.UnitOf(e).Language == CXX}
	fn.Prototyped = fn.CXX || Has(e, dwarf.AttrPrototyped)
	for _, child := range f.Children(e) {
		switch child.Tag {
		case dwarf.TagUnspecifiedParameters:
			fn.Variadic = true
		case dwarf.TagFormalParameter:
			fn.Params = append(fn.Params, Param{Text(child, dwarf.AttrName), f.typeOf(child, depth)})
		}
	}
	return fn
}

// Defined returns the external functions that the object's C and C++ define, but for methods.
func (f *File) Defined() (functions []*Function) {
	for _, u := range f.units() {
		if !u.isC() {
			continue
		}
		for _, e := range u.Subprograms() {
			if declaration := f.Declaration(e); !Has(e, dwarf.AttrDeclaration) && Has(declaration, dwarf.AttrExternal) && f.name(declaration) != "" {
				functions = append(functions, f.Function(e))
			}
		}
	}
	return functions
}

// Declared returns the functions that the object's probes show. The wanted ones are those with a symbol that passes.
func (f *File) Declared(wanted func(symbol string) bool) (functions []*Function) {
	for _, u := range f.units() {
		if !u.isC() || !strings.Contains(Text(u.Entry, dwarf.AttrName), ProbeName) {
			continue
		}
		for _, e := range u.Subprograms() {
			if u.Language == CXX && Has(e, dwarf.AttrExternal) && wanted(Symbol(e)) {
				functions = append(functions, f.Function(e))
			}
		}
		for _, e := range u.contents().probes {
			name := strings.TrimPrefix(Text(e, dwarf.AttrName), ProbePrefix)
			if !wanted(name) {
				continue
			}
			if t := f.typeOf(e, 0); t.Kind == Pointer && t.Elem.Kind == Func {
				fn := t.Elem.Function
				fn.Name, fn.Symbol, fn.Place = name, name, f.Place(e)
				functions = append(functions, fn)
			}
		}
	}
	return functions
}

// Unexported returns the place of a function with that name that the object has but does not export, or "".
func (f *File) Unexported(name string) string {
	for _, u := range f.units() {
		if !u.isC() {
			continue
		}
		for _, e := range u.Subprograms() {
			declaration := f.Declaration(e)
			if _, exported := f.Symbols[Symbol(declaration)]; !exported && !Has(e, dwarf.AttrDeclaration) && Text(declaration, dwarf.AttrName) == name {
				return f.Place(e)
			}
		}
	}
	return ""
}
