package bindgen

import (
	"fmt"
	"slices"
	"strings"

	"github.com/trine-hpc/trine/internal/call/abi"
	"github.com/trine-hpc/trine/internal/hpf"
)

// An accessor is a Go function or method of a datum, before it is named.
type accessor struct {
	verb            string // that starts its name
	does            string // for its comment; %s is the datum
	params, results string // the parameters follow the team
	call            string // of package bound, up to its arguments
	passed          string // after the datum
}

// declareData writes the accessors, once the routines and types have taken their names. It returns those that are not methods.
func (g *generator) declareData(variable string) (functions []string) {
	uses := map[string]int{}
	for _, d := range g.File.Data {
		if !d.Hidden && d.Owner == nil {
			uses[exported(d.Name)]++
		}
	}
	for _, d := range g.File.Data {
		if d.Hidden || isPromoted(d) {
			continue
		}
		for _, a := range g.accessors(d) {
			var name string
			receiver, owner := "", "nil"
			if d.Owner != nil {
				receiver, owner, name = "(o *"+g.types[d.Owner].name+")", "o", g.componentName(d, a.verb)
			} else {
				if name = a.verb + exported(d.Name); uses[exported(d.Name)] > 1 || !g.globals.free(name) {
					name = a.verb + exported(scopeName(d)) + exported(d.Name)
				}
				name = g.globals.numbered(name)
				functions = append(functions, name)
			}
			g.printf("// %s %s. Collective.\n", name, fmt.Sprintf(a.does, d))
			g.printf("func %s %s(t *%s.Team%s) %s {\nreturn %s.%s(t, %s.Datum(%q, %s)%s)\n}\n\n",
				receiver, name, g.use(runtimePackage), a.params, a.results, g.use(boundPackage), a.call, variable, d.Key(), owner, a.passed)
		}
	}
	return functions
}

func scopeName(d *hpf.Datum) string {
	if d.Scope == "//" {
		return "common"
	}
	return d.Scope
}

// isPromoted reports whether a component's accessors are those of the parent type, which Go's type embeds.
func isPromoted(d *hpf.Datum) bool {
	return d.Owner != nil && d.Owner.Extends != nil && !d.Private && d.Reduce == "" && !d.Distributed() &&
		slices.ContainsFunc(d.Owner.Extends.Fields, func(f *hpf.Field) bool { return f.Name == d.Name })
}

// componentName leaves a name to a type-bound procedure, such as set_alpha, that has it in the type or an ancestor.
func (g *generator) componentName(d *hpf.Datum, verb string) string {
	name := verb + exported(d.Name)
	isMethod := slices.ContainsFunc(g.File.Routines, func(r *hpf.Routine) bool {
		return r.Passed != nil && d.Owner.Is(r.Passed.Derived) && exported(r.Binding) == name
	})
	members := g.types[d.Owner].members
	if isMethod || !members.free(name) {
		name += "Component"
	}
	return members.numbered(name)
}

func (g *generator) accessors(d *hpf.Datum) []accessor {
	var get, set accessor
	switch {
	case d.Type == hpf.Object:
		return g.objectAccessors(d)
	case d.Dims != nil && !d.IsList() && !d.Private:
		element := elementType(&d.Arg)
		typ := fmt.Sprintf("*%s.Array[%s]", g.use(runtimePackage), element)
		get = accessor{does: "returns an array over the memory of %s", results: "(" + typ + ", error)", call: "GetArray[" + element + "]"}
		set = accessor{does: "copies an array to %s", params: ", x " + typ, call: "SetArray"}
		if d.Type == hpf.Logical {
			get.does = "returns a read-only copy of %s"
		}
	default:
		typ := g.elementOf(&d.Arg)
		if d.Dims != nil && d.Derived == nil {
			typ = elementType(&d.Arg)
		}
		typ = when(d.Dims != nil, "[]") + typ
		get = accessor{does: "returns %s", results: "(" + typ + ", error)", call: "Get[" + typ + "]"}
		set = accessor{does: "sets %s on every rank", params: ", x " + typ, call: "Set"}
		if d.Private {
			get.does, set.does = "returns this rank's %s", "sets this rank's %s"
		} else if d.Reduce != "" {
			get.does = "returns the " + d.Reduce + " over the ranks of %s"
		}
	}
	if set.verb, set.results, set.passed = "Set", "error", ", x"; d.Protected() {
		return []accessor{get}
	}
	return []accessor{get, set}
}

func (g *generator) objectAccessors(d *hpf.Datum) []accessor {
	t := g.types[d.Derived]
	all := []accessor{{does: "returns %s, which stays where it is", results: "(*" + t.name + ", error)", call: "GetObject[" + t.name + "]"}}
	if d.Dims != nil {
		all[0] = accessor{does: "returns the elements of %s in storage order, which stay where they are", results: "([]*" + t.name + ", error)", call: "GetObjects[" + t.name + "]"}
	}
	if abi.CanAssign(d) {
		set := accessor{verb: "Set", does: "copies an object to %s", params: ", x *" + t.name, results: "error", call: "SetObject", passed: ", x"}
		if d.Pointer {
			set.does = "makes %s point to an object, or to none"
		}
		if d.Class && t.anyName != "" {
			set.params = ", x " + t.anyName
		}
		all = append(all, set)
	}
	if abi.CanAllocate(d) {
		var extents strings.Builder
		for k := range d.Dims {
			fmt.Fprintf(&extents, ", n%d", k+1)
		}
		all = append(all, accessor{verb: "Allocate", does: "allocates %s anew, with its type's default initialisation",
			params: extents.String() + when(d.Dims != nil, " int"), results: "error", call: "Allocate", passed: extents.String()})
	}
	return all
}

func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}
