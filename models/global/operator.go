package global

import (
	"errors"
	"fmt"
	"math"

	"github.com/trine-hpc/trine/models/global/internal/loops"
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
type Rule[T runtime.Element] struct{ *rule[T] }

type rule[T runtime.Element] struct {
	name     string
	combine  func(x, y T) T
	identity T
	neutral  T      // the identity that keeps the sign of a zero too
	empty    T      // the result when nothing contributes
	ordered  bool   // it has no identity, and does not commute
	builtin  mpi.Op // or 0

	// Faster forms of combine, over whole runs.
	fold      func(values []T) T
	merge     func(into, values []T)
	prefix    func(out, values []T, before T) (last T)
	mergeFour func(into, a, b, c, d []T) // or nil
}

// NewOp returns an operator of the program's own. It must be associative and, for
// all but a [Scan], commutative; combining x with identity must give x.
//
// Not collective.
func NewOp[T runtime.Element](identity T, combine func(x, y T) T) Op[T] {
	r := newRule(fmt.Sprint("an operator with identity ", identity), identity, combine) // ranks cannot compare functions
	return func() Rule[T] { return r }
}

func newRule[T runtime.Element](name string, identity T, combine func(x, y T) T) Rule[T] {
	return Rule[T]{&rule[T]{
		name: name, combine: combine, identity: identity, neutral: identity, empty: identity,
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
		prefix: func(out, values []T, sum T) T {
			for i, x := range values {
				sum = combine(sum, x)
				out[i] = sum
			}
			return sum
		},
	}}
}

// ruleOf returns an operator's rule, and adds it to the vote.
func ruleOf[T runtime.Element](o *operation, op Op[T]) (r Rule[T]) {
	if op != nil {
		r = op()
	}
	if r.rule == nil {
		r.rule = new(rule[T])
	}
	o.WithWording(nil, r.name)
	if r.combine == nil {
		o.Refuse(errors.New("the operator is nil"))
	}
	return r
}

// Add is the [Op] of SUM. Integers wrap round, as in Go.
func Add[T Number]() Rule[T] { return tableOf[T]().add }

func addition[T Number](vector loops.Arithmetic[T]) Rule[T] {
	r := newRule("Add", 0, func(x, y T) T { return x + y })
	r.builtin, r.merge, r.mergeFour, r.neutral = mpi.Sum, vector.AddInto, vector.AddFour, -r.identity
	r.fold = func(values []T) T {
		return pairwise(values, values, func(x, _ []T) T { return vector.Sum(x, r.neutral) })
	}
	r.prefix = func(out, values []T, sum T) T {
		out = out[:len(values)]
		for i, x := range values {
			sum += x
			out[i] = sum
		}
		return sum
	}
	return r
}

// pairwise adds the sums of short stretches in pairs, so that rounding error grows with the logarithm of the count.
func pairwise[S Number, T runtime.Element](x, y []T, sum func(x, y []T) S) S {
	const stretch = 512
	if len(x) <= stretch {
		return sum(x, y)
	}
	half := (len(x)/2 + stretch - 1) / stretch * stretch
	return pairwise(x[:half], y[:half], sum) + pairwise(x[half:], y[half:], sum)
}

// Multiply is the [Op] of PRODUCT.
func Multiply[T Number]() Rule[T] { return tableOf[T]().multiply }

// Maximum is the [Op] of MAXVAL, except that any NaN gives NaN. When nothing
// contributes it gives the lowest finite value of the type, as in Fortran.
func Maximum[T Real]() Rule[T] { return tableOf[T]().maximum }

// Minimum is the [Op] of MINVAL: see [Maximum].
func Minimum[T Real]() Rule[T] { return tableOf[T]().minimum }

func extremes[T Real](vector loops.Order[T]) (most, least Rule[T]) {
	lowest, highest := limits[T]()
	most, least = newRule("Maximum", lowest, func(x, y T) T { return max(x, y) }), newRule("Minimum", highest, func(x, y T) T { return min(x, y) })
	most.empty, least.empty = finiteLimits[T]()
	most.builtin, most.merge, most.fold = mpi.Max, vector.MaxInto, func(values []T) T { return vector.Max(values, lowest) }
	least.builtin, least.merge, least.fold = mpi.Min, vector.MinInto, func(values []T) T { return vector.Min(values, highest) }
	most.mergeFour, least.mergeFour = vector.MaxFour, vector.MinFour
	return most, least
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
func And[T Bits]() Rule[T] { return tableOf[T]().and }

// Or is the [Op] of ANY and, bit by bit, of IANY.
func Or[T Bits]() Rule[T] { return tableOf[T]().or }

// Xor is the [Op] of PARITY and, bit by bit, of IPARITY.
func Xor[T Bits]() Rule[T] { return tableOf[T]().xor }

// First is the [Op] that keeps the earlier element: in a [Scan], HPF's COPY.
// When nothing contributes it gives zero.
func First[T runtime.Element]() Rule[T] { return tableOf[T]().first }

// Last is the [Op] that keeps the later element: in a [Scatter], HPF's COPY and
// Fortran's a(index) = values. When nothing contributes it gives zero.
func Last[T runtime.Element]() Rule[T] { return tableOf[T]().last }
