package hpf

import (
	"slices"
	"strings"
)

// checkModern enforces the rules of strings, derived types, and what is allocated or returned.
func (s *scope) checkModern(a *Arg) {
	r, n := s.routine, s.notes[a]
	isHandle := r.Language == C && a.Derived != nil && a.Pointer && a.Dims == nil
	isCString := r.Language == C && a.IsResult && a.Type == Character && a.Dims == nil
	switch {
	case a.Type == Procedure:
	case a.Allocatable && a.Pointer:
		fail(a.Pos, "%q is both ALLOCATABLE and a POINTER; keep the one that the routine has", a.Name)
	case r.Language == C && (a.IsDynamic() && !isHandle && !isCString || a.Class || a.IsResult && a.Dims != nil):
		fail(a.Pos, "C has nothing like the declaration of %q; write TYPE(C_PTR) for a pointer that it returns", a.Name)
	case r.Language == F77 && (a.IsDynamic() || a.Class):
		fail(a.Pos, "F77 kinds pass only addresses, which will not do for %q; use FORTRAN_LOCAL or FORTRAN_SERIAL", a.Name)
	case a.IsDynamic() && n.shape.colons < len(a.Dims):
		fail(a.Pos, `the routine chooses the shape of %q; write ":" on every axis`, a.Name)
	case n.deferred && !a.IsDynamic():
		fail(a.Pos, `the length ":" is for a string that is ALLOCATABLE or a POINTER; add that to %q, or write CHARACTER(*)`, a.Name)
	case a.Type == Character && a.IsDynamic() && !n.deferred && a.Length == 0 && !isCString:
		fail(a.Pos, `%q is allocated, so it needs a length; write ":" or a number, as the routine does`, a.Name)
	case a.IsComm && (a.Dims != nil || a.IsDynamic()):
		fail(a.Pos, "only a plain scalar can be TYPE(MPI_Comm); declare %q so, or wrap the routine", a.Name)
	case a.ByValue && a.IsDynamic():
		fail(a.Pos, "%q cannot have VALUE with ALLOCATABLE or POINTER; keep the one that the routine has", a.Name)
	case a.Derived != nil && r.Language == C && !a.Derived.InC() && !a.Derived.IsAddress() && !a.Derived.Sealed:
		fail(a.Pos, "%s is a Fortran type without BIND(C), which C cannot take; name the struct instead", a.Spelling())
	case a.Frees && (a.Derived == nil || a.Dims != nil || a.IsResult):
		fail(n.frees, "FREES is for an object that the routine destroys; take %q off this line", a.Name)
	case a.Creates && (!a.IsMade() || !a.Pointer && (a.Derived == nil || !a.Derived.IsAddress())):
		fail(n.frees, "CREATES is for a POINTER that the routine allocates; take %q off this line", a.Name)
	case a.IsResult && a.IsComm:
		fail(a.Pos, "a communicator cannot be a result; wrap the function in a subroutine")
	case a.IsResult && a.Dims != nil && !a.IsDynamic() && (r.Module == "" || r.BindC) && r.Binding == "":
		s.needExtents(a, len(a.Dims), "the result of an external function")
	case a.IsList() && a.IsDynamic() && a.Intent != Out && len(a.Dims) > 1:
		fail(a.Pos, "%q is a slice in Go, which gives only one extent; declare it INTENT(OUT), or wrap the routine", a.Name)
	case a.IsList() && !a.IsMade() && !a.IsDynamic() && !s.callback:
		s.needExtents(a, len(a.Dims)-1, "a slice in Go")
	}
}

// checkList opens the last axis of a list, so that SIZE can be taken of one that is declared with its own size.
func (c *checker) checkList(a *Arg) {
	last := len(a.Dims) - 1
	a.LastDim, a.Dims[last] = a.Dims[last], Dim{}
	a.Role = Private // whose leading extents likewise have nothing but the declaration to come from
	newChecker(c.scope).extents(a, a.Pos)
	if a.Role = Given; a.LastDim.Upper != nil {
		c.integer(a.LastDim.Upper)
	}
}

// checkMapped follows the mapping lines.
func (a *Arg) checkMapped() {
	p := &a.placement
	switch {
	case a.IsList() && (p.mapped() || p.shadows != nil):
		fail(a.Pos, "every rank has all of %q, since it is not an array of numbers; take it off the !HPF$ lines, or make it PRIVATE", a.Name)
	case !a.IsMade():
	case p.shadows != nil || p.inherit:
		fail(a.Pos, "the routine makes %q anew, so it has no shadow and inherits nothing; map it with ALIGN or DISTRIBUTE alone", a.Name)
	case p.mapped():
		must(a.mappedJoin())
	}
}

