package global

import (
	"math"
	"slices"

	"github.com/trine-hpc/trine/internal/comm/exchange"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/core/dist"
	"github.com/trine-hpc/trine/internal/profile"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/runtime"
)

// A lineLoop visits an array in order to find one value for each line along an axis.
type lineLoop[T runtime.Element] struct {
	*loop
	o      *operation
	axis   int
	values loopArray[T]
	lines  *layout.Layout
}

func loopOverLines[T, R runtime.Element](o *operation, dst *dist.Array[R], src *dist.Array[T], axis int) lineLoop[T] {
	requireLines(named(target, dst), named(source, src), axis)
	w, x := loopOver(o, source, src)
	w.threads = 1 // runs of one line would race
	return lineLoop[T]{w, o, axis, x, o.acrossLines(src.Layout(), axis)}
}

// perLine has visit combine each run into the results of its lines, and then
// combines the ranks' results. Collective.
func perLine[T, R runtime.Element](w lineLoop[T], rule Rule[R], visit func(results []R, r *Run)) *dist.Array[R] {
	collective.Require(!rule.ordered, "%s depends on the order of the elements, so only Scan and Scatter take it", rule.name)
	partial := collective.Temporary[R](w.o, w.lines)
	mine := collective.Elements(partial)
	fill(mine, rule.identity)
	results := attachPerLine(w.loop, partial, w.axis)
	w.eachOnce(func(r *Run) { visit(results.of(r), r) })
	transport := w.o.Team.Exchange() // on all ranks, since the first call is collective
	if len(mine) > 0 && w.lines.Replicas() > 1 {
		first := make([]int, w.lines.Axes())
		for k := range first {
			first[k] = partial.Part().Indices(k).Global(0)
		}
		combineAmong(transport, w.lines.Owners(first...), mine, rule)
	}
	return partial
}

// combineAmong is an allreduce among some ranks, up and down a binomial tree.
func combineAmong[T runtime.Element](t *exchange.Transport, ranks []int, values []T, rule Rule[T]) {
	defer profile.Move().End()
	me, theirs, gap := slices.Index(ranks, t.Comm().Rank()), make([]T, len(values)), 1
	for ; gap < len(ranks) && me&gap == 0; gap *= 2 {
		if me+gap < len(ranks) {
			t.WaitAll(exchange.Irecv(t, theirs, ranks[me+gap]))
			rule.merge(values, theirs)
		}
	}
	if me > 0 {
		t.WaitAll(exchange.Isend(t, values, ranks[me-gap]))
		t.WaitAll(exchange.Irecv(t, values, ranks[me-gap]))
	}
	for gap /= 2; gap > 0; gap /= 2 {
		if me+gap < len(ranks) {
			t.WaitAll(exchange.Isend(t, values, ranks[me+gap]))
		}
	}
}

func (w lineLoop[T]) reduce(rule Rule[T]) *dist.Array[T] {
	return perLine(w, rule, func(results []T, r *Run) {
		if values := w.values.of(r); len(results) == 1 {
			results[0] = rule.combine(results[0], rule.fold(values))
		} else {
			rule.merge(results, values)
		}
	})
}

// ReduceAlong is [Reduce] for each line of src along an axis. The shape of dst is
// that of src without the axis. It takes [Where].
//
// Collective.
func ReduceAlong[T runtime.Element](dst, src *runtime.Array[T], axis int, op Op[T], options ...Option) error {
	o := begin("ReduceAlong", where, options).reads(source, inner(src)).writes(target, inner(dst)).with("axis %d", axis)
	rule := ruleOf(o, op)
	return o.run(func() {
		w := loopOverLines(o, inner(dst), inner(src), axis)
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
	o := begin("LocateAlong", where, options).reads(source, inner(src)).writes(target, inner(dst)).with("axis %d", axis)
	rule := ruleOf(o, op)
	return o.run(func() {
		w := loopOverLines(o, inner(dst), inner(src), axis)
		best := attachPerLine(w.loop, w.reduce(rule), axis)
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
	o := begin("Spread", 0, nil).reads(source, inner(src)).writes(target, inner(dst)).with("axis %d", axis)
	return o.run(func() {
		requireLines(named(source, inner(src)), named(target, inner(dst)), axis)
		spread(o, inner(dst), inner(src), axis)
	})
}

func spread[T runtime.Element](o *operation, dst, src *dist.Array[T], axis int) {
	if dst.Layout().Size() == 0 {
		return
	}
	src = collective.Unaliased(o, collective.Fetch(o, src, o.acrossLines(dst.Layout(), axis), collective.Dense), dst)
	collective.Store(o, dst, dst.Layout(), collective.InRuns, collective.Overwrite, func(out *dist.Array[T]) {
		w := newLoop(o, dst.Layout())
		y, x := attach(w, out), attachPerLine(w, src, axis)
		w.each(func(r *Run) {
			if values := x.of(r); len(values) == 1 {
				fill(y.of(r), values[0])
			} else {
				copy(y.of(r), values)
			}
		})
	})
}
