package global

import (
	"math"
	"math/cmplx"
	"slices"

	"github.com/trine-hpc/trine/runtime"
)

// scratch gives each worker of a walk room for one run's terms.
func scratch[T runtime.Element](w *walk) func(*Run) []T {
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
	o := begin("Dot", where|exactly, options).on("the second array", inner(b)).on("the first array", inner(a))
	err = o.do(func() {
		o.conform("the first array")
		home := a.Layout()
		if spreadOf(b.Layout()) > spreadOf(home) {
			home = b.Layout()
		}
		w := o.walk(home)
		x, y, room := follow(w, fetch(o, inner(a), home, inRuns)), follow(w, fetch(o, inner(b), home, inRuns)), scratch[T](w)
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
	o := begin("Norm", where|exactly, options).on(subject, inner(a)).with("p = %v", p)
	err = o.do(func() {
		require(p == 1 || p == 2 || math.IsInf(p, 1), "p is %v; it must be 1, 2 or math.Inf(1)", p)
		o.conform(subject)
		w, x := walkOver(o, inner(a))
		room, asked := scratch[float64](w), o.given
		o.given &^= exactly // a maximum is exact anyway
		norm = max(reduce(o, w, Maximum[float64](), func(r *Run) []float64 { return magnitudes(room(r), x.of(r)) }), 0)
		if o.given = asked; p > 2 || norm == 0 || math.IsInf(norm, 0) || math.IsNaN(norm) {
			return
		}
		// A power of two scales without rounding.
		_, exponent := math.Frexp(norm)
		scale := math.Ldexp(1, -max(exponent, -1000))
		norm = reduce(o, w, Add[float64](), func(r *Run) []float64 {
			return powers(magnitudes(room(r), x.of(r)), scale, p == 2)
		})
		if p == 2 {
			norm = math.Sqrt(norm)
		}
		norm /= scale
	})
	return norm, err
}

// powers scales the sizes, and squares them if asked.
func powers(sizes []float64, scale float64, squared bool) []float64 {
	for i, x := range sizes {
		if x *= scale; squared {
			x *= x
		}
		sizes[i] = x
	}
	return sizes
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
		sizes[i] = max(cmplx.Abs(z), real(z), imag(z)) // Abs lets an infinity hide a NaN
	}
}
