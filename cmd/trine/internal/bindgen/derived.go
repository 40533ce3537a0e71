package bindgen

import (
	"fmt"
	"slices"
	"strings"

	"github.com/trine-hpc/trine/internal/call/abi"
	"github.com/trine-hpc/trine/internal/call/interpret"
	"github.com/trine-hpc/trine/internal/hpf"
)

// A goType is what a derived type is called in Go.
type goType struct {
	name    string
	handle  string // the variable that holds its bound.Type
	anyName string // the interface of it and its extensions, if it has any
	members scope  // its methods and its embedded field
}

// nameTypes comes before any function is written.
func (g *generator) nameTypes() {
	g.types = map[*hpf.Derived]*goType{}
	for _, d := range g.File.Types {
		name := g.globals.numbered(exported(d.Name[strings.LastIndex(d.Name, ":")+1:]))
		g.types[d] = &goType{name: name, handle: g.globals.numbered(unexported(name) + "Type"), members: newScope("Free", "Object")}
		if parent := g.types[d.Extends]; parent != nil {
			g.types[d].members[parent.name] = true
			if parent.anyName == "" {
				parent.anyName = g.globals.numbered("Any" + parent.name)
			}
		}
	}
}

// elementOf returns the Go type of one element of a list, or of a scalar, that is not a number.
func (g *generator) elementOf(a *hpf.Arg) string {
	switch a.Type {
	case hpf.Record:
		return g.types[a.Derived].name
	case hpf.Object:
		return "*" + g.types[a.Derived].name
	}
	return scalarType(a)
}

// declareTypes writes the types, with the functions that make their values.
func (g *generator) declareTypes(variable string) (functions []string) {
	for _, d := range g.File.Types {
		var made string
		t := g.types[d]
		if d.Plain {
			made = g.record(d, t)
		} else {
			made = g.object(d, t)
		}
		if made != "" {
			functions = append(functions, made)
			g.printf("var %s = %s.Type(%q, %q)\n\n", t.handle, variable, d.Scope, d.Name)
		}
	}
	return functions
}

func nativeName(d *hpf.Derived) string {
	switch {
	case d.InC():
		return "the C type " + d.Name
	case d.IsAddress():
		return "TYPE(C_PTR)"
	}
	return "the type " + d.Name + " of module " + d.Scope
}

func (g *generator) record(d *hpf.Derived, t *goType) (function string) {
	g.printf("// %s is %s. Calls copy it.\ntype %[1]s struct {\n", t.name, nativeName(d))
	fields := newScope()
	for _, f := range d.Fields {
		typ := g.elementOf(&f.Arg)
		if f.Dims != nil && f.Derived == nil {
			typ = elementType(&f.Arg)
		}
		for _, extent := range slices.Backward(interpret.GoExtents(d, f)) {
			typ = fmt.Sprintf("[%d]%s", extent, typ)
		}
		g.printf("%s %s\n", fields.numbered(exported(f.Name)), typ)
	}
	function = g.globals.numbered("Default" + t.name)
	g.printf("}\n\n// %s returns a %s with the type's default initialisation, and zeros where it has none.\n//\n// Not collective.\n", function, t.name)
	g.printf("func %s() %s { return %s.Default[%[2]s](%[4]s) }\n\n", function, t.name, g.use(boundPackage), t.handle)
	return function
}

func (g *generator) object(d *hpf.Derived, t *goType) (function string) {
	bound := g.use(boundPackage)
	embedded := bound + ".Object"
	if d.Extends != nil {
		embedded = g.types[d.Extends].name
	}
	g.printf("// %s is an object of %s, with one instance on each rank.\ntype %[1]s struct{ %[3]s }\n\n", t.name, nativeName(d), embedded)
	if t.anyName != "" {
		g.printf("// %s is a *%s, or a pointer to a type that extends it.\ntype %[1]s interface {\n%[3]s.AnyObject\nis%[2]s()\n}\n\n", t.anyName, t.name, bound)
		g.printf("func (*%s) is%[1]s() {}\n\n", t.name)
	}
	if !abi.CanCreate(d) {
		return ""
	}
	function = g.globals.numbered("New" + t.name)
	g.printf("// %s returns an object with the type's default initialisation, and zeros where it has none.\n//\n", function)
	g.printf("// Collective: all ranks of t call it alike, and get the same error.\n")
	g.printf("func %s(t *%s.Team) (*%s, error) { return %s.New[%[3]s](t, %[1]q, %[5]s) }\n\n", function, g.use(runtimePackage), t.name, bound, t.handle)
	return function
}

// methodName returns the name of the binding, unless that is generic and the file declares several of its procedures.
func (g *generator) methodName(r *hpf.Routine) string {
	members := g.types[r.Passed.Derived].members
	shared := slices.ContainsFunc(g.File.Routines, func(other *hpf.Routine) bool {
		return other != r && other.Binding == r.Binding && other.Passed.Derived == r.Passed.Derived
	})
	if name := exported(r.Binding); !shared && members.free(name) {
		return members.numbered(name)
	}
	return members.numbered(exported(r.Name))
}
