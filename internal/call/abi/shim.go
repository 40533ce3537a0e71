package abi

import (
	"fmt"
	"slices"
	"strings"

	"github.com/trine-hpc/trine/internal/hpf"
	"github.com/trine-hpc/trine/internal/hpf/signature"
	"github.com/trine-hpc/trine/internal/native/build"
	"github.com/trine-hpc/trine/layout"
)

// needsShim reports whether only the compiler knows how to call r.
func needsShim(r *hpf.Routine) bool {
	if r.Language == hpf.C || r.Program {
		return false
	}
	return r.Each != nil || r.Module != "" && !r.BindC || r.Binding != "" || slices.ContainsFunc(r.Args, func(d *hpf.Arg) bool { return needsCompiler(r, d) }) ||
		r.Result != nil && needsCompiler(r, r.Result)
}

func needsCompiler(r *hpf.Routine, d *hpf.Arg) bool {
	switch {
	case d.Derived != nil && d.Derived.IsAddress():
		return d.IsDynamic()
	case d.IsDynamic() || d.Class || d.IsMade() || d.ByValue && (d.Derived != nil || d.IsComm):
		return true
	case r.BindC: // Trine writes C's descriptors itself, for numbers and for a string that is an input
		return InBlock(d) && (d.Descriptor || d.Type == hpf.Character && !d.OneCharacter)
	}
	return d.Descriptor
}

// fingerprint sums up what a caller of r depends on.
func fingerprint(r *hpf.Routine) string {
	parts := []string{fmt.Sprint(r.Language, r.BindC, r.Program), r.Name, r.External, r.Module, r.Binding}
	for _, d := range r.All() {
		parts = append(parts, d.Name, d.Spelling(), fmt.Sprint(d.NativeType(), d.Intent, len(d.Dims), d.Optional, d.ByValue, d.Descriptor, d.Contiguous, d.Allocatable, d.Pointer, d.Creates))
		if d.Derived != nil {
			parts = append(parts, d.Derived.Scope)
		}
		if d.Callback != nil {
			parts = append(parts, fingerprint(d.Callback))
		}
	}
	return build.Digest(append(parts, loopPrint(r)...))
}

// shimName starts every name in r's shim. It is a hash of the user's names, so it is
// none of them, and it is short enough to extend.
func shimName(r *hpf.Routine) string { return "shim_" + fingerprint(r)[:12] }

// shimWordings returns the sources of r's shim, of which one need compile.
func shimWordings(r *hpf.Routine, source signature.Source) (texts []string) {
	for _, w := range wordings {
		s := shim{Routine: r, source: source, prefix: shimName(r), wording: w}
		if text := s.write(); !slices.Contains(texts, text) {
			texts = append(texts, text)
		}
	}
	return texts
}

// lines are Fortran statements. In all of a shim's text, @ stands for its prefix.
type lines []string

func (l *lines) add(format string, args ...any) { *l = append(*l, fmt.Sprintf(format, args...)) }

// A shim is a BIND(C) procedure that passes its arguments on to a Fortran routine.
// Each argument adds to its parts.
type shim struct {
	*hpf.Routine
	wording
	source signature.Source
	prefix string

	dummies, lengths []string
	uses             lines
	declarations     lines // of the dummies, and of interfaces
	locals           lines
	release          lines // frees what the last call made
	before, after    lines
	actuals          []actual
	receiver         string // of a method
}

// An actual is what the shim passes on for an argument.
type actual struct {
	*hpf.Arg
	keyword, value string
	// present is a condition on which it is passed, for an argument that no null pointer can leave out.
	present string
}

// name keeps the start of the user's name, for the sake of the compiler's messages.
func (s *shim) name(role string, d *hpf.Arg) string {
	return fmt.Sprintf("%.30s_%s%d_@", d.Name, role, d.Index+1)
}

// byKeyword reports whether the routine's own interface is known to the compiler.
func (s *shim) byKeyword() bool { return hasInterface(s.Routine) }

func (s *shim) write() string {
	s.uses.add("use, intrinsic :: iso_c_binding, only: @_ptr => c_ptr, @_funptr => c_funptr, &\n  @_data => c_f_pointer, @_code => c_f_procpointer")
	if s.Language == hpf.C {
		return s.writeLoop("")
	}
	callee := s.External
	if s.byKeyword() || s.BindC {
		callee = fmt.Sprintf("r%.30s_@", s.External)
	}
	if d := s.Result; d != nil && callerSizes(s.Routine, d) {
		s.declarations.add("integer(8) :: @_length, @_extents(%d)", layout.MaxAxes)
		s.before.add("@_length = %s%%length\n@_extents = %[1]s%%extents", s.name("a", d))
	}
	if !s.byKeyword() {
		s.declarations.add("interface\n%send interface", s.externalInterface(callee))
	} else if s.Binding == "" {
		s.uses.add("use %s, only: %s => %s", s.Module, callee, s.External)
	}
	if s.Each != nil {
		return s.writeLoop(callee)
	}
	for _, d := range s.Args {
		s.declare(d)
	}
	if s.Binding != "" {
		callee = s.receiver + "%" + s.Binding
	}
	keyword, suffix, statement := "subroutine", "", "call %s"
	if d := s.Result; d != nil && InBlock(d) {
		statement = s.declareMadeResult(d)
	} else if d != nil {
		s.declarations.add("%s :: @_value", types[d.NativeType()].fortran)
		keyword, suffix, statement = "function", " result(@_value)", "@_value = %s"
	}
	text := slices.Concat(
		lines{fmt.Sprintf("%s @(%s) bind(c)%s", keyword, list(append(s.dummies, s.lengths...)), suffix)},
		s.uses, lines{"implicit none"}, s.sharedTypes(), s.declarations, s.locals,
		withIntrinsics(slices.Concat(s.releasing(), s.before)), s.call(statement, callee, s.actuals), withIntrinsics(s.after), lines{"end\n"})
	return strings.ReplaceAll(strings.Join(text, "\n"), "@", s.prefix)
}

