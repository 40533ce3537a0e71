package abi

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/trine-hpc/trine/internal/hpf"
	"github.com/trine-hpc/trine/layout"
)

// A loop is the shim of a routine with EACH, which makes all of a rank's calls. Whatever the routine's
// language, it is Fortran, so that the compiler can inline an ELEMENTAL routine into it.
type loop struct {
	*shim
	depth       int
	setUp       lines
	open, close lines // surround each call
	failures    []failure
	carries     bool // one call leaves something in memory that the next uses
}

// A failure is a way in which a call can go wrong, through an argument.
type failure struct {
	*hpf.Arg
	condition, value string
}

// writeLoop is the rest of write, for a routine with EACH.
func (s *shim) writeLoop(callee string) string {
	l := &loop{shim: s, depth: loopDepth(s.Routine)}
	for _, d := range s.Args {
		l.declare(d)
	}
	statement := "call %s"
	if s.Result != nil {
		statement = l.declareResult(s.Result)
	}
	if s.Binding != "" {
		callee = s.receiver + "%" + s.Binding
	}
	s.dummies = append(s.dummies, "@_loop")
	if s.Language == hpf.C {
		callee = l.declareCallee()
	}
	// The first fields are those of a descriptor, which Trine writes itself.
	view := fmt.Sprintf("type, bind(c) :: @_view\ntype(@_ptr) :: base\ninteger(8) :: size, code, axes(3, %d)\nend type", layout.MaxAxes)
	s.locals.add("integer(8) :: @_loop(%d)", len(Loop{}.Counts)+loopCounts-1)
	var nest lines
	for k := l.depth; k > 0; k-- {
		s.locals.add("integer(8) :: @_i%d, @_n%[1]d", k)
		l.setUp.add("@_n%d = @_loop(%d)", k, loopCounts+k-1)
		if k == 1 && s.Each.Indices == nil && !l.carries && l.failures == nil {
			nest.add("!GCC$ ivdep") // a call has checked that no output overlaps another argument
		}
		nest.add("do @_i%d = 0, @_n%[1]d - 1", k)
	}
	noted, restored := l.noteFailure()
	arguments := shim{Routine: &hpf.Routine{Args: s.Args}, release: s.release} // a result is never kept
	text := slices.Concat(
		lines{fmt.Sprintf("recursive subroutine @(%s) bind(c)", list(append(s.dummies, s.lengths...))), "use, intrinsic :: iso_c_binding, only: @_loc => c_loc"},
		s.uses, lines{"implicit none", view}, s.sharedTypes(), s.declarations, s.locals,
		withIntrinsics(slices.Concat(arguments.releasing(), s.before, l.setUp)),
		nest, withIntrinsics(l.open), s.call(statement, callee, s.actuals), withIntrinsics(slices.Concat(l.close, noted)), slices.Repeat(lines{"end do"}, l.depth),
		withIntrinsics(slices.Concat(restored, s.after)), lines{"end\n"})
	return strings.ReplaceAll(strings.Join(text, "\n"), "@", s.prefix)
}

func (l *loop) declare(d *hpf.Arg) {
	if !isPiece(d) {
		l.declareShared(d)
		return
	}
	a := actual{Arg: d, keyword: l.dummyName(l.Routine, d), value: l.declarePiece(d)}
	if l.byKeyword() {
		a.keyword = l.source.Keyword(d)
	}
	if d.Optional && d.ByValue {
		a.present = l.name("g", d)
	}
	if l.actuals = append(l.actuals, a); d.Status != nil {
		l.checkStatus(d, a.value)
	}
}

