package global

import (
	"math"
	"math/cmplx"
	"slices"

	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/runtime"
)

// scratch gives each worker of a loop room for one run's terms.
func scratch[T runtime.Element](w *loop) func(*Run) []T {
	rooms := make([][]T, w.threads)
	return func(r *Run) []T {
		rooms[r.worker] = slices.Grow(rooms[r.worker], r.n)
		return rooms[r.worker][:r.n]
	}
}

// Dot returns the sum of the products of the elements of a and b, which have one
// shape. As in DOT_PRODUCT, a complex a is conjugated. It takes [Where] and [Exact],
// which rounds each product but not their sum.
//
// Collective; all ranks get the result.
func Dot[T Number](a, b *runtime.Array[T], options ...Option) (dot T, err error) {
	o := begin("Dot", where|exactly, options).reads("the second array", inner(b)).reads("the first array", inner(a))
	err = o.run(func() {
		o.requireConformable("the first array")
		home := a.Layout()
		if ownerCount(b.Layout()) > ownerCount(home) {
			home = b.Layout()
		}
		w := o.maskedLoop(home)
		x, y, room := attach(w, collective.Fetch(o, inner(a), home, collective.InRuns)), attach(w, collective.Fetch(o, inner(b), home, collective.InRuns)), scratch[T](w)
		dot = reduce(o, w, Add[T](), func(r *Run) []T {
			products := room(r)
			x, y := conjugate(products, x.of(r))[:len(products)], y.of(r)[:len(products)]
			for i := range products {
				products[i] = x[i] * y[i]
			}
			return products
		})
	})
	return dot, err
}

// conjugate returns real values as they are, and complex ones conjugated in room.
func conjugate[T Number](room, values []T) []T {
	switch z := any(room).(type) {
	case []complex64:
		for i := range copy(room, values) {
			z[i] = complex(real(z[i]), -imag(z[i]))
		}
	case []complex128:
		for i := range copy(room, values) {
			z[i] = cmplx.Conj(z[i])
		}
	default:
		return values
	}
	return room
}

// Norm returns the p-norm of the elements, taken as one vector: p is 1, 2 or
// math.Inf(1). For a matrix, 2 gives the Frobenius norm. No intermediate result
// overflows or underflows, and any NaN gives NaN. It takes [Where] and [Exact].
//
// Collective; all ranks get the result.
func Norm[T Number](a *runtime.Array[T], p float64, options ...Option) (norm float64, err error) {
	o := begin("Norm", where|exactly, options).reads(subject, inner(a)).with("p = %v", p)
	err = o.run(func() {
		collective.Require(p == 1 || p == 2 || math.IsInf(p, 1), "p is %v; it must be 1, 2 or math.Inf(1)", p)
		w, x := loopOver(o, subject, inner(a))
		room := scratch[float64](w)
		sizes := func(r *Run) []float64 { return magnitudes(room(r), x.of(r)) }
		byRuns := func(rule Rule[float64], p float64) float64 {
			return reduce(o, w, rule, func(r *Run) []float64 {
				terms := room(r)
				terms[0] = runNorm(terms, x.of(r), p)
				return terms[:1]
			})
		}
		largest := func() float64 { return max(byRuns(Maximum[float64](), math.Inf(1)), 0) }
		switch {
		case p > 2:
			norm = largest()
		case p == 1 && o.Has(exactly):
			norm = reduce(o, w, Add[float64](), sizes)
		case p == 1:
			norm = byRuns(Add[float64](), 1)
		default:
			if !o.Has(exactly) {
				norm = math.Sqrt(byRuns(Add[float64](), 2))
				if norm >= leastSafe && norm <= math.MaxFloat64 {
					return
				}
			}
			norm = largest()
			if norm > 0 && norm <= math.MaxFloat64 {
				// A power of two scales without rounding.
				_, exponent := math.Frexp(norm)
				scale := math.Ldexp(1, -max(exponent, -1000))
				norm = math.Sqrt(reduce(o, w, Add[float64](), func(r *Run) []float64 { return squares(sizes(r), scale) })) / scale
			}
		}
	})
	return norm, err
}

// leastSafe is a 2-norm beside which squares that underflow are far below rounding.
const leastSafe = 0x1p-450

// squares scales the sizes, and squares them.
func squares(sizes []float64, scale float64) []float64 {
	for i, x := range sizes {
		sizes[i] = (x * scale) * (x * scale)
	}
	return sizes
}

// runNorm returns the p-norm of a run or, for 2, its square. It may overwrite room.
func runNorm[T Number](room []float64, run []T, p float64) float64 {
	switch values := any(run).(type) {
	case []float32:
		return realNorm(values, p)
	case []float64:
		return realNorm(values, p)
	case []complex64:
		if p == 2 {
			return realNorm(raw.Cast[float32](values), p)
		}
	case []complex128:
		if p == 2 {
			return realNorm(raw.Cast[float64](values), p)
		}
	}
	return realNorm(magnitudes(room, run), p)
}

// realNorm adds in pairs, like [pairwiseSum].
func realNorm[T float32 | float64](x []T, p float64) float64 {
	if p > 2 {
		// Without their signs, floats are ordered like their bits, and NaN is the highest.
		var even, odd uint64
		bits := func(x T) uint64 { return math.Float64bits(float64(x)) << 1 }
		for ; len(x) >= 4; x = x[4:] {
			even, odd = max(even, max(bits(x[0]), bits(x[2]))), max(odd, max(bits(x[1]), bits(x[3])))
		}
		for _, last := range x {
			even = max(even, bits(last))
		}
		return math.Float64frombits(max(even, odd) >> 1)
	}
	if half := len(x) / 2; half > 64 {
		return realNorm(x[:half], p) + realNorm(x[half:], p)
	}
	var a, b, c, d float64
	if p == 1 {
		for ; len(x) >= 4; x = x[4:] {
			a, b, c, d = a+math.Abs(float64(x[0])), b+math.Abs(float64(x[1])), c+math.Abs(float64(x[2])), d+math.Abs(float64(x[3]))
		}
		for _, last := range x {
			a += math.Abs(float64(last))
		}
	} else {
		square := func(x T) float64 { return float64(x) * float64(x) }
		for ; len(x) >= 4; x = x[4:] {
			a, b, c, d = a+square(x[0]), b+square(x[1]), c+square(x[2]), d+square(x[3])
		}
		for _, last := range x {
			a += square(last)
		}
	}
	return (a + b) + (c + d)
}

// magnitudes sets sizes to the absolute values, and returns it.
func magnitudes[T Number](sizes []float64, run []T) []float64 {
	switch values := any(run).(type) {
	case []float32:
		absolute(sizes, values)
	case []float64:
		absolute(sizes, values)
	case []int32:
		absolute(sizes, values)
	case []int64:
		absolute(sizes, values)
	case []uint8:
		absolute(sizes, values)
	case []complex64:
		modulus(sizes, values)
	case []complex128:
		modulus(sizes, values)
	}
	return sizes
}

func absolute[T Real](sizes []float64, values []T) {
	for i, x := range values {
		sizes[i] = math.Abs(float64(x))
	}
}

func modulus[T complex64 | complex128](sizes []float64, values []T) {
	for i, x := range values {
		z := complex128(x)
		sizes[i] = math.Sqrt(real(z)*real(z) + imag(z)*imag(z))
		if sizes[i] < leastSafe || sizes[i] > math.MaxFloat64 {
			sizes[i] = cmplx.Abs(z) // not for NaN, which Abs lets an infinity hide
		}
	}
}
