package plan

import (
	"cmp"
	"slices"

	"github.com/trine-hpc/trine/internal/base/index"
	"github.com/trine-hpc/trine/partition/internal/affine"
	"github.com/trine-hpc/trine/partition/internal/ir"
)

// An alignNode is a node of the alignment graph: an array's axis or a loop. Its index i lies at position
// stride*i+offset of its class's template.
type alignNode struct {
	array          *ir.Var
	axis           int
	loop           *ir.Loop
	stride, offset int
	class          *[]*alignNode
}

// A constraint asks that index (p*x+c)/q of one node be aligned with index x of another.
type constraint struct {
	to, from *alignNode
	p, q     int
	writes   []int // values of c
	reads    []int
	depth    int
}

// maxStride keeps the positions of a template within reason.
const maxStride = 64

func abs(n int) int { return max(n, -n) }

// align merges the constraints of all nests, the most important first, and makes a template of each class. A
// constraint that conflicts with earlier ones is dropped, and will cost communication.
func (p *planner) align() {
	var nodes []*alignNode
	var constraints []*constraint
	nodeOf := func(array *ir.Var, axis int, loop *ir.Loop) *alignNode {
		i := slices.IndexFunc(nodes, func(l *alignNode) bool { return l.array == array && l.axis == axis && l.loop == loop })
		if i < 0 {
			l := &alignNode{array: array, axis: axis, loop: loop, stride: 1}
			l.class, nodes = &[]*alignNode{l}, append(nodes, l)
			return l
		}
		return nodes[i]
	}
	for _, m := range ir.Each[*ir.Swap](p.Body) {
		for i, to := range m.To {
			for axis := range to.Axes {
				merge(&constraint{to: nodeOf(to, axis, nil), from: nodeOf(m.From[i], axis, nil), p: 1, q: 1}, 0)
			}
		}
	}
	for _, nest := range ir.Each[*ir.Nest](p.Body) {
		for _, s := range nest.Statements {
			for _, l := range s.Loops {
				nodeOf(nil, 0, l)
			}
			for _, a := range s.Accesses {
				for axis, e := range a.Exprs() {
					to := nodeOf(a.Var, axis, nil)
					if loop, c := indexingLoop(s, e); loop != nil {
						c.to, c.from = to, nodeOf(nil, 0, loop)
						constraints = addConstraint(constraints, c, a.Write)
					}
				}
			}
		}
	}
	// Constraints without an offset come first, and among equals those of deeper loops.
	hasOffset := func(c *constraint) int { return min(1, abs(c.offset())) }
	slices.SortStableFunc(constraints, func(a, b *constraint) int { return cmp.Or(hasOffset(a)-hasOffset(b), b.depth-a.depth) })
	for _, c := range constraints {
		merge(c, c.offset())
	}
	p.makeTemplates(nodes)
}

// indexingLoop returns the loop whose iterator a subscript depends on, and the constraint that aligns the two. Short
// loops, such as those over a stencil's points, do not count.
func indexingLoop(s *ir.Statement, e *affine.Expr) (*ir.Loop, *constraint) {
	if e == nil {
		return nil, nil
	}
	c := &constraint{q: 1, depth: len(s.Loops)}
	index := *e
	if a := index.Shift(-index.Constant).Atom(); a != nil && (a.Op == affine.Quo || a.Op == affine.Floor) {
		c.q, index = a.Divisor, a.Args[0].Shift(a.Divisor*index.Constant)
	}
	var loop *ir.Loop
	for _, t := range index.Terms {
		i := slices.Index(s.Iterators(), t.Factors[0].Symbol)
		if i < 0 {
			return nil, nil
		}
		trips := s.Loops[i].End.Minus(s.Loops[i].First)
		short := trips.IsConstant() && trips.Constant != 0 && abs(trips.Constant) <= 2*maxShadow
		if short && len(index.Terms) > 1 {
			continue
		}
		if loop != nil || t.Coefficient < 0 {
			return nil, nil
		}
		loop, c.p = s.Loops[i], t.Coefficient
	}
	c.reads = []int{index.Constant}
	return loop, c
}

func addConstraint(constraints []*constraint, c *constraint, write bool) []*constraint {
	if write {
		c.writes, c.reads = c.reads, nil
	}
	for _, known := range constraints {
		if known.to == c.to && known.from == c.from && known.p == c.p && known.q == c.q {
			known.writes, known.reads, known.depth = append(known.writes, c.writes...), append(known.reads, c.reads...), max(known.depth, c.depth)
			return constraints
		}
	}
	return append(constraints, c)
}

// offset returns the value of c to align by: that of the writes, or else that of the reads, as near 0 as they allow.
func (c *constraint) offset() int {
	offsets := c.writes
	if offsets == nil {
		offsets = c.reads
	}
	return max(slices.Min(offsets), min(0, slices.Max(offsets)))
}

// merge joins the classes of a constraint's nodes, rescaling both so that it holds.
func merge(c *constraint, offset int) {
	to, from := c.to, c.from
	up, down := from.stride*c.q, to.stride*c.p
	up, down = up/index.GCD(up, down), down/index.GCD(up, down)
	tooWide := func(class []*alignNode, n int) bool {
		return slices.ContainsFunc(class, func(l *alignNode) bool { return l.stride*n > maxStride })
	}
	if to.class == from.class || tooWide(*to.class, up) || tooWide(*from.class, down) {
		return
	}
	for _, l := range *from.class {
		l.stride, l.offset = l.stride*down, l.offset*down
	}
	shift := from.offset - up*to.offset - up*to.stride*offset/c.q
	for _, l := range *to.class {
		l.stride, l.offset, l.class = l.stride*up, l.offset*up+shift, from.class
		*from.class = append(*from.class, l)
	}
}

func newTemplate() *Template { return &Template{cyclicVersion: &Template{Cyclic: true}} }

func (p *planner) makeTemplates(nodes []*alignNode) {
	p.layouts, p.loopLayouts = map[*ir.Var][]Layout{}, map[*ir.Loop]Layout{}
	// The first node of each class gets offset 0. Axes of arrays that change come first, then other axes, then loops.
	priority := func(l *alignNode) int {
		if l.array == nil {
			return 8
		} else if !l.array.Changed {
			return 4 + l.axis
		}
		return l.axis
	}
	slices.SortStableFunc(nodes, func(a, b *alignNode) int { return priority(a) - priority(b) })
	origins := map[*[]*alignNode]Layout{}
	for _, l := range nodes {
		if _, known := origins[l.class]; !known {
			origins[l.class] = Layout{Template: newTemplate(), Offset: l.offset}
		}
		f := Layout{Template: origins[l.class].Template, Stride: l.stride, Offset: l.offset - origins[l.class].Offset}
		f.Direction[l.axis] = 1
		if l.array == nil {
			p.loopLayouts[l.loop] = f
		} else {
			p.layouts[l.array] = append(p.layouts[l.array], f)
		}
	}
}
