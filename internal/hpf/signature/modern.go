package signature

import (
	"fmt"
	"strings"

	"github.com/trine-hpc/trine/internal/hpf"
	"github.com/trine-hpc/trine/internal/native/fsource"
)

// The comparisons for Fortran's derived types, for what it allocates, and for results that are not numbers.

// spelling returns arg's type as a message shows it.
func spelling(arg *hpf.Arg) string {
	if arg.Derived != nil || arg.IsComm || arg.Length > 1 {
		return arg.Spelling()
	}
	return types[arg.NativeType()].spelling
}

func attributeOf(allocatable, pointer bool) string {
	if allocatable {
		return "ALLOCATABLE"
	} else if pointer {
		return "POINTER"
	}
	return ""
}

// isCommType reports whether a type's name is that of mpi_f08's communicator.
func isCommType(name string) bool { return strings.EqualFold(name, "mpi_comm") }

// derivedSuggestion returns how an interface declares a Fortran derived type, or "".
func (p param) derivedSuggestion() string {
	switch {
	case p.isAddress:
		return "TYPE(C_PTR)"
	case p.derived == nil:
		return ""
	case isCommType(p.derived.Name):
		return "TYPE(MPI_Comm)"
	}
	return fmt.Sprintf("%s, after USE %s", p.spelling, p.derived.Scope)
}

// fitsType reports whether arg's type can stand for a dummy's, as a generic name would choose.
func fitsType(arg *hpf.Arg, d *fsource.Dummy) bool {
	switch {
	case arg.Derived == nil && !arg.IsComm, d.Type.Kind == "*", d.Type.Base != "DERIVED" && d.Type.Base != "CLASS":
		return arg.Derived == nil && !arg.IsComm && sameType(arg.NativeType(), d.Type) || d.Type.Kind == "*"
	case arg.IsComm:
		return isCommType(d.Type.Kind)
	}
	for t := arg.Derived; t != nil; t = t.Extends {
		if d.Derived != nil && t.TypeName == *d.Derived || d.Derived == nil && t.Name == d.Type.Kind {
			return true
		} else if !d.Class {
			break
		}
	}
	return false
}

// attributeDifference compares ALLOCATABLE and POINTER. Debug information shows only that it is one or the other.
func (c comparison) attributeDifference(arg *hpf.Arg, p param) (declared, compiled, remedy string) {
	here := attributeOf(arg.Allocatable, arg.Pointer)
	switch {
	case p.pointer && here == "" && p.attribute == "":
		return spelling(arg), "a POINTER or ALLOCATABLE", "add the one that the routine has, in a FORTRAN kind"
	case p.attribute != "" && here != p.attribute:
		return "not " + p.attribute, p.attribute, "declare it " + p.attribute + ", in a FORTRAN kind"
	case here != "" && !p.pointer && (p.class != record || p.derived != nil):
		return here, "not", "remove " + here
	}
	return "", "", ""
}

// derivedDifference compares the type of an argument that is derived here.
func (c comparison) derivedDifference(arg *hpf.Arg, p param) (declared, compiled, remedy string) {
	declared = spelling(arg)
	isAddress := arg.Derived != nil && arg.Derived.IsAddress()
	switch {
	case isAddress && p.isAddress && arg.ByValue != p.addressByValue && !c.shimmed():
		if arg.ByValue {
			return "passed by value", "by reference", "remove VALUE, and give it the routine's intent"
		}
		return "passed by reference", "by value", "add VALUE, in a FORTRAN kind"
	case p.isAddress && !isAddress, p.class != record && p.class != anyType:
		return declared, p.spelling, p.remedy()
	case p.dummy == nil || p.class == anyType: // debug information does not say where a type is defined
	case !fitsType(arg, p.dummy):
		return declared, p.spelling, p.remedy()
	case p.dummy.Class != arg.Class && (!c.shimmed() || arg.IsDynamic()):
		return declared, p.spelling, p.remedy()
	}
	return "", "", ""
}

