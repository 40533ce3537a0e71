package abi

import (
	"fmt"
	"slices"
	"strings"

	"github.com/trine-hpc/trine/internal/hpf"
	"github.com/trine-hpc/trine/internal/hpf/signature"
)

// A wording is one way to declare callbacks. The compiler demands the way that the
// routine itself uses, though all are called alike.
type wording struct{ noIntents, assumedSize bool }

var wordings = []wording{{}, {true, false}, {false, true}, {true, true}}

// declareCallback takes the address of code, and returns a procedure pointer to it.
func (s *shim) declareCallback(d *hpf.Arg) string {
	dummy, pointer, typ := s.name("a", d), s.name("p", d), s.name("i", d)
	s.declarations.add("type(@_funptr), value :: %s", dummy)
	if body := callbackInterface(d, typ, s.source, s.wording); body != "" {
		s.declarations.add("abstract interface\n%send interface", body)
	} else {
		typ = implicitResult(d, s.source)
	}
	s.locals.add("procedure(%s), pointer :: %s", typ, pointer)
	known := s.source.Interface(d)
	if known != nil && known.Result != nil && known.Result.Rank != 0 || d.Callback != nil && d.Callback.Result != nil && d.Callback.Result.Dims != nil {
		// C_F_PROCPOINTER crashes gfortran if the function returns an array.
		holder, held := s.name("t", d), s.name("h", d)
		s.locals.add("type %s\nprocedure(%s), pointer, nopass :: code\nend type\ntype(%[1]s) :: %[3]s", holder, typ, held)
		s.before.add("%s = transfer(%s, %[1]s)\n%[3]s => %[1]s%%code", held, dummy, pointer)
	} else {
		s.before.add("call @_code(%s, %s)", dummy, pointer)
	}
	return pointer
}

// externalCallback declares a dummy procedure in the interface body of an external routine.
func (s *shim) externalCallback(d *hpf.Arg, dummy string) lines {
	if body := callbackInterface(d, dummy, s.source, s.wording); body != "" {
		return lines{"interface\n" + body + "end interface" + when(d.Optional, "\noptional :: "+dummy) + when(d.Pointer, "\npointer :: "+dummy)}
	}
	return lines{fmt.Sprintf("procedure(%s)%s%s :: %s", implicitResult(d, s.source), when(d.Optional, ", optional"), when(d.Pointer, ", pointer"), dummy)}
}

// callbackInterface returns the interface body of a procedure argument, or "" if nothing shows it. It is
// PURE where it can be, because that suits a dummy procedure whether or not it is.
func callbackInterface(d *hpf.Arg, name string, source signature.Source, w wording) (body string) {
	switch known := source.Interface(d); {
	case known != nil && (!w.assumedSize || d.Callback == nil):
		body = when(!w.noIntents, "pure ") + hpf.InterfaceBody(name, known)
	case d.Callback != nil:
		r := d.Callback
		changes := r.Result != nil && slices.ContainsFunc(r.Args, func(d *hpf.Arg) bool { return d.Intent != hpf.In })
		body = when(!w.noIntents && !changes, "pure ") + callbackHeading(r, name, w) + "\nend " + r.Keyword() + "\n"
	}
	return body
}

// implicitResult returns the type of a function that has no interface, or "".
func implicitResult(d *hpf.Arg, source signature.Source) string {
	if n, ok := d.Supply.(*hpf.NativeProcedure); ok && n.Result != 0 {
		return types[n.Result].fortran
	}
	return source.ResultOf(d)
}

// dummyName returns a name for a callback's argument that hides no other.
func dummyName(d *hpf.Arg) string { return fmt.Sprint("arg", d.Index+1) }

func callbackType(uses *lines, d *hpf.Arg) string {
	switch {
	case d.Type == hpf.Character && d.Length > 0:
		return fmt.Sprintf("character(%d)", d.Length)
	case d.Type == hpf.Character && d.IsDynamic():
		return "character(:)"
	}
	return declaredType(uses, d, d.Class)
}

// callbackHeading returns a callback's first statement and declarations.
func callbackHeading(r *hpf.Routine, name string, w wording) string {
	var dummies, uses, scalars, arrays lines
	for _, d := range r.All() {
		if !d.IsResult {
			dummies = append(dummies, dummyName(d))
		}
		line := callbackType(&uses, d) + when(!w.noIntents && !d.IsResult, ", intent("+d.Intent.String()+")") + when(d.ByValue, ", value") +
			when(d.Optional, ", optional") + when(d.Contiguous, ", contiguous") + when(d.Allocatable, ", allocatable") +
			when(d.Pointer, ", pointer") + " :: " + dummyName(d)
		if d.Dims == nil {
			scalars = append(scalars, line)
		} else { // a bound can only use what is already declared
			arrays = append(arrays, line+callbackShape(d, w))
		}
	}
	first := fmt.Sprintf("%s %s(%s)", r.Keyword(), name, list(dummies))
	if r.Result != nil {
		first += " result(" + dummyName(r.Result) + ")"
	}
	return strings.Join(slices.Concat(lines{first + when(r.BindC, " bind(c)")}, uses, scalars, arrays), "\n")
}

func callbackShape(d *hpf.Arg, w wording) string {
	if d.Descriptor || d.IsDynamic() {
		return assumedShape(d)
	}
	imports := false
	speller := hpf.Speller{
		Scalar:   dummyName,
		Imported: func(int) string { imports = true; return "1" },
		Size: func(a *hpf.Arg, axis int) string {
			return "size(" + dummyName(a) + when(axis != hpf.AllAxes, fmt.Sprint(", ", axis+1)) + ")"
		},
		Call: func(name string, operands []string) string {
			if name == "**" {
				return strings.Join(operands, name)
			}
			return name + "(" + strings.Join(operands, ", ") + ")"
		},
	}
	var axes []string
	for k, dim := range d.Dims {
		axis := "*"
		if dim.Upper != nil && (!w.assumedSize || k < len(d.Dims)-1 || d.IsResult) {
			axis = speller.Expression(dim.Upper)
		}
		if dim.Lower != nil {
			axis = speller.Expression(dim.Lower) + ":" + axis
		}
		axes = append(axes, axis)
	}
	if imports { // which the routine's own interface cannot have
		return "(*)"
	}
	return "(" + strings.Join(axes, ", ") + ")"
}