// withIntrinsics keeps the user's names for a module or a routine from hiding the procedures that the shim calls.
func withIntrinsics(statements lines) lines {
	if statements == nil {
		return nil
	}
	return slices.Concat(lines{"block", "intrinsic :: allocated, associated, len, loc, present, shape, transfer"}, statements, lines{"end block"})
}

// call returns the statements that call the routine. The format has a place for the reference to it.
func (s *shim) call(format, callee string, actuals []actual) lines {
	if i := slices.IndexFunc(actuals, func(a actual) bool { return a.present != "" }); i >= 0 {
		with := slices.Clone(actuals)
		with[i].present = ""
		return slices.Concat(lines{"if (" + actuals[i].present + ") then"}, s.call(format, callee, with),
			lines{"else"}, s.call(format, callee, slices.Delete(slices.Clone(actuals), i, i+1)), lines{"end if"})
	}
	var texts []string
	for _, a := range actuals {
		// By keyword, so that a left-out OPTIONAL shifts nothing.
		texts = append(texts, a.keyword+"="+a.value)
	}
	return lines{fmt.Sprintf(format, callee+"("+list(texts)+")")}
}

// declare adds a dummy argument of the shim, and what is passed on for it. A null
// address makes a disassociated pointer, which counts as absent.
func (s *shim) declare(d *hpf.Arg) {
	a := actual{Arg: d, keyword: s.dummyName(s.Routine, d)}
	switch {
	case d.Type == hpf.Procedure:
		a.value = s.declareCallback(d)
	case InBlock(d):
		a.value, a.present = s.declareBlock(d)
	case d.Type == hpf.Character:
		a.value = s.declareText(d)
	case d.IsComm:
		a.value = s.declareAddressed(d, s.typeOf(d, false))
	case d.IsDynamic():
		a.value, a.present = s.declareDynamicNumber(d)
	default:
		a.value = s.declareNumbers(d)
	}
	if s.byKeyword() {
		if a.keyword = s.source.Keyword(d); s.source.TakesElement(d) {
			a.value = s.element(d, a.value)
		}
	}
	if s.dummies = append(s.dummies, s.name("a", d)); d == s.Passed {
		s.receiver = a.value
	} else {
		s.actuals = append(s.actuals, a)
	}
}

// declareAddressed takes a scalar's address.
func (s *shim) declareAddressed(d *hpf.Arg, typ string) string {
	dummy, pointer := s.name("a", d), s.name("p", d)
	s.declarations.add("type(@_ptr), value :: %s", dummy)
	s.locals.add("%s, pointer :: %s", typ, pointer)
	s.before.add("call @_data(%s, %s)", dummy, pointer)
	return pointer
}

func (s *shim) declareText(d *hpf.Arg) string {
	length := s.name("n", d)
	s.declarations.add("integer(8), value :: %s", length)
	s.lengths = append(s.lengths, length)
	return s.declareAddressed(d, "character(len="+length+")")
}

func (s *shim) declareNumbers(d *hpf.Arg) string {
	dummy, pointer := s.name("a", d), s.name("p", d)
	// Unless it knows that an array is dense, gfortran copies it for a dummy that must be.
	dense := d.Dims != nil && (!d.Descriptor || d.Contiguous)
	s.declarations.add("%s, target%s%s%s :: %s%s", types[d.NativeType()].fortran, when(d.Intent == hpf.In, ", intent(in)"),
		when(d.Optional, ", optional"), when(dense, ", contiguous"), dummy, assumedShape(d))
	if !d.Optional || d.Dims == nil {
		return dummy
	}
	// gfortran reads the descriptor of an absent array that is passed on.
	s.locals.add("%s, pointer%s :: %s%s", types[d.NativeType()].fortran, when(dense, ", contiguous"), pointer, assumedShape(d))
	s.before.add("nullify(%[2]s)\nif (present(%[1]s)) %[2]s => %[1]s", dummy, pointer)
	return pointer
}

