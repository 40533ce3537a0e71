package hpf

import "slices"

// AsCalled returns the routine as its caller sees it. That is r itself, unless it has an [Each].
// Then it is a LOCAL routine whose arguments have the caller's axes, and keep their Index. A result that
// becomes an array is its last argument.
func (r *Routine) AsCalled() *Routine {
	if r.Each == nil {
		return r
	}
	return r.Each.Called
}

// Elementwise reports whether the argument is an array of any shape, for a scalar of an ELEMENTAL routine.
func (a *Arg) Elementwise() bool { return a.Each != nil && a.Each.Subscripts == nil }

// IsNew reports whether a, an argument of the routine that the caller sees, holds the function's results.
func (e *Each) IsNew(a *Arg) bool {
	return e != nil && a.Each != nil && a.Index == len(e.Declared.Args)
}

// A lowering makes the routine that the caller sees.
type lowering struct {
	declared []*Arg
	called   []*Arg
}

func lower(r *Routine) *Routine {
	l := lowering{declared: r.All()}
	for _, a := range l.declared {
		clone := *a
		clone.placement = placement{pairs: a.IsPairs() && a.Each == nil}
		l.called = append(l.called, &clone)
	}
	for _, a := range l.called {
		l.lowerArg(a)
	}
	for _, a := range l.called {
		l.guessExtents(a)
		if a.Status != nil && a.Status.Message != nil {
			status := *a.Status
			a.Status, status.Message = &status, l.called[status.Message.Index]
		}
	}
	called := *r
	called.Serial, called.Args = false, l.called
	if called.Result = nil; r.Result != nil && r.Result.Each == nil {
		called.Args, called.Result = l.called[:len(r.Args)], l.called[len(r.Args)]
	}
	if r.Passed != nil {
		called.Passed = l.called[r.Passed.Index]
	}
	return &called
}

func (l *lowering) lowerArg(a *Arg) {
	a.Supply, a.Dims = l.expr(a.Supply), slices.Clone(a.Dims)
	for k, d := range a.Dims {
		a.Dims[k] = Dim{l.expr(d.Lower), l.expr(d.Upper)}
	}
	switch c, own := a.Each, a.Dims; {
	case a.GetsCopy():
		a.Intent = In
	case c == nil:
	case c.Counter:
		a.Role, a.ByValue = Scratch, false
	default:
		a.Dims = make([]Dim, max(len(c.Subscripts), 1))
		a.ByValue, a.Descriptor, a.Contiguous, a.RowMajor = false, true, false, false
		a.Allocatable, a.IsResult = false, false
		cut := *c
		a.Each = &cut
		for k, axis := range c.Own {
			if axis != Unit {
				a.Dims[axis] = own[k]
			} else if own[k].Upper != nil {
				cut.Units = append(cut.Units, own[k])
			}
		}
	}
}

// guessExtents takes an ALLOCATABLE result to be like the first input with as many axes. Each call checks that.
func (l *lowering) guessExtents(a *Arg) {
	if a.Each == nil || !l.declared[a.Index].Allocatable {
		return
	}
	for _, input := range l.called {
		if input.Each == nil || input.Intent == Out || input.Optional || len(input.Each.Own) != len(a.Each.Own) {
			continue
		}
		for k, axis := range a.Each.Own {
			if like := input.Each.Own[k]; axis != Unit && like != Unit {
				a.Dims[axis] = Dim{Upper: &Inquiry{At: a.Each.at, Name: "SIZE", Array: input, Axis: like}}
			}
		}
		return
	}
}

// expr returns e in terms of the caller's arguments.
func (l *lowering) expr(e Expr) Expr {
	switch e := e.(type) {
	case *reference:
		if e.arg.Each != nil {
			fail(e.at, "%q differs from call to call of EACH, but extents and SUPPLY values are the same for all; "+
				`declare the extent as ":" or "*", or let the caller pass the value in an array on the EACH line`, e.arg.Name)
		}
		return &reference{e.at, l.called[e.arg.Index]}
	case *negation:
		return &negation{e.at, l.expr(e.x)}
	case *binary:
		return &binary{e.at, e.operator, e.op, l.expr(e.x), l.expr(e.y)}
	case *intrinsic:
		lowered := &intrinsic{at: e.at, name: e.name}
		for _, arg := range e.args {
			lowered.args = append(lowered.args, l.expr(arg))
		}
		return lowered
	case *Inquiry:
		return l.inquiry(e)
	}
	return e
}

// inquiry answers for the routine's own axes.
func (l *lowering) inquiry(q *Inquiry) Expr {
	if q.Array == nil {
		fail(q.At, "with %v the results of EACH would depend on the number of ranks; supply a constant, or let the caller pass it", q)
	}
	array, one := l.called[q.Array.Index], &literal{q.At, "1", Value{Type: Int64, Int: 1}}
	if q.Array.Each == nil {
		return &Inquiry{q.At, q.Name, array, q.Axis}
	}
	if inquiries[q.Name].alone {
		fail(q.At, "each call gets only a piece of %q, which has no %s; an argument that is named like an index gets its value", array.Name, q.Name)
	}
	var size Expr = one
	for k, axis := range q.Array.Each.Own {
		if axis == Unit || q.Axis >= 0 && q.Axis != k || q.Name == "LOCAL_LBOUND" {
			continue
		}
		if extent := (&Inquiry{q.At, "SIZE", array, axis}); size == one {
			size = extent
		} else {
			size = &binary{q.At, q.At, '*', size, extent}
		}
	}
	if q.Name == "STORED_SIZE" {
		return &intrinsic{q.At, "MAX", []Expr{one, size}}
	}
	return size
}
