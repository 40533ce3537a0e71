package abi

import (
	"fmt"
	"slices"
	"strings"

	"github.com/trine-hpc/trine/internal/hpf"
	"github.com/trine-hpc/trine/internal/hpf/signature"
	"github.com/trine-hpc/trine/internal/native/build"
)

// needsShim reports whether only the compiler knows how to call r.
func needsShim(r *hpf.Routine) bool {
	if r.Language == hpf.C || r.BindC {
		return false
	}
	return r.Module != "" || slices.ContainsFunc(r.Args, func(d *hpf.Arg) bool { return d.Descriptor })
}

// fingerprint sums up what a caller of r depends on.
func fingerprint(r *hpf.Routine) string {
	parts := []string{fmt.Sprint(r.Language, r.BindC), r.Name, r.External, r.Module}
	for _, d := range r.All() {
		parts = append(parts, d.Name, fmt.Sprint(d.Type, d.Intent, len(d.Dims), d.Optional, d.ByValue, d.Descriptor, d.Contiguous, d.OneCharacter))
		if d.Callback != nil {
			parts = append(parts, fingerprint(d.Callback))
		}
	}
	return build.Digest(parts)
}

// shimName starts every name in r's shim. It is a hash of the user's names, so it is
// none of them, and it is short enough to extend.
func shimName(r *hpf.Routine) string { return "shim_" + fingerprint(r)[:12] }

// shimFile appears in the compiler's messages.
func shimFile(r *hpf.Routine) string { return "call_of_" + r.Name + "." + shimName(r) + ".f90" }

// A wording is one way to declare callbacks. The compiler demands the way that the
// routine itself uses, though all are called alike.
type wording struct{ noIntents, assumedSize bool }

// shimWordings returns the sources of r's shim, of which one need compile.
func shimWordings(r *hpf.Routine, source signature.Source) (texts [][]byte) {
	for _, w := range []wording{{}, {true, false}, {false, true}, {true, true}} {
		s := shim{Routine: r, source: source, prefix: shimName(r), wording: w}
		if text := s.write(); !slices.ContainsFunc(texts, func(t []byte) bool { return string(t) == text }) {
			texts = append(texts, []byte(text))
		}
	}
	return texts
}

// A shim is a BIND(C) procedure that passes its arguments on to a Fortran routine.
type shim struct {
	*hpf.Routine
	wording
	source signature.Source
	prefix string

	text                      strings.Builder
	dummies, lengths, actuals []string
	pointers, conversions     []string
}

func (s *shim) line(format string, args ...any) { fmt.Fprintf(&s.text, format+"\n", args...) }

// name keeps the start of the user's name, for the sake of the compiler's messages.
func (s *shim) name(role string, d *hpf.Arg) string {
	return fmt.Sprintf("%.30s_%s%d_%s", d.Name, role, d.Index+1, s.prefix)
}

func (s *shim) write() string {
	p, callee := s.prefix, s.External
	if s.Module != "" {
		callee = fmt.Sprintf("%.30s_%s", s.External, p)
	}
	s.line("use, intrinsic :: iso_c_binding, only: %[1]s_ptr => c_ptr, %[1]s_funptr => c_funptr, &", p)
	s.line("  %[1]s_data => c_f_pointer, %[1]s_code => c_f_procpointer", p)
	if s.Module != "" {
		s.line("use %s, only: %s => %s", s.Module, callee, s.External)
	}
	s.line("implicit none")
	if s.Module == "" {
		s.line("interface")
		s.body(s.Routine, callee, false)
		s.line("end interface")
	}
	for _, d := range s.Args {
		s.declare(d)
	}
	call, suffix := "call", ""
	if s.Result != nil {
		s.line("%s :: %s_value", types[s.Result.Type].fortran, p)
		call, suffix = p+"_value =", " result("+p+"_value)"
	}
	for _, statement := range slices.Concat(s.pointers, s.conversions) {
		s.line("%s", statement)
	}
	s.line("%s %s(%s)", call, callee, list(s.actuals))
	s.line("end")
	return fmt.Sprintf("%s %s(%s) bind(c)%s\n%s", s.Keyword(), p, list(append(s.dummies, s.lengths...)), suffix, &s.text)
}

