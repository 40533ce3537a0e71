package hpf

import (
	"slices"
	"strconv"
	"strings"

	"github.com/trine-hpc/trine/internal/base/human"
)

// An Each is the loop in which a routine with an EACH line, or an ELEMENTAL one, is called.
type Each struct {
	// Indices are in the order of their first use. An ELEMENTAL routine has none here, and in a
	// call one for each axis of its arrays.
	Indices []string
	// Declared is the routine as the file has it, and Called the LOCAL one that its caller sees.
	Declared, Called *Routine
}

// A Cut says which elements of the caller's array one call of the routine gets.
type Cut struct {
	Subscripts []Subscript // by the axes of the caller's array; none for an ELEMENTAL routine
	// Own has the caller's axis for each of the routine's, or Unit.
	Own []int
	// Units are the declared bounds of the Unit axes, in the routine that the caller sees.
	Units []Dim
	// Counter is set for an argument that is named like an index, and gets its value.
	Counter bool

	at Pos
}

// Unit stands for an axis of the routine's on which it gets one element, as for a block of one column.
const Unit = -1

// A Subscript is an index, a constant, or else ":".
type Subscript struct {
	Index    int // in Indices, or -1
	Constant int // from 1, or 0
}

func (s Subscript) isColon() bool { return s.Index < 0 && s.Constant == 0 }

// Uses reports whether the cut depends on an index.
func (c *Cut) Uses(index int) bool {
	return slices.ContainsFunc(c.Subscripts, func(s Subscript) bool { return s.Index == index })
}

// Text returns the subscripts of a cut as an EACH line has them.
func (e *Each) Text(c *Cut) string {
	return "(" + human.Join(c.Subscripts, func(s Subscript) string {
		switch {
		case s.Index >= 0:
			return e.Indices[s.Index]
		case s.Constant > 0:
			return strconv.Itoa(s.Constant)
		}
		return ":"
	}, ", ") + ")"
}

const eachForm = "EACH t(:, j), depth(j)"

// eachDirective reads what follows EACH.
func (p *parser) eachDirective(first token) {
	r := p.routine
	if !r.Serial {
		fail(first.at, "EACH shares the calls of a serial routine among the ranks; declare it %v_SERIAL", r.Language)
	}
	if r.Each == nil {
		r.Each = &Each{Declared: r}
	}
	p.names(eachForm, func(name token) {
		a := p.arg(name)
		if a.Each != nil {
			fail(name.at, "%v is named by EACH on line %d already; keep one", name, a.Each.at.Line)
		}
		a.Each = &Cut{at: name.at, Subscripts: axes(&p.scanner, eachForm, func() Subscript { return p.eachSubscript() })}
	})
	if len(r.Each.Indices) > maxAxes {
		fail(first.at, "EACH has %d indices; use at most %d", len(r.Each.Indices), maxAxes)
	}
}

func (p *parser) eachSubscript() Subscript {
	t, each := p.take(), p.routine.Each
	if t.kind == markToken && t.key == ":" && (p.sees(",") || p.sees(")")) {
		return Subscript{Index: -1}
	}
	n, _ := strconv.Atoi(t.key)
	if p.namesConstant(t) {
		v, _ := p.constant(t)
		n = v.Int
	} else if t.kind == nameToken {
		n = -1
	}
	switch {
	case n == 0 || n < 0 && (t.kind != nameToken || p.namesConstant(t)) || !p.sees(",") && !p.sees(")"):
		fail(t.at, `a subscript of EACH is ":", the name of an index, or a constant from 1; for a part of an axis, pass a section of the array`)
	case n > 0:
		return Subscript{Index: -1, Constant: n}
	}
	index := slices.IndexFunc(each.Indices, func(name string) bool { return strings.EqualFold(name, t.text) })
	if index < 0 {
		index, each.Indices = len(each.Indices), append(each.Indices, t.text)
	}
	return Subscript{Index: index}
}

// namesConstant reports whether the file itself gives t a meaning, by PARAMETER or in a USE line's list. What
// else a module happens to make public must not turn an index into a constant.
func (p *parser) namesConstant(t token) bool {
	for d := &p.declared; d != nil && t.kind == nameToken && p.args[t.key] == nil; d = d.outer {
		_, found := d.constants[t.key]
		for _, u := range d.uses {
			_, listed := u.renames[t.key]
			found = found || listed
		}
		if found {
			return true
		}
	}
	return false
}

