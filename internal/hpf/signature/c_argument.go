package signature

import (
	"cmp"
	"slices"
	"strings"

	"github.com/trine-hpc/trine/internal/hpf"
	"github.com/trine-hpc/trine/internal/native/debuginfo"
	"github.com/trine-hpc/trine/internal/native/fsource"
)

// cDifference compares an argument or a result with its type in C, where that is a struct, a handle or a char.
// It leaves the rest unsettled, for the rules that C shares with Fortran.
func (c comparison) cDifference(arg *hpf.Arg, p *param) (declared, compiled, remedy string, settled bool) {
	t := p.c
	if t == nil || t.Kind == debuginfo.Unknown || p.communicator || p.form == inDescriptor || arg.Inquiry() == "COMM" {
		return "", "", "", false
	}
	target, levels := peel(t)
	isComplex := types[arg.NativeType()].class == complexFloat
	switch {
	case arg.Derived != nil:
		if c.sameStruct(arg, t) {
			return "", "", "", true
		}
	case arg.Type == hpf.Character && arg.IsResult:
		if levels == 1 && target.Kind == debuginfo.Char {
			return "", "", "", true
		}
	case arg.Type == hpf.Character && target.Kind == debuginfo.Char && levels == 0:
		return "a string", p.spelling + ", passed by value,", "declare it INTEGER(1), and pass the character's code", true
	case arg.Type == hpf.Character && arg.Intent == hpf.Out && target.Const && levels == 1:
		return "INTENT(OUT)", "const " + p.spelling, "declare it INTENT(IN)", true
	case arg.Type == hpf.Byte && p.class == character:
		p.class = integer
		return "", "", "", false
	case target.Kind == debuginfo.Struct && isComplex && levels <= 1 && target.IsPair():
		return "", "", "", false
	case target.Kind != debuginfo.Struct && (levels == 0 || !arg.IsResult) && (levels < 2 || target.Kind != debuginfo.Void):
		return "", "", "", false
	}
	if declared = spelling(arg); arg.Pointer {
		declared += ", POINTER"
	} else if arg.ByValue && arg.Derived != nil && !arg.Derived.IsAddress() {
		declared += ", VALUE"
	}
	return declared, p.spelling, c.cRemedy(arg, *p), true
}

// peel returns what a chain of pointers ends at, and their number.
func peel(t *debuginfo.Type) (target *debuginfo.Type, levels int) {
	for t.Kind == debuginfo.Pointer || t.Kind == debuginfo.Array {
		if t.Kind == debuginfo.Pointer {
			levels++
		}
		t = t.Elem
	}
	return t, levels
}

// indirection returns the number of pointers through which C gets the data of a derived type.
func indirection(arg *hpf.Arg) (levels int) {
	if arg.Pointer || arg.Derived.IsAddress() {
		levels++
	}
	if !arg.ByValue && !arg.IsResult {
		levels++
	}
	return levels
}

func (c comparison) sameStruct(arg *hpf.Arg, t *debuginfo.Type) bool {
	target, levels := peel(t)
	switch wanted := indirection(arg); {
	case arg.Derived.IsAddress():
		return levels >= wanted || arg.Dims != nil && levels == 1 && target.Kind == debuginfo.Void
	case levels != wanted:
		return false
	case target.Kind == debuginfo.Void || target.Kind == debuginfo.Unknown:
		return true
	case target.Kind != debuginfo.Struct:
		return false
	case !arg.Derived.InC():
		return target.Size == 0 || sameMembers(arg.Derived.Components, target.Derived().Components)
	case levels == 0 && (arg.Type != hpf.Record || !target.PassesAsMembers()):
		return false
	}
	return target.Name == arg.Derived.Name && (target.Size == arg.Derived.Size || target.Size == 0 || arg.Derived.Size == 0)
}

