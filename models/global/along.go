package global

import (
	"math"
	"slices"

	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/internal/comm/exchange"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/core/dist"
	"github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/internal/profile"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/runtime"
)

// A lineup says which ranks share the lines along an axis.
type lineup struct {
	layout *layout.Layout // of [operation.acrossLines]
	ranks  []int          // that hold any of this rank's lines, or a copy; nil if there is no other
	chain  []int          // those of them that hold this rank's copy, in the order of their indices
}

func (o *operation) lineup(l *layout.Layout, axis int) *lineup {
	return team.Remember(o.Team, team.Topic{What: "lineup", A: l.ID(), I: axis}, func() *lineup {
		u := &lineup{layout: o.acrossLines(l, axis)}
		if part := o.Part(u.layout); part.Size() > 0 && u.layout.Replicas() > 1 {
			first := make([]int, u.layout.Axes())
			for k := range first {
				first[k] = part.Indices(k).Global(0)
			}
			u.ranks = u.layout.Owners(first...)
		}
		u.chain = slices.DeleteFunc(slices.Clone(u.ranks), func(rank int) bool {
			return l.Part(rank).Size() == 0 || l.Part(rank).Replica() != o.Part(l).Replica()
		})
		slices.SortFunc(u.chain, func(p, q int) int { return l.Part(p).Indices(axis).Global(0) - l.Part(q).Indices(axis).Global(0) })
		return u
	})
}

// A lineLoop visits an array in order to find one value for each line along an axis.
type lineLoop[T runtime.Element] struct {
	*loop
	*lineup
	o      *operation
	axis   int
	values loopArray[T]
}

func loopOverLines[T runtime.Element](o *operation, src *dist.Array[T], axis int) lineLoop[T] {
	w, x := loopOver(o, source, src)
	return lineLoop[T]{w, o.lineup(src.Layout(), axis), o, axis, x}
}

// perLineTemporary returns an array with a value for each line. The team keeps a few small ones, which then cost no vote. Collective.
func perLineTemporary[T, R runtime.Element](w lineLoop[T], value R) (a *dist.Array[R]) {
	o, l := w.o, w.layout
	if o.temporaries++; l.Size() > maxRun {
		a = collective.Temporary[R](o, l)
	} else {
		a = team.Remember(o.Team, team.Topic{What: raw.Name[R](), A: l.ID(), I: o.temporaries}, func() *dist.Array[R] {
			return wrapPart(o, l, make([]R, o.Part(l).Size()))
		})
	}
	fill(collective.Elements(a), value)
	return a
}

// perLine has visit combine each run into the results of its lines, and then
// combines the ranks' results. Collective.
func perLine[T, R runtime.Element](w lineLoop[T], rule Rule[R], visit func(results []R, r *Run)) *dist.Array[R] {
	requireUnordered(rule)
	partial := perLineTemporary(w, rule.identity)
	mine := collective.Elements(partial)
	if results := attachPerLine(w.loop, mine, w.axis); w.counts() {
		w.inOrder(func(r *Run) { visit(results.of(r), r) }) // threads would race for a line
	}
	if transport := w.o.Team.Exchange(); w.ranks != nil { // on all ranks, since the first call is collective
		combineAmong(transport, w.ranks, mine, scratch[R](w.o, len(mine)), rule)
	}
	return partial
}

// combineAmong is an allreduce among some ranks, up and down a binomial tree.
func combineAmong[T runtime.Element](t *exchange.Transport, ranks []int, values, theirs []T, rule Rule[T]) {
	defer profile.Move().End()
	me, gap := slices.Index(ranks, t.Comm().Rank()), 1
	for ; 2*gap < len(ranks) && me&gap == 0; gap *= 2 {
		if me+gap < len(ranks) {
			t.WaitAll(exchange.Irecv(t, theirs, ranks[me+gap]))
			rule.merge(values, theirs)
		}
	}
	if 2*gap < len(ranks) {
		t.WaitAll(exchange.Isend(t, values, ranks[me-gap]))
		t.WaitAll(exchange.Irecv(t, values, ranks[me-gap]))
	} else if t.WaitAll(exchange.Isend(t, values, ranks[me^gap]), exchange.Irecv(t, theirs, ranks[me^gap])); me == 0 {
		rule.merge(values, theirs)
	} else { // the two halves' roots have swapped, and combine in the same order
		rule.merge(theirs, values)
		copy(values, theirs)
	}
	for gap /= 2; gap > 0; gap /= 2 {
		if me+gap < len(ranks) {
			t.WaitAll(exchange.Isend(t, values, ranks[me+gap]))
		}
	}
}

