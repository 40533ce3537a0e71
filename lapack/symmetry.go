package lapack

import (
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"

	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/runtime"
)

// symmetric returns a working copy of a symmetric or Hermitian matrix, with both
// triangles, and its sums. Collective.
func (o *operation[T]) symmetric(a *runtime.Array[T]) (*runtime.Array[T], matrixSums) {
	a = o.workingCopy(a)
	if o.Has(triangle) {
		o.mirror(a, o.triangle)
		s := o.sumMatrix(a, nil)
		oneNorm(a, s)
		return a, s
	}
	return a, o.requireSymmetric(a)
}

// maxBalancingSteps is enough for any matrix, as each halves the exponents that are left.
const maxBalancingSteps = 12

// requireSymmetric returns the sums of a. It tests the matrix with row and column k divided
// by the root of scales[k], which leaves all rows of about one size, so that large elements
// hide nothing. The diagonal serves for a definite matrix, which therefore takes one pass.
// Any other, and any that seems to fail, is balanced by Ruiz's iteration. Collective.
func (o *operation[T]) requireSymmetric(a *runtime.Array[T]) matrixSums {
	scales := magnitudesOf(o.diagonalOf(a))
	s, balanced, symmetric := o.compareTriangles(a, scales)
	oneNorm(a, s)
	if balanced && symmetric {
		return s
	}
	scales = slices.Clone(s.columnSums)
	for range maxBalancingSteps {
		s, balanced, symmetric = o.compareTriangles(a, scales)
		if balanced {
			break
		}
	}
	hint := ""
	if isComplex[T]() {
		hint = " (Hermitian, as it is complex)"
	}
	collective.Require(symmetric, "the matrix is %w%s; if it is stored in one triangle, say which by Lower or Upper", ErrNotSymmetric, hint)
	return s
}

// compareTriangles compares a·u with aᴴ·u row by row, for a scaled random u. It also
// reports whether the scales balanced the matrix, and improves them. Collective.
func (o *operation[T]) compareTriangles(a *runtime.Array[T], scales []float64) (s matrixSums, balanced, symmetric bool) {
	n, spacing := float64(len(scales)), 2*roundoff[T]()*smallestNormal[T]()
	u, roots, underflow := probe(len(scales)), make([]float64, len(scales)), n*0x1p-1072
	for k := range u {
		roots[k] = math.Sqrt(min(max(scales[k], spacing), math.MaxFloat64))
		u[k] /= roots[k]
		underflow += 4 * math.Abs(u[k]) * spacing
	}
	s, balanced, symmetric = o.sumMatrix(a, u), true, true
	s.rowSums = s.columnSums
	rounding := 256*roundoff[T]() + 4*math.Sqrt(n)*0x1p-53 // of the elements, and of our sums
	for k, weight := range s.weights {
		symmetric = symmetric && cmplx.Abs(s.skew[k]) <= rounding*max(weight, roots[k])+underflow
		if weight != 0 {
			s.asymmetry = max(s.asymmetry, (cmplx.Abs(s.skew[k])-underflow)/max(weight, roots[k])/roundoff[T]())
			balanced = balanced && weight <= 4*n*roots[k] && roots[k] <= 4*n*weight
			scales[k] = weight * roots[k]
		}
	}
	return s, balanced, symmetric
}

// probe returns the same random numbers on every rank. None is small, so no element
// escapes a product with them.
func probe(n int) []float64 {
	r, values := rand.New(rand.NewPCG(1, 0)), make([]float64, n)
	for i := range values {
		x := r.Float64() - 0.5
		values[i] = x + math.Copysign(0.5, x)
	}
	return values
}
