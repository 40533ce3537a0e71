package fsource

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// This file finds the procedures that a call may reach through the bindings of a type. The dump shows
// a subroutine as that of the object's declared type, and a function by the name of its binding.

// A binding gives a type's procedure a name. A finaliser has none.
type binding struct{ name, procedure string }

// key is the same for a type in every unit that knows it.
func (s *Symbol) key() string { return s.homeModule() + "." + s.Name }

// parent returns the type that a type extends, or nil. Its first component has that type's name, or a new one.
func (s *Symbol) parent() *Symbol {
	if len(s.components) == 0 {
		return nil
	}
	first := s.components[0]
	if t := first.definition; t != nil && t != s && first.Type.Base == "DERIVED" && (first.Name == t.Name || s.unit.Lookup(capitalized(first.Name)) == t) {
		return t
	}
	return nil
}

// ancestry returns a type and those that it extends, the nearest first.
func (s *Symbol) ancestry() (line []*Symbol) {
	for ; s != nil && !slices.Contains(line, s); s = s.parent() {
		line = append(line, s)
	}
	return line
}

// addTypes notes the types that u defines.
func (p *Program) addTypes(u *Unit) {
	for _, name := range slices.Sorted(maps.Keys(u.types)) {
		for _, t := range u.types[name] {
			if t.argumentOf("USE-ASSOC") != "" || strings.HasPrefix(name, "_") {
				continue
			}
			p.types = append(p.types, t)
			for _, ancestor := range t.ancestry()[1:] {
				p.extensions[ancestor.key()] = append(p.extensions[ancestor.key()], t)
			}
			for _, b := range t.bindings {
				p.binders[b.name] = append(p.binders[b.name], t)
			}
		}
	}
}

// bound returns the procedure that a type itself binds to a name, or nil.
func (p *Program) bound(t *Symbol, name string) *Procedure {
	if i := slices.IndexFunc(t.bindings, func(b binding) bool { return b.name == name }); i >= 0 {
		return p.procedureOf(t, t.bindings[i])
	}
	return nil
}

func (p *Program) procedureOf(t *Symbol, b binding) *Procedure {
	return p.Callee(cmp.Or(p.Modules[t.homeModule()], t.unit), b.procedure)
}

// callees returns the procedures among the sources that a call may run. It is a call of a binding if isBinding is set, and may be otherwise.
func (p *Program) callees(u *Unit, name string, actuals []*Node, isBinding bool) (found []*Procedure) {
	add := func(proc *Procedure) {
		if proc != nil && !slices.Contains(found, proc) {
			found = append(found, proc)
		}
	}
	for _, actual := range actuals {
		path := u.path(actual)
		if path == nil {
			continue
		}
		object := path[len(path)-1]
		for _, t := range object.definition.ancestry() {
			for _, b := range t.bindings {
				if b.name == "" || isBinding && b.name != name || !isBinding && b.procedure != name {
					continue
				}
				add(p.procedureOf(t, b))
				if object.Type.Base == "CLASS" {
					for _, extension := range p.extensions[object.definition.key()] {
						add(p.bound(extension, b.name))
					}
				}
			}
			if found != nil {
				return found
			}
		}
	}
	if !isBinding {
		add(p.Callee(u, name))
		return found
	}
	for _, t := range p.binders[name] { // NOPASS hides the object
		add(p.bound(t, name))
	}
	return found
}

// finalisers returns those among the sources that may run when a variable of a type goes.
func (p *Program) finalisers(t *Symbol) (found []*Procedure) {
	if t == nil || len(p.binders[""]) == 0 {
		return nil
	} else if known, ok := p.finalised[t.key()]; ok {
		return known
	}
	seen := map[string]bool{}
	var visit func(t *Symbol, isClass bool)
	visit = func(t *Symbol, isClass bool) {
		if isClass {
			for _, extension := range p.extensions[t.key()] {
				visit(extension, false)
			}
		}
		if seen[t.key()] {
			return
		}
		seen[t.key()] = true
		for _, b := range t.bindings {
			if proc := p.procedureOf(t, b); b.name == "" && proc != nil {
				found = append(found, proc)
			}
		}
		for _, c := range t.components {
			if c.definition != nil && !c.Is("POINTER") {
				visit(c.definition, c.Type.Base == "CLASS")
			}
		}
	}
	visit(t, false)
	p.finalised[t.key()] = found
	return found
}

// finalisersOf is finalisers for a variable or a component, which may have any type that extends its own if it is a CLASS.
func (p *Program) finalisersOf(s *Symbol) []*Procedure {
	found := p.finalisers(s.definition)
	if s.Type.Base == "CLASS" && s.definition != nil {
		for _, extension := range p.extensions[s.definition.key()] {
			found = slices.Concat(found, p.finalisers(extension))
		}
	}
	return found
}

// communicatingFinalisers returns [Summary.Finalisers].
func (p *Program) communicatingFinalisers(routines map[string]*Routine) map[string]string {
	clauses := map[string]string{}
	for _, t := range p.types {
		for _, proc := range p.finalisersOf(&Symbol{Type: Type{Base: "CLASS"}, definition: t}) {
			if r := routines[proc.linkName()]; r != nil && r.Communicates != "" {
				clauses[t.key()] = "it calls " + r.Name + ", which " + strings.TrimPrefix(r.Communicates, "it ")
				break
			}
		}
	}
	return clauses
}