// sameMembers compares a BIND(C) type with a struct, but for pointers.
func sameMembers(fortran, c []fsource.Variable) bool {
	fortran = slices.DeleteFunc(slices.Clone(fortran), func(v fsource.Variable) bool { return v.Derived != nil && v.Derived.Scope == "iso_c_binding" })
	return slices.EqualFunc(fortran, c, func(a, b fsource.Variable) bool {
		if a.Type.Base == "CHARACTER" || a.Derived != nil {
			return b.Type.Base == a.Type.Base || b.Type.Kind == "1"
		}
		return a.Type == b.Type && slices.Equal(a.Extents, b.Extents)
	})
}

// cRemedy says how to declare a parameter.
func (c comparison) cRemedy(arg *hpf.Arg, p param) string {
	target, levels := peel(p.c)
	name := "TYPE(C_PTR)"
	if target.Kind == debuginfo.Struct && target.Name != "" && !strings.Contains(target.Name, "<") && c.declared.Language == hpf.C {
		name = "TYPE(" + target.Spelled() + ")"
	}
	isStruct := name != "TYPE(C_PTR)"
	switch {
	case levels == 0 && isStruct && !target.PassesAsMembers(), levels == 0 && !isStruct && target.Kind == debuginfo.Struct:
		return "only a struct of numbers, with the usual layout, is passed by value, so call it through a small routine of your own"
	case levels == 0 && isStruct && arg.Type == hpf.Object && arg.Derived.Name == target.Name:
		return "this file makes that type an object, by POINTER or FREES, so declare this routine in another file"
	case levels == 0 && isStruct && arg.IsResult:
		return "declare it " + name
	case levels == 0 && isStruct:
		return "declare it " + name + ", VALUE"
	case arg.IsResult && levels == 1 && target.IsText():
		return "declare it CHARACTER(*)"
	case isStruct && (levels == 1 && arg.IsResult || levels == 2 && !arg.IsResult):
		return "declare it " + name + ", POINTER"
	case levels == 1 && isStruct:
		return "declare it " + name
	case levels > 0 && arg.IsResult:
		return "declare it TYPE(C_PTR)"
	case levels > 1:
		return "declare it TYPE(C_PTR), INTENT(INOUT)"
	case levels == 1 && (target.Kind == debuginfo.Void || target.Kind == debuginfo.Struct):
		return "declare it TYPE(C_PTR), " + map[bool]string{true: "INTENT(IN)", false: "VALUE"}[c.declared.Language == hpf.C]
	}
	return p.remedy()
}

// cResult is [comparison.cDifference] for the result.
func (c comparison) cResult() (settled bool, err error) {
	r := c.declared
	if c.compiled.result == nil || c.compiled.result.c == nil {
		return false, nil
	}
	p := *c.compiled.result
	if r.Result == nil && p.c.Kind == debuginfo.Struct && !p.c.IsPair() {
		return true, mistake(r.Pos, "%s is a subroutine here but a function returning %s %s; make it a FUNCTION, and for its result: %s",
			r.Name, p.spelling, c.where(), c.cRemedy(&hpf.Arg{IsResult: true}, p))
	} else if r.Result == nil {
		return false, nil
	}
	declared, compiled, remedy, settled := c.cDifference(r.Result, &p)
	if remedy != "" {
		return true, mistake(r.Result.Pos, "the result of %s is %s here but %s %s; %s", r.Name, declared, compiled, c.where(), remedy)
	}
	return settled || r.Result.Type == hpf.Byte && p.class == integer && p.size == 1, nil
}

// checkBuffers refuses a string that is shorter than the array of char that the source declares.
func (s Source) checkBuffers(r *hpf.Routine) error {
	for _, arg := range r.Args {
		d := s.dummy(arg)
		if arg.Type != hpf.Character || arg.Intent == hpf.In || arg.Dims != nil || d == nil || len(d.Axes) != 1 {
			continue
		}
		if n, fixed := d.Axes[0].FixedExtent(); fixed && n > cmp.Or(arg.Length, 1024) {
			return mistake(arg.Pos, "%s is %s here but char[%d] %s; declare it CHARACTER(%d)", arg.Name, arg.Spelling(), n, s.where(), n)
		}
	}
	return nil
}