// lengthDifference compares the lengths of strings that come back, or that lie side by side.
func (c comparison) lengthDifference(arg *hpf.Arg, p param) (declared, compiled, remedy string) {
	switch {
	case p.class != character || p.dummy == nil && !arg.IsResult || arg.Intent == hpf.In && arg.Dims == nil && !arg.IsDynamic():
	case p.dummy != nil && p.dummy.Type.Length == ":" && arg.Length > 0:
		return spelling(arg), "CHARACTER(:)", "declare it so"
	case p.size == 1 && p.form == sequence && arg.Dims == nil: // the characters of one string
	case p.size > 0 && arg.Length != p.size && (arg.Length > 0 || arg.IsDynamic() || arg.IsResult && !c.shimmed()):
		return spelling(arg), p.spelling, "declare it so"
	}
	return "", "", ""
}

// madeResult compares a result that is an array, a string or of a derived type on either side.
func (c comparison) madeResult() error {
	r, p := c.declared, c.compiled.made
	if p == nil { // debug information shows only that there is one
		return nil
	}
	declared, compiled, remedy := c.attributeDifference(r.Result, *p)
	if remedy == "" || c.shimmed() && !r.Result.Pointer && p.attribute != "POINTER" { // the shim assigns it either way
		if r.Result.Derived != nil {
			declared, compiled, remedy = c.derivedDifference(r.Result, *p)
		} else if !c.sameType(r.Result.Type, *p) {
			declared, compiled, remedy = spelling(r.Result), p.spelling, p.remedy()
		} else {
			declared, compiled, remedy = c.lengthDifference(r.Result, *p)
		}
	}
	if rank := len(r.Result.Dims); remedy == "" && rank != p.rank && !c.maybeElemental() {
		declared, compiled, remedy = fmt.Sprint("of rank ", rank), fmt.Sprint("of rank ", p.rank), "declare it without a shape"
		if p.rank > 0 {
			remedy = "declare it as the routine does, such as " + r.Result.Name + colons(p.rank)
		}
	}
	if remedy == "" {
		return nil
	}
	return mistake(r.Result.Pos, "the result of %s is %s here but %s %s; %s", r.Name, declared, compiled, c.where(), remedy)
}

// Keeps reports whether the source shows that the routine keeps a pointer to arg, and whether it shows that it cannot.
func (s Source) Keeps(arg *hpf.Arg) (kept, cannot bool) {
	d := s.declaration(arg)
	if d == nil || d.Type.Base == "" { // C
		return false, false
	}
	return d.Kept, !d.Target && !d.Pointer
}

// Writes reports whether the source shows that the routine writes arg, or what that points to.
func (s Source) Writes(arg *hpf.Arg) bool {
	d := s.dummy(arg)
	return d != nil && d.WrittenBy != ""
}

// Length returns the length of a string in the source if that is an expression, or else nil.
func (s Source) Length(arg *hpf.Arg) *fsource.Axis {
	if d := s.declaration(arg); d != nil && !arg.IsDynamic() && (d.Rank == 0 || arg.Dims != nil) {
		return d.Length
	}
	return nil
}

// Axes returns the bounds in the source, or nil if that is not known.
func (s Source) Axes(arg *hpf.Arg) []fsource.Axis {
	if d := s.declaration(arg); d != nil {
		return d.Axes
	}
	return nil
}

// declaration returns the source's view of an argument or the result, or nil.
func (s Source) declaration(arg *hpf.Arg) *fsource.Dummy {
	if arg.IsResult && s.routine != nil {
		return s.routine.Result
	}
	return s.dummy(arg)
}

// Lookup is part of [fsource.Catalog].
func (l Library) Lookup(scope, name string) (*fsource.Entity, error) {
	return l.summary.Scopes.Lookup(scope, name)
}

// FinaliserCommunicates reports whether finalising an object of a type may involve other ranks.
func (l Library) FinaliserCommunicates(name fsource.TypeName) bool {
	return l.summary.Finalisers[name.Scope+"."+name.Name] != ""
}

// specifics returns the procedures that a call of r by its module may lead to.
func (l Library) specifics(r *hpf.Routine) (found []fsource.Specific) {
	if r.Binding == "" {
		return l.summary.Names[r.Module+"."+r.External]
	}
	for _, b := range r.Bindings {
		found = append(found, l.summary.Names[r.BoundIn.Scope+"."+b.Procedure]...)
	}
	return found
}
