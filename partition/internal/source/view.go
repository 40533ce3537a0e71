package source

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/trine-hpc/trine/partition/internal/affine"
	"github.com/trine-hpc/trine/partition/internal/ir"
)

// A view is a slice expression over a distributed array: the array, some leading subscripts, and perhaps a range of the next axis.
type view struct {
	array      *ir.Var
	subscripts []ir.Subscript
	lo, hi     *affine.Expr
	stable     bool // the subscripts that are not affine keep their values
}

// arrayFacts are what the translator knows of an array variable.
type arrayFacts struct {
	owner  types.Object // the name that follows it when it is swapped
	origin types.Object // whose learned facts hold for it
	// Variables of one group stand for different arrays. Those that were copied from others, as in cur, next := a, b, form
	// a group of their own.
	aliasGroup int
	aliased    bool
	fresh      bool // made here, and never swapped
}

func (t *translator) newArray(o types.Object, at ast.Node) *ir.Var {
	axes, element := arrayType(o.Type())
	v := &ir.Var{ID: t.tick(), Name: o.Name(), Kind: ir.Array, Type: t.typeText(o.Type()), Line: t.line(at), Basic: basicInfo(element),
		Axes: axes, Element: t.typeText(element), Stored: storedAs[element.Underlying().(*types.Basic).Kind()], Swappable: t.usage.swapped[o]}
	for axis := range axes {
		s := t.world.Parameter("len(" + o.Name() + []string{"", "[0]", "[0][0]"}[axis] + ")")
		t.program.Definitions[s], t.symbols[s] = ir.Definition{Array: v, Axis: axis}, symbolFacts{stable: !v.Swappable && !t.learned.swapped[o]}
		v.Extents = append(v.Extents, affine.Of(s))
	}
	t.arrays[v], t.inScope = &arrayFacts{owner: o, origin: o}, append(slices.Clip(t.inScope), v)
	return v
}

func (t *translator) whole(v *ir.Var) *view { return &view{array: v, stable: true} }

func (t *translator) bindView(o types.Object, v *view) {
	t.bindings[o] = &binding{view: v, made: t.tick()}
}

func (v *view) isWhole() bool { return len(v.subscripts) == 0 && v.lo == nil }

// depth returns how many more subscripts the source needs for an element.
func (v *view) depth() int {
	if v.array.Flat {
		return 1
	}
	return v.array.Axes - len(v.subscripts)
}

func (v *view) length() affine.Expr {
	if v.lo != nil {
		return v.hi.Minus(*v.lo)
	}
	n := v.array.Extents[len(v.subscripts)]
	if v.array.Flat {
		for _, e := range v.array.Extents[1:] {
			n = n.Times(e)
		}
	}
	return n
}

// isStableView reports whether a view means the same for as long as a name for it is in scope.
func (t *translator) isStableView(v *view) bool {
	return v.stable && (v.lo == nil || t.stable(*v.lo) && t.stable(*v.hi)) &&
		!slices.ContainsFunc(v.subscripts, func(s ir.Subscript) bool { return s.Expr != nil && !t.stable(*s.Expr) })
}

// view returns what a slice expression shows, or nil if that is no part of a distributed array.
func (c *coder) view(e ast.Expr) *view {
	if !isArray(c.info.TypeOf(e)) {
		return nil
	}
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		if _, ok := c.object(e).(*types.Var); ok {
			return c.lookup(c.object(e), e).view
		}
	case *ast.CallExpr:
		if results := c.hoisted[e]; len(results) == 1 {
			if results[0].stale {
				c.ambiguous(e, c.quote(e))
			}
			return results[0].view
		}
	case *ast.IndexExpr:
		if v := c.view(e.X); v != nil {
			row := c.indexed(v, c.subscript(e.Index), e)
			if o := c.object(e.Index); row.subscripts[len(v.subscripts)].Expr == nil && !c.hasOneValue(o) {
				row.stable = false
			}
			if axis := len(v.subscripts); row.stable && v.lo == nil {
				c.addIndexCheck(row.subscripts[axis], v.array.Extents[axis], e)
			} else if row.stable && row.subscripts[axis].Expr == nil {
				c.addIndexCheck(c.subscript(e.Index), v.length(), e)
			}
			return row
		}
	case *ast.SliceExpr:
		if v := c.view(e.X); v != nil {
			return c.slice(v, e)
		}
	}
	return nil
}

// indexedView is view for a slice that is indexed at once, so that Go checks the rows on the way.
func (c *coder) indexedView(e ast.Expr) *view {
	row, ok := ast.Unparen(e).(*ast.IndexExpr)
	if !ok || !isArray(c.info.TypeOf(e)) {
		return c.view(e)
	}
	if v := c.indexedView(row.X); v != nil {
		return c.indexed(v, c.subscript(row.Index), row)
	}
	return nil
}

func (c *coder) slice(v *view, e *ast.SliceExpr) *view {
	lo, hi, okLo, okHi := affine.Expr{}, v.length(), true, true
	if e.Low != nil {
		lo, okLo = c.integer(e.Low)
	}
	if e.High != nil {
		hi, okHi = c.integer(e.High)
	}
	if !okLo || !okHi || e.Slice3 {
		return nil
	}
	start, whole := affine.Expr{}, &view{array: v.array, subscripts: v.subscripts}
	if v.lo != nil {
		start = *v.lo
	}
	lo, hi = lo.Plus(start), hi.Plus(start)
	if e.Low != nil {
		c.addCheck(affine.And(v.atMost(start, lo), v.atMost(lo, hi)), e, "is out of range")
	} else if e.High != nil {
		c.addCheck(v.atMost(lo, hi), e, "is out of range")
	}
	if e.High != nil {
		c.addCheck(v.atMost(hi, whole.length()), e, "reaches past the length of "+v.array.Name+"; if it is to use spare capacity, pass the longer slice")
	}
	return &view{array: v.array, subscripts: v.subscripts, lo: &lo, hi: &hi, stable: v.stable}
}

