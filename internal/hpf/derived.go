package hpf

import (
	"slices"
	"strconv"
	"strings"

	"github.com/trine-hpc/trine/internal/native/fsource"
)

// maxRecord is the most numbers and characters in a record. A larger type is an object, which calls do not copy.
const maxRecord = 1 << 16

// A Derived is a derived type or a C struct that a file uses.
type Derived struct {
	*fsource.Derived
	Extends *Derived // if both are objects
	// Fields are the components that Go can reach, in order.
	Fields []*Field
	// Plain is set for a record. A type that is not is an object.
	Plain bool

	destructor *Routine
	size       int // of a record, in numbers and characters
}

// Destructor returns a routine that FREES an object of the type, and takes nothing else; or nil.
func (d *Derived) Destructor() *Routine {
	for t := d; t != nil; t = t.Extends {
		if r := t.destructor; r != nil && (t == d || r.Args[0].Class) {
			return r
		}
	}
	return nil
}

// A Field is a component. Its Arg has its type and attributes, and as many Dims as it has axes.
type Field struct {
	Arg
	Declared fsource.Variable
}

// Count returns the number of elements in a component of fixed shape.
func (f *Field) Count() int {
	n := 1
	for _, extent := range f.Declared.Extents {
		n *= extent
	}
	return n
}

// addressType is TYPE(C_PTR): an object that is only an address.
var addressType = fsource.TypeName{Scope: "iso_c_binding", Name: "c_ptr"}

// IsAddress reports whether d is TYPE(C_PTR).
func (d *Derived) IsAddress() bool { return d.TypeName == addressType }

// InC reports whether d is a C struct.
func (d *Derived) InC() bool { return d.Scope == "" }

// Is reports whether d is other, or extends it.
func (d *Derived) Is(other *Derived) bool {
	for ; d != nil; d = d.Extends {
		if d.TypeName == other.TypeName {
			return true
		}
	}
	return false
}

func (d *Derived) String() string { return "TYPE(" + d.Name + ")" }

// A typeTable is the derived types of a file.
type typeTable struct {
	byName map[fsource.TypeName]*Derived
	order  []*Derived // each after its parent
	typed  []*Arg     // all that have one of them
}

// derivedSpec reads TYPE(name) or CLASS(name).
func (p *parser) derivedSpec() typeSpec {
	const form = "TYPE(gas_t), after USE gas"
	spec := typeSpec{Type: Record, class: p.take().key == "CLASS"}
	p.take()
	if p.sees("*") {
		fail(p.peek().at, "an argument of any type cannot be declared; write the type that you pass, such as REAL(8)")
	}
	name := p.word(form)
	for p.routine != nil && p.routine.Language == C && p.accept(":", ":") {
		name.text += "::" + p.word(form).text
	}
	p.expect(")", form)
	switch p.original(name) {
	case "MPI_COMM":
		return typeSpec{Type: Int32, isComm: true}
	case "C_PTR":
		spec.derived = p.derived(&fsource.Derived{TypeName: addressType, Opaque: true, Sealed: true}, name.at)
		return spec
	}
	e, _ := p.lookup(name)
	switch {
	case e != nil && e.Type != nil:
		spec.derived = p.derived(e.Type, name.at)
	case p.routine != nil && p.routine.Language == C:
		fail(name.at, "the C code has no struct %v; correct the name, or write TYPE(C_PTR) for any pointer", name)
	default:
		fail(name.at, "%v is not a known type; add a USE line for the module that makes it public", name)
	}
	return spec
}

// namedType returns a type that another refers to, or nil if no module makes it public.
func (p *parser) namedType(name *fsource.TypeName, at Pos) *Derived {
	if name == nil || name.Scope == addressType.Scope {
		return nil
	} else if d := p.types.byName[*name]; d != nil {
		return d
	}
	if e, err := p.ask(name.Scope, name.Name, at); err == nil && e != nil && e.Type != nil {
		return p.derived(e.Type, at)
	}
	return nil
}

// derived adds a type to the file, with its parent and the types of its components.
func (p *parser) derived(source *fsource.Derived, at Pos) *Derived {
	if d := p.types.byName[source.TypeName]; d != nil {
		return d
	}
	d := &Derived{Derived: source, Plain: !source.Opaque && !source.Abstract && !source.HasProcedures}
	p.types.byName[source.TypeName] = d
	d.Extends = p.namedType(source.Parent, at)
	p.types.order = append(p.types.order, d)
	for _, v := range source.Components {
		f := p.field(v, at)
		if f == nil || v.Allocatable || v.Pointer {
			d.Plain = false
		}
		if f != nil {
			f.Index, d.Fields = len(d.Fields), append(d.Fields, f)
		}
	}
	return d
}