// checkEach follows the choice between records and objects.
func (r *Routine) checkEach() {
	switch {
	case r.Each != nil:
		r.checkCuts()
	case r.goesByElements():
		r.Each = &Each{Declared: r}
		for _, a := range r.All() {
			if a.Role == Given && a.Reduce == "" && a.isElement() {
				a.Each = &Cut{at: a.Pos}
			}
		}
	default:
		return
	}
	r.Each.Called = lower(r)
}

// isElement reports whether a distributed array can hold the argument.
func (a *Arg) isElement() bool {
	return (a.Type.isNumber() || a.Type.isLogical() || a.Type == Byte) && !a.IsComm && !a.Pointer && (!a.Allocatable || a.IsResult)
}

// goesByElements reports whether the routine is ELEMENTAL, and arrays can take the place of all that it writes.
func (r *Routine) goesByElements() bool {
	for _, a := range r.All() {
		writesOther := (a.Role != Message || a.Pointer) && a.Intent != In && !a.isElement() || a.Frees || r.Language == C && a.Type == Record && a.ByValue
		if writesOther || a.Dims != nil || a.Role == Private || a.Inquiry() != "" || a.Reduce != "" && !r.Serial {
			return false
		}
	}
	return r.Elemental && slices.ContainsFunc(r.Args, func(a *Arg) bool { return a.Role == Given && a.Reduce == "" && a.isElement() })
}

func (r *Routine) checkCuts() {
	each := r.Each
	var everyIndex []Subscript
	for index, name := range each.Indices {
		everyIndex = append(everyIndex, Subscript{Index: index})
		if i := slices.IndexFunc(r.Args, func(a *Arg) bool { return strings.EqualFold(a.Name, name) }); i >= 0 {
			a := r.Args[i]
			if a.Each != nil || a.Role != Given || !a.Type.isInteger() || a.Dims != nil || a.Intent != In || a.Optional {
				fail(a.Pos, "%q is an index of EACH, and an argument that cannot take its value; rename the index, or make that a plain INTEGER input", a.Name)
			}
			a.Each = &Cut{at: a.Pos, Subscripts: []Subscript{{Index: index}}, Counter: true}
		}
	}
	if a := r.Result; a != nil && a.Each == nil && a.Role == Given && a.Reduce == "" && each.Indices != nil {
		if !a.isElement() {
			fail(a.Pos, "the results of EACH make an array, which holds only numbers and logicals, with no POINTER; drop EACH, and call the function once for each")
		}
		a.Each = &Cut{at: a.Pos, Subscripts: append(slices.Repeat([]Subscript{{Index: -1}}, len(a.Dims)), everyIndex...)}
	}
	for _, a := range r.All() {
		if a.HasWindow() {
			fail(a.Pos, "BOUNDS gives a rank a window of %q, but EACH chooses what each call gets; drop BOUNDS", a.Name)
		} else if a.Each != nil {
			r.checkCut(a)
		} else {
			r.checkShared(a, &Cut{Subscripts: append(slices.Repeat([]Subscript{{Index: -1}}, len(a.Dims)), everyIndex...)})
		}
	}
	for index, name := range each.Indices {
		if !slices.ContainsFunc(r.Args, func(a *Arg) bool { return a.Each != nil && !a.Each.Counter && a.Each.Uses(index) }) {
			fail(r.Result.Each.at, "only the result has the index %q, so nothing gives its extent; give it to an argument too", name)
		}
	}
}