// declareShared passes the same to every call, or the same afresh if the routine may write it.
func (l *loop) declareShared(d *hpf.Arg) {
	l.carries = l.carries || d.Intent != hpf.In
	if l.Language == hpf.C {
		l.passToC(d)
		return
	}
	if d == l.Passed { // the shim knows a method's object by its identity
		l.shim.declare(d)
		return
	}
	l.shim.declare(l.Each.Called.All()[d.Index])
	if !isRenewed(d) {
		return
	}
	a, buffer, pointer := &l.actuals[len(l.actuals)-1], l.name("w", d), l.name("x", d)
	l.locals.add("%s, allocatable, target :: %s%s", l.elementType(d, ":"), buffer, assumedShape(d))
	l.locals.add("%s, pointer%s :: %s%s", l.elementType(d, ":"), when(d.Dims != nil, ", contiguous"), pointer, assumedShape(d))
	allocation := buffer + ", source=" + a.value
	if d.Type == hpf.Character && d.Dims == nil { // with room to write
		allocation = fmt.Sprintf("character(len=len(%s) + %d) :: %s", a.value, len(blanks), buffer)
		if d.Length > 0 {
			allocation = fmt.Sprintf("character(len=%d) :: %s", d.Length, buffer)
		}
	}
	l.setUp.add("nullify(%s)\nif (associated(%s)) then\nallocate(%s)\n%[1]s => %[4]s\nend if", pointer, a.value, allocation, buffer)
	l.open.add("if (associated(%s)) %[1]s = %s", pointer, a.value)
	a.value = pointer
}

// declarePiece returns this call's piece of an array that comes in a view. That has the routine's own axes, and then
// those of the indices that it depends on.
func (l *loop) declarePiece(d *hpf.Arg) (value string) {
	dummy, view, flat, given := l.name("a", d), l.name("v", d), l.name("f", d), l.name("g", d)
	typ, strides := types[d.Type].fortran, l.name("s", d)
	l.dummies = append(l.dummies, dummy)
	l.declarations.add("type(@_ptr), value :: %s", dummy)
	l.locals.add("type(@_view), pointer :: %s\n%s, pointer, contiguous :: %s(:)\nlogical :: %s", view, typ, flat, given)
	l.setUp.add("call @_data(%s, %s)\n%s = associated(%[2]s)", dummy, view, given)
	var found lines
	found.add("call @_data(%s%%base, %s, [1])", view, flat)
	for k := 1; k <= len(d.Dims)+len(Indices(l.Routine, d)); k++ {
		l.locals.add("integer(8) :: %s_%d", strides, k)
		l.setUp.add("%s_%d = 0", strides, k)
		found.add("if (%s%%axes(2, %d) > 1) %s_%[2]d = %[1]s%%axes(3, %[2]d)/%[4]d", view, k, strides, types[d.Type].size)
	}
	offset := "1"
	for k, index := range Indices(l.Routine, d) {
		offset += fmt.Sprintf(" + @_i%d*%s_%d", index+1, strides, len(d.Dims)+k+1)
	}
	var more lines
	if d.Dims == nil {
		value, more = l.scalarPiece(d, flat+"("+offset+")")
	} else {
		value, more = l.arrayPiece(d, offset)
	}
	l.setUp = slices.Concat(l.setUp, provided(d, given, slices.Concat(found, more)))
	return value
}

// provided returns statements that run only if d is present.
func provided(d *hpf.Arg, given string, statements lines) lines {
	if !d.Optional {
		return statements
	}
	return slices.Concat(lines{"if (" + given + ") then"}, statements, lines{"end if"})
}

// scalarPiece also returns what precedes the loop, if d is present.
func (l *loop) scalarPiece(d *hpf.Arg, element string) (value string, setUp lines) {
	var open, close lines
	value = element
	if d.Each == nil {
		value = l.name("w", d)
		l.locals.add("%s%s :: %s", types[d.Type].fortran, when(d.Optional, ", target"), value)
		if d.Reduce == "" {
			open.add("%s = %s", value, element)
		} else {
			setUp, close = l.reduce(d, element, value)
		}
	}
	if d.Optional {
		pointer := l.name("p", d)
		l.locals.add("%s, pointer :: %s", types[d.Type].fortran, pointer)
		l.setUp.add("nullify(%s)", pointer)
		open.add("%s => %s", pointer, value)
		value = pointer
	}
	l.surround(d, open, close)
	return value, setUp
}

