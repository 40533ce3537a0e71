package draft

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/trine-hpc/trine/internal/hpf"
)

// A routine is the draft of one interface body.
type routine struct {
	name     string
	external string // if it is not the name
	module   string
	label    string // of BIND(C)
	fortran  bool   // as against F77
	local    bool
	result   string // a function's type
	args     []*argument
	notes    []string
	// unfinished is set if the user has to fill something in before it parses.
	unfinished bool

	unit *unit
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
	perRank  bool     // the supply
	callback *routine // if it is a procedure

	symbol *symbol
	usage  *usage
}

// An axis is how one axis of an array is declared and mapped.
type axis struct {
	extent    string // "" takes any
	decided   bool
	format    string // in DISTRIBUTE; "" is not distributed
	low, high int    // the shadow
	// with is the axis of another array that this one is distributed like.
	with *place
}

type place struct {
	array *argument
	axis  int
}

func (p place) inquire(inquiry string) string {
	return fmt.Sprintf("%s(%s,%d)", inquiry, p.array.name, p.axis+1)
}

var typeNames = map[string]string{
	"INTEGER 4": "INTEGER", "INTEGER 8": "INTEGER(8)", "REAL 4": "REAL", "REAL 8": "DOUBLE PRECISION",
	"COMPLEX 4": "COMPLEX", "COMPLEX 8": "COMPLEX(8)", "LOGICAL 4": "LOGICAL", "LOGICAL 1": "LOGICAL(c_bool)",
	"CHARACTER 1": "CHARACTER(*)",
}

// typeOf returns the type of s in an interface file. An error says what s is instead.
func typeOf(s *symbol) (string, error) {
	name := typeNames[s.typ.base+" "+s.typ.kind]
	switch {
	case s.typ.base == "DERIVED" || s.typ.base == "CLASS":
		return "", errors.New("is of a derived type")
	case s.is("ALLOCATABLE"):
		return "", errors.New("is ALLOCATABLE")
	case s.is("POINTER"):
		return "", errors.New("is a POINTER")
	case s.coarray:
		return "", errors.New("is a coarray")
	case s.arrayKind != "" && s.dims == nil:
		return "", errors.New("has no fixed rank")
	case s.typ.kind == "0" || s.typ.kind == "":
		return "", errors.New("has no fixed type")
	case name == "":
		return "", fmt.Errorf("is of type %s(%s)", s.typ.base, s.typ.kind)
	case s.typ.base == "CHARACTER" && s.arrayKind != "":
		return "", errors.New("is an array of strings")
	default:
		return name, nil
	}
}

// newRoutine drafts the types and intents. An error says why no interface can.
func newRoutine(proc *procedure, e *effects) (*routine, error) {
	s := proc.symbol
	r := &routine{name: s.name, label: s.label, fortran: s.label != "", local: e.usesMPI, unit: proc.unit}
	if s.is("FUNCTION") {
		result := s
		if named := proc.unit.symbols[s.result]; named != nil && s.result != s.name {
			result = named
		}
		var err error
		if r.result, err = typeOf(result); err != nil {
			return nil, fmt.Errorf("its result %w", err)
		} else if result.arrayKind != "" || result.typ.base == "CHARACTER" {
			return nil, errors.New("its result is an array or a string")
		}
	}
	for _, name := range s.formals {
		dummy := proc.unit.symbols[name]
		if dummy == nil {
			return nil, errors.New("it has an alternate return")
		}
		a := &argument{name: name, symbol: dummy, usage: e.of(dummy), intent: declaredIntent(dummy), axes: make([]axis, len(dummy.dims))}
		r.args = append(r.args, a)
		r.fortran = r.fortran || a.assumedShape() || dummy.is("VALUE") || dummy.is("OPTIONAL")
		if err := r.setType(a); err != nil {
			return nil, fmt.Errorf("its argument %s %w", name, err)
		}
	}
	// A bound is an input, whatever unknown routine it is passed to.
	for _, a := range r.args {
		for _, b := range a.symbol.dims {
			for _, bound := range []*node{b.lower, b.upper} {
				bound.walk(func(n *node) { r.dummy(n).preferIn() })
			}
		}
	}
	return r, nil
}

func (r *routine) setType(a *argument) (err error) {
	if a.symbol.is("PROC-POINTER") {
		return errors.New("is a procedure pointer")
	} else if a.symbol.isProcedure() {
		return nil
	}
	if a.typ, err = typeOf(a.symbol); err != nil {
		return err
	}
	if a.intent == 0 {
		a.intent, a.guessed = a.usage.intent(len(a.axes) > 0), true
	}
	if a.symbol.typ.base != "CHARACTER" {
		return nil
	}
	switch a.preferIn(); {
	case a.intent != hpf.In:
		return errors.New("is a string that it may set")
	case a.symbol.is("VALUE"):
		return errors.New("is a CHARACTER with VALUE")
	case a.symbol.typ.length == "1" && r.label != "":
		a.typ = "CHARACTER(1)"
	}
	return nil
}

// preferIn settles a doubt in favour of INTENT(IN), and reports whether a has that.
func (a *argument) preferIn() bool {
	if a != nil && a.guessed && !a.usage.written {
		a.intent = hpf.In
	}
	return a != nil && a.intent == hpf.In
}

func (a *argument) assumedShape() bool { return a.symbol.arrayKind == "AS_ASSUMED_SHAPE" }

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
func (r *routine) dummy(n *node) *argument {
	if s := r.unit.variable(n); s != nil {
		if a := r.named(s.name); a != nil && a.symbol == s {
			return a
		}
	}
	return nil
}

// extent writes an axis's bounds, or returns "" if name refuses a variable in them.
func (b bounds) extent(name func(*node) string) string {
	lower, upper := b.lower.format(name), b.upper.format(name)
	if i, ok := b.lower.integer(); ok {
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
	if k >= len(a.symbol.dims) {
		return true
	}
	b := a.symbol.dims[k]
	upper, _ := b.upper.integer()
	return b.upper == nil || upper == 1 && b.lower.equal(b.upper) && k == len(a.symbol.dims)-1
}

func names(args []*argument) string {
	list := make([]string, len(args))
	for i, a := range args {
		list[i] = a.name
	}
	return strings.Join(list, ", ")
}
