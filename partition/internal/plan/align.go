package plan

import (
	"cmp"
	"slices"

	"github.com/trine-hpc/trine/partition/internal/affine"
	"github.com/trine-hpc/trine/partition/internal/ir"
)

// A line is an array's axis or a loop, with where its indices lie among those of its class.
type line struct {
	array          *ir.Var
	axis           int
	loop           *ir.Loop
	stride, offset int
	class          *[]*line
}

// A constraint asks that index (p*x+c)/q of one line lie with index x of another.
type constraint struct {
	to, from *line
	p, q     int
	writes   []int // values of c
	reads    []int
	depth    int
}

// maxStride keeps the positions of a template within reason.
const maxStride = 64

func gcd(a, b int) int {
	for b != 0 {
		a, b = b, a%b
	}
	return max(a, -a)
}

// align merges the constraints of all nests, the weightiest first, and makes a template of
// each class. One that contradicts those before it is dropped, and will cost communication.
func (p *planner) align() {
	var lines []*line
	var constraints []*constraint
	lineOf := func(array *ir.Var, axis int, loop *ir.Loop) *line {
		i := slices.IndexFunc(lines, func(l *line) bool { return l.array == array && l.axis == axis && l.loop == loop })
		if i < 0 {
			l := &line{array: array, axis: axis, loop: loop, stride: 1}
			l.class, lines, i = &[]*line{l}, append(lines, l), len(lines)
		}
		return lines[i]
	}
	for n := range ir.All(p.Body) {
		if m, ok := n.(*ir.Move); ok {
			for i, to := range m.To {
				for axis := range to.Axes {
					merge(&constraint{to: lineOf(to, axis, nil), from: lineOf(m.From[i], axis, nil), p: 1, q: 1}, 0)
				}
			}
		}
	}
	for _, nest := range p.nests() {
		for _, s := range nest.Statements {
			for _, l := range s.Loops {
				lineOf(nil, 0, l)
			}
			for _, a := range s.Accesses {
				for axis, e := range a.Exprs() {
					to := lineOf(a.Var, axis, nil)
					if loop, c := follows(s, e); loop != nil {
						c.to, c.from = to, lineOf(nil, 0, loop)
						constraints = enter(constraints, c, a.Write)
					}
				}
			}
		}
	}
	plain := func(c *constraint) int { return min(1, max(c.offset(), -c.offset())) }
	slices.SortStableFunc(constraints, func(a, b *constraint) int { return cmp.Or(plain(a)-plain(b), b.depth-a.depth) })
	for _, c := range constraints {
		merge(c, c.offset())
	}
	p.makeTemplates(lines)
}

// follows returns the loop whose iterator a subscript follows, and how. Loops of a few
// iterations, such as those over a stencil's points, do not count.
func follows(s *ir.Statement, e *affine.Expr) (*ir.Loop, *constraint) {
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
		if trips := s.Loops[i].End.Minus(s.Loops[i].First); len(index.Terms) > 1 && trips.IsConstant() && trips.Constant != 0 && max(trips.Constant, -trips.Constant) <= 2*maxHalo {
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

func enter(constraints []*constraint, c *constraint, write bool) []*constraint {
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

func merge(c *constraint, offset int) {
	to, from := c.to, c.from
	up, down := from.stride*c.q, to.stride*c.p
	up, down = up/gcd(up, down), down/gcd(up, down)
	tooWide := func(class []*line, n int) bool {
		return slices.ContainsFunc(class, func(l *line) bool { return l.stride*n > maxStride })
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

func (p *planner) newTemplate() *Template {
	p.templates++
	return &Template{ID: p.templates, twin: &Template{ID: p.templates, Cyclic: true}}
}

func (p *planner) makeTemplates(lines []*line) {
	p.forms, p.loops = map[*ir.Var][]Form{}, map[*ir.Loop]Form{}
	// The first axis of an array that changes gets offset 0, if any does.
	rank := func(l *line) int {
		if l.array == nil {
			return 8
		} else if !l.array.Changed {
			return 4 + l.axis
		}
		return l.axis
	}
	slices.SortStableFunc(lines, func(a, b *line) int { return rank(a) - rank(b) })
	origins := map[*[]*line]Form{}
	for _, l := range lines {
		if _, known := origins[l.class]; !known {
			origins[l.class] = Form{Template: p.newTemplate(), Offset: l.offset}
		}
		f := Form{Template: origins[l.class].Template, Stride: l.stride, Offset: l.offset - origins[l.class].Offset}
		if f.Direction[l.axis] = 1; l.array == nil {
			p.loops[l.loop] = f
		} else {
			p.forms[l.array] = append(p.forms[l.array], f)
		}
	}
}