func (r *Routine) checkCut(a *Arg) {
	each, c := r.Each, a.Each
	switch {
	case each.Indices == nil:
		fail(c.at, "EACH has no index; name one, as in %s", eachForm)
	case a.Role != Given:
		fail(c.at, "%q is named by %s, which hides it from the caller; give each argument one role", a.Name, a.directive())
	case a.Reduce != "" || a.Accumulate:
		fail(c.at, "REDUCE and ACCUMULATE combine what all the calls write, but EACH gives each call its own %q; keep one of the lines", a.Name)
	case a.IsResult && a.Dims != nil && !a.Allocatable && r.Module == "":
		fail(a.Pos, "the result of an external function would be taken to have the extents that this file says, unchecked; "+
			"put the function in a module, and name that with MODULE")
	case !a.isElement():
		fail(c.at, "EACH cuts up arrays of numbers and logicals, with no POINTER or ALLOCATABLE; take %q off this line, and every call gets the same", a.Name)
	}
	for k, sub := range c.Subscripts {
		if sub.isColon() {
			c.Own = append(c.Own, k)
		} else if sub.Index >= 0 && slices.Index(c.Subscripts, sub) < k {
			fail(c.at, "%q has the index %q twice; copy the diagonal to a vector, and pass that", a.Name, each.Indices[sub.Index])
		} else if sub.Constant > 0 && a == r.Result {
			fail(c.at, `the result is a new array, so it has no use for a constant subscript; write only ":" and indices`)
		}
	}
	used := len(each.Indices)
	for index, name := range each.Indices {
		if c.Uses(index) {
			continue
		}
		if used--; a.Intent != In {
			fail(c.at, "%q is %v, so the calls for all values of %q would write the same elements; give it that index too", a.Name, a.Intent, name)
		}
	}
	switch missing := len(a.Dims) - len(c.Own); {
	case missing < 0:
		fail(c.at, `%s%s has %s, but %[1]q is declared with %[4]s; write one ":" for each`, a.Name, each.Text(c), human.Count(len(c.Own), "colon", "colons"), countAxes(len(a.Dims)))
	case len(a.Dims)+used > maxAxes:
		fail(c.at, "%q has %d axes and indices in all; use at most %d", a.Name, len(a.Dims)+used, maxAxes)
	case missing > 0 && len(a.Dims) == len(c.Subscripts): // t(j, :) is t(j:j, :)
		c.Own = c.Own[:0]
		for k, sub := range c.Subscripts {
			if c.Own = append(c.Own, k); !sub.isColon() {
				c.Own[k] = Unit
			}
		}
	default:
		c.Own = append(slices.Repeat([]int{Unit}, missing), c.Own...)
	}
}

// checkShared refuses an argument that is not on the EACH line, if what the caller gets would depend on which calls a rank makes.
func (r *Routine) checkShared(a *Arg, example *Cut) {
	cut := a.Name + r.Each.Text(example)
	switch {
	case a.Role == Private && a.Intent != In:
		fail(a.Pos, "%q is PRIVATE, so it would hold what a rank's last call wrote; make it SCRATCH, or add %s to EACH instead", a.Name, cut)
	case a.Frees || a.Intent != In && (a.Type == Object || a.Pointer || a.Allocatable && a.Role != Message):
		fail(a.Pos, "every call would change the one %q, so results would depend on the number of ranks; "+
			"drop EACH, and call the routine once for each %s", a.Name, strings.Join(r.Each.Indices, " and "))
	case r.Language == C && a.Type == Record && a.ByValue:
		fail(a.Pos, "EACH cannot pass a struct to C by value; wrap the routine in one that takes a pointer to %q", a.Name)
	case r.Language == C && a.Intent == InOut && !a.isElement() && a.Role != Message:
		fail(a.Pos, "every call would change the one %q; declare it INTENT(IN) if the routine only reads it, or wrap the routine in one that copies it", a.Name)
	case a.Role != Given || a.Intent == In || a.Reduce != "" || a.Accumulate:
	case a.Intent == InOut: // each call gets a fresh copy
	case !a.isElement():
		fail(a.Pos, "every call would write the one %q; make it SCRATCH to drop it, or the MESSAGE of a STATUS if it is text", a.Name)
	case a.Dims == nil:
		fail(a.Pos, "every call would write the one %q; add %s to EACH, combine it with REDUCE, or drop it with SCRATCH", a.Name, cut)
	default:
		fail(a.Pos, "every call would write the one %q; add %s to EACH, sum it with ACCUMULATE, or drop it with SCRATCH", a.Name, cut)
	}
}

// GetsCopy reports whether each call of a routine with EACH gets the caller's value afresh, to spoil as it likes.
func (a *Arg) GetsCopy() bool {
	return a.Each == nil && a.Intent == InOut && !a.Accumulate && (a.Role == Given || a.Role == Supplied)
}