func (l *loop) surround(d *hpf.Arg, open, close lines) {
	l.open = append(l.open, provided(d, l.name("g", d), open)...)
	l.close = append(l.close, provided(d, l.name("g", d), close)...)
}

// A buffer holds the pieces of several calls in a row, which share cache lines where a piece has gaps. It has at most
// tileCalls of them, if they are no larger than tileElements.
const tileCalls, tileElements = 8, 1 << 14

// arrayPiece points at the piece where that is dense, and otherwise copies it to a buffer and back.
func (l *loop) arrayPiece(d *hpf.Arg, offset string) (value string, setUp lines) {
	view, flat, strides := l.name("v", d), l.name("f", d), l.name("s", d)
	pointer, buffer, extents, copied := l.name("p", d), l.name("w", d), l.name("e", d), l.name("c", d)
	size, tile, place, count := extents+"_n", extents+"_t", extents+"_p", extents+"_c"
	l.locals.add("%s, pointer, contiguous :: %s%s", types[d.NativeType()].fortran, pointer, assumedShape(d))
	l.locals.add("%s, allocatable, target :: %s(:)", types[d.Type].fortran, buffer)
	l.locals.add("integer(8) :: %s(%d), %[1]s_j, %[1]s_k, %[3]s, %s, %s, %s\nlogical :: %s", extents, len(d.Dims), size, tile, place, count, copied)
	l.setUp.add("nullify(%s)", pointer)
	setUp.add("%s = 1\n%s = 1\n%s = %s", size, tile, copied, fortranBool(d.Each == nil))
	var nest lines
	element := offset
	for k := range d.Dims {
		axis := inMemory(d, k) + 1
		l.locals.add("integer(8) :: %s_%d", extents, axis)
		setUp.add("%s(%d) = %s%%axes(2, %d)", extents, k+1, view, axis)
		setUp.add("if (%s(%d) /= 1 .and. %s_%d /= %s) %s = .true.\n%[5]s = %[5]s*%[1]s(%[2]d)", extents, k+1, strides, axis, size, copied)
		nest = slices.Insert(nest, 0, fmt.Sprintf("do %s_%d = 0, %s%%axes(2, %[2]d) - 1", extents, axis, view))
		element += fmt.Sprintf(" + %s_%d*%s_%[2]d", extents, axis, strides)
	}
	if d.IsPairs() {
		setUp.add("%s(1) = 2*%[1]s(1)", extents)
	}
	slot := extents + "_k"
	nest.add("%s = %[1]s + 1", slot)
	loops := len(d.Dims)
	if d.Each != nil && d.Each.Uses(0) {
		setUp.add("if (%s <= %d) %s = %d", size, tileElements, tile, tileCalls)
		nest.add("do %s_j = 0, %s - 1", extents, count)
		slot += fmt.Sprintf(" + %s_j*%s", extents, size)
		element += fmt.Sprintf(" + (%s_j - %s)*%s_%d", extents, place, strides, len(d.Dims)+1)
		loops++
	}
	setUp.add("if (%s == 0) %s = .true.\nif (%[2]s) allocate(%[3]s(%[1]s*%[4]s + 1))", size, copied, buffer, tile)
	copying := func(condition, format string) lines {
		return slices.Concat(lines{"if (" + condition + ") then", extents + "_k = 0"}, nest,
			lines{fmt.Sprintf(format, buffer+"("+slot+")", flat+"("+element+")")}, slices.Repeat(lines{"end do"}, loops), lines{"end if"})
	}
	var open, close lines
	open.add("if (%s) then\nblock\nintrinsic :: iand, min\n%s = iand(@_i1, %s - 1)\n%s = min(%[3]s, @_n1 - @_i1 + %[2]s)\nend block", copied, place, tile, count)
	// An output is copied in too, since the routine may leave some of it as it was.
	open = append(open, copying(place+" == 0", "%s = %s")...)
	open.add("call @_data(@_loc(%s(1 + %s*%s)), %s, %s)", buffer, place, size, pointer, extents)
	open.add("else\ncall @_data(@_loc(%s(%s)), %s, %s)\nend if", flat, offset, pointer, extents)
	if d.Each != nil && d.Intent != hpf.In {
		close = slices.Concat(lines{"if (" + copied + ") then"}, copying(place+" == "+count+" - 1", "%[2]s = %[1]s"), lines{"end if"})
	}
	if value = pointer; l.byKeyword() && !d.IsResult && l.source.TakesElement(d) {
		value = l.name("x", d)
		l.locals.add("%s, pointer :: %s", types[d.Type].fortran, value)
		l.setUp.add("nullify(%s)", value)
		open.add("%s => %s(1)", value, pointer)
	}
	l.surround(d, open, close)
	return value, setUp
}