// atMost returns the condition x <= y on two places in a view. For whole rows of a flat array it compares those, to be affine.
func (v *view) atMost(x, y affine.Expr) affine.Cond {
	gap := y.Minus(x)
	shape := flatShape(v.array, gap)
	if gap.IsAffine() || shape == nil {
		return affine.Compare(affine.Expr{}, token.LEQ, gap)
	}
	either := []affine.Cond{affine.Compare(affine.Expr{}, token.LEQ, shape[0])}
	for _, extent := range shape[1:] {
		either = append(either, affine.Compare(extent, token.EQL, affine.Expr{}))
	}
	return affine.Or(either...)
}

// subscript returns an index as a polynomial, which may not be affine, or else as code.
func (c *coder) subscript(e ast.Expr) ir.Subscript {
	if index, ok := c.integer(e); ok {
		s := ir.Subscript{Expr: &index}
		if a := index.Atom(); a != nil && a.Op == affine.Rem {
			s.Periodic = c.periodic(e)
		}
		return s
	}
	if !isInt(c.info.TypeOf(e)) {
		c.program.UsedNames["int"] = true
		return ir.Subscript{Code: slices.Concat(ir.Text("int("), c.code(e), ir.Text(")"))}
	}
	return ir.Subscript{Code: c.code(e), Periodic: c.periodic(e)}
}

// indexed returns a view with one more subscript. In a subslice it adds a bounds check, since the output indexes the whole array.
func (c *coder) indexed(v *view, s ir.Subscript, at ast.Node) *view {
	if v.lo == nil {
		return c.indexedInBounds(v, s, at)
	}
	if s.Expr == nil {
		s.Code = slices.Concat(ir.Code{{SpmdFunc: "Index"}, {Text: "("}}, s.Code, ir.Text(", "), intCode(v.length()), ir.Text(")"))
		return c.indexedInBounds(v, s, at)
	}
	narrowed := c.indexedInBounds(v, s, at)
	if first, end := flatShape(v.array, *v.lo), flatShape(v.array, *v.hi); !s.Expr.IsAffine() && first != nil && end != nil {
		c.addCheck(affine.Between(*narrowed.subscripts[0].Expr, first[0], end[0]), at, "is out of range")
	} else {
		c.addIndexCheck(s, v.length(), at)
	}
	return narrowed
}

// indexedInBounds is indexed for a subscript that is known to lie within the view.
func (c *coder) indexedInBounds(v *view, s ir.Subscript, at ast.Node) *view {
	if v.lo != nil || v.array.Flat {
		s.Periodic = nil
	}
	switch {
	case v.lo != nil && s.Expr != nil:
		s.Expr = s.Expr.Plus(*v.lo).Pointer()
	case v.lo != nil:
		s.Code = slices.Concat(intCode(*v.lo), ir.Text("+("), s.Code, ir.Text(")"))
	}
	subscripts := append(slices.Clip(v.subscripts), s)
	if v.array.Flat {
		subscripts = c.delinearize(v.array, s, at)
	} else if s.Expr != nil {
		c.detectLinearized(v.array, *s.Expr)
		if !s.Expr.IsAffine() {
			subscripts[len(subscripts)-1] = ir.Subscript{Code: intCode(*s.Expr)}
		}
	}
	return &view{array: v.array, subscripts: subscripts, stable: v.stable}
}

// access returns a mention of a view that is one element.
func (c *coder) access(v *view, use use) ir.Code {
	return ir.Code{{Access: &ir.Access{Var: v.array, Subscripts: v.subscripts, Read: use != write, Write: use != read, Conditional: c.conditional}}}
}

// asSlice returns a view as serial code has it.
func (c *coder) asSlice(v *view, changes bool) ir.Code {
	code := ir.Code{{Access: &ir.Access{Var: v.array, Read: true, Write: changes}}}
	for _, s := range v.subscripts {
		if s.Expr != nil {
			s.Code = intCode(*s.Expr)
		}
		code = slices.Concat(code, ir.Text("["), s.Code, ir.Text("]"))
	}
	if v.lo != nil {
		code = slices.Concat(code, ir.Text("["), intCode(*v.lo), ir.Text(":"), intCode(*v.hi), ir.Text("]"))
	}
	return code
}

func allViews(*view) bool      { return true }
func viewsOfRows(v *view) bool { return !v.isWhole() && !v.array.Flat && v.array.Axes > 1 }

// invalidateViews marks views of an array as stale, since it or its rows may have been swapped. It returns when one was last used.
func (t *translator) invalidateViews(array *ir.Var, at ast.Node, which func(*view) bool) (used int) {
	affected := func(b *binding) bool { return b.view != nil && b.view.array == array && which(b.view) }
	for o, b := range t.bindings {
		if !affected(b) || o == t.arrays[array].owner {
			continue
		}
		b.stale, used = true, max(used, b.used)
		if slices.ContainsFunc(t.controlLoops, func(l controlLoop) bool { return b.made < l.start && l.start < b.used }) {
			t.whollySerial(at, "%s may stand for another part of %s in each round of a loop", o.Name(), array.Name)
		}
	}
	for _, results := range t.hoisted {
		for _, b := range results {
			b.stale = b.stale || affected(b)
		}
	}
	return used
}
