package hpf

import "github.com/trine-hpc/trine/layout"

// A run is count places along an axis, counted from 0.
type run struct{ first, step, count int }

// within returns the run of count indices from first, which must all be in the axis.
func (s *subscript) within(axis span, first, step, count int, c *checkedMath) (run, error) {
	r := run{c.do(first, '-', axis.lower), step, count}
	last := c.do(r.first, '+', c.do(step, '*', max(count-1, 0)))
	upper := c.do(axis.lower, '+', axis.extent-1)
	switch {
	case c.overflowed:
		return run{}, errorAt(s.at, "this subscript overflows 64 bits; use smaller values")
	case count > 0 && (min(r.first, last) < 0 || max(r.first, last) >= axis.extent):
		return run{}, errorAt(s.at, "this subscript runs from %d to %d, but its axis has the bounds %d:%d; keep it within them",
			first, last+axis.lower, axis.lower, upper)
	}
	return r, nil
}

// resolve returns what a triplet or a fixed index picks.
func (s *subscript) resolve(axis span, env Env) (run, error) {
	var c checkedMath
	if !s.triplet {
		index, err := integer(s.index, 0, env)
		if err != nil {
			return run{}, err
		}
		return s.within(axis, index, 1, 1, &c)
	}
	parts := [...]int{axis.lower, c.do(axis.lower, '+', axis.extent-1), 1}
	for i, e := range [...]Expr{s.lower, s.upper, s.step} {
		var err error
		if parts[i], err = integer(e, parts[i], env); err != nil {
			return run{}, err
		}
	}
	lower, upper, step := parts[0], parts[1], parts[2]
	if step == 0 {
		return run{}, errorAt(s.step.Pos(), "the triplet's stride is 0; use any other")
	}
	count := c.do(c.do(c.do(upper, '-', lower), '+', step), '/', step)
	return s.within(axis, lower, step, max(count, 0), &c)
}

// affine returns e as stride*i+offset, where i is its one dummy.
func affine(e Expr, env Env, c *checkedMath) (stride, offset int, err error) {
	switch e := e.(type) {
	case *dummy:
		return 1, 0, nil
	case *negation:
		stride, offset, err = affine(e.x, env, c)
		return c.do(0, '-', stride), c.do(0, '-', offset), err
	case *binary:
		if e.op == '/' {
			break
		}
		xs, xo, err := affine(e.x, env, c)
		if err != nil {
			return 0, 0, err
		}
		ys, yo, err := affine(e.y, env, c)
		if e.op == '*' { // one of the strides is 0
			return c.do(xs, '*', yo) + c.do(ys, '*', xo), c.do(xo, '*', yo), err
		}
		return c.do(xs, e.op, ys), c.do(xo, e.op, yo), err
	}
	offset, err = integer(e, 0, env)
	return 0, offset, err
}

// follow returns where the subscript puts an axis of the aligned array.
func (s *subscript) follow(source, target span, env Env) (run, error) {
	if s.triplet {
		r, err := s.resolve(target, env)
		if err == nil && r.count != source.extent {
			err = errorAt(s.at, "axis %d of the aligned array has extent %d, but its triplet has %d; make them equal, or name the index, as in ALIGN a(i) WITH t(i)",
				s.axis+1, source.extent, r.count)
		}
		return r, err
	}
	var c checkedMath
	stride, offset, err := affine(s.index, env, &c)
	if err != nil {
		return run{}, err
	}
	return s.within(target, c.do(c.do(stride, '*', source.lower), '+', offset), stride, source.extent, &c)
}

// spans returns the declared lower bounds, with the extents of the caller's array.
func (a *Arg) spans(at Pos, env Env) (spans []span, err error) {
	spans = make([]span, len(a.Dims))
	for k, d := range a.Dims {
		if spans[k].lower, err = integer(d.Lower, 1, env); err != nil {
			return nil, err
		}
		if spans[k].extent, err = env.Inquire(&Inquiry{At: at, Name: "SIZE", Array: a, Axis: k}); err != nil {
			return nil, err
		}
	}
	return spans, nil
}

// with returns the target's mapping and axes.
func (a *alignment) with(env Env) (m layout.Mapping, spans []span, err error) {
	if a.template != nil {
		if m, err = a.template.placement.distribution.mapping(env); err == nil {
			spans, err = a.template.spans(env)
		}
		return m, spans, err
	}
	if a.array.Optional { // SIZE does not tell an absent array from an empty one
		if _, err = env.Layout(a.array); err != nil {
			return m, nil, err
		}
	}
	if m, err = a.array.owners(env); err == nil {
		spans, err = a.array.spans(a.target.at, env)
	}
	return m, spans, err
}

func (a *alignment) mapping(array *Arg, env Env) (layout.Mapping, error) {
	m, target, err := a.with(env)
	if err != nil {
		return layout.Mapping{}, err
	}
	source, err := array.spans(array.placement.at, env)
	if err != nil {
		return layout.Mapping{}, err
	}
	subscripts := make([]layout.Subscript, len(target))
	for k, s := range a.subscripts {
		var r run
		switch {
		case s.star:
			subscripts[k] = layout.Everywhere
		case s.axis < 0:
			r, err = s.resolve(target[k], env)
			subscripts[k] = layout.Pin(r.first)
		default:
			r, err = s.follow(source[s.axis], target[k], env)
			if subscripts[k] = layout.Follow(s.axis, r.step, r.first); r.step == 0 {
				subscripts[k] = layout.Pin(r.first)
			}
		}
		if err != nil {
			return layout.Mapping{}, err
		}
	}
	return layout.Align(m, extentsOf(target), subscripts...), nil
}