func fortranBool(b bool) string { return fmt.Sprintf(".%t.", b) }

// declareResult returns the form of the statement that calls a function.
func (l *loop) declareResult(d *hpf.Arg) string {
	mark := len(l.close)
	value := l.declarePiece(d)
	if d.Status != nil {
		l.checkStatus(d, value)
	}
	if d.Dims == nil {
		return value + " = %s"
	}
	made, unlike := l.name("k", d), l.name("u", d)
	l.locals.add("%s, allocatable :: %s%s\nlogical :: %s", types[d.Type].fortran, made, assumedShape(d), unlike)
	l.close = slices.Insert(l.close, mark, fmt.Sprintf("block\nintrinsic :: any\n%s = any(shape(%s) /= shape(%s))\nend block\nif (.not. %[1]s) %[3]s = %[2]s", unlike, made, value))
	l.failures = append(l.failures, failure{d, unlike, "size(" + made + ", kind=8)"})
	return made + " = %s"
}

// reduce returns the statements that start a total, and that add one call's value to it.
func (l *loop) reduce(d *hpf.Arg, total, value string) (start, add lines) {
	l.carries = true
	limit := fmt.Sprintf("transfer(%d_8, 1.0_8)", math.Float64bits(math.Inf(1)))
	switch d.Type {
	case hpf.Int32:
		limit = fmt.Sprint(math.MaxInt32, "_4")
	case hpf.Int64:
		limit = fmt.Sprint(math.MaxInt64, "_8")
	}
	isInteger := d.Type == hpf.Int32 || d.Type == hpf.Int64
	switch d.Reduce {
	case "AND", "OR":
		start.add("%s = %s", total, fortranBool(d.Reduce == "AND"))
		add.add("%s = %[1]s .%s. %s", total, d.Reduce, value)
	case "MIN":
		start.add("%s = %s", total, limit)
		add.add("if (%s < %s .or. %[1]s /= %[1]s) %[2]s = %[1]s", value, total)
	case "MAX":
		start.add("%s = -%s%s", total, limit, when(isInteger, "\n"+total+" = "+total+" - 1"))
		add.add("if (%s > %s .or. %[1]s /= %[1]s) %[2]s = %[1]s", value, total)
	default:
		start.add("%s = 0", total)
		if d.Type == hpf.Int32 {
			sum := fmt.Sprintf("0_8 + %s + %s", total, value)
			add.add("if (%s < -%s .or. %[1]s > %[2]s) @_loop(%[3]d) = %[4]d", sum, limit, loopOverflow, d.Index)
		}
		add.add("%s = %[1]s + %s", total, value)
	}
	return start, add
}

func (l *loop) checkStatus(d *hpf.Arg, value string) {
	c, tests := d.Status, []string{".true."}
	if c.Low != math.MinInt {
		tests = append(tests, fmt.Sprintf("%s >= %d_8", value, c.Low))
	}
	if c.High != math.MaxInt {
		tests = append(tests, fmt.Sprintf("%s <= %d_8", value, c.High))
	}
	failed := l.name("u", d)
	l.locals.add("logical :: %s", failed)
	l.close.add("%s = .false.", failed)
	l.surround(d, nil, lines{fmt.Sprintf("%s = %s(%s)", failed, when(!c.Inside, ".not. "), strings.Join(tests, " .and. "))})
	l.failures = append(l.failures, failure{d, failed, value})
}

