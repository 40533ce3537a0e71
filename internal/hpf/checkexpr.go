package hpf

import (
	"cmp"

	"github.com/trine-hpc/trine/internal/base/human"
)

// An exprInfo is what is known of an expression before any call.
type exprInfo struct {
	typ      Type
	size     int   // steps to evaluate it, through supplies and per-rank extents
	perRank  Expr  // a part that makes it differ from rank to rank, or nil
	variable bool  // it needs an Env
	value    Value // of a whole expression that is not variable
}

func (f *exprInfo) add(g exprInfo) {
	f.size, f.variable = f.size+g.size, f.variable || g.variable
	if f.perRank == nil {
		f.perRank = g.perRank
	}
}

// A checker works out what is known of a body's expressions, each once.
type checker struct {
	*scope
	known    map[Expr]exprInfo
	visiting map[*Arg]bool
	asked    []*Inquiry // about arrays
}

// whole returns the exprInfo of an expression that is not part of another.
func (c *checker) whole(e Expr) exprInfo {
	f, ok := c.known[e]
	if ok {
		return f
	}
	if f = c.part(e); f.size > maxExpanded {
		fail(e.Pos(), "with all that it depends on written out, this expression has more than %d terms; simplify the chain of SUPPLY values and extents", maxExpanded)
	}
	if !f.variable {
		f.value = must(Eval(e, nil))
	}
	c.known[e] = f
	return f
}

func (c *checker) integer(e Expr) exprInfo {
	f := c.whole(e)
	if !f.typ.isInteger() {
		fail(e.Pos(), "%s is %s; use only integers in extents and mappings", brief(e), f.typ.family())
	}
	return f
}

// global checks an integer that all ranks must agree on, for that reason.
func (c *checker) global(e Expr, reason string) exprInfo {
	f := c.integer(e)
	if f.perRank != nil {
		fail(e.Pos(), "%s, but this depends on %v, which can differ from rank to rank; %s", reason, f.perRank,
			cmp.Or(c.adviseBounds(e), "use SIZE of an array that the caller passes, or an argument"))
	}
	return f
}

func (c *checker) enter(a *Arg, at Pos) {
	if c.visiting[a] {
		fail(at, "%q depends on itself; work it out from what the caller passes", a.Name)
	}
	c.visiting[a] = true
}

// supply returns the exprInfo of a Supplied scalar, which is needed at that place.
func (c *checker) supply(a *Arg, at Pos) exprInfo {
	c.enter(a, at)
	defer delete(c.visiting, a)
	return c.whole(a.Supply)
}

// extents returns the exprInfo of all the bounds of a per-rank array.
func (c *checker) extents(a *Arg, at Pos) (f exprInfo) {
	c.enter(a, at)
	defer delete(c.visiting, a)
	for _, e := range a.bounds() {
		f.add(c.integer(e))
	}
	return f
}

func (c *checker) part(e Expr) exprInfo {
	f := exprInfo{typ: Int64, size: 1}
	switch e := e.(type) {
	case *literal:
		f.typ = e.value.Type
	case *dummy:
		f.variable = true
	case *reference:
		c.checkReference(e)
		if f.typ, f.variable = e.arg.Type, true; e.arg.Role == Supplied {
			f.add(c.supply(e.arg, e.at))
		} else if e.arg.Role == Private {
			f.perRank = e
		}
	case *Inquiry:
		return c.inquiry(e)
	case *negation:
		c.operands(&f, e.x)
	case *binary:
		c.operands(&f, e.x, e.y)
	case *intrinsic:
		if c.operands(&f, e.args...); !e.picks() && !f.typ.isInteger() {
			fail(e.at, "%s is for integers here; write a real value out, or pass it as an argument", e.name)
		} else if f.typ.isComplex() {
			fail(e.at, "complex numbers have no order; give %s integers or reals", e.name)
		}
	}
	return f
}

func (c *checker) operands(f *exprInfo, operands ...Expr) {
	for _, e := range operands {
		g := c.part(e)
		if !g.typ.isNumber() {
			fail(e.Pos(), "%s is %s; compute only with numbers", brief(e), g.typ.family())
		}
		f.add(g)
		f.typ = widest(f.typ, g.typ)
	}
}

func (c *checker) checkReference(e *reference) {
	switch a := e.arg; {
	case a.Dims != nil:
		fail(e.at, "%q is an array; use a scalar, or an inquiry such as SIZE(%[1]s)", a.Name)
	case a.Derived != nil:
		fail(e.at, "%q is %s, which expressions cannot use; let the caller pass the value, or write * for an extent", a.Name, a.Spelling())
	case a.Type == Procedure || a.Intent == Out || !a.Visible() && a.Role != Supplied:
		fail(e.at, "%q has no value before the call; use a scalar input, or one that SUPPLY gives", a.Name)
	case a.isStandalone():
		fail(e.at, "%q is supplied with %v, which expressions cannot use; supply each argument with it directly", a.Name, a.Supply)
	}
}

func (c *checker) inquiry(q *Inquiry) exprInfo {
	s := inquiries[q.Name]
	if c.checkInquiry(q); s.alone {
		fail(q.At, "%v cannot be part of an expression; use it alone, as in SUPPLY x = %[1]v", q)
	}
	f := exprInfo{typ: Int64, size: 1, variable: true}
	ownArray := q.Array != nil && q.Array.Role != Given
	if s.perRank || ownArray {
		f.perRank = q
	}
	if ownArray {
		f.add(c.extents(q.Array, q.At))
	}
	return f
}

func (c *checker) checkInquiry(q *Inquiry) {
	if q.Array != nil {
		c.findTemplate(q.Array)
		c.asked = append(c.asked, q)
	}
	switch a := q.Array; {
	case c.callback && (q.Name != "SIZE" || !a.Descriptor):
		fail(q.At, "a callback's extents cannot use %s; use its own integer arguments, constants, and the SIZE of its assumed-shape arrays", q.Name)
	case a == nil:
	case a.Dims == nil:
		fail(q.At, "%q is not an array; give %s an array, or declare the extents of %[1]s", a.Name, q.Name)
	case q.Axis >= len(a.Dims):
		fail(q.At, "%q has %s; name an axis from 1 to %d", a.Name, countAxes(len(a.Dims)), len(a.Dims))
	case a.Particles != nil:
		if q.Name != "LOCAL_SIZE" {
			fail(q.At, "%q is a list of particles, of which a rank knows only its own; use LOCAL_SIZE(%[1]s)", a.Name)
		}
	case a.IsMade() && !a.IsDistributed():
		fail(q.At, "the routine makes %q, so it has no %s before the call; ask about an array that the caller passes", a.Name, q.Name)
	case a.IsList() && inquiries[q.Name].givenOnly:
		fail(q.At, "every rank has all of %q, so it has no mapping; use SIZE, or give %s an array that the caller distributes", a.Name, q.Name)
	case a.Role != Given && inquiries[q.Name].givenOnly:
		fail(q.At, "%q is named by %s, so it has no mapping; give %s an array that the caller distributes", a.Name, a.directive(), q.Name)
	case a.Role == Supplied && a.Dims[0].Upper == nil:
		fail(q.At, "%q is supplied, and declares no extent; ask LOCAL_SIZE of the array that it describes", a.Name)
	}
}

func countAxes(n int) string { return human.Count(n, "axis", "axes") }
