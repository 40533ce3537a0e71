package hpf

import (
	"slices"
	"strings"

	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/base/index"
)

// farthest bounds how far beyond an array's edge a window can reach, as a shadow's width is bounded.
const farthest = 1 << 20

// boundsDirective reads the rest of a BOUNDS line, and returns how one is written.
func (p *parser) boundsDirective() string {
	const form = "BOUNDS a(lo:hi+1, :), or BOUNDS (lo:hi+1, :) :: a, b"
	var shared []Dim
	if p.sees("(") {
		shared = p.window(form)
		p.expect("::", form)
	}
	p.names(form, func(name token) {
		p.arg(name)
		window := shared
		if shared == nil {
			window = p.window(form)
		}
		p.entries = append(p.entries, entry{name, &clauses{window: window}})
	})
	return form
}

// window reads bounds as a declaration has them, so that they can be pasted from one.
func (p *parser) window(form string) []Dim {
	return axes(&p.scanner, form, func() (d Dim) {
		at := p.peek().at
		if p.accept("*") {
			return d
		}
		if !p.sees(":") {
			d.Lower = p.expression()
		}
		if !p.accept(":") {
			return Dim{&literal{at, "1", Value{Type: Int64, Int: 1}}, d.Lower}
		}
		if !p.accept("*") && !p.sees(",") && !p.sees(")") {
			d.Upper = p.expression()
		}
		return d
	})
}

func (c *checker) placeWindow(e entry) {
	if e.window == nil {
		return
	}
	a := c.args[e.name.key]
	switch {
	case a.Dims != nil && a.Role != Given:
		fail(e.name.at, "%v is named by %s, so each rank has its own; write these bounds in its declaration", e.name, a.directive())
	case a.Dims == nil:
		fail(e.name.at, "%v is not an array; declare its extents, or take it off this line", e.name)
	case a.IsList() || a.IsDynamic() || a.IsResult:
		fail(e.name.at, "a window is of an array of numbers that the caller makes, and %v is none; take it off this line", e.name)
	case a.placement.window != nil:
		fail(e.name.at, "%v has BOUNDS already; keep one", e.name)
	}
	oneEach(e.name, len(a.Dims), len(e.window), "BOUNDS", "range")
	a.placement.window = e.window
	for _, other := range c.routine.All() {
		other.placement.fromLower = true
	}
}

// checkWindows follows the placing of all arrays.
func (c *checker) checkWindows() {
	for _, e := range c.entries {
		for _, d := range e.window {
			for _, bound := range [...]Expr{d.Lower, d.Upper} {
				if bound != nil {
					c.integer(bound)
					visit(bound, checkInBounds)
				}
			}
		}
		if e.alignment == nil {
			continue
		}
		if target := c.args[e.alignment.target.key]; target != nil && target.HasWindow() && !target.placement.mapped() {
			fail(e.alignment.target.at, "%q has BOUNDS, but no mapping to follow; DISTRIBUTE it, or give %v BOUNDS in place of ALIGN", target.Name, e.name)
		}
	}
	for _, q := range c.asked {
		switch a := q.Array; {
		case !a.HasWindow() || q.Name == "SIZE" || q.Name == "STORED_SIZE":
		case inquiries[q.Name].alone && q.Name != "COMM":
			fail(q.At, "%s describes a part, but the routine gets a window of %q; ask about an array that has no BOUNDS, or supply the window's bounds", q.Name, a.Name)
		case !a.placement.mapped() && !c.routine.Serial:
			fail(q.At, "%v asks how %q is distributed, which BOUNDS does not say; add !HPF$ DISTRIBUTE %s", q, a.Name, onEveryAxis(a, "BLOCK"))
		}
	}
}

func onEveryAxis(a *Arg, item string) string {
	return a.Name + "(" + strings.Repeat(item+", ", len(a.Dims)-1) + item + ")"
}

// adviseBounds words the remedy for a bound of one rank's piece in the declaration of a distributed array, or returns "".
func (c *checker) adviseBounds(e Expr) string {
	i := slices.IndexFunc(c.routine.Args, func(a *Arg) bool { return slices.Contains(a.bounds(), e) })
	if i < 0 || !c.routine.Args[i].IsDistributed() || c.routine.Args[i].IsDynamic() {
		return ""
	}
	a, placed := c.routine.Args[i], false
	open := map[bool]string{true: ":", false: "*"}[a.Descriptor]
	ranges := human.Join(a.Dims, func(d Dim) string {
		if d.Upper == nil {
			return ":"
		} else if d.Lower == nil {
			return d.Upper.String()
		}
		c.integer(d.Lower) // or differs might never end
		placed = placed || differs(d.Lower)
		return d.Lower.String() + ":" + d.Upper.String()
	}, ", ")
	if !placed || slices.ContainsFunc(a.Dims, func(d Dim) bool { return d.Lower != nil && d.Upper == nil }) {
		return "use SIZE for a whole array, or for a rank's part declare it " + onEveryAxis(a, open) + " and DISTRIBUTE it"
	}
	return "declare it " + onEveryAxis(a, open) + ", and write !TRINE$ BOUNDS " + a.Name + "(" + ranges + ")"
}

