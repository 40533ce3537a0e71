package lapack

import (
	"math"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/trine-hpc/trine/runtime"
)

// adjointForm returns the form that has the transposed magnitudes.
func adjointForm(form letters) letters {
	if form == "N" {
		return "C"
	}
	return "N"
}

// An operator multiplies one or two vectors, stored end to end, by a square matrix (form N) or by
// its adjoint (form C). All ranks have them whole. Collective.
type operator func(form letters, vectors []complex128) []complex128

// inverse returns the operator that solves with a matrix of order n and about that norm.
func (o *operation[T]) inverse(n int, norm float64, substitute substitution[T]) operator {
	var arrays [3]*runtime.Array[T] // by the number of vectors
	_, middle := math.Frexp(math.Sqrt(norm))
	return func(form letters, vectors []complex128) []complex128 {
		count := len(vectors) / n
		if arrays[count] == nil {
			arrays[count] = o.zeros(n, count)
		}
		x := arrays[count]
		// At this scale, neither the solutions nor their products with the matrix overflow early.
		_, exponent := math.Frexp(cmplx.Abs(vectors[indexOfLargest(vectors)]))
		setAll(x, mapped(vectors, func(_ int, z complex128) T { return fromComplex[T](ldexp(z, middle-exponent)) }))
		substitute(o, form, x)
		return mapped(o.gatherAll(x), func(_ int, y T) complex128 { return ldexp(toComplex(y), exponent-middle) })
	}
}

// weighted returns diag(left)·op·diag(right).
func (op operator) weighted(left, right []float64) operator {
	times := func(weights []float64, vectors []complex128) []complex128 {
		return mapped(vectors, func(i int, z complex128) complex128 {
			w := weights[i%len(weights)]
			return complex(real(z)*w, imag(z)*w)
		})
	}
	return func(form letters, vectors []complex128) []complex128 {
		if form == "N" {
			return times(left, op(form, times(right, vectors)))
		}
		return times(right, op(form, times(left, vectors)))
	}
}

// in returns the operator in a form, except for conjugation, which changes no norm.
func (op operator) in(form letters) operator {
	if form == "N" {
		return op
	}
	return func(form letters, vectors []complex128) []complex128 { return op(adjointForm(form), vectors) }
}

// oneNorm returns a lower bound on the 1-norm of an operator of order n, which is seldom
// far off. It is Hager's method, from two starting vectors at once. ScaLAPACK's
// p?lacon forgets its estimate between steps, and is often 40 times too low. Collective.
func (op operator) oneNorm(n int) float64 {
	if n == 0 {
		return 0
	}
	trial := make([]complex128, 2*n)
	for i := range n {
		sign := float64(1 - 2*(i%2))
		trial[i], trial[n+i] = 1, complex(sign*(1+float64(i)/float64(n)), 0)
	}
	var best [2]float64
	for step := 1; ; step++ {
		grew := false
		for k, column := range slices.Collect(slices.Chunk(op("N", trial), n)) {
			norm := magnitude(column) / magnitude(trial[k*n:][:n])
			if !isFinite(norm) {
				return math.Inf(1)
			}
			grew, best[k] = grew || norm > best[k], max(best[k], norm)
			for i, y := range column {
				trial[k*n+i] = cmplx.Rect(1, cmplx.Phase(y))
			}
		}
		if !grew || step == 5 {
			return max(best[0], best[1])
		}
		slopes := op("C", trial)
		clear(trial)
		trial[indexOfLargest(slopes[:n])], trial[n+indexOfLargest(slopes[n:])] = 1, 1
	}
}

// infinityNorm is like oneNorm.
func (op operator) infinityNorm(n int) float64 { return op.in("C").oneNorm(n) }

// condition estimates the condition number in the 1-norm, given the inverse's operator.
func (op operator) condition(n int, norm float64) float64 {
	if n > 0 && norm == 0 {
		return math.Inf(1)
	}
	root := slices.Repeat([]float64{math.Sqrt(norm)}, n) // on both sides, to stay in range
	return max(op.weighted(root, root).oneNorm(n), 1)
}

// indexOfLargest returns the first that has the largest magnitude, ignoring any NaN.
func indexOfLargest[T Float](values []T) int { return floats.MaxIdx(magnitudesOf(values)) }