func (w lineLoop[T]) reduce(rule Rule[T]) *dist.Array[T] {
	return perLine(w, rule, func(results []T, r *Run) { w.foldInto(results, r, rule) })
}

// foldInto combines a run into the results of its lines.
// Across them it takes the next three runs too if it can, so that each result is loaded and stored less often.
func (w lineLoop[T]) foldInto(results []T, r *Run, rule Rule[T]) {
	switch values := w.values.of(r); {
	case len(results) == 1:
		results[0] = rule.combine(results[0], rule.fold(values))
	case rule.mergeFour != nil && !w.masked && r.n == w.line && len(w.outer) > 0 && w.outer[0] == w.axis && r.turns[w.axis]+3 < w.box.count[w.axis]:
		first, pitch := r.lines[w.values.id], w.arrays[w.values.id].jump[0]
		rule.mergeFour(results, values, w.values.data[first+pitch:], w.values.data[first+2*pitch:], w.values.data[first+3*pitch:])
		r.skipLines(3)
	default:
		rule.merge(results, values)
	}
}

// ReduceAlong is [Reduce] for each line of src along an axis. The shape of dst is
// that of src without the axis. It takes [Where].
//
// Collective.
func ReduceAlong[T runtime.Element](dst, src *runtime.Array[T], axis int, op Op[T], options ...Option) error {
	o := begin("ReduceAlong", where, options).reads(source, inner(src)).writes(target, inner(dst)).withNumbers("axis %d", axis)
	rule := ruleOf(o, op)
	return o.run(func() {
		requireLines(named(target, inner(dst)), named(source, inner(src)), axis)
		w := loopOverLines(o, inner(src), axis)
		results := w.reduce(rule)
		if !same(rule.empty, rule.identity) && (o.mask != nil || src.Layout().Size() == 0) {
			values := collective.Elements(results)
			for i, some := range collective.Elements(perLine(w, Or[bool](), func(some []bool, _ *Run) { fill(some, true) })) {
				if !some {
					values[i] = rule.empty
				}
			}
		}
		collective.Assign(o, inner(dst), results)
	})
}

// LocateAlong is [Locate] for each line of src along an axis: dst gets an index
// along that axis, or -1. Its shape is that of src without the axis. It takes [Where].
//
// Collective.
func LocateAlong[T runtime.Element](dst *runtime.Array[int64], src *runtime.Array[T], axis int, op Op[T], options ...Option) error {
	o := begin("LocateAlong", where, options).reads(source, inner(src)).writes(target, inner(dst)).withNumbers("axis %d", axis)
	rule := ruleOf(o, op)
	return o.run(func() {
		requireLines(named(target, inner(dst)), named(source, inner(src)), axis)
		w := loopOverLines(o, inner(src), axis)
		best := attachPerLine(w.loop, collective.Elements(w.reduce(rule)), axis)
		found := perLine(w, Minimum[int64](), func(first []int64, r *Run) {
			best, indices := best.of(r), r.Indices(axis)
			for i, x := range w.values.of(r) {
				if line := min(i, len(first)-1); same(x, best[line]) {
					first[line] = min(first[line], int64(indices[i]))
				}
			}
		})
		indices := collective.Elements(found)
		for i, index := range indices {
			if index == math.MaxInt64 {
				indices[i] = -1
			}
		}
		collective.Assign(o, inner(dst), found)
	})
}

// Spread is SPREAD: it sets each line of dst along an axis to one element of src,
// whose shape is that of dst without the axis.
//
// Collective.
func Spread[T runtime.Element](dst, src *runtime.Array[T], axis int) error {
	o := begin("Spread", 0, nil).reads(source, inner(src)).writes(target, inner(dst)).withNumbers("axis %d", axis)
	return o.run(func() {
		requireLines(named(source, inner(src)), named(target, inner(dst)), axis)
		spread(o, inner(dst), inner(src), axis)
	})
}

func spread[T runtime.Element](o *operation, dst, src *dist.Array[T], axis int) {
	if dst.Layout().Size() == 0 {
		return
	}
	src = collective.Fetch(o, collective.Unaliased(o, src, dst), o.lineup(dst.Layout(), axis).layout, collective.Dense)
	collective.Store(o, dst, dst.Layout(), collective.InRuns, collective.Overwrite, func(out *dist.Array[T]) {
		w := newLoop(o, dst.Layout())
		y, x := attach(w, out), attachPerLine(w, collective.Elements(src), axis)
		w.each(func(r *Run) {
			if values := x.of(r); len(values) == 1 {
				fill(y.of(r), values[0])
			} else {
				copy(y.of(r), values)
			}
		})
	})
}
