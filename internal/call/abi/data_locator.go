package abi

import (
	"fmt"
	"slices"
	"strings"

	"github.com/trine-hpc/trine/internal/hpf"
	"github.com/trine-hpc/trine/internal/native/build"
	"github.com/trine-hpc/trine/layout"
)

// A locator is the shim through which Go reaches the variables of one module, or the components
// of one type. It takes an action, a variable's number and a [query]; all else is done in Go.
type locator struct {
	module string
	of     *hpf.Derived // or nil, for the module's variables
	fields []*hpf.Field // numbered from 1
	unit   unit
}

// What a locator does.
const (
	locateAction   = iota + 1
	allocateAction // with the query's bounds, and any deferred length
	assignAction   // the query's source to an object; a pointer is associated with it
	nullifyAction
)

// A query is what Go and a locator pass each other, as INTEGER(8) arrays.
type query struct {
	address, length, failed int
	lower, upper            [layout.MaxAxes]int
	element                 [layout.MaxAxes]int // the subscripts of the object that is wanted, in an array of them
	next                    [layout.MaxAxes]int // the address of a pointer's second element along each axis
}

// locators are those of a file.
type locators struct {
	modules map[string]*locator
	types   map[*hpf.Derived]*locator
	all     []*locator
}

func newLocators(file *hpf.File) *locators {
	s := &locators{modules: map[string]*locator{}, types: map[*hpf.Derived]*locator{}}
	for _, d := range file.Data {
		for _, part := range d.Path {
			if t := part.Of; t != nil && !t.InC() && s.types[t] == nil {
				s.types[t] = &locator{module: t.Scope, of: t, fields: t.Fields}
				s.all = append(s.all, s.types[t])
			}
		}
		if d.Owner == nil && !d.InCommon() {
			if s.modules[d.Scope] == nil {
				s.modules[d.Scope] = &locator{module: d.Scope}
				s.all = append(s.all, s.modules[d.Scope])
			}
			if l := s.modules[d.Scope]; l.number(d.Path[0].Field) == 0 {
				l.fields = append(l.fields, d.Path[0].Field)
			}
		}
	}
	for _, l := range s.all {
		l.unit = l.write()
	}
	return s
}

// number returns 0 for a variable that l does not have.
func (l *locator) number(f *hpf.Field) int {
	return 1 + slices.IndexFunc(l.fields, func(own *hpf.Field) bool { return own.Name == f.Name })
}

func (l *Library) hasDataUnits() bool { return len(l.locators().all) > 0 }

func (l *Library) dataUnits() (units []unit) {
	for _, locator := range l.locators().all {
		units = append(units, locator.unit)
	}
	return units
}

// write has a second wording, for types whose copies the compiler cannot make.
func (l *locator) write() unit {
	u := unit{what: "the accessors of module " + l.module}
	if l.of != nil {
		u.what = "the accessors of " + l.of.String()
	}
	bodies := slices.Compact([]string{l.body(true), l.body(false)})
	u.name = "locator_" + build.Digest(bodies)[:12]
	for _, body := range bodies {
		u.wordings = append(u.wordings, "subroutine "+u.name+body)
	}
	return u
}

// Every name of a locator's own starts with "trine_", so that it is no module's.
const locatorStart = `(trine_action, trine_n, trine_base, trine_baseBox, trine_source, trine_box, trine_q, trine_lo, trine_hi, trine_at, trine_next) bind(c)
use, intrinsic :: iso_c_binding, only: trine_ptr => c_ptr, trine_deref => c_f_pointer
%simplicit none
integer(8), value :: trine_action, trine_n
type(trine_ptr), value :: trine_base, trine_baseBox, trine_source, trine_box
integer(8) :: trine_q(3), trine_lo(*), trine_hi(*), trine_at(*), trine_next(*)
type trine_boxed
  class(*), pointer :: p
end type
type(trine_boxed), pointer :: trine_b, trine_holder
`

