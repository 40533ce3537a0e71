package draft

import (
	"errors"
	"fmt"
	"slices"

	"github.com/trine-hpc/trine/internal/hpf"
	"github.com/trine-hpc/trine/internal/native/fsource"
)

// A routine is the draft of one interface body.
type routine struct {
	name     string
	external string // if it is not the name
	module   string
	label    string // of BIND(C)
	fortran  bool   // FORTRAN rather than F77
	local    bool   // it uses MPI
	// replicated makes it LOCAL too, but with every array replicated.
	replicated         bool
	program, elemental bool
	// unseen is set if neither its statements nor PURE show what it does.
	unseen bool
	result *argument
	args   []*argument
	uses   *useList // shared with its callbacks
	notes  []string
	// unfinished is set for a callback that the user has to fill in.
	unfinished bool
	imports    []string // the host's arguments in a callback's extents

	unit    *fsource.Unit
	effects *fsource.Effects
}

// An argument is the draft of one dummy argument, or of a result.
type argument struct {
	name     string
	typ      string
	kinded   string // the type with its kind as the source names it, or ""
	intent   hpf.Intent
	guessed  bool // the intent
	optional bool
	axes     []axis
	role     hpf.Role
	supply   string
	status   string   // what STATUS says of it, if anything
	callback *routine // if it is a procedure
	inherit  bool
	pairs    bool

	symbol *fsource.Symbol
	usage  *fsource.Usage
}

// An axis is how one axis of an array is declared and mapped.
type axis struct {
	extent    string // "" takes any
	lower     string // such as "0:", if the extent does not have it
	window    string // in BOUNDS
	decided   bool
	format    string // in DISTRIBUTE; "" is not distributed
	low, high int    // the shadow
	// with is the axis of another array that this one is distributed like.
	with *arrayAxis
}

type arrayAxis struct {
	array *argument
	axis  int
}

func (p arrayAxis) inquire(inquiry string) string {
	return fmt.Sprintf("%s(%s,%d)", inquiry, p.array.name, p.axis+1)
}

// newRoutine drafts the types and intents of all but the omitted arguments. An error says why no interface can.
func newRoutine(proc *fsource.Procedure, e *fsource.Effects, uses *useList, omitted []string) (*routine, error) {
	s := proc.Symbol
	r := &routine{
		name: s.Name, label: s.Label, fortran: s.Label != "", local: e.UsesMPI, uses: uses, unit: proc.Unit, effects: e,
		elemental: s.Is("ELEMENTAL"), unseen: proc.Bodiless && !s.Is("PURE") && !s.Is("IMPLICIT-PURE") && !s.Is("ABSTRACT"),
	}
	if result := proc.Result(); result != nil {
		if err := r.setResult(result); err != nil {
			return nil, fmt.Errorf("its result %w", err)
		}
	} else if slices.Contains(s.Formals, "*") {
		if proc.Module != "" {
			return nil, errors.New("it has an alternate return")
		}
		r.result = &argument{typ: "INTEGER", symbol: new(fsource.Symbol)}
		r.note("The result is the number of the alternate return that it takes, or 0.")
	}
	for _, name := range s.Formals {
		dummy := proc.Unit.Symbols[name]
		if dummy == nil || slices.Contains(omitted, name) {
			continue
		}
		a := &argument{
			name: name, symbol: dummy, usage: e.Of(dummy), intent: intents[dummy.Intent()],
			optional: dummy.Is("OPTIONAL"), axes: make([]axis, len(dummy.Dims)),
		}
		r.args = append(r.args, a)
		r.fortran = r.fortran || a.assumedShape() || a.isDynamic() || a.isDerived() || a.optional || dummy.Is("VALUE")
		if err := r.setType(a, proc.Bodiless); err != nil {
			return nil, fmt.Errorf("its argument %s %w", name, err)
		}
	}
	// A bound is an input, whatever unknown routine it is passed to.
	for _, a := range r.args {
		for _, b := range a.symbol.Dims {
			for _, bound := range []*fsource.Node{b.Lower, b.Upper} {
				bound.Walk(func(n *fsource.Node) { r.dummy(n).preferIn() })
			}
		}
	}
	return r, nil
}

func (r *routine) setResult(s *fsource.Symbol) (err error) {
	a := &argument{intent: hpf.Out, symbol: s, axes: make([]axis, len(s.Dims))}
	if s.Is("PROC-POINTER") {
		return errors.New("is a procedure pointer")
	} else if a.typ, err = r.uses.typeOf(s); err != nil {
		return err
	}
	a.kinded = r.uses.namedKind(s, r.unit)
	r.result, r.fortran = a, r.fortran || len(a.axes) > 0 || a.isDynamic() || a.isDerived()
	return nil
}

