package global

import (
	"slices"

	"github.com/trine-hpc/trine/internal/base/hidden"
	"github.com/trine-hpc/trine/internal/comm/exchange"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/core/dist"
	"github.com/trine-hpc/trine/internal/profile"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/runtime"
)

// Scan is HPF's prefix functions: it sets each element of dst to the combination of
// the elements of src up to that one, in element order. It takes [Along], [Segments],
// [Exclusive], [Backward] and [Where]; every element gets a result, masked or not.
// The last bits of floating-point results depend on the mapping and the ranks.
//
// Collective.
func Scan[T runtime.Element](dst, src *runtime.Array[T], op Op[T], options ...Option) error {
	o := begin("Scan", along|segments|exclusive|backward|where, options).reads(source, inner(src)).writes(target, inner(dst))
	s := scanner[T]{rule: ruleOf(o, op), exclusive: o.Has(exclusive), backward: o.Has(backward)}
	return o.run(func() {
		o.requireConformable(target)
		if o.Has(along) && !o.Has(segments|exclusive|backward|where) && s.rule.builtin != 0 {
			if requireAxis(inner(src), o.axis); inBlocks(src.Layout(), o.axis) {
				scanInPlace(o, inner(dst), inner(src), s.rule)
				return
			}
		}
		u := o.arrangeLines(inner(src))
		s.values = fetchLines(u, collective.Unaliased(o, inner(src), inner(dst)))
		s.mask = fetchLines(u, collective.Unaliased(o, o.mask, inner(dst)))
		s.flags = fetchLines(u, collective.Unaliased(o, o.flags, inner(dst)))
		var before carry[T]
		if u.starts != nil {
			before = s.carryIn(u)
		}
		storeLines(u, inner(dst), func(out []T) {
			for lo := 0; lo < len(out); lo += u.length {
				s.scan(out, lo, min(lo+u.length, len(out)), before)
			}
		})
	})
}

// scanInPlace scans the lines along an axis where they lie, with a running value for each. Collective.
func scanInPlace[T runtime.Element](o *operation, dst, src *dist.Array[T], rule Rule[T]) {
	w := loopOverLines(o, collective.Unaliased(o, src, dst), o.axis)
	before, transport := collective.Elements(perLineTemporary(w, rule.neutral)), o.Team.Exchange()
	if hidden.Of(src.Layout()).Divided(o.axis) {
		totals, me := collective.Elements(perLineTemporary(w, rule.neutral)), slices.Index(w.chain, o.Comm().Rank())
		if results := attachPerLine(w.loop, totals, o.axis); me < len(w.chain)-1 {
			w.inOrder(func(r *Run) { w.foldInto(results.of(r), r, rule) })
		}
		if me >= 0 {
			passOn(transport, w.chain, before, totals, scratch[T](o, len(totals)), rule)
		}
	}
	collective.Store(o, dst, src.Layout(), collective.InRuns, collective.Overwrite, func(out *dist.Array[T]) {
		y, running := attach(w.loop, out), attachPerLine(w.loop, before, o.axis)
		w.inOrder(func(r *Run) {
			if sums := running.of(r); len(sums) == 1 {
				sums[0] = rule.prefix(y.of(r), w.values.of(r), sums[0])
			} else {
				rule.merge(sums, w.values.of(r))
				copy(y.of(r), sums)
			}
		})
	})
}

// passOn combines into before the totals of the earlier ranks of a chain, by recursive doubling.
func passOn[T runtime.Element](t *exchange.Transport, chain []int, before, totals, theirs []T, rule Rule[T]) {
	defer profile.Move().End()
	for me, gap := slices.Index(chain, t.Comm().Rank()), 1; gap < len(chain); gap *= 2 {
		requests := make([]exchange.Request, 0, 2)
		if me+gap < len(chain) {
			requests = append(requests, exchange.Isend(t, totals, chain[me+gap]))
		}
		if me >= gap {
			requests = append(requests, exchange.Irecv(t, theirs, chain[me-gap]))
		}
		if t.WaitAll(requests...); me >= gap {
			rule.merge(before, theirs)
			rule.merge(totals, theirs)
		}
	}
}