// maxBranches bounds the arguments for which a shim needs one call with them and one without.
const maxBranches = 5

// NeedsBranch reports whether the caller can leave a out, and no null pointer says so. A new array or object is always asked for.
func (a *Arg) NeedsBranch() bool {
	return a.Optional && (a.IsDynamic() || a.ByValue) && (a.Intent != Out || a.Dims == nil && a.Type != Object)
}

// checkObjects follows the choice between records and objects.
func (r *Routine) checkObjects() {
	branches := 0
	for _, a := range r.All() {
		if a.NeedsBranch() {
			if branches++; branches > maxBranches {
				fail(a.Pos, "at most %d arguments can be both OPTIONAL and ALLOCATABLE or POINTER; leave %q out, or drop its OPTIONAL", maxBranches, a.Name)
			}
		}
		switch {
		case a.Particles != nil:
			a.checkParticleType()
		case a.Type != Object:
		case a.ByValue && !a.Derived.IsAddress() && r.Language == C:
			fail(a.Pos, "%s is not a plain struct, so it cannot be copied for VALUE; wrap the routine in one that takes a pointer", a.Spelling())
		case a.Dims != nil && (a.IsDynamic() || a.IsResult):
			fail(a.Pos, "%q would be an array of objects that the routine allocates; wrap the routine in one that keeps the array in a derived type", a.Name)
		case a.Dims != nil && a.Derived.Abstract:
			fail(a.Pos, "%q is an array of an abstract type; declare it with the type that you pass", a.Name)
		case a.Role == Scratch:
			fail(a.Pos, "%q is an object, which the caller makes; take it off the SCRATCH line", a.Name)
		case a.Frees && len(r.Args) == 1 && !a.Derived.IsAddress() && a.Derived.destructor == nil && (r.Result == nil || !r.Result.IsMade()):
			a.Derived.destructor = r
		}
	}
}

// A Join says how the parts of an array that a LOCAL routine makes are put together.
type Join struct {
	Like *Arg // it has the layout of this argument; or else
	Axis int  // the parts lie in the ranks' order along this axis, or are copies if it is -1
	// Assumed is set if no line names the axis, so the arguments must lie in the ranks' order too.
	Assumed bool
}

// Join returns how the parts of an array that r makes are put together.
func (r *Routine) Join(a *Arg) Join {
	switch {
	case a.placement.mapped():
		join, _ := a.mappedJoin() // the parser has checked it
		return join
	case a.Intent == InOut, !slices.ContainsFunc(r.Args, func(b *Arg) bool { return b.differsByRank() }): // all ranks do the same
		return Join{Axis: -1}
	}
	return Join{Axis: len(a.Dims) - 1, Assumed: true}
}

// differsByRank reports whether the interface gives each rank its own value of a.
func (a *Arg) differsByRank() bool {
	p := &a.placement
	if p.distribution != nil && !slices.ContainsFunc(p.distribution.formats, func(f format) bool { return f.name != "*" }) {
		return false
	}
	return a.IsDistributed() && p.mapped() || a.Role == Private || a.Inquiry() == "COMM" || a.Supply != nil && strings.Contains(a.Supply.String(), "RANK()")
}

// mappedJoin returns what a's mapping says of its parts, or why they cannot be put together so.
func (a *Arg) mappedJoin() (Join, error) {
	p := &a.placement
	switch {
	case p.alignment != nil && p.alignment.array != nil && p.alignment.array.IsDistributed() && len(p.alignment.array.Dims) == len(a.Dims):
		return Join{Like: p.alignment.array}, nil
	case p.distribution == nil:
		return Join{}, errorAt(p.at, "the routine makes %q, so only an argument of as many axes can give its shape; ALIGN it with one, or DISTRIBUTE one axis", a.Name)
	}
	join := Join{Axis: -1}
	for k, f := range p.distribution.formats {
		if f.name == "*" {
			continue
		} else if join.Axis >= 0 || f.name != "BLOCK" || p.distribution.grid != nil {
			return Join{}, errorAt(p.at, "the routine makes %q, so its parts can lie along one BLOCK axis only, with no ONTO; DISTRIBUTE it so, or ALIGN it with an argument", a.Name)
		}
		join.Axis = k
	}
	return join, nil
}
