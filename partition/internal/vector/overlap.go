package vector

import (
	"go/types"
	"math"
	"slices"
	"strings"

	"github.com/trine-hpc/trine/partition/internal/affine"
	"github.com/trine-hpc/trine/partition/internal/lanes"
	"github.com/trine-hpc/trine/partition/internal/lists"
)

// A vector does all its loads, and then each store for all its lanes. That keeps the loop's order unless an iteration
// reads what one just before has written, or two stores of nearby iterations meet.

// lags returns the iterations by which access x may come after y and touch the same memory, if the vector would then get their order wrong.
func (r *reader) lags(x, y access) (first, last int) {
	switch {
	case !y.writes || x.writes && x.Access == y.Access:
		return 0, -1
	case !x.writes && x.order < y.order:
		return 1, r.Lanes - 1
	case x.writes && r.storeNumber(x) > r.storeNumber(y):
		return 0, -1
	}
	return 0, r.Lanes - 1
}

func (r *reader) storeNumber(a access) int {
	return slices.IndexFunc(r.Stores, func(s lanes.Store) bool { return s.Access == a.Access })
}

// distinct returns a stream's accesses without those that add nothing: of each kind at each offset, the first store and the last load.
func (s *stream) distinct() (list []access) {
	for _, a := range s.accesses {
		switch i := slices.IndexFunc(list, func(b access) bool { return a.Access == b.Access && a.writes == b.writes }); {
		case i < 0:
			list = append(list, a)
		case !a.writes:
			list[i] = a
		}
	}
	return list
}

// checkDependences gives up if a stream's own accesses depend on each other.
func (r *reader) checkDependences() {
	meet := func(x, y access) bool {
		first, last := r.lags(x, y)
		if x.Access == y.Access { // the value is passed on within the iteration
			first = 1
		}
		for lag := first; lag <= last; lag++ {
			if gap := x.Offset + lag*r.Strides[x.Pointer] - y.Offset; -x.Size < gap && gap < y.Size {
				return true
			}
		}
		return false
	}
	for _, s := range r.streams {
		s.stream.accesses = s.stream.distinct()
		for _, x := range s.stream.accesses {
			for _, y := range s.stream.accesses {
				if meet(x, y) {
					r.refuse(x.at, "%s is the %s of an earlier iteration", r.Quote(x.at), r.Quote(y.at))
				}
			}
		}
	}
}

// A span is the open interval of some differences between two addresses.
type span struct{ lo, hi affine.Expr }

// extent returns the bytes that a stream touches in n iterations, from its pointer, as a half-open interval.
func (r *reader) extent(s *stream, n affine.Expr) span {
	lo, hi := math.MaxInt, math.MinInt
	for _, a := range s.accesses {
		lo, hi = min(lo, a.Offset), max(hi, a.Offset+a.Size)
	}
	stride := r.Strides[s.pointer]
	return span{n.Shift(-1).Scale(min(stride, 0)).Shift(lo), n.Shift(-1).Scale(max(stride, 0)).Shift(hi)}
}

// meeting returns the differences between two pointers at which their extents overlap.
func meeting(p, q span) span { return span{q.lo.Minus(p.hi), q.hi.Minus(p.lo)} }

func (s *stream) writes() bool {
	return slices.ContainsFunc(s.accesses, func(a access) bool { return a.writes })
}

// conflicts returns the differences between two streams' pointers that [reader.lags] rules out, and whether there are any.
func (r *reader) conflicts(p, q *stream, n affine.Expr) (span, bool) {
	stride := r.Strides[p.pointer]
	if stride != r.Strides[q.pointer] {
		return meeting(r.extent(p, n), r.extent(q, n)), p.writes() || q.writes()
	}
	lo, hi := math.MaxInt, math.MinInt
	for _, x := range p.accesses {
		for _, y := range q.accesses {
			add := func(first, last, sign int) {
				if first <= last {
					a, b := y.Offset-x.Offset-sign*first*stride, y.Offset-x.Offset-sign*last*stride
					lo, hi = min(lo, min(a, b)-x.Size), max(hi, max(a, b)+y.Size)
				}
			}
			first, last := r.lags(x, y)
			add(first, last, 1)
			first, last = r.lags(y, x)
			add(first, last, -1)
		}
	}
	return span{affine.Int(lo), affine.Int(hi)}, lo < hi
}

// mayHold reports whether a variable could be one of a stream's numbers.
func (s *stream) mayHold(p place) bool {
	t := basic(p.typ)
	return (p.reach == element || p.reach == field && basic(s.element).Kind() == types.Invalid) &&
		slices.ContainsFunc(s.accesses, func(a access) bool { return a.typ == t || is(t, types.IsComplex) && a.typ == partType(t) })
}

// maySame reports whether two variables could be one.
func maySame(p, q place) bool {
	return p.text != q.text && basic(p.typ) == basic(q.typ) && min(p.reach, q.reach) > private && max(p.reach, q.reach) > shared
}

// mayChange reports whether the loop could assign a variable under another name.
func (r *reader) mayChange(p place) bool {
	return slices.ContainsFunc(r.streams, func(s *storage) bool { return s.stream.writes() && s.stream.mayHold(p) }) ||
		slices.ContainsFunc(r.outsiders, func(s *storage) bool { return maySame(p, *s.outside) })
}

// streamTests returns the tests for streams that overlap in a way that [reader.lags] rules out.
func (r *reader) streamTests(f *File, pointers []string, n affine.Expr) (tests []string) {
	for i, p := range r.streams {
		for _, q := range r.streams[:i] {
			if p.stream.accesses == nil || q.stream.accesses == nil {
				continue
			}
			if s, some := r.conflicts(p.stream, q.stream, n); some {
				tests = append(tests, f.near(pointers[p.stream.pointer], pointers[q.stream.pointer], s))
			}
		}
	}
	return tests
}

// variableTests returns the tests for a variable that the loop changes under another name. Code is all that is evaluated before the loop.
func (r *reader) variableTests(f *File, pointers []string, n affine.Expr, code string) (tests []string) {
	variables := lists.Map(r.outsiders, func(s *storage) place { return *s.outside })
	variables = append(variables, lists.Filter(r.watched, func(p place) bool { return strings.Contains(code, p.text) })...)
	for i, p := range variables {
		own := span{affine.Int(0), affine.Int(sizeOf(p.typ))}
		for _, s := range r.streams {
			if s.stream.mayHold(p) && (s.stream.writes() || i < len(r.outsiders)) {
				tests = append(tests, f.near(f.pointer(p.text), pointers[s.stream.pointer], meeting(own, r.extent(s.stream, n))))
			}
		}
		for _, q := range variables[:min(i, len(r.outsiders))] {
			if maySame(p, q) {
				tests = append(tests, f.pointer(p.text)+" == "+f.pointer(q.text))
			}
		}
	}
	return tests
}