// field returns nil for a variable of a type that Go cannot hold.
func (p *parser) field(v fsource.Variable, at Pos) *Field {
	f := &Field{Arg{Name: v.Name, Pos: at, Intent: InOut, Type: Intrinsic(v.Type.Base, v.Type.Kind), Allocatable: v.Allocatable, Pointer: v.Pointer}, v}
	if f.Derived = p.namedType(v.Derived, at); f.Derived != nil {
		f.Type, f.Class, p.types.typed = Record, v.Type.Base == "CLASS", append(p.types.typed, &f.Arg)
	}
	if f.Type == 0 || v.Rank > maxAxes {
		return nil
	}
	if f.Type == Character {
		f.Length, _ = strconv.Atoi(v.Type.Length) // 0 if it is deferred
	}
	if v.Rank > 0 {
		f.Dims = make([]Dim, v.Rank)
	}
	return f
}

// settle decides which types are records, once all their uses are known.
func (t *typeTable) settle() []*Derived {
	for _, a := range t.typed {
		if a.Class || a.Frees || a.Dims == nil && (a.Pointer || a.Allocatable) {
			a.Derived.Plain = false
		}
	}
	for changed := true; changed; {
		changed = false
		for _, d := range t.order {
			if size := d.size; d.Plain {
				d.Plain = d.measure()
				changed = changed || !d.Plain || size != d.size
			}
		}
	}
	for _, a := range t.typed {
		if !a.Derived.Plain {
			a.Type = Object
		}
	}
	depth := map[*Derived]int{}
	for _, d := range t.order {
		for parent := d.Extends; parent != nil; parent = parent.Extends {
			depth[d]++
		}
	}
	slices.SortStableFunc(t.order, func(d, e *Derived) int { return depth[d] - depth[e] })
	for _, d := range t.order {
		if d.Extends != nil && d.Extends.Plain {
			d.Extends = nil
		}
	}
	return t.order
}

// measure sets d's size, and reports whether it can be a record.
func (d *Derived) measure() bool {
	d.size = 0
	for _, f := range d.Fields {
		each := max(f.Length, 1)
		if f.Derived != nil {
			if each = f.Derived.size; !f.Derived.Plain {
				return false
			}
		}
		d.size += min(each, maxRecord+1) * min(f.Count(), maxRecord+1)
	}
	return d.size <= maxRecord && (d.Extends == nil || d.Extends.Plain)
}

// findBinding makes the routine a method if its name is that of a binding, or of the procedure behind one.
func (p *parser) findBinding() {
	r := p.routine
	if r.Language != Fortran || p.callback {
		return
	}
	for _, a := range r.Args {
		if !a.Class || a.Dims != nil || a.Derived == nil {
			continue
		}
		for d := a.Derived; d != nil; d = d.Extends {
			if bindings := p.bindingsFor(a, d); bindings != nil {
				r.Passed, r.Bindings, r.Binding, r.BoundIn = a, bindings, bindings[0].Name, d
				if r.Module == "" {
					r.Module = d.Scope
				}
				return
			}
		}
	}
}

// bindingsFor returns the bindings of d that the routine may stand for, with a as the object.
func (p *parser) bindingsFor(a *Arg, d *Derived) (found []fsource.Binding) {
	r := p.routine
	passes := func(b fsource.Binding) bool {
		return b.Passed >= a.Index && (b.Passed == a.Index || !p.hasClassAfter(a))
	}
	for _, b := range d.Bindings {
		if b.Procedure == r.External && passes(b) && a.Derived == d {
			return []fsource.Binding{b}
		} else if b.Name == r.External && passes(b) {
			found = append(found, b)
		}
	}
	if found != nil && r.Module != "" { // which may have a procedure of that name too
		if e, err := p.ask(r.Module, r.External, r.Pos); err == nil && e != nil && e.Procedure {
			return nil
		}
	}
	return found
}

// hasClassAfter reports whether a later argument has a's type, and so could be the object.
func (p *parser) hasClassAfter(a *Arg) bool {
	return slices.ContainsFunc(p.routine.Args[a.Index+1:], func(b *Arg) bool { return b.Class && b.Derived == a.Derived })
}

// Spelling returns a's type as Fortran declares it.
func (a *Arg) Spelling() string {
	switch {
	case a.IsComm:
		return "TYPE(MPI_Comm)"
	case a.Class:
		return "CLASS" + strings.TrimPrefix(a.Derived.String(), "TYPE")
	case a.Derived != nil:
		return a.Derived.String()
	case a.Length > 0:
		return "CHARACTER(" + strconv.Itoa(a.Length) + ")"
	}
	return a.Type.String()
}