func (r *routine) setType(a *argument, bodiless bool) (err error) {
	if a.symbol.IsProcedure() {
		if a.symbol.Is("PROC-POINTER") && (a.intent == hpf.Out || a.intent == hpf.InOut || a.usage.Written) {
			return errors.New("is a procedure pointer that it may set")
		}
		return nil
	}
	if a.typ, err = r.uses.typeOf(a.symbol); err != nil {
		return err
	}
	a.kinded = r.uses.namedKind(a.symbol, r.unit)
	if a.intent == hpf.In && a.usage.Written && !a.symbol.Is("VALUE") && !a.isText() {
		a.intent = hpf.InOut
		r.note("The source declares %s INTENT(IN), but writes it through a pointer or another routine.", a.name)
	}
	if a.intent == 0 {
		a.intent, a.guessed = a.guessIntent(), true
	}
	if !a.isText() {
		return nil
	}
	if !bodiless {
		a.preferIn()
	}
	// A string that goes in is padded to the length that the routine declares.
	if a.intent == hpf.In && len(a.axes) == 0 && r.label == "" && !a.isDynamic() && !a.symbol.Is("VALUE") {
		a.typ = anyString
	}
	return nil
}

var intents = map[string]hpf.Intent{"IN": hpf.In, "OUT": hpf.Out, "INOUT": hpf.InOut}

// guessIntent goes by what the statements do.
func (a *argument) guessIntent() hpf.Intent {
	switch u := a.usage; {
	case !u.Written && !u.Escapes:
		return hpf.In
	case a.isDerived() || a.isDynamic(): // which keep what is not written
		return hpf.InOut
	case u.Set || len(a.axes) == 0 && !u.Read && !u.Escapes:
		return hpf.Out
	default:
		return hpf.InOut
	}
}

// preferIn makes a guessed intent IN unless a is written, and reports whether a is INTENT(IN).
func (a *argument) preferIn() bool {
	if a != nil && a.guessed && !a.usage.Written {
		a.intent = hpf.In
	}
	return a != nil && a.intent == hpf.In
}

func (a *argument) assumedShape() bool { return a.symbol.ArrayKind == "AS_ASSUMED_SHAPE" }
func (a *argument) isDynamic() bool    { return a.symbol.Is("ALLOCATABLE") || a.symbol.Is("POINTER") }
func (a *argument) isText() bool       { return a.symbol.Type.Base == "CHARACTER" }

func (a *argument) isDerived() bool {
	return a.symbol.Type.Base == "DERIVED" || a.symbol.Type.Base == "CLASS"
}

// isNumeric reports whether a is an array that Go holds as a distributed one.
func (a *argument) isNumeric() bool { return len(a.axes) > 0 && !a.isText() && !a.isDerived() }

// isInteger reports whether a is a plain integer scalar.
func (a *argument) isInteger() bool { return a.symbol.IsInteger() && !a.isDynamic() }

// made returns the arrays of numbers that the routine allocates or returns.
func (r *routine) made() []*argument {
	return slices.DeleteFunc(append(slices.Clone(r.args), r.result), func(a *argument) bool {
		return a == nil || !a.isNumeric() || a != r.result && (!a.isDynamic() || a.intent == hpf.In)
	})
}

func (r *routine) note(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(r.notes, text) {
		r.notes = append(r.notes, text)
	}
}

// named returns an argument, or nil.
func (r *routine) named(name string) *argument {
	for _, a := range r.args {
		if a.name == name {
			return a
		}
	}
	return nil
}

// dummy returns the argument that n is, or nil.
func (r *routine) dummy(n *fsource.Node) *argument {
	if s := r.unit.Variable(n); s != nil {
		if a := r.named(s.Name); a != nil && a.symbol == s {
			return a
		}
	}
	return nil
}

// extentOf writes an axis's bounds, or returns "" if name refuses a variable in them.
func extentOf(b fsource.Bounds, name func(*fsource.Node) string) string {
	lower, upper := b.Lower.Format(name), b.Upper.Format(name)
	if i, ok := b.Lower.Integer(); ok {
		lower = fmt.Sprint(i)
	}
	switch {
	case lower == "" || upper == "":
		return ""
	case lower == "1":
		return upper
	default:
		return lower + ":" + upper
	}
}

// isOpen reports whether an axis takes any extent. Old code writes 1 for "*".
func (a *argument) isOpen(k int) bool {
	if k >= len(a.symbol.Dims) {
		return true
	}
	b := a.symbol.Dims[k]
	upper, _ := b.Upper.Integer()
	return b.Upper == nil || upper == 1 && b.Lower.Equal(b.Upper) && k == len(a.symbol.Dims)-1
}
