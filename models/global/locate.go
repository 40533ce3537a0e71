package global

import (
	"math"
	"slices"

	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/runtime"
)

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
		extreme := rule.builtin == mpi.Max || rule.builtin == mpi.Min
		best := reduce(o, w, rule, leading[T]{x, rule, extreme})
		if w.masked = o.mask != nil; w.counts() {
			visitAll(w, finding[T]{x, best, extreme})
		}
		if position := total(o, w, 0, Minimum[int64]()); position < math.MaxInt64 {
			index = indexAt(make([]int, a.Layout().Axes()), int(position), a.Layout())
		}
	})
	return index, err
}

// leading notes in which run a worker first meets its extreme, so that the search need not read the rest again.
type leading[T runtime.Element] struct {
	x       loopArray[T]
	rule    Rule[T]
	extreme bool
}

func leadOf[T runtime.Element](r *Run) *T { return &raw.Cast[T](r.lead[:])[0] }

func (l leading[T]) Terms(r *Run) []T {
	values := l.x.Terms(r)
	if !l.extreme || len(values) == 0 {
		return values
	}
	x, lead := l.rule.fold(values), leadOf[T](r)
	if r.tally(0).terms == 0 || !same(l.rule.combine(*lead, x), *lead) {
		*lead, r.leadStart = x, r.start
	}
	return oneTerm(r, x)
}

// finding tallies the positions at which a value may come first.
type finding[T runtime.Element] struct {
	x       loopArray[T]
	value   T
	extreme bool
}

func (f finding[T]) visit(r *Run) {
	if f.extreme && (r.start+r.n <= r.leadStart || !same(*leadOf[T](r), f.value)) {
		return
	}
	for values, from := f.x.of(r), 0; from < len(values); {
		i := tableOf[T]().index(values[from:], f.value)
		if f.value != f.value {
			i = slices.IndexFunc(values[from:], func(x T) bool { return x != x })
		}
		if i < 0 {
			return
		}
		addTo(r.tally(0), int64(r.position(from+i)), Minimum[int64]())
		if len(r.axes) == 0 || r.axes[0] == 0 {
			r.end = r.start // storage order is element order, so all the rest come later
			return
		}
		turn, _, _ := r.place(r.axes[0], from+i)
		from += i + r.box.count[r.axes[0]] - turn
	}
}
