package abi

import (
	"fmt"
	"slices"
	"strings"

	"github.com/trine-hpc/trine/internal/hpf"
	"github.com/trine-hpc/trine/layout"
)

// The parts of a shim for what comes with a [place]: text, records, objects, and whatever is allocated.

// sharedTypes declares the types that the arguments need.
func (s *shim) sharedTypes() (declared lines) {
	if slices.ContainsFunc(s.All(), InBlock) {
		declared.add("type, bind(c) :: @_place\ntype(@_ptr) :: address, box\ninteger(8) :: length, state, extents(%d)\nend type", layout.MaxAxes)
		declared = append(declared, strings.TrimSpace(boxType))
	}
	return declared
}

// releasing frees what the last call made, and returns if that is all that is asked.
func (s *shim) releasing() lines {
	statements := slices.Clone(s.release)
	for _, d := range s.All() {
		if InBlock(d) && d.IsMade() && d.Type != hpf.Object {
			statements.add("if (%s%%state == %d) return", s.name("a", d), releasing)
		}
	}
	return statements
}

// declareBlock returns what is passed on, and any condition for passing it.
func (s *shim) declareBlock(d *hpf.Arg) (value, present string) {
	at := s.name("a", d)
	s.declarations.add("type(@_place), target :: %s", at)
	if d.NeedsBranch() {
		present = fmt.Sprintf("%s%%state /= %d", at, absent)
	}
	switch {
	case d.Type == hpf.Object && d.Dims == nil:
		return s.declareObject(d), present
	case d.IsDynamic():
		return s.declareDynamic(d), present
	}
	return s.pointAtInput(d), present
}

// elementType returns the type of d's elements, where a string has that length unless it declares one.
func (s *shim) elementType(d *hpf.Arg, length string) string {
	if d.Type != hpf.Character {
		return s.typeOf(d, false)
	} else if d.Length > 0 && d.IsDynamic() {
		length = fmt.Sprint(d.Length)
	}
	return "character(len=" + length + ")"
}

// pointAtInput returns a pointer to what Go has put in the place.
func (s *shim) pointAtInput(d *hpf.Arg) string {
	at, input, extents := s.name("a", d), s.name("p", d), ""
	if d.Dims != nil {
		extents = fmt.Sprintf(", %s%%extents(1:%d)", at, len(d.Dims))
	}
	s.locals.add("%s, pointer%s :: %s%s", s.elementType(d, at+"%length"), when(d.Dims != nil, ", contiguous"), input, assumedShape(d))
	s.before.add("nullify(%s)\nif (%s%%state == %d) call @_data(%[2]s%%address, %[1]s%[4]s)", input, at, allocated, extents)
	return input
}

// declareDynamic passes an ALLOCATABLE or a POINTER that starts as a copy of any input.
func (s *shim) declareDynamic(d *hpf.Arg) string {
	input, copied := "", s.name("q", d)
	if d.Intent != hpf.Out {
		input = s.pointAtInput(d)
	}
	switch {
	case d.Allocatable && d.IsMade():
		copied = s.keep(d)
	case d.Allocatable:
		s.locals.add("%s, allocatable, target :: %s%s", s.elementType(d, ":"), copied, assumedShape(d))
	default:
		s.locals.add("%s, pointer%s :: %s%s, %s%[4]s", s.elementType(d, ":"), when(d.Contiguous, ", contiguous"), copied, assumedShape(d), s.name("f", d))
		s.before.add("nullify(%s)", copied)
	}
	if input != "" && d.Pointer && !d.IsMade() {
		s.before.add("if (associated(%s)) %s => %[1]s", input, copied)
	} else if input != "" {
		s.before.add("if (associated(%s)) allocate(%s, source=%[1]s)", input, copied)
	}
	if d.Pointer && d.IsMade() {
		s.before.add("%s => %s", s.name("f", d), copied)
		s.keepTarget(d, copied)
		if !d.Creates { // only the shim's own copy is known to be its to free
			s.after.add("if (associated(%s, %s)) deallocate(%[1]s)", copied, s.name("f", d))
		}
	}
	if d.IsMade() {
		s.report(d)
	}
	return copied
}

// keep declares the variable that holds what the routine made until Go has copied it.
func (s *shim) keep(d *hpf.Arg) string {
	kept := s.name("k", d)
	s.locals.add("%s, allocatable, target, save :: %s%s", s.elementType(d, ":"), kept, assumedShape(d))
	s.release.add("if (allocated(%s)) deallocate(%[1]s)", kept)
	return kept
}

// keepTarget copies what a pointer points to, which may have strides.
func (s *shim) keepTarget(d *hpf.Arg, pointer string) {
	s.after.add("if (associated(%s)) allocate(%s, source=%[1]s)", pointer, s.keep(d))
	if d.Creates {
		s.after.add("if (associated(%s)) deallocate(%[1]s)", pointer)
	}
}

// report tells Go where the kept variable is.
func (s *shim) report(d *hpf.Arg) {
	at, kept := s.name("a", d), s.name("k", d)
	s.after.add("%s%%state = %d\nif (allocated(%s)) then\n%[1]s%%state = %[4]d", at, unallocated, kept, allocated)
	s.after.add("%s%%address = transfer(loc(%s), %[1]s%%address)", at, kept)
	if d.Dims != nil {
		s.after.add("%s%%extents(1:%d) = shape(%s, 8)", at, len(d.Dims), kept)
	}
	if d.Type == hpf.Character {
		s.after.add("%s%%length = len(%s)", at, kept)
	}
	s.after.add("end if")
}

