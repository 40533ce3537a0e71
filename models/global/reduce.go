package global

import (
	"fmt"
	"slices"

	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/internal/comm/agree"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/core/dist"
	"github.com/trine-hpc/trine/models/global/internal/exact"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/runtime"
)

// counts reports whether this rank's part counts in a reduction. Over the team every element then comes once, however
// many ranks hold it.
func (w *loop) counts() bool { return w.part.Replica() == 0 }

// A tally combines values in pairs, so that rounding error grows with the logarithm of
// their count. Level k holds 2^k terms, like a binary counter.
type tally struct {
	terms  int
	levels [64]complex128 // or any smaller type
}

// tally returns one of the worker's, which starts empty.
func (r *Run) tally(number int) *tally {
	for len(r.tallies) <= number {
		r.tallies = slices.Grow(r.tallies, 1)[:len(r.tallies)+1]
		r.tallies[len(r.tallies)-1].terms = 0
	}
	return &r.tallies[number]
}

func addTo[T runtime.Element](t *tally, x T, rule Rule[T]) {
	k, levels := 0, raw.Cast[T](t.levels[:])
	for ; t.terms>>k&1 == 1; k++ {
		x = rule.combine(levels[k], x)
	}
	levels[k] = x
	t.terms++
}

// total combines one tally of all workers and ranks, and empties it. Collective.
func total[T runtime.Element](o *operation, w *loop, number int, rule Rule[T]) T {
	result, some := rule.identity, false
	for _, r := range w.runs {
		t := r.tally(number)
		for k := 0; t.terms>>k > 0 && w.counts(); k++ {
			if some = true; t.terms>>k&1 == 1 {
				result = rule.combine(result, raw.Cast[T](t.levels[:])[k])
			}
		}
		t.terms = 0
	}
	result = allreduce(o, result, rule)
	if result == rule.identity && result != rule.empty && !allreduce(o, some, Or[bool]()) {
		return rule.empty
	}
	return result
}

func allreduce[T runtime.Element](o *operation, mine T, rule Rule[T]) T {
	c := o.Comm()
	all := scratch[T](o, c.Size()+1)
	own, all := all[:1], all[1:]
	if own[0] = mine; agree.Gather(o.Team.Voter(), mine, all) {
		return rule.fold(all)
	}
	if rule.builtin != 0 {
		collective.Check(mpi.Allreduce(c, own, rule.builtin))
		return own[0]
	}
	collective.Check(mpi.Allgather(c, own, all))
	return rule.fold(all)
}

// scratch returns the operation's one buffer.
func scratch[T runtime.Element](o *operation, n int) []T {
	o.scratch = slices.Grow(o.scratch[:0], n)[:n]
	return raw.Cast[T](o.scratch)[:n]
}

// A summand gives the terms of each run in a reduction. The linter would take an unexported method of it for unused.
type summand[T runtime.Element] interface{ Terms(*Run) []T }

// Terms are the elements that any mask selects.
func (s loopArray[T]) Terms(r *Run) []T {
	values := s.of(r)
	if r.mask.data == nil {
		return values
	}
	mask := r.mask.of(r)
	count := countTrue(mask)
	if count == 0 || count == len(values) {
		return values[:count]
	}
	// A branch on a random mask would be mispredicted.
	selected, next := buffer[T](r, count+1), 0
	for i, flag := range raw.Cast[uint8](mask) {
		selected[next] = values[i]
		next += int(flag)
	}
	return selected[:count]
}

type folding[T runtime.Element, S summand[T]] struct {
	rule    Rule[T]
	summand S
}

func (f folding[T, S]) visit(r *Run) {
	if terms := f.summand.Terms(r); len(terms) == 1 {
		addTo(r.tally(0), terms[0], f.rule)
	} else if len(terms) > 0 {
		addTo(r.tally(0), f.rule.fold(terms), f.rule)
	}
}

func requireUnordered[T runtime.Element](rule Rule[T]) {
	if rule.ordered {
		collective.Check(fmt.Errorf("%s depends on the order of the elements, so only Scan and Scatter take it", rule.name))
	}
}

// reduce combines the terms of all runs, over the team. The summand applies any mask. Collective.
func reduce[T runtime.Element, S summand[T]](o *operation, w *loop, rule Rule[T], s S) T {
	requireUnordered(rule)
	w.masked = false
	if o.Has(exactly) && rule.builtin == mpi.Sum {
		switch any((*T)(nil)).(type) {
		case *float32, *complex64:
			return addExactly[float32, T](o, w, s)
		case *float64, *complex128:
			return addExactly[float64, T](o, w, s)
		}
	}
	if w.counts() {
		visitAll(w, folding[T, S]{rule, s})
	}
	return total(o, w, 0, rule)
}

// addExactly adds elements that are made of one or two F.
func addExactly[F float32 | float64, T runtime.Element](o *operation, w *loop, s summand[T]) T {
	parts := raw.Size[T]() / raw.Size[F]()
	sums := make([]exact.Sum, parts*w.threads)
	if w.counts() {
		w.each(func(r *Run) {
			for k, values := 0, raw.Cast[F](s.Terms(r)); k < min(parts, len(values)); k++ {
				exact.Add(&sums[r.worker*parts+k], values[k:], parts)
			}
		})
	}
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
		if o.Has(exactly) {
			collective.Require(rule.builtin == mpi.Sum, "Exact applies to Add, not to %s", rule.name)
		}
		w, x := loopOver(o, subject, inner(a))
		result = reduce(o, w, rule, x)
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
		n = int(reduce(o, w, Add[int64](), counting(x)))
	})
	return n, err
}

type counting loopArray[bool]

func (c counting) Terms(r *Run) []int64 {
	return oneTerm(r, int64(countTrue(loopArray[bool](c).of(r))))
}

func oneTerm[T runtime.Element](r *Run, x T) []T { return append(buffer[T](r, 1)[:0], x) }
