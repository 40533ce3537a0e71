package hpf

import "github.com/trine-hpc/trine/layout"

// A run is count places along an axis, counted from 0.
type run struct{ first, step, count int }

// within returns the run of count indices from first, which must all be in the axis.
func (s *subscript) within(axis span, first, step, count int, c *checkedMath) run {
	r := run{c.do(first, '-', axis.lower), step, count}
	last := c.do(r.first, '+', c.do(step, '*', max(count-1, 0)))
	upper := c.do(axis.lower, '+', axis.extent-1)
	switch {
	case c.overflowed:
		fail(s.at, "this subscript overflows 64 bits; use smaller values")
	case count > 0 && (min(r.first, last) < 0 || max(r.first, last) >= axis.extent):
		fail(s.at, "this subscript runs from %d to %d, but its axis has the bounds %d:%d; keep it within them",
			first, last+axis.lower, axis.lower, upper)
	}
	return r
}

// resolve returns what a triplet or a fixed index picks.
func (s *subscript) resolve(axis span, env Env) run {
	var c checkedMath
	if !s.triplet {
		return s.within(axis, must(integer(s.index, 0, env)), 1, 1, &c)
	}
	lower := must(integer(s.lower, axis.lower, env))
	upper := must(integer(s.upper, c.do(axis.lower, '+', axis.extent-1), env))
	step := must(integer(s.step, 1, env))
	if step == 0 {
		fail(s.step.Pos(), "the triplet's stride is 0; use any other")
	}
	count := c.do(c.do(c.do(upper, '-', lower), '+', step), '/', step)
	return s.within(axis, lower, step, max(count, 0), &c)
}

// affine returns e as stride*i+offset, where i is its one dummy.
func affine(e Expr, env Env, c *checkedMath) (stride, offset int) {
	switch e := e.(type) {
	case *dummy:
		return 1, 0
	case *negation:
		stride, offset = affine(e.x, env, c)
		return c.do(0, '-', stride), c.do(0, '-', offset)
	case *binary:
		if e.op == '/' {
			break
		}
		xs, xo := affine(e.x, env, c)
		ys, yo := affine(e.y, env, c)
		if e.op == '*' { // one of the strides is 0
			return c.do(xs, '*', yo) + c.do(ys, '*', xo), c.do(xo, '*', yo)
		}
		return c.do(xs, e.op, ys), c.do(xo, e.op, yo)
	}
	return 0, must(integer(e, 0, env))
}

// follow returns where the subscript puts an axis of the aligned array.
func (s *subscript) follow(source, target span, env Env) run {
	if s.triplet {
		r := s.resolve(target, env)
		if r.count != source.extent {
			fail(s.at, "axis %d of the aligned array has extent %d, but its triplet has %d; make them equal, or name the index, as in ALIGN a(i) WITH t(i)",
				s.axis+1, source.extent, r.count)
		}
		return r
	}
	var c checkedMath
	stride, offset := affine(s.index, env, &c)
	return s.within(target, c.do(c.do(stride, '*', source.lower), '+', offset), stride, source.extent, &c)
}

// spans returns the declared lower bounds, with the extents of the caller's array.
func (a *Arg) spans(at Pos, env Env) []span {
	spans := make([]span, len(a.Dims))
	for k, d := range a.Dims {
		spans[k].lower = must(integer(d.Lower, 1, env))
		spans[k].extent = must(env.Inquire(&Inquiry{At: at, Name: "SIZE", Array: a, Axis: k}))
	}
	return spans
}

// with returns the target's mapping and axes.
func (a *alignment) with(env MappingEnv) (layout.Mapping, []span) {
	if a.template != nil {
		return a.template.placement.distribution.mapping(env), a.template.spans(env)
	}
	if a.array.Optional { // SIZE does not tell an absent array from an empty one
		must(env.Layout(a.array))
	}
	return a.array.owners(env), a.array.spans(a.target.at, env)
}

func (a *alignment) mapping(array *Arg, env MappingEnv) layout.Mapping {
	m, target := a.with(env)
	source := array.spans(array.placement.at, env)
	subscripts := make([]layout.Subscript, len(target))
	for k, s := range a.subscripts {
		switch {
		case s.star:
			subscripts[k] = layout.Everywhere
		case s.axis < 0:
			subscripts[k] = layout.Pin(s.resolve(target[k], env).first)
		default:
			r := s.follow(source[s.axis], target[k], env)
			if subscripts[k] = layout.Follow(s.axis, r.step, r.first); r.step == 0 {
				subscripts[k] = layout.Pin(r.first)
			}
		}
	}
	return layout.Align(m, extentsOf(target), subscripts...)
}
