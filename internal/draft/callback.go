package draft

import (
	"context"
	"fmt"
	"regexp"
	"slices"

	"github.com/trine-hpc/trine/internal/hpf"
)

// callback drafts a dummy procedure: from its interface, or else from a call of
// it, or else as a skeleton. An error says why no interface file can describe it.
func (d *drafter) callback(ctx context.Context, r *routine, a *argument) error {
	var err error
	if known := d.declaredInterface(ctx, r.unit, a.name); known != nil {
		if a.callback, err = fromInterface(known); err != nil {
			return fmt.Errorf("of its callback %s, %w", a.name, err)
		}
	} else {
		for _, c := range d.effectsOf(r.unit).calls[a.symbol] {
			if found := fromCall(c); found != nil && (a.callback == nil || a.callback.unfinished && !found.unfinished) {
				a.callback = found
			}
		}
		if a.callback != nil {
			r.note("The interface of %s is a guess from a call of it.", a.name)
		}
	}
	if a.callback == nil {
		a.callback = &routine{unfinished: true}
		if a.symbol.is("FUNCTION") {
			a.callback.result, _ = typeOf(a.symbol)
		}
		r.note("The source does not show the arguments of %s; declare them, then uncomment this.", a.name)
	} else if a.callback.unfinished {
		r.note("Replace each ? in %s by an extent made of its own arguments, then uncomment this.", a.name)
	}
	a.callback.name, r.unfinished = a.name, r.unfinished || a.callback.unfinished
	return nil
}

func fromInterface(known *procedure) (*routine, error) {
	r, err := newRoutine(known, &effects{usages: map[*symbol]*usage{}})
	if err != nil {
		return nil, err
	}
	r.label = "" // a dummy has none, and is passed the same way
	for _, a := range r.args {
		switch {
		case a.symbol.isProcedure() || a.symbol.typ.base == "CHARACTER":
			return nil, fmt.Errorf("the argument %s is not a number or a logical", a.name)
		case a.assumedShape() || a.symbol.is("OPTIONAL"):
			return nil, fmt.Errorf("the argument %s is assumed-shape or OPTIONAL", a.name)
		case a.guessed:
			a.intent = hpf.InOut
		}
	}
	for _, a := range r.args {
		r.sizeCallbackArray(a, r.dummy)
	}
	return r, nil
}

// sizeCallbackArray writes a's extents with the arguments that argumentFor finds.
func (r *routine) sizeCallbackArray(a *argument, argumentFor func(*node) *argument) {
	for k := range a.axes {
		if !a.isOpen(k) {
			a.axes[k].extent = a.symbol.dims[k].extent(func(n *node) string {
				bound := argumentFor(n)
				if bound == nil || !bound.symbol.isInteger() || !bound.preferIn() && bound.intent == hpf.Out {
					return ""
				}
				return bound.name
			})
		}
		if a.axes[k].extent == "" {
			a.axes[k].extent, r.unfinished = "?", true
		}
	}
}

// fromCall returns nil if an argument's type does not show.
func fromCall(c call) *routine {
	r := &routine{unit: c.in}
	if c.callee.is("FUNCTION") {
		if r.result, _ = typeOf(c.callee); r.result == "" {
			return nil
		}
	}
	for i, actual := range c.actuals {
		a := &argument{name: fmt.Sprint("arg", i+1), intent: hpf.In, symbol: &symbol{typ: typeOfValue(c.in, actual)}, usage: &usage{}}
		if s := c.in.variable(actual); s != nil {
			if r.named(s.name) == nil && s.name != c.callee.name {
				a.name = s.name
			}
			if declaredIntent(s) != hpf.In {
				a.intent, a.guessed = hpf.InOut, true
			}
			if actual.isWhole() {
				a.symbol, a.axes = s, make([]axis, len(s.dims))
			} else if isSection(actual) {
				a.axes = make([]axis, 1)
			}
		}
		var err error
		if a.typ, err = typeOf(&symbol{typ: a.symbol.typ}); err != nil || a.symbol.isProcedure() || a.symbol.typ.base == "CHARACTER" {
			return nil
		}
		r.args = append(r.args, a)
	}
	for _, a := range r.args {
		r.sizeCallbackArray(a, r.dummy)
	}
	return r
}

func isSection(n *node) bool {
	return slices.ContainsFunc(n.children, func(subscript *node) bool { return subscript.text == ":" })
}

var (
	constant = regexp.MustCompile(`^-?\d+(\.\d*(?:e-?\d+)?)?(?:_(\d+))?$`)
	// The name of an intrinsic's implementation ends with the type of its result.
	typedIntrinsic = regexp.MustCompile(`^__(?:convert|max|min|sqrt|exp|log|sin|cos|mod)\w*_([ir])(\d+)$`)
)

// typeOfValue returns the zero type unless n is a variable or plainly a scalar number.
func typeOfValue(u *unit, n *node) (t fortranType) {
	if s := u.variable(n); s != nil {
		return s.typ
	}
	array := false
	n.walk(func(v *node) { array = array || len(v.children) > 0 && v.isWhole() || isSection(v) })
	op, operands := n.operation()
	if m := constant.FindStringSubmatch(n.text); m != nil {
		t = fortranType{base: "INTEGER", kind: m[2]}
		if m[1] != "" {
			t.base = "REAL"
		}
		if t.kind == "" {
			t.kind = "4"
		}
	} else if m := typedIntrinsic.FindStringSubmatch(n.text); m != nil && !array {
		t = fortranType{base: map[string]string{"i": "INTEGER", "r": "REAL"}[m[1]], kind: m[2]}
	} else if !array && slices.Contains([]string{"+", "-", "*", "/", "**", "U-", "parens"}, op) {
		t = typeOfValue(u, operands[0]) // the compiler has converted the operands to one type
	}
	return t
}