// declareMadeResult returns the form of the statement that calls a function whose result is in a block.
func (s *shim) declareMadeResult(d *hpf.Arg) string {
	at, pointer := s.name("a", d), s.name("p", d)
	s.dummies = append(s.dummies, at)
	s.declarations.add("type(@_place), target :: %s", at)
	switch {
	case d.Derived != nil && d.Derived.IsAddress():
		return at + "%%address = %s"
	case d.Type == hpf.Object:
		s.locals.add("%s, pointer :: %s", s.typeOf(d, d.Class), pointer)
		s.reportObject(d, pointer)
	case d.Pointer:
		s.locals.add("%s, pointer :: %s%s", s.elementType(d, ":"), pointer, assumedShape(d))
		s.keepTarget(d, pointer)
		s.report(d)
	default:
		defer s.report(d)
		return s.keep(d) + " = %s"
	}
	if d.Pointer {
		return pointer + " => %s"
	} else if d.Class {
		return "allocate(" + pointer + ", source=%s)"
	}
	return "allocate(" + pointer + ")\n" + pointer + " = %s" // by any assignment that the type defines
}

// declareDynamicNumber passes a scalar that is ALLOCATABLE or a POINTER. One that ends unallocated keeps its value.
func (s *shim) declareDynamicNumber(d *hpf.Arg) (value, present string) {
	given, copied := s.declareAddressed(d, types[d.Type].fortran), s.name("q", d)
	if d.Optional {
		present = s.name("g", d)
		s.locals.add("logical :: %s", present)
		s.before.add("%s = associated(%s)", present, given)
	}
	attribute, exists := "allocatable", "allocated"
	if d.Pointer {
		attribute, exists = "pointer", "associated"
		s.before.add("nullify(%s)", copied)
	}
	s.locals.add("%s, %s :: %s", types[d.Type].fortran, attribute, copied)
	if d.Intent == hpf.In && d.Pointer {
		s.before.add("%s => %s", copied, given)
	} else if d.Intent != hpf.Out { // a copy, which the routine may deallocate
		s.before.add("if (associated(%s)) allocate(%s, source=%[1]s)", given, copied)
	}
	if d.Intent != hpf.In {
		s.after.add("if (%s(%s) .and. associated(%s)) %[3]s = %[2]s", exists, copied, given)
	}
	if d.Creates {
		s.after.add("if (associated(%s)) deallocate(%[1]s)", copied)
	} else if first := s.name("f", d); d.Pointer && d.Intent == hpf.InOut {
		s.locals.add("%s, pointer :: %s", types[d.Type].fortran, first)
		s.before.add("%s => %s", first, copied)
		s.after.add("if (associated(%s, %s)) deallocate(%[1]s)", copied, first)
	}
	return copied, present
}

// declareObject passes one object.
func (s *shim) declareObject(d *hpf.Arg) string {
	at, pointer, box := s.name("a", d), s.name("p", d), s.name("b", d)
	s.locals.add("%s, pointer :: %s", s.typeOf(d, d.Class), pointer)
	s.before.add("nullify(%s)", pointer)
	switch {
	case d.Derived.IsAddress():
		s.before.add("if (%s%%state /= %d) %s => %[1]s%%address", at, absent, pointer)
		return pointer
	case d.Derived.Sealed:
		s.before.add("if (%s%%state == %d) call @_data(%[1]s%%address, %[3]s)", at, allocated, pointer)
	default:
		s.locals.add("type(@_box), pointer :: %s", box)
		s.before.add("if (%s%%state == %d) then\ncall @_data(%[1]s%%box, %[3]s)\nselect type (@_x => %[3]s%%p)", at, allocated, box)
		s.before.add("class is %s\n%s => @_x\nend select\nend if", strings.TrimPrefix(s.typeOf(d, false), "type"), pointer)
	}
	value := pointer
	if d.Allocatable {
		value = s.asAllocatable(d, pointer)
	}
	if d.IsMade() {
		s.reportObject(d, pointer)
	}
	return value
}

// asAllocatable lends an object to an ALLOCATABLE dummy. Fortran can do that only by a copy, whose
// finaliser would release what the original still holds. So the pointer is read as an allocatable,
// which gfortran holds in the same way.
func (s *shim) asAllocatable(d *hpf.Arg, pointer string) string {
	typ, holder, view := s.typeOf(d, d.Class), s.name("h", d), s.name("v", d)
	s.locals.add("type :: t%s\n%s, pointer :: x\nend type\ntype :: t%s\n%[2]s, allocatable :: x\nend type", holder, typ, view)
	s.locals.add("type(t%s), target :: %[1]s\ntype(t%s), pointer :: %[2]s", holder, view)
	s.before.add("%s%%x => %s\ncall @_data(transfer(loc(%[1]s), %[3]s%%address), %[4]s)", holder, pointer, s.name("a", d), view)
	s.after.add("%s => %s%%x", pointer, holder)
	return view + "%x"
}

// reportObject gives Go a new box for the object that a pointer has come to.
func (s *shim) reportObject(d *hpf.Arg, pointer string) {
	at, box := s.name("a", d), s.name("c", d)
	s.locals.add("type(@_box), pointer :: %s", box)
	s.after.add("%s%%state = %d\nif (associated(%s)) then\n%[1]s%%state = %[4]d\nallocate(%[5]s)\n%[5]s%%p => %[3]s", at, unallocated, pointer, allocated, box)
	s.after.add("%s%%address = transfer(loc(%s), %[1]s%%address)\n%[1]s%%box = transfer(loc(%[3]s), %[1]s%%box)\nend if", at, pointer, box)
}
