package abi

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/trine-hpc/trine/internal/hpf"
	"github.com/trine-hpc/trine/internal/native/build"
	"github.com/trine-hpc/trine/internal/native/ffi"
)

// deferredText is the most characters in a callback's result of deferred length.
const deferredText = 1024

// needsAdapter reports whether only the compiler knows how a callback gets its arguments, or returns its result.
func needsAdapter(callback *hpf.Routine) bool {
	return callback.Language != hpf.C && slices.ContainsFunc(callback.All(), func(d *hpf.Arg) bool {
		isText := d.Type == hpf.Character
		return d.Descriptor || d.IsResult && (d.Dims != nil || isText) || d.Type == hpf.Record && (d.ByValue || d.IsResult) ||
			isText && callback.BindC && !d.OneCharacter || d.ByValue && d.Optional
	})
}

// An adapter is a generated procedure with a callback's interface. It passes its arguments on to
// its target by address, with dense arrays, as [PositionsOf] lists them.
type adapter struct {
	code   ffi.Function
	target *atomic.Uintptr
}

func isAdapted(d *hpf.Arg) bool {
	return d.Type == hpf.Procedure && d.Role == hpf.Given && needsAdapter(d.Callback)
}

func hasAdapters(r *hpf.Routine) bool { return slices.ContainsFunc(r.Args, isAdapted) }

// adapterUnit returns the adapter of an argument of r. Each has its own, as it has one target.
func adapterUnit(r *hpf.Routine, d *hpf.Arg) unit {
	text := adapterText(d.Callback)
	name := "trine_cb_" + build.Digest([]string{r.Name, d.Name, text})[:12]
	return unit{name: name, what: "the callback " + d.Name + " of " + r.Name, wordings: []string{strings.ReplaceAll(text, "@", name)}}
}

func (l *Library) adapterUnits() (units []unit) {
	for _, r := range l.file.Routines {
		for _, d := range r.Args {
			if isAdapted(d) {
				units = append(units, adapterUnit(r, d))
			}
		}
	}
	return units
}

func (p *param) loadAdapter() (*adapter, error) {
	l := p.routine.library
	name := adapterUnit(p.routine.decl, p.Arg).name
	symbol := "__" + name + "_MOD_" + name + "_code"
	if p.Callback.BindC {
		symbol = name + "_code"
	}
	entry, err := l.unitEntry(name, symbol)
	if err != nil {
		return nil, err
	}
	return &adapter{entry.Address(), (*atomic.Uintptr)(entry.DataBeside(name + "_target"))}, nil
}

// adapterText returns the adapter's module, with "@" for its name. It has none of the user's names, which could hide an intrinsic.
func adapterText(callback *hpf.Routine) string {
	var dummies, shapes, actuals, declarations, locals, before, after []string
	for _, d := range callback.All() {
		dummy, declared := dummyName(d), "integer"
		actual := dummy
		switch {
		case d.Type == hpf.Object: // which the func does not get
			actual = "0"
		case d.Type == hpf.Character && d.Allocatable:
			actual, locals = "text", append(locals, fmt.Sprintf("character(%d) :: text", deferredText))
			after = append(after, dummy+" = trim(text)")
			fallthrough
		case d.Type == hpf.Character:
			declared = "character(*)"
		default:
			declared = callbackType(new(lines), d) // which it imports
		}
		if d.Type != hpf.Object {
			declared += ", intent(" + d.Intent.String() + ")" + when(d.Optional, ", optional")
		}
		dummies, actuals = append(dummies, dummy), append(actuals, actual)
		declarations = append(declarations, declared+" :: "+dummy+when(d.Dims != nil, "(*)"))
		if d.Descriptor {
			shape := "shape_" + dummy
			declaration := fmt.Sprintf("integer(8) :: %s(%d)", shape, len(d.Dims))
			shapes, declarations, locals = append(shapes, shape), append(declarations, declaration), append(locals, declaration)
			before = append(before, shape+" = 0", fmt.Sprintf("%s%s = shape(%s, kind=8)", when(d.Optional, "if (present("+dummy+")) "), shape, dummy))
		}
	}
	text := slices.Concat(
		[]string{
			"module @", "use, intrinsic :: iso_c_binding, only: c_funptr, c_null_funptr, c_f_procpointer", "implicit none",
			"type(c_funptr), bind(c) :: @_target = c_null_funptr", // with no value it would be COMMON, which a unit may not define
			"contains", "recursive " + callbackHeading(callback, "@_code", wording{}),
			"abstract interface", "subroutine lowered(" + list(slices.Concat(dummies, shapes)) + ")", "import",
		},
		declarations,
		[]string{"end subroutine", "end interface", "procedure(lowered), pointer :: go"},
		locals, before,
		[]string{"call c_f_procpointer(@_target, go)", "call go(" + list(slices.Concat(actuals, shapes)) + ")"},
		after,
		[]string{"end " + callback.Keyword(), "end module", ""},
	)
	return strings.Join(text, "\n")
}
