package global

import (
	"fmt"
	"math"
	"math/cmplx"

	"github.com/trine-hpc/trine/internal/base/hidden"
	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/models/global/internal/loops"
	"github.com/trine-hpc/trine/runtime"
)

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
		if hidden.Of(b.Layout()).Parts() > hidden.Of(home).Parts() {
			home = b.Layout()
		}
		w := o.maskedLoop(home)
		x, y := attach(w, collective.Fetch(o, inner(a), home, collective.InRuns)), attach(w, collective.Fetch(o, inner(b), home, collective.InRuns))
		dot = reduce(o, w, Add[T](), products[T]{x, y, o.Has(exactly)})
	})
	return dot, err
}

// products are the terms of a dot product: each by itself, or the sum for a run.
type products[T Number] struct {
	x, y loopArray[T]
	each bool
}

func (p products[T]) Terms(r *Run) []T {
	x, y := p.x.Terms(r), p.y.Terms(r)
	if !p.each {
		return oneTerm(r, pairwise(x, y, tableOf[T]().dot))
	}
	terms := buffer[T](r, len(x))
	for i, x := range conjugate(terms, x) {
		terms[i] = x * y[i]
	}
	return terms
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
	o := begin("Norm", where|exactly, options).reads(subject, inner(a))
	collective.WithValue(o, "p = %v", p)
	err = o.run(func() {
		if p != 1 && p != 2 && !math.IsInf(p, 1) {
			collective.Check(fmt.Errorf("p is %v; it must be 1, 2 or math.Inf(1)", p))
		}
		w, x := loopOver(o, subject, inner(a))
		if p == 1 {
			norm = reduce(o, w, Add[float64](), powers[T]{x, 1, 1, o.Has(exactly)})
			return
		}
		if p == 2 && !o.Has(exactly) {
			if norm = math.Sqrt(reduce(o, w, Add[float64](), powers[T]{x, 2, 1, false})); norm >= leastSafe && norm <= math.MaxFloat64 {
				return
			}
		}
		norm = max(reduce(o, w, Maximum[float64](), powers[T]{x, math.Inf(1), 1, false}), 0)
		if p == 2 && norm > 0 && norm <= math.MaxFloat64 {
			// A power of two scales without rounding.
			_, exponent := math.Frexp(norm)
			scale := math.Ldexp(1, -max(exponent, -1000))
			norm = math.Sqrt(reduce(o, w, Add[float64](), powers[T]{x, 2, scale, true})) / scale
		}
	})
	return norm, err
}

// leastSafe is a 2-norm beside which squares that underflow are far below rounding.
const leastSafe = 0x1p-450

// powers are the terms of a p-norm: each by itself, after scaling, or one for a run.
type powers[T Number] struct {
	x        loopArray[T]
	p, scale float64
	each     bool
}

func (n powers[T]) Terms(r *Run) []float64 {
	run := n.x.Terms(r)
	if !n.each {
		return oneTerm(r, runNorm(r, run, n.p))
	}
	sizes := magnitudes(buffer[float64](r, len(run)), run)
	for i := 0; i < len(sizes) && n.p == 2; i++ {
		sizes[i] = (sizes[i] * n.scale) * (sizes[i] * n.scale)
	}
	return sizes
}

// runNorm returns the p-norm of a run or, for 2, its square.
func runNorm[T Number](r *Run, run []T, p float64) float64 {
	switch any((*T)(nil)).(type) {
	case *float32:
		return realNorm(&floatNorms, raw.Cast[float32](run), p)
	case *float64:
		return realNorm(&doubleNorms, raw.Cast[float64](run), p)
	case *complex64:
		if p == 2 {
			return realNorm(&floatNorms, raw.Cast[float32](run), p)
		}
	case *complex128:
		if p == 2 {
			return realNorm(&doubleNorms, raw.Cast[float64](run), p)
		}
	}
	return realNorm(&doubleNorms, magnitudes(buffer[float64](r, len(run)), run), p)
}

func realNorm[F loops.Float](vector *loops.Norms[F], values []F, p float64) float64 {
	sum := vector.SumOfSquares
	switch {
	case p > 2:
		return vector.Largest(values)
	case p == 1:
		sum = vector.SumOfSizes
	}
	return pairwise(values, values, func(x, _ []F) float64 { return sum(x) })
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
