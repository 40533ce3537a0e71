package global

import (
	"errors"
	"fmt"
	"math"

	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/runtime"
)

// An Op combines two elements, in a reduction, a [Scan] or a [Scatter]. Pass [Add],
// [Maximum] and the others without calling them; in a call, the compiler works out T. They are not
// collective.
//
//	product, err := global.Reduce(a, global.Multiply)
type Op[T runtime.Element] func() Rule[T]

// A Rule is what an [Op] returns. Programs need not name it.
type Rule[T runtime.Element] struct {
	name     string
	combine  func(x, y T) T
	identity T
	empty    T      // the result when nothing contributes
	ordered  bool   // it has no identity, and does not commute
	builtin  mpi.Op // or 0

	// Faster forms of combine, over whole runs.
	fold  func(values []T) T
	merge func(into, values []T)
}

// NewOp returns an operator of the program's own. It must be associative and, for
// all but a [Scan], commutative; combining x with identity must give x.
//
// Not collective.
func NewOp[T runtime.Element](identity T, combine func(x, y T) T) Op[T] {
	name := fmt.Sprint("an operator with identity ", identity) // ranks cannot compare functions
	return func() Rule[T] { return newRule(name, identity, combine) }
}

func newRule[T runtime.Element](name string, identity T, combine func(x, y T) T) Rule[T] {
	return Rule[T]{
		name: name, combine: combine, identity: identity, empty: identity,
		fold: func(values []T) T {
			result := identity
			for _, x := range values {
				result = combine(result, x)
			}
			return result
		},
		merge: func(into, values []T) {
			for i, x := range values {
				into[i] = combine(into[i], x)
			}
		},
	}
}

// ruleOf returns an operator's rule, and adds it to the vote.
func ruleOf[T runtime.Element](o *operation, op Op[T]) (r Rule[T]) {
	if op != nil {
		r = op()
	}
	o.With("%s", r.name)
	if r.combine == nil {
		o.Refuse(errors.New("the operator is nil"))
	}
	return r
}

// Add is the [Op] of SUM. Integers wrap round, as in Go.
func Add[T Number]() Rule[T] {
	r := newRule("Add", 0, func(x, y T) T { return x + y })
	r.builtin, r.fold = mpi.Sum, pairwiseSum
	r.merge = func(into, values []T) {
		for i, x := range values[:len(into)] {
			into[i] += x
		}
	}
	return r
}

// pairwiseSum adds in pairs, so that its rounding error grows with the logarithm of the count.
func pairwiseSum[T Number](terms []T) T {
	if half := len(terms) / 2; half > 64 {
		return pairwiseSum(terms[:half]) + pairwiseSum(terms[half:])
	}
	var a, b, c, d T
	for ; len(terms) >= 4; terms = terms[4:] {
		a, b, c, d = a+terms[0], b+terms[1], c+terms[2], d+terms[3]
	}
	for _, x := range terms {
		a += x
	}
	return (a + b) + (c + d)
}

// Multiply is the [Op] of PRODUCT.
func Multiply[T Number]() Rule[T] { return newRule("Multiply", 1, func(x, y T) T { return x * y }) }

// Maximum is the [Op] of MAXVAL, except that any NaN gives NaN. When nothing
// contributes it gives the lowest finite value of the type, as in Fortran.
func Maximum[T Real]() Rule[T] {
	lowest, _ := limits[T]()
	r := newRule("Maximum", lowest, func(x, y T) T { return max(x, y) })
	r.empty, _ = finiteLimits[T]()
	r.builtin, r.fold = mpi.Max, func(values []T) T {
		best := lowest
		for _, x := range values {
			if !(x < best) { //nolint:staticcheck // NaN passes too; the branch is rarely taken, so the loop is fast
				best = max(best, x)
			}
		}
		return best
	}
	return r
}

// Minimum is the [Op] of MINVAL: see [Maximum].
func Minimum[T Real]() Rule[T] {
	_, highest := limits[T]()
	r := newRule("Minimum", highest, func(x, y T) T { return min(x, y) })
	_, r.empty = finiteLimits[T]()
	r.builtin, r.fold = mpi.Min, func(values []T) T {
		best := highest
		for _, x := range values {
			if !(x > best) { //nolint:staticcheck // true for NaN too
				best = min(best, x)
			}
		}
		return best
	}
	return r
}

// limits returns the ends of T's range, which are infinite for floating point.
func limits[T Real]() (lowest, highest T) {
	if floating := T(1)/2 != 0; floating {
		return T(math.Inf(-1)), T(math.Inf(1))
	}
	return finiteLimits[T]()
}

func finiteLimits[T Real]() (lowest, highest T) {
	switch p := any(&highest).(type) {
	case *float32:
		*p = math.MaxFloat32
	case *float64:
		*p = math.MaxFloat64
	case *int32:
		*p = math.MaxInt32
	case *int64:
		*p = math.MaxInt64
	case *uint8:
		*p = math.MaxUint8
	}
	return -highest - 1, highest // the 1 is lost in floating point, and uint8 wraps round to 0
}

// And is the [Op] of ALL and, bit by bit, of IALL.
func And[T Bits]() Rule[T] {
	return logic[T]("And", mpi.And, -1, func(x, y int64) int64 { return x & y })
}

// Or is the [Op] of ANY and, bit by bit, of IANY.
func Or[T Bits]() Rule[T] { return logic[T]("Or", mpi.Or, 0, func(x, y int64) int64 { return x | y }) }

// Xor is the [Op] of PARITY and, bit by bit, of IPARITY.
func Xor[T Bits]() Rule[T] { return logic[T]("Xor", 0, 0, func(x, y int64) int64 { return x ^ y }) }

func logic[T Bits](name string, builtin mpi.Op, identity int64, f func(x, y int64) int64) (r Rule[T]) {
	switch p := any(&r).(type) {
	case *Rule[bool]:
		both, one := f(1, 1) != 0, f(0, 1) != 0
		*p = newRule(name, identity != 0, func(x, y bool) bool { return x && y && both || x != y && one })
	case *Rule[int32]:
		*p = bitwise[int32](name, identity, f)
	case *Rule[int64]:
		*p = bitwise[int64](name, identity, f)
	case *Rule[uint8]:
		*p = bitwise[uint8](name, identity, f)
	}
	r.builtin = builtin
	return r
}

func bitwise[T int32 | int64 | uint8](name string, identity int64, f func(x, y int64) int64) Rule[T] {
	return newRule(name, T(identity), func(x, y T) T { return T(f(int64(x), int64(y))) })
}

// First is the [Op] that keeps the earlier element: in a [Scan], HPF's COPY.
// When nothing contributes it gives zero.
func First[T runtime.Element]() Rule[T] {
	return Rule[T]{name: "First", ordered: true, combine: func(x, _ T) T { return x }}
}

// Last is the [Op] that keeps the later element: in a [Scatter], HPF's COPY and
// Fortran's a(index) = values. When nothing contributes it gives zero.
func Last[T runtime.Element]() Rule[T] {
	return Rule[T]{name: "Last", ordered: true, combine: func(_, y T) T { return y }}
}
