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
	local    bool
	// replicated makes it LOCAL too, but with every array replicated.
	replicated bool
	result     string // a function's type
	args       []*argument
	notes      []string
	// unfinished is set if the user has to fill something in before it parses.
	unfinished bool

	unit    *fsource.Unit
	effects *fsource.Effects
}

// An argument is the draft of one dummy argument.
type argument struct {
	name     string
	typ      string
	intent   hpf.Intent
	guessed  bool // the intent
	axes     []axis
	role     hpf.Role
	supply   string
	callback *routine // if it is a procedure

	symbol *fsource.Symbol
	usage  *fsource.Usage
}

// An axis is how one axis of an array is declared and mapped.
type axis struct {
	extent    string // "" takes any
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

var typeNames = map[string]string{
	"INTEGER 4": "INTEGER", "INTEGER 8": "INTEGER(8)", "REAL 4": "REAL", "REAL 8": "DOUBLE PRECISION",
	"COMPLEX 4": "COMPLEX", "COMPLEX 8": "COMPLEX(8)", "LOGICAL 4": "LOGICAL", "LOGICAL 1": "LOGICAL(c_bool)",
	"CHARACTER 1": "CHARACTER(*)",
}

// typeOf returns the type of s in an interface file. An error says what s is instead.
func typeOf(s *fsource.Symbol) (string, error) {
	name := typeNames[s.Type.Base+" "+s.Type.Kind]
	switch {
	case s.Type.Base == "DERIVED" || s.Type.Base == "CLASS":
		return "", errors.New("is of a derived type")
	case s.Is("ALLOCATABLE"):
		return "", errors.New("is ALLOCATABLE")
	case s.Is("POINTER"):
		return "", errors.New("is a POINTER")
	case s.Coarray:
		return "", errors.New("is a coarray")
	case s.ArrayKind != "" && s.Dims == nil:
		return "", errors.New("has no fixed rank")
	case s.Type.Kind == "0" || s.Type.Kind == "":
		return "", errors.New("has no fixed type")
	case name == "":
		return "", fmt.Errorf("is of type %s(%s)", s.Type.Base, s.Type.Kind)
	case s.Type.Base == "CHARACTER" && s.ArrayKind != "":
		return "", errors.New("is an array of strings")
	default:
		return name, nil
	}
}

// newRoutine drafts the types and intents. An error says why no interface can.
func newRoutine(proc *fsource.Procedure, e *fsource.Effects) (*routine, error) {
	s := proc.Symbol
	r := &routine{name: s.Name, label: s.Label, fortran: s.Label != "", local: e.UsesMPI, unit: proc.Unit, effects: e}
	if result := proc.Result(); result != nil {
		var err error
		if r.result, err = typeOf(result); err != nil {
			return nil, fmt.Errorf("its result %w", err)
		} else if result.ArrayKind != "" || result.Type.Base == "CHARACTER" {
			return nil, errors.New("its result is an array or a string")
		}
	}
	for _, name := range s.Formals {
		dummy := proc.Unit.Symbols[name]
		if dummy == nil {
			return nil, errors.New("it has an alternate return")
		}
		a := &argument{name: name, symbol: dummy, usage: e.Of(dummy), intent: intents[dummy.Intent()], axes: make([]axis, len(dummy.Dims))}
		r.args = append(r.args, a)
		r.fortran = r.fortran || a.assumedShape() || dummy.Is("VALUE") || dummy.Is("OPTIONAL")
		if err := r.setType(a); err != nil {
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

func (r *routine) setType(a *argument) (err error) {
	if a.symbol.Is("PROC-POINTER") {
		return errors.New("is a procedure pointer")
	} else if a.symbol.IsProcedure() {
		return nil
	}
	if a.typ, err = typeOf(a.symbol); err != nil {
		return err
	}
	if a.intent == hpf.In && a.usage.Written && !a.symbol.Is("VALUE") && a.symbol.Type.Base != "CHARACTER" {
		a.intent = hpf.InOut
		r.note("The source declares %s INTENT(IN), but passes it to a routine that writes it.", a.name)
	}
	if a.intent == 0 {
		a.intent, a.guessed = guessIntent(a.usage, len(a.axes) > 0), true
	}
	if a.symbol.Type.Base != "CHARACTER" {
		return nil
	}
	switch a.preferIn(); {
	case a.intent != hpf.In:
		return errors.New("is a string that it may set")
	case a.symbol.Is("VALUE"):
		return errors.New("is a CHARACTER with VALUE")
	case a.symbol.Type.Length == "1" && r.label != "":
		a.typ = "CHARACTER(1)"
	}
	return nil
}

var intents = map[string]hpf.Intent{"IN": hpf.In, "OUT": hpf.Out, "INOUT": hpf.InOut}

// guessIntent goes by what the statements do.
func guessIntent(u *fsource.Usage, array bool) hpf.Intent {
	switch {
	case u.Set || !array && u.Written && !u.Read && !u.Escapes:
		return hpf.Out
	case u.Written || u.Escapes:
		return hpf.InOut
	default:
		return hpf.In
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