const locatorEnd = `contains
subroutine trine_keep(trine_object)
  class(*), target :: trine_object
  trine_b%p => trine_object
  trine_q(1) = loc(trine_b%p)
end subroutine
end
`

// A locatorText is a locator's source while it is written.
type locatorText struct {
	strings.Builder
	uses    strings.Builder
	renamed map[*hpf.Derived]string
}

func (w *locatorText) line(format string, args ...any) { fmt.Fprintf(&w.Builder, format+"\n", args...) }

// typeName returns the locator's own name for a type.
func (w *locatorText) typeName(d *hpf.Derived) string {
	if w.renamed[d] == "" {
		w.renamed[d] = fmt.Sprint("trine_type", len(w.renamed))
		fmt.Fprintf(&w.uses, "use %s, only: %s => %s\n", d.Scope, w.renamed[d], d.Name)
	}
	return w.renamed[d]
}

func (l *locator) body(copies bool) string {
	w := &locatorText{renamed: map[*hpf.Derived]string{}}
	names, renames := make([]string, len(l.fields)), make([]string, len(l.fields))
	for i, f := range l.fields {
		if names[i] = "trine_x%" + f.Name; l.of == nil {
			names[i] = fmt.Sprint("trine_v", i+1)
			renames[i] = names[i] + " => " + f.Name
		}
	}
	switch {
	case l.of == nil:
		fmt.Fprintf(&w.uses, "use %s, only: %s\n", l.module, strings.Join(renames, ", "))
	case l.of.Abstract: // which no address can be taken for
		w.line("class(%[1]s), pointer :: trine_x\ncall trine_deref(trine_baseBox, trine_holder)\n"+
			"select type (trine_y => trine_holder%%p)\nclass is (%[1]s)\ntrine_x => trine_y\nend select", w.typeName(l.of))
	default:
		w.line("type(%s), pointer :: trine_x\ncall trine_deref(trine_base, trine_x)", w.typeName(l.of))
	}
	w.line("call trine_deref(trine_box, trine_b)\nselect case (trine_action)")
	for action := locateAction; action <= nullifyAction; action++ {
		w.line("case (%d)\nselect case (trine_n)", action)
		for i, f := range l.fields {
			if statements := w.action(action, f, names[i], copies); statements != "" {
				w.line("case (%d)\n%s", i+1, statements)
			}
		}
		w.line("case default\ntrine_q(3) = %d\nend select", unsupported)
	}
	w.line("end select")
	return fmt.Sprintf(locatorStart, &w.uses) + w.String() + locatorEnd
}

// unsupported is the failure of an action that a locator does not have. Others are positive.
const unsupported = -1

// action returns the statements that act on the variable v, or "" if there are none.
func (w *locatorText) action(action int, f *hpf.Field, v string, copies bool) string {
	isObject := f.Type == hpf.Object
	switch {
	case action == locateAction:
		return locateStatements(f, v)
	case f.Declared.Protected:
	case action == allocateAction && f.IsDynamic() && !isObject:
		length := when(f.Type == hpf.Character && f.Length == 0, "character(len=trine_q(2)) :: ")
		return discard(f, v) + fmt.Sprintf("allocate(%s%s%s, stat=trine_q(3))", length, v, subscripts(f, "trine_lo(%[1]d):trine_hi(%[1]d)"))
	case action == allocateAction && f.IsDynamic() && !f.Derived.Abstract && copies:
		// A static variable's pointers are null even if the type does not say so.
		return fmt.Sprintf("block\ntype(%s), save :: trine_blank\n%sallocate(%s%s, source=trine_blank, stat=trine_q(3))\nend block",
			w.typeName(f.Derived), discard(f, v), v, subscripts(f, "trine_lo(%[1]d):trine_hi(%[1]d)"))
	case action == assignAction && isObject && f.Dims == nil && (copies || f.Pointer):
		return w.assignStatements(f, v)
	case action == nullifyAction && isObject && f.Dims == nil && f.Pointer:
		return "nullify(" + v + ")"
	}
	return ""
}