// declare adds a dummy argument of the shim, and what is passed on for it. A null
// address makes a disassociated pointer, which counts as absent.
func (s *shim) declare(d *hpf.Arg) {
	dummy, actual := s.name("a", d), s.name("p", d)
	switch d.Type {
	case hpf.Procedure:
		s.line("type(%s_funptr), value :: %s", s.prefix, dummy)
		s.line("abstract interface")
		s.body(d.Callback, s.name("i", d), true)
		s.line("end interface")
		s.pointers = append(s.pointers, fmt.Sprintf("procedure(%s), pointer :: %s", s.name("i", d), actual))
		s.conversions = append(s.conversions, fmt.Sprintf("call %s_code(%s, %s)", s.prefix, dummy, actual))
	case hpf.Character:
		length := s.name("n", d)
		s.line("type(%s_ptr), value :: %s", s.prefix, dummy)
		s.line("integer(8), value :: %s", length)
		s.lengths = append(s.lengths, length)
		s.pointers = append(s.pointers, fmt.Sprintf("character(len=%s), pointer :: %s", length, actual))
		s.conversions = append(s.conversions, fmt.Sprintf("call %s_data(%s, %s)", s.prefix, dummy, actual))
	default:
		// Unless it knows that an array is dense, gfortran copies it for a dummy that must be.
		dense := d.Dims != nil && (!d.Descriptor || d.Contiguous)
		s.line("%s, target%s%s%s :: %s%s", types[d.Type].fortran, when(d.Intent == hpf.In, ", intent(in)"),
			when(d.Optional, ", optional"), when(dense, ", contiguous"), dummy, assumedShape(d))
		if !d.Optional || d.Dims == nil {
			actual = dummy
			break
		}
		// gfortran reads the descriptor of an absent array that is passed on.
		s.pointers = append(s.pointers, fmt.Sprintf("%s, pointer%s :: %s%s", types[d.Type].fortran, when(dense, ", contiguous"), actual, assumedShape(d)))
		s.conversions = append(s.conversions, "block", "intrinsic :: present", "nullify("+actual+")",
			fmt.Sprintf("if (present(%[1]s)) %[2]s => %[1]s", dummy, actual), "end block")
	}
	if s.Module != "" {
		if s.source.TakesElement(d) {
			actual = s.element(d, actual)
		}
		// By keyword, so that a left-out OPTIONAL shifts nothing.
		actual = s.source.Keyword(d) + "=" + actual
	}
	s.dummies, s.actuals = append(s.dummies, dummy), append(s.actuals, actual)
}

// element returns a pointer to the one element of an array, which is disassociated if that is absent.
func (s *shim) element(d *hpf.Arg, array string) string {
	element := s.name("e", d)
	s.pointers = append(s.pointers, fmt.Sprintf("%s, pointer :: %s", types[d.Type].fortran, element))
	s.conversions = append(s.conversions, "block", "intrinsic :: associated", "nullify("+element+")",
		fmt.Sprintf("%s%s => %s(1)", when(d.Optional, "if (associated("+array+")) "), element, array), "end block")
	return element
}

// body writes an interface body. A callback's is PURE where it can be, because that
// suits a dummy procedure whether or not it is.
func (s *shim) body(r *hpf.Routine, name string, isCallback bool) {
	var dummies []string
	for _, d := range r.Args {
		if isCallback {
			dummies = append(dummies, d.Name) // its bounds use them
		} else {
			dummies = append(dummies, s.name("d", d))
		}
	}
	intended := isCallback && !s.noIntents
	pure := intended && (r.Result == nil || !slices.ContainsFunc(r.Args, func(d *hpf.Arg) bool { return d.Intent != hpf.In }))
	s.line("%s%s %s(%s)%s", when(pure, "pure "), r.Keyword(), name, list(dummies), when(r.BindC, " bind(c)"))
	if r.Result != nil {
		s.line("%s :: %s", types[r.Result.Type].fortran, name)
	}
	// A bound can only use what is already declared.
	scalarsFirst := slices.SortedStableFunc(slices.Values(r.Args), func(a, b *hpf.Arg) int { return min(len(a.Dims), 1) - min(len(b.Dims), 1) })
	for _, d := range scalarsFirst {
		i := d.Index
		if d.Type == hpf.Procedure {
			s.line("external :: %s", dummies[i])
			if result := d.Callback.Result; result != nil {
				s.line("%s :: %s", types[result.Type].fortran, dummies[i])
			}
			s.text.WriteString(when(d.Optional, "optional :: "+dummies[i]+"\n"))
			continue
		}
		s.line("%s%s%s%s%s :: %s%s", types[d.Type].fortran, when(intended, ", intent("+d.Intent.String()+")"), when(d.ByValue, ", value"),
			when(d.Optional, ", optional"), when(d.Descriptor && d.Contiguous, ", contiguous"), dummies[i], s.shape(d, isCallback))
	}
	s.line("end %s", r.Keyword())
}

func (s *shim) shape(d *hpf.Arg, isCallback bool) string {
	if d.Dims == nil || d.Descriptor {
		return assumedShape(d)
	}
	if !isCallback {
		return "(*)"
	}
	var axes []string
	for k, dim := range d.Dims {
		axis := "*"
		if dim.Upper != nil && (!s.assumedSize || k < len(d.Dims)-1) {
			axis = dim.Upper.String()
		}
		if dim.Lower != nil {
			axis = dim.Lower.String() + ":" + axis
		}
		axes = append(axes, axis)
	}
	return "(" + strings.Join(axes, ",") + ")"
}

func assumedShape(d *hpf.Arg) string {
	if d.Dims == nil {
		return ""
	}
	return "(" + strings.Repeat(":,", len(d.Dims)-1) + ":)"
}

func list(names []string) string { return strings.Join(names, ", &\n  ") }

func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}
