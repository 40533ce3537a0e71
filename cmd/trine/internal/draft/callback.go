package draft

import (
	"fmt"

	"github.com/trine-hpc/trine/internal/hpf"
	"github.com/trine-hpc/trine/internal/native/fsource"
)

// callback drafts a dummy procedure: from its interface, or else from a call of
// it, or else as a skeleton. An error says why no interface file can describe it.
func (d *drafter) callback(r *routine, a *argument) error {
	var err error
	if known := d.declaredInterface(r.unit, a.name); known != nil {
		if a.callback, err = fromInterface(known); err != nil {
			return fmt.Errorf("of its callback %s, %w", a.name, err)
		}
	} else {
		for _, c := range r.effects.Calls[a.symbol] {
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
		if a.symbol.Is("FUNCTION") {
			a.callback.result, _ = typeOf(a.symbol)
		}
		r.note("The source does not show the arguments of %s; declare them, then uncomment this.", a.name)
	} else if a.callback.unfinished {
		r.note("Replace each ? in %s by an extent made of its own arguments, then uncomment this.", a.name)
	}
	a.callback.name, r.unfinished = a.name, r.unfinished || a.callback.unfinished
	return nil
}

func fromInterface(known *fsource.Procedure) (*routine, error) {
	r, err := newRoutine(known, fsource.NoEffects())
	if err != nil {
		return nil, err
	}
	r.label = "" // a dummy has none, and is passed the same way
	for _, a := range r.args {
		switch {
		case a.symbol.IsProcedure() || a.symbol.Type.Base == "CHARACTER":
			return nil, fmt.Errorf("the argument %s is not a number or a logical", a.name)
		case a.assumedShape() || a.symbol.Is("OPTIONAL"):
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
func (r *routine) sizeCallbackArray(a *argument, argumentFor func(*fsource.Node) *argument) {
	for k := range a.axes {
		if !a.isOpen(k) {
			a.axes[k].extent = extentOf(a.symbol.Dims[k], func(n *fsource.Node) string {
				bound := argumentFor(n)
				if bound == nil || !bound.symbol.IsInteger() || !bound.preferIn() && bound.intent == hpf.Out {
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
func fromCall(c fsource.Call) *routine {
	r := &routine{unit: c.In}
	if c.Callee.Is("FUNCTION") {
		if r.result, _ = typeOf(c.Callee); r.result == "" {
			return nil
		}
	}
	for i, actual := range c.Actuals {
		a := &argument{name: fmt.Sprint("arg", i+1), intent: hpf.In, symbol: &fsource.Symbol{Type: c.In.TypeOf(actual)}, usage: &fsource.Usage{}}
		if s := c.In.Variable(actual); s != nil {
			if r.named(s.Name) == nil && s.Name != c.Callee.Name {
				a.name = s.Name
			}
			if s.Intent() != "IN" {
				a.intent, a.guessed = hpf.InOut, true
			}
			if actual.IsWhole() {
				a.symbol, a.axes = s, make([]axis, len(s.Dims))
			} else if actual.IsSection() {
				a.axes = make([]axis, 1)
			}
		}
		var err error
		if a.typ, err = typeOf(&fsource.Symbol{Type: a.symbol.Type}); err != nil || a.symbol.IsProcedure() || a.symbol.Type.Base == "CHARACTER" {
			return nil
		}
		r.args = append(r.args, a)
	}
	for _, a := range r.args {
		r.sizeCallbackArray(a, r.dummy)
	}
	return r
}