// checkInBounds refuses what one rank cannot work out for another.
func checkInBounds(e Expr) {
	switch e := e.(type) {
	case *reference:
		if e.arg.Role == Private {
			fail(e.at, "every rank works out all the windows, but %q is PRIVATE; DISTRIBUTE an array by GEN_BLOCK, and SUPPLY %[1]s from its LOCAL_LBOUND or LOCAL_UBOUND", e.arg.Name)
		}
	case *Inquiry:
		if a := e.Array; a != nil && a.Role != Given {
			fail(e.At, "BOUNDS cannot depend on %v, since %q is named by %s; use the expression that gives its extent", e, a.Name, a.directive())
		} else if e.Name == "STORED_SIZE" && a.HasWindow() {
			fail(e.At, "BOUNDS cannot depend on %v, which is the extent of a window; use that window's bounds", e)
		}
	}
}

// visit calls f for e and all that it is made of, with what is supplied written out.
func visit(e Expr, f func(Expr)) {
	f(e)
	switch e := e.(type) {
	case *reference:
		if e.arg.Role == Supplied {
			visit(e.arg.Supply, f)
		}
	case *negation:
		visit(e.x, f)
	case *binary:
		visit(e.x, f)
		visit(e.y, f)
	case *intrinsic:
		for _, arg := range e.args {
			visit(arg, f)
		}
	}
}

// differs reports whether e can differ from rank to rank.
func differs(e Expr) (found bool) {
	visit(e, func(e Expr) {
		q, ok := e.(*Inquiry)
		found = found || ok && inquiries[q.Name].perRank
	})
	return found
}

// HasWindow reports whether BOUNDS names a.
func (a *Arg) HasWindow() bool { return a.placement.window != nil }

// Periodic reports whether an axis of a wraps round.
func (a *Arg) Periodic(axis int) bool { return slices.Contains(a.placement.periodic, axis) }

// FirstIndex returns the index by which inquiries name the first element along an axis. That is
// the declared lower bound for a template, and in a routine that has BOUNDS. Otherwise it is 1.
func (a *Arg) FirstIndex(axis int, env Env) (int, error) {
	if !a.placement.fromLower {
		return 1, nil
	}
	return integer(a.Dims[axis].Lower, 1, env)
}

// Window returns what BOUNDS gives the rank that env stands for, along an axis of that extent. Its indices count from 0.
func (a *Arg) Window(axis, extent int, env Env) (w index.Window, err error) {
	defer catch(&err)
	d, first := a.placement.window[axis], must(a.FirstIndex(axis, env))
	var shadows []int
	if declared := a.placement.shadows; declared != nil {
		shadows = integers([]Expr{declared[axis].low, declared[axis].high}, 0, shadowWidth, env)
	}
	var c checkedMath
	lower, upper := must(integer(d.Lower, first, env)), must(integer(d.Upper, c.do(first, '+', extent-1), env))
	w.Lo, w.Hi = c.do(lower, '-', first), c.do(c.do(upper, '-', first), '+', 1)
	if w.Hi <= w.Lo && !c.overflowed {
		return index.Window{}, nil
	}
	if c.overflowed || w.Lo < -farthest || w.Hi > extent+farthest {
		fail(a.Pos, "BOUNDS gives axis %d the window %d:%d, but the array has %d:%d; keep within %d of those", axis+1, lower, upper, first, first+extent-1, farthest)
	}
	low, high := reachOf(d.Lower, lower, -1, env), reachOf(d.Upper, upper, 1, env)
	if shadows == nil {
		shadows = slices.Repeat([]int{min(low.by, high.by)}, 2)
	}
	w.Core = w.Meet(index.Span{Lo: low.to - first + min(shadows[0], 1<<60), Hi: high.to - first + 1 - min(shadows[1], 1<<60)})
	return w, nil
}

// A reach is how a bound stands out from a rank's part: hi+2 by 2.
type reach struct {
	by int
	to int // the bound, unless MAX or MIN has cut it short
}

// reachOf adds up the terms that move a bound with that value outwards: down if outwards is -1, and up if it is 1.
func reachOf(e Expr, value, outwards int, env Env) reach {
	of := func(e Expr) reach { return reachOf(e, must(integer(e, 0, env)), outwards, env) }
	switch e := e.(type) {
	case *reference:
		if e.arg.Role == Supplied {
			return of(e.arg.Supply)
		}
	case *intrinsic:
		for _, arg := range e.args {
			if r := of(arg); r.by > 0 && e.picks() {
				return r
			}
		}
	case *binary:
		part, term := e.x, e.y
		if e.op == '+' && !differs(part) {
			part, term = term, part
		}
		if e.op != '+' && e.op != '-' || !differs(part) {
			break
		}
		r, step := of(part), value-must(integer(part, 0, env))
		if r.to += step; !differs(term) {
			r.by += max(step*outwards, 0)
		}
		return r
	}
	return reach{to: value}
}
