package source

import (
	"go/ast"
	"go/types"
	"slices"

	"github.com/trine-hpc/trine/partition/internal/affine"
	"github.com/trine-hpc/trine/partition/internal/ir"
)

// learnedFacts are what earlier passes have found out about slices. A pass that adds to them starts again.
type learnedFacts struct {
	// For a slice that is indexed as a[i*n+j], the extents of all axes but the first; nil if it is a vector after all.
	extents map[types.Object][]affine.Expr
	// Arrays that are swapped under another name, so that their lengths are not invariant.
	swapped map[types.Object]bool
	// A helper's unnamed result has the same variable in all passes, so that facts can refer to it.
	results map[*types.Var]*types.Var
}

func newLearnedFacts() *learnedFacts {
	return &learnedFacts{extents: map[types.Object][]affine.Expr{}, swapped: map[types.Object]bool{}, results: map[*types.Var]*types.Var{}}
}

// minStride is the least constant that is taken for the length of a row, and not of a tuple.
const minStride = 8

// detectLinearized starts again if a vector's subscript shows that it is a linearised array of more axes.
func (t *translator) detectLinearized(v *ir.Var, index affine.Expr) {
	origin := t.arrays[v].origin
	if _, settled := t.learned.extents[origin]; settled || v.Axes != 1 {
		return
	}
	var strides []affine.Expr
	for _, s := range index.Symbols() {
		if !s.Iterator && !t.isControlIterator(s) {
			continue
		}
		stride := index.Coefficient(s)
		if stride.IsConstant() && (stride.Constant < minStride || len(index.Iterators()) < 2) {
			continue
		}
		if slices.ContainsFunc(stride.Terms, func(term affine.Term) bool { return term.Coefficient < 0 }) {
			stride = stride.Scale(-1)
		}
		if !t.atEntry(stride.Symbols()) {
			return
		}
		if !slices.ContainsFunc(strides, stride.Equal) {
			strides = append(strides, stride)
		}
	}
	if len(strides) == 2 {
		for range 2 {
			if rows, rest := strides[0].DivMod(strides[1]); rest.Equal(affine.Expr{}) {
				t.restartWithExtents(origin, []affine.Expr{rows, strides[1]})
			}
			slices.Reverse(strides)
		}
	} else if len(strides) == 1 {
		t.restartWithExtents(origin, strides)
	}
}

func (t *translator) restartWithExtents(origin types.Object, extents []affine.Expr) {
	t.learned.extents[origin] = extents
	panic(restart{})
}

// addLearnedAxes gives a linearised array the axes that an earlier pass has found.
func (t *translator) addLearnedAxes(v *ir.Var, at ast.Node) {
	extents := t.learned.extents[t.arrays[v].origin]
	if extents == nil {
		return
	}
	v.Flat, v.Axes, v.Extents = true, 1+len(extents), v.Extents[:1]
	v.Extents[0].Symbol().Name = "rows of " + v.Name
	for _, e := range extents {
		current := affine.Binding{}
		for _, old := range e.Symbols() {
			if current[old] = t.entrySymbol(old.Name); current[old].IsConstant() {
				t.restartWithExtents(t.arrays[v].origin, nil)
			}
		}
		v.Extents = append(v.Extents, e.Substitute(current))
	}
	t.program.Notes = append(t.program.Notes, t.note(at, "%s is taken as %d axes", v.Name, v.Axes))
}

// entrySymbol returns this pass's symbol for one of the previous pass.
func (t *translator) entrySymbol(name string) affine.Expr {
	for s, facts := range t.symbols {
		if s.Name == name && facts.atEntry {
			return affine.Of(s)
		}
	}
	return affine.Expr{}
}

// delinearize splits an index into a subscript for each axis.
func (t *translator) delinearize(v *ir.Var, s ir.Subscript, at ast.Node) []ir.Subscript {
	subscripts := make([]ir.Subscript, v.Axes)
	if e, ok := at.(*ast.IndexExpr); ok && s.Expr == nil && t.splitPeriodic(v, e, subscripts) {
		return subscripts
	}
	for axis := v.Axes - 1; axis > 0; axis-- {
		var inner affine.Expr
		ok := s.Expr != nil
		if ok {
			s.Expr, inner, ok = t.splitIndex(*s.Expr, v.Extents[axis])
		}
		if !ok && v.Extents[axis].IsConstant() {
			t.restartWithExtents(t.arrays[v].origin, nil)
		}
		if !ok || axis == 1 && !s.Expr.IsAffine() {
			t.unsupported(at, "%s cannot be shown to stay within a row of %v", t.quote(at), v.Extents[axis])
		}
		subscripts[axis], subscripts[axis-1] = ir.Subscript{Expr: &inner}, s
	}
	return subscripts
}

