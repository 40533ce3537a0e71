package global

import (
	"math"
	"slices"

	"github.com/trine-hpc/trine/internal/base/hidden"
	"github.com/trine-hpc/trine/internal/base/index"
	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/core/dist"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global/internal/exact"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/runtime"
)

// eachOnce is each for reductions: over the team, every element comes once, however
// many ranks hold it.
func (w *loop) eachOnce(visit func(*Run)) {
	if w.part.Replica() == 0 {
		w.each(visit)
	}
}

// A pairwiseTree combines in pairs, so that rounding error grows with the logarithm of
// the count. Level k holds 2^k terms, like a binary counter.
type pairwiseTree[T runtime.Element] struct {
	levels [64]T
	terms  int
}

func (c *pairwiseTree[T]) add(x T, combine func(x, y T) T) {
	k := 0
	for ; c.terms>>k&1 == 1; k++ {
		x = combine(c.levels[k], x)
	}
	c.levels[k] = x
	c.terms++
}

// reduce combines the terms of all runs, over the team. Collective.
func reduce[T runtime.Element](o *operation, w *loop, rule Rule[T], terms func(*Run) []T) T {
	collective.Require(!rule.ordered, "%s depends on the order of the elements, so only Scan and Scatter take it", rule.name)
	if o.Has(exactly) && rule.builtin == mpi.Sum {
		switch any(rule.identity).(type) {
		case float32, complex64:
			return addExactly[float32](o, w, terms)
		case float64, complex128:
			return addExactly[float64](o, w, terms)
		}
	}
	partial := make([]pairwiseTree[T], w.threads)
	w.eachOnce(func(r *Run) { partial[r.worker].add(rule.fold(terms(r)), rule.combine) })
	result, some := rule.identity, false
	for i := range partial {
		for k, c := 0, &partial[i]; c.terms>>k > 0; k++ {
			some = true
			if c.terms>>k&1 == 1 {
				result = rule.combine(result, c.levels[k])
			}
		}
	}
	result = allreduce(o, result, rule)
	if result == rule.identity && result != rule.empty && !allreduce(o, some, Or[bool]()) {
		return rule.empty
	}
	return result
}

func allreduce[T runtime.Element](o *operation, mine T, rule Rule[T]) T {
	values := []T{mine}
	if rule.builtin != 0 {
		collective.Check(mpi.Allreduce(o.Comm(), values, rule.builtin))
		return values[0]
	}
	all := make([]T, o.Comm().Size())
	collective.Check(mpi.Allgather(o.Comm(), values, all))
	return rule.fold(all)
}

// addExactly adds elements that are made of one or two F.
func addExactly[F float32 | float64, T runtime.Element](o *operation, w *loop, terms func(*Run) []T) T {
	parts := raw.Size[T]() / raw.Size[F]()
	sums := make([]exact.Sum, parts*w.threads)
	w.eachOnce(func(r *Run) {
		for k, values := 0, raw.Cast[F](terms(r)); k < parts; k++ {
			exact.Add(&sums[r.worker*parts+k], values[k:], parts)
		}
	})
	words := raw.Cast[int64](sums[:parts])
	for i, word := range raw.Cast[int64](sums[parts:]) {
		words[i%len(words)] += word
	}
	collective.Check(mpi.Allreduce(o.Comm(), words, mpi.Sum))
	result := make([]T, 1)
	for k := range parts {
		raw.Cast[F](result)[k] = exact.Round[F](&sums[k])
	}
	return result[0]
}

// loopOver starts a loop over an array where it lies. Any mask must have its shape.
func loopOver[T runtime.Element](o *operation, role string, a *dist.Array[T]) (*loop, loopArray[T]) {
	if o.mask != nil {
		requireSameShape(named(role, a), named(theMask, o.mask))
	}
	w := o.maskedLoop(a.Layout())
	return w, attach(w, collective.Fetch(o, a, a.Layout(), collective.InRuns))
}

func reduceAs[T runtime.Element](name string, a *runtime.Array[T], op Op[T], options []Option) (result T, err error) {
	o := begin(name, where|exactly, options).reads(subject, inner(a))
	rule := ruleOf(o, op)
	err = o.run(func() {
		collective.Require(!o.Has(exactly) || rule.builtin == mpi.Sum, "Exact applies to Add, not to %s", rule.name)
		w, x := loopOver(o, subject, inner(a))
		result = reduce(o, w, rule, x.of)
	})
	return result, err
}

// Reduce combines all the elements. It takes [Where] and, with [Add], [Exact].
// Without that, the last bits of a floating-point sum or product depend on the
// mapping and the ranks.
//
// Collective; all ranks get the result.
func Reduce[T runtime.Element](a *runtime.Array[T], op Op[T], options ...Option) (T, error) {
	return reduceAs("Reduce", a, op, options)
}

// Sum is [Reduce] with [Add].
//
// Collective; all ranks get the result.
func Sum[T Number](a *runtime.Array[T], options ...Option) (T, error) {
	return reduceAs("Sum", a, Add, options)
}

// Max is [Reduce] with [Maximum].
//
// Collective; all ranks get the result.
func Max[T Real](a *runtime.Array[T], options ...Option) (T, error) {
	return reduceAs("Max", a, Maximum, options)
}

// Min is [Reduce] with [Minimum].
//
// Collective; all ranks get the result.
func Min[T Real](a *runtime.Array[T], options ...Option) (T, error) {
	return reduceAs("Min", a, Minimum, options)
}

// Count returns the number of elements that are true.
//
// Collective; all ranks get the result.
func Count(mask *runtime.Array[bool]) (n int, err error) {
	o := begin("Count", 0, nil).reads(subject, inner(mask))
	err = o.run(func() {
		w, x := loopOver(o, subject, inner(mask))
		n = int(reduce(o, w, Add[int64](), func(r *Run) []int64 { return []int64{int64(countTrue(x.of(r)))} }))
	})
	return n, err
}

func countTrue(flags []bool) (n int) {
	for _, b := range raw.Cast[uint8](flags) {
		n += int(b)
	}
	return n
}

// same is ==, except that NaN is the same as NaN.
func same[T runtime.Element](x, y T) bool { return x == y || x != x && y != y }

// Locate returns the index of the first element, in element order, that equals the
// reduction of them all, or nil if there is none. With [Maximum] it is MAXLOC, with
// [Minimum] MINLOC; both find the first NaN if there is one. It takes [Where].
//
// Collective; all ranks get the result.
func Locate[T runtime.Element](a *runtime.Array[T], op Op[T], options ...Option) (index []int, err error) {
	o := begin("Locate", where, options).reads(subject, inner(a))
	rule := ruleOf(o, op)
	err = o.run(func() {
		w, x := loopOver(o, subject, inner(a))
		best := reduce(o, w, rule, x.of)
		first := slices.Repeat([]int64{math.MaxInt64}, w.threads)
		w.eachOnce(func(r *Run) {
			var positions []int
			for i, value := range x.of(r) {
				if same(value, best) {
					if positions == nil {
						positions = r.positions()
					}
					first[r.worker] = min(first[r.worker], int64(positions[i]))
				}
			}
		})
		if position := allreduce(o, slices.Min(first), Minimum[int64]()); position < math.MaxInt64 {
			index = indexAt(make([]int, a.Layout().Axes()), int(position), a.Layout())
		}
	})
	return index, err
}

// ownerCount counts the ranks that share a layout's elements between them.
func ownerCount(l *layout.Layout) int { return index.Product(hidden.Of(l).Divisions()) }