// element returns a pointer to the one element of an array, which is disassociated if that is absent.
func (s *shim) element(d *hpf.Arg, array string) string {
	element := s.name("e", d)
	s.locals.add("%s, pointer :: %s", types[d.NativeType()].fortran, element)
	s.before.add("nullify(%s)\n%s%[1]s => %[3]s(1)", element, when(d.Optional, "if (associated("+array+")) "), array)
	return element
}

// typeOf returns d's type, without a string's length, and makes the shim use its module.
func (s *shim) typeOf(d *hpf.Arg, class bool) string { return declaredType(&s.uses, d, class) }

func declaredType(uses *lines, d *hpf.Arg, class bool) string {
	module, name := "mpi_f08", "MPI_Comm"
	if d.Derived != nil {
		module, name = d.Derived.Scope, d.Derived.Name
	} else if !d.IsComm {
		return types[d.NativeType()].fortran
	}
	local := fmt.Sprintf("%.30s_%.6s_@", name, build.Digest([]string{module, name}))
	if use := fmt.Sprintf("use %s, only: %s => %s", module, local, name); !slices.Contains(*uses, use) {
		*uses = append(*uses, use)
	}
	if class {
		return "class(" + local + ")"
	}
	return "type(" + local + ")"
}

// dummyName returns d's name in the interface body of an external routine. The extents of a result need the user's names.
func (s *shim) dummyName(r *hpf.Routine, d *hpf.Arg) string {
	if r.Result != nil && r.Result.Dims != nil {
		return d.Name
	}
	return s.name("d", d)
}

// externalInterface returns the interface body of a routine that no module presents.
func (s *shim) externalInterface(name string) string {
	var uses, declarations lines
	var dummies []string
	for _, d := range s.Args {
		dummies = append(dummies, s.dummyName(s.Routine, d))
	}
	// A bound can only use what is already declared.
	for _, d := range slices.SortedStableFunc(slices.Values(s.All()), func(a, b *hpf.Arg) int { return min(len(a.Dims), 1) - min(len(b.Dims), 1) }) {
		dummy := name
		if !d.IsResult {
			dummy = dummies[d.Index]
		}
		if d.Type == hpf.Procedure {
			declarations = append(declarations, s.externalCallback(d, dummy)...)
			continue
		}
		typ, shape := declaredType(&uses, d, d.Class), externalShape(d)
		if callerSizes(s.Routine, d) {
			declarations, shape = slices.Insert(declarations, 0, "import :: @_length, @_extents"), resultShape(d)
		}
		switch {
		case d.Type != hpf.Character:
		case callerSizes(s.Routine, d):
			typ = "character(len=@_length)"
		case d.Length > 0 && (d.IsMade() || d.IsDynamic() || s.BindC && d.OneCharacter):
			typ = fmt.Sprintf("character(len=%d)", d.Length)
		case d.IsDynamic():
			typ = "character(len=:)"
		case d.IsResult:
			typ = fmt.Sprintf("character(len=%d)", len(blanks))
		}
		declarations.add("%s%s%s%s%s%s%s :: %s%s", typ, when(d.ByValue, ", value"), when(d.Optional, ", optional"),
			when(d.Contiguous, ", contiguous"), when(d.Allocatable, ", allocatable"), when(d.Pointer, ", pointer"),
			when(d.Intent == hpf.In && s.Result != nil && s.Result.Dims != nil, ", intent(in)"), dummy, shape)
	}
	first := fmt.Sprintf("%s %s(%s)%s", s.Keyword(), name, list(dummies), when(s.BindC, " bind(c, name='"+s.External+"')"))
	return strings.Join(slices.Concat(lines{first}, uses, declarations, lines{"end " + s.Keyword() + "\n"}), "\n")
}

func externalShape(d *hpf.Arg) string {
	switch {
	case d.Dims == nil || d.Descriptor || d.IsDynamic():
		return assumedShape(d)
	case d.IsResult:
		return explicitShape(d, false)
	}
	return "(*)"
}

// resultShape returns the extents that Go has found in the source, or else those of the interface.
func resultShape(d *hpf.Arg) string {
	var axes []string
	for k, dim := range d.Dims {
		lower := "1"
		if dim.Lower != nil {
			lower = hpf.Fortran90(dim.Lower)
		}
		axes = append(axes, fmt.Sprintf("merge(@_extents(%d), 1_8 + (%s) - (%s), @_extents(%[1]d) >= 0)", k+1, hpf.Fortran90(dim.Upper), lower))
	}
	return when(axes != nil, "("+list(axes)+")")
}

// explicitShape returns d's bounds as the interface has them, or with the last as "*".
func explicitShape(d *hpf.Arg, assumedSize bool) string {
	var axes []string
	for k, dim := range d.Dims {
		axis := "*"
		if dim.Upper != nil && (!assumedSize || k < len(d.Dims)-1) {
			axis = hpf.Fortran90(dim.Upper)
		}
		if dim.Lower != nil {
			axis = hpf.Fortran90(dim.Lower) + ":" + axis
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