// splitIndex returns an index as outer*extent + inner, where inner is known or assumed to lie within the extent.
func (t *translator) splitIndex(index, extent affine.Expr) (outer *affine.Expr, inner affine.Expr, ok bool) {
	q, r := index.DivMod(extent)
	if !r.IsAffine() {
		return nil, r, false
	}
	for _, mayAssume := range []bool{false, true} {
		for _, carry := range []int{0, -1, 1} {
			outer, inner := q.Shift(carry), r.Minus(extent.Scale(carry))
			if inRange := affine.Between(inner, affine.Expr{}, extent); t.prove(inRange) || mayAssume && t.assume(inRange) {
				return &outer, inner, true
			}
		}
	}
	return nil, r, false
}

// currentDomain returns a statement without code in the loops and guards round the code being translated.
func (t *translator) currentDomain() *ir.Statement {
	here := &ir.Statement{}
	for _, l := range t.controlLoops {
		if l.loop != nil {
			here.Loops = append(here.Loops, l.loop)
		}
	}
	if t.currentNest != nil {
		here.Loops, here.Guards = append(here.Loops, t.currentNest.loops...), t.currentNest.guards
	}
	return here
}

// prove reports whether a condition holds wherever the current code runs.
func (t *translator) prove(c affine.Cond) bool {
	defer t.world.Release(t.world.Mark())
	return t.failures(c, t.currentDomain()).IsEmpty()
}

// assume adds a check on entry that makes a condition hold, and reports whether it could. It refuses a
// check that would fail when all sizes are equal.
func (t *translator) assume(c affine.Cond) bool {
	defer t.world.Release(t.world.Mark())
	failing := t.failures(c, t.currentDomain())
	assumption := t.conditionAgainst(failing)
	if !t.atEntry(assumption.Symbols()) || !t.world.At(failing, func(*affine.Symbol) int { return 1000 }).IsEmpty() {
		return false
	}
	if !slices.ContainsFunc(t.program.Assumptions, func(a affine.Cond) bool { return a.String() == assumption.String() }) {
		t.program.Assumptions = append(slices.Clip(t.program.Assumptions), assumption)
	}
	return true
}

// flatTarget returns a flat array that a body indexes by a variable alone.
func (t *translator) flatTarget(o types.Object, body ast.Node) *ir.Var {
	for n := range ast.Preorder(body) {
		if e, ok := n.(*ast.IndexExpr); ok && o != nil && t.object(e.Index) == o {
			if b := t.bindings[t.object(e.X)]; b != nil && b.view != nil && b.view.isWhole() && b.view.array.Flat {
				return b.view.array
			}
		}
	}
	return nil
}

// flatShape returns the extents of loops that cover the first count elements of a flat
// array, if those are whole rows.
func flatShape(v *ir.Var, count affine.Expr) []affine.Expr {
	if v == nil || !v.Flat {
		return nil
	}
	for _, extent := range v.Extents[1:] {
		var rest affine.Expr
		if count, rest = count.DivMod(extent); !rest.Equal(affine.Expr{}) {
			return nil
		}
	}
	return append([]affine.Expr{count}, v.Extents[1:]...)
}

// requireSameRows makes sure that two arrays that are used together are linearised in the same way. It may start again.
func (t *translator) requireSameRows(a, b *ir.Var, at ast.Node) {
	if !a.Flat {
		a, b = b, a
	}
	if _, settled := t.learned.extents[t.arrays[b].origin]; a.Flat && !settled {
		t.restartWithExtents(t.arrays[b].origin, a.Extents[1:])
	}
	if a.Flat && (!b.Flat || !slices.EqualFunc(a.Extents[1:], b.Extents[1:], affine.Expr.Equal)) {
		t.unsupported(at, "%s and %s have rows of different lengths", a.Name, b.Name)
	}
}
