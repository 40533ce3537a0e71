package global

import (
	"slices"

	"github.com/trine-hpc/trine/internal/core/collective"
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
