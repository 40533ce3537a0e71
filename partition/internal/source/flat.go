package source

import (
	"go/ast"
	"go/types"
	"slices"

	"github.com/trine-hpc/trine/partition/internal/affine"
	"github.com/trine-hpc/trine/partition/internal/ir"
)

// lessons are what earlier passes have learnt of slices.
type lessons struct {
	// Of one that is indexed as a[i*n+j], all axes but the first; nil if it is a vector after all.
	extents map[types.Object][]affine.Expr
	// Its array is exchanged under another name, so its lengths do not last.
	exchanged map[types.Object]bool
	// What a helper returns has one variable in all passes, so that lessons can be about it.
	results map[*types.Var]*types.Var
}

func newLessons() *lessons {
	return &lessons{extents: map[types.Object][]affine.Expr{}, exchanged: map[types.Object]bool{}, results: map[*types.Var]*types.Var{}}
}

// minStride is the least constant that is taken for the length of a row, and not of a tuple.
const minStride = 8

// suspectFlat starts again if a subscript of a vector shows that it holds rows.
func (t *translator) suspectFlat(v *ir.Var, index affine.Expr) {
	origin := t.arrays[v].origin
	if _, settled := t.lessons.extents[origin]; settled || v.Axes != 1 {
		return
	}
	var strides []affine.Expr
	for _, s := range index.Symbols() {
		if !s.Iterator && !t.isHostIterator(s) {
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
			if rows, rest := strides[0].Split(strides[1]); rest.Equal(affine.Expr{}) {
				t.learn(origin, []affine.Expr{rows, strides[1]})
			}
			slices.Reverse(strides)
		}
	} else if len(strides) == 1 {
		t.learn(origin, strides)
	}
}

func (t *translator) learn(origin types.Object, extents []affine.Expr) {
	t.lessons.extents[origin] = extents
	panic(restart{})
}

// flatten gives a vector the axes that it is known to have.
func (t *translator) flatten(v *ir.Var, at ast.Node) {
	extents := t.lessons.extents[t.arrays[v].origin]
	if extents == nil {
		return
	}
	v.Flat, v.Axes, v.Extents = true, 1+len(extents), v.Extents[:1]
	v.Extents[0].Symbol().Name = "rows of " + v.Name
	for _, e := range extents {
		current := affine.Binding{}
		for _, old := range e.Symbols() {
			if current[old] = t.entrySymbol(old.Name); current[old].IsConstant() {
				t.learn(t.arrays[v].origin, nil)
			}
		}
		v.Extents = append(v.Extents, e.Substitute(current))
	}
	t.program.Notes = append(t.program.Notes, t.note(at, "%s is taken as %d axes", v.Name, v.Axes))
}

// entrySymbol returns this pass's symbol for one of the last.
func (t *translator) entrySymbol(name string) affine.Expr {
	for s, facts := range t.symbols {
		if s.Name == name && facts.atEntry {
			return affine.Of(s)
		}
	}
	return affine.Expr{}
}

// unflatten splits an index into a subscript for each axis.
func (t *translator) unflatten(v *ir.Var, s ir.Subscript, at ast.Node) []ir.Subscript {
	subscripts := make([]ir.Subscript, v.Axes)
	for axis := v.Axes - 1; axis > 0; axis-- {
		var inner affine.Expr
		ok := s.Expr != nil
		if ok {
			s.Expr, inner, ok = t.splitIndex(*s.Expr, v.Extents[axis])
		}
		if !ok && v.Extents[axis].IsConstant() {
			t.learn(t.arrays[v].origin, nil)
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
	q, r := index.Split(extent)
	if !r.IsAffine() {
		return nil, r, false
	}
	for _, assume := range []bool{false, true} {
		for _, carry := range []int{0, -1, 1} {
			outer, inner := q.Shift(carry), r.Minus(extent.Scale(carry))
			if t.prove(between(inner, affine.Expr{}, extent), assume) {
				return &outer, inner, true
			}
		}
	}
	return nil, r, false
}

// prove reports whether a condition holds wherever the current code runs. If allowed,
// it assumes what the function can check on entry and equal sizes would meet.
func (t *translator) prove(c affine.Cond, assume bool) bool {
	defer t.world.Release(t.world.Mark())
	here := &ir.Statement{}
	for _, l := range t.hostLoops {
		if l.loop != nil {
			here.Loops = append(here.Loops, l.loop)
		}
	}
	if t.region != nil {
		here.Loops, here.Guards = append(here.Loops, t.region.loops...), t.region.guards
	}
	failing := t.failures(c, here)
	if failing.IsEmpty() || !assume {
		return failing.IsEmpty()
	}
	assumption := t.excluding(failing)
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
		if count, rest = count.Split(extent); !rest.Equal(affine.Expr{}) {
			return nil
		}
	}
	return append([]affine.Expr{count}, v.Extents[1:]...)
}

// alike starts again unless two arrays that meet whole are indexed in the same way.
func (t *translator) alike(a, b *ir.Var, at ast.Node) {
	if !a.Flat {
		a, b = b, a
	}
	if _, settled := t.lessons.extents[t.arrays[b].origin]; a.Flat && !settled {
		t.learn(t.arrays[b].origin, a.Extents[1:])
	}
	if a.Flat && (!b.Flat || !slices.EqualFunc(a.Extents[1:], b.Extents[1:], affine.Expr.Equal)) {
		t.unsupported(at, "%s and %s have rows of different lengths", a.Name, b.Name)
	}
}