type scanner[T runtime.Element] struct {
	rule                Rule[T]
	exclusive, backward bool
	values              []T
	mask, flags         []bool // or nil
}

// A carry is what a scan knows of the segment so far.
type carry[T runtime.Element] struct {
	value T
	some  bool // whether any element has contributed
	flag  bool // of the segment
}

func (s *scanner[T]) add(c carry[T], x T) carry[T] {
	if c.some {
		x = s.rule.combine(c.value, x)
	}
	return carry[T]{x, true, c.flag}
}

// scan runs over the elements lo to hi-1 of one line, and sets out unless it is nil.
func (s *scanner[T]) scan(out []T, lo, hi int, c carry[T]) carry[T] {
	i, step := lo, 1
	if s.backward {
		i, step = hi-1, -1
	}
	for plain := s.mask == nil && s.flags == nil; i >= lo && i < hi; i += step {
		if plain && c.some {
			c.value = s.scanPlain(out, i, step, lo, hi, c.value)
			break
		}
		if s.flags != nil && s.flags[i] != c.flag {
			c.some, c.flag = false, s.flags[i]
		}
		if !c.some {
			c.value = s.rule.empty
		}
		result := c.value
		if s.mask == nil || s.mask[i] {
			c = s.add(c, s.values[i])
		}
		if !s.exclusive {
			result = c.value
		}
		if out != nil {
			out[i] = result
		}
	}
	return c
}

// scanPlain is scan's loop for a carry that has a value, with no mask or segments.
func (s *scanner[T]) scanPlain(out []T, i, step, lo, hi int, sum T) T {
	combine, values, exclusive := s.rule.combine, s.values, s.exclusive
	switch {
	case out == nil && s.rule.builtin != 0 && s.backward:
		return combine(sum, s.rule.fold(values[lo:i+1]))
	case out == nil && s.rule.builtin != 0:
		return combine(sum, s.rule.fold(values[i:hi]))
	case out != nil && !s.backward && !exclusive:
		return s.rule.prefix(out[i:hi], values[i:hi], sum)
	case out != nil && !s.backward:
		out[i] = sum
		return combine(s.rule.prefix(out[i+1:hi], values[i:hi-1], sum), values[hi-1])
	}
	for ; i >= lo && i < hi; i += step {
		before := sum
		sum = combine(sum, values[i])
		if out != nil && exclusive {
			out[i] = before
		} else if out != nil {
			out[i] = sum
		}
	}
	return sum
}

// carryIn returns the carry from the ranks that hold the earlier part of this
// rank's line. Collective.
func (s *scanner[T]) carryIn(u lineLayout) (c carry[T]) {
	last := s.scan(nil, 0, len(s.values), c)
	broken := slices.Contains(s.flags, !last.flag) // a segment starts within this rank's elements
	values, facts := make([]T, u.Comm().Size()), make([]bool, 3*u.Comm().Size())
	collective.Check(mpi.Allgather(u.Comm(), []T{last.value}, values))
	collective.Check(mpi.Allgather(u.Comm(), []bool{last.some, last.flag, broken}, facts))
	me := u.Comm().Rank()
	for i := range values {
		rank := i
		if s.backward {
			rank = len(values) - 1 - i
		}
		if rank == me {
			break
		}
		if u.starts[rank] == u.starts[rank+1] || u.starts[rank]/u.length != u.starts[me]/u.length {
			continue
		}
		some, flag, broken := facts[3*rank], facts[3*rank+1], facts[3*rank+2]
		if broken || flag != c.flag {
			c = carry[T]{flag: flag}
		}
		if some {
			c = s.add(c, values[rank])
		}
	}
	return c
}