// noteFailure returns the statements that record the first failure, and those that bring back its message after the loop.
func (l *loop) noteFailure() (noted, restored lines) {
	position := "0"
	for k := l.depth; k > 0; k-- {
		position = fmt.Sprintf("@_i%d + @_n%[1]d*(%s)", k, position)
	}
	for _, f := range l.failures {
		noted.add("if (%s .and. @_loop(%d) < 0) then\n@_loop(%[2]d) = %[3]s", f.condition, loopFailed, position)
		noted.add("@_loop(%d) = %d\nblock\nintrinsic :: size\n@_loop(%d) = %s\nend block", loopArgument, f.Index, loopValue, f.value)
		if f.Status != nil && f.Status.Message != nil {
			keep, restore := l.keepMessage(f.Status.Message)
			noted, restored = append(noted, keep), append(restored, restore)
		}
		noted.add("end if")
	}
	return noted, restored
}

// keepMessage makes each call start with a blank message, and returns the statements that keep one and put it back.
func (l *loop) keepMessage(d *hpf.Arg) (keep, restore string) {
	text, kept := l.actuals[slices.IndexFunc(l.actuals, func(a actual) bool { return a.Index == d.Index })].value, l.name("m", d)
	if l.Language == hpf.C { // later calls write elsewhere
		l.locals.add("integer(1), target :: %s(%d)\ninteger(1), pointer :: %[1]s_1", kept, d.Length+2*len(blanks))
		l.open.add("call @_data(%s, %s_1)\nif (associated(%[2]s_1)) %[2]s_1 = 0", text, kept)
		return fmt.Sprintf("%s = @_loc(%s)", text, kept), ""
	}
	l.locals.add("character(len=:), allocatable :: %s", kept)
	exists := "associated"
	if d.Allocatable {
		exists = "allocated"
	}
	l.open.add("if (%s(%s)) %[2]s = ''", exists, text)
	return fmt.Sprintf("%s = ''\nif (%s(%s)) %[1]s = %[3]s", kept, exists, text),
		fmt.Sprintf("if (allocated(%s)%s) %s = %[1]s", kept, when(!d.Allocatable, " .and. associated("+text+")"), text)
}

// passToC hands on an argument as Trine would have given it to the C routine itself.
func (l *loop) passToC(d *hpf.Arg) {
	dummy := l.name("a", d)
	l.declarations.add("%s, value :: %s", cWord(d), dummy)
	l.dummies, l.actuals = append(l.dummies, dummy), append(l.actuals, actual{Arg: d, keyword: l.name("d", d), value: dummy})
}

func cWord(d *hpf.Arg) string {
	if d.ByValue && d.Derived == nil {
		return types[d.Type].fortran
	}
	return "type(@_ptr)"
}

// declareCallee takes the address of a C routine, as the last argument.
func (l *loop) declareCallee() string {
	var dummies []string
	var body lines
	for _, d := range l.Args {
		dummies = append(dummies, l.name("d", d))
		if isPiece(d) {
			body.add("%s%s%s :: %s%s", types[d.NativeType()].fortran, when(d.ByValue, ", value"), when(d.Optional, ", optional"), l.name("d", d), when(d.Dims != nil, "(*)"))
		} else {
			body.add("%s, value :: %s", cWord(d), l.name("d", d))
		}
	}
	if l.Result != nil {
		body.add("%s :: @_c", types[l.Result.Type].fortran)
	}
	l.dummies = append(l.dummies, "@_address")
	l.declarations.add("abstract interface\n%s @_c(%s) bind(c)\nimport\n%s\nend %[1]s\nend interface", l.Keyword(), list(dummies), strings.Join(body, "\n"))
	l.declarations.add("type(@_funptr), value :: @_address")
	l.locals.add("procedure(@_c), pointer :: @_callee")
	l.before.add("call @_code(@_address, @_callee)")
	return "@_callee"
}