func discard(f *hpf.Field, v string) string {
	return when(f.Allocatable, fmt.Sprintf("if (allocated(%[1]s)) deallocate(%[1]s)\n", v))
}

// subscripts returns a list with one item for each axis, or "" for a scalar. The format takes the axis.
func subscripts(f *hpf.Field, format string) string {
	items := make([]string, len(f.Dims))
	for k := range items {
		items[k] = fmt.Sprintf(format, k+1)
	}
	return when(f.Dims != nil, "("+strings.Join(items, ",")+")")
}

func locateStatements(f *hpf.Field, v string) string {
	var lines []string
	add := func(format string, args ...any) { lines = append(lines, fmt.Sprintf(format, args...)) }
	if f.IsDynamic() {
		add("if (.not. %s(%s)) then\ntrine_q(3) = 1\nreturn\nend if", when(f.Pointer, "associated")+when(f.Allocatable, "allocated"), v)
	}
	n := len(f.Dims)
	for k := 1; k <= n; k++ {
		add("trine_lo(%[1]d) = lbound(%[2]s, %[1]d, 8)\ntrine_hi(%[1]d) = ubound(%[2]s, %[1]d, 8)", k, v)
	}
	if f.Type == hpf.Character {
		add("trine_q(2) = len(%s, 8)", v)
	}
	switch first := subscripts(f, "trine_lo(%d)"); {
	case f.Type == hpf.Object:
		add("%scall trine_keep(%s%s)", when(n > 0, fmt.Sprintf("if (all(trine_at(:%[1]d) >= trine_lo(:%[1]d) .and. trine_at(:%[1]d) <= trine_hi(:%[1]d))) ", n)),
			v, subscripts(f, "trine_at(%d)"))
	case f.Pointer && n > 0:
		add("if (any(trine_hi(:%[1]d) < trine_lo(:%[1]d))) return\ntrine_q(1) = loc(%s%s)", n, v, first)
		for k := 1; k <= n; k++ {
			own := fmt.Sprintf("trine_lo(%d)", k)
			add("if (trine_hi(%[1]d) > trine_lo(%[1]d)) trine_next(%[1]d) = loc(%s%s)", k, v, strings.Replace(first, own, own+"+1", 1))
		}
	default:
		add("trine_q(1) = loc(%s)", v)
	}
	return strings.Join(lines, "\n")
}

// assignStatements copy by way of a temporary, since the source may be part of what it replaces.
func (w *locatorText) assignStatements(f *hpf.Field, v string) string {
	t := w.typeName(f.Derived)
	source := fmt.Sprintf("type(%s), pointer :: trine_y\ncall trine_deref(transfer(trine_q(1), trine_source), trine_y)\n", t)
	dynamicSource := fmt.Sprintf("call trine_deref(trine_source, trine_holder)\nselect type (trine_y => trine_holder%%p)\nclass is (%s)\n", t)
	var text string
	switch {
	case f.Class && f.Pointer:
		text = dynamicSource + v + " => trine_y\nend select"
	case f.Class:
		text = fmt.Sprintf("class(%s), allocatable :: trine_copy\n%sallocate(trine_copy, source=trine_y)\nend select\ncall move_alloc(trine_copy, %s)", t, dynamicSource, v)
	case f.Pointer:
		text = source + v + " => trine_y"
	case f.Allocatable:
		text = fmt.Sprintf("type(%[1]s), save :: trine_blank\ntype(%[1]s), allocatable :: trine_copy\n%sallocate(trine_copy, source=trine_blank)\n"+
			"trine_copy = trine_y\ncall move_alloc(trine_copy, %s)", t, source, v)
	default:
		text = source + "if (loc(" + v + ") /= loc(trine_y)) " + v + " = trine_y"
	}
	return "block\n" + text + "\nend block"
}
