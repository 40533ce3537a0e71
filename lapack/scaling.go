package lapack

import (
	"math"

	"github.com/trine-hpc/trine/runtime"
)

// A scaling turns a into diag(rows)·a·diag(columns). Its factors are powers of two, so it
// rounds nothing.
type scaling struct {
	rows, columns []float64
	needed        bool // or else all are 1
}

func noScaling(n int) scaling { return scaling{rows: ones(n), columns: ones(n)} }

func symmetricScaling(factors []float64) scaling {
	return scaling{rows: factors, columns: factors, needed: true}
}

// factorsFor returns the factors of the equations and of the unknowns, as the matrix is used.
func (s scaling) factorsFor(form letters) (equations, unknowns []float64) {
	if form == "N" {
		return s.rows, s.columns
	}
	return s.columns, s.rows
}

const (
	// evenSpread is the most by which rows or columns may differ in size and be left unscaled.
	evenSpread = 64
	// maxSweeps bounds the equilibration, which converges slowly for a sparse matrix.
	maxSweeps = 20
)

// spread returns the largest size over the least that is not zero.
func spread(sizes []float64) float64 { return largestOf(sizes) * largestOf(reciprocals(sizes)) }

func (s matrixSums) even() bool {
	return spread(s.rowSums) <= evenSpread && spread(s.columnSums) <= evenSpread
}

// extreme reports whether the square of a complex pivot could leave T's range. MKL divides by that.
// A subnormal matrix has lost digits already, and is left to be refused.
func extreme[T Float](s matrixSums) bool {
	size, least := largestOf(s.columnSums), math.Sqrt(math.Sqrt(smallestNormal[T]()))
	return isComplex[T]() && size >= smallestNormal[T]() && min(size, 1/size) < least
}

// logDeviation returns the standard deviation of the sizes' exponents.
func logDeviation(sizes []float64) float64 {
	var sum, squares float64
	for _, x := range sizes {
		_, exponent := math.Frexp(x)
		sum, squares = sum+float64(exponent), squares+float64(exponent*exponent)
	}
	n := float64(len(sizes))
	return math.Sqrt(max(squares/n-sum*sum/(n*n), 0))
}

// inversePowers returns the power of two that brings each size near 1.
func inversePowers(sizes []float64) []float64 {
	return mapped(sizes, func(_ int, x float64) float64 {
		_, exponent := math.Frexp(x)
		return math.Ldexp(1, min(max(-exponent, -1022), 1022))
	})
}

// equilibrate scales the rows and columns of a square matrix to sizes near 1, by Sinkhorn's
// iteration, unless its sums show that they are alike and not extreme. It returns the new sums. Collective.
func (o *operation[T]) equilibrate(a *runtime.Array[T], s matrixSums) (scaling, matrixSums) {
	n := len(s.columnSums)
	if s.even() && !extreme[T](s) {
		return noScaling(n), s
	}
	// The first step removes any scaling of its side exactly. A large diagonal element could
	// be blamed on its row or its column, and pivoting needs it blamed on its equation.
	first, second := o.formA, adjointForm(o.formA)
	sizes, others := s.equationNorms(first), s.equationNorms(second)
	if logDeviation(others) > 1.1*logDeviation(sizes) {
		first, second, sizes = second, first, others
	}
	var left, right []float64
	for range maxSweeps {
		left = reciprocals(sizes)
		right = reciprocals(o.absProduct(a, everything, second, left))
		sizes = o.absProduct(a, everything, first, right)
		if spread(mapped(sizes, func(i int, x float64) float64 { return x * left[i] })) <= 4 {
			break
		}
	}
	found := scaling{rows: inversePowers(sizes), columns: inversePowers(reciprocals(right)), needed: true}
	if first != "N" {
		found.rows, found.columns = found.columns, found.rows
	}
	rescale(a, found.rows, found.columns)
	return found, o.sumMatrix(a, nil)
}

// equilibrateDefinite scales a symmetric matrix to a diagonal near 1, unless that is even. Collective.
func (o *operation[T]) equilibrateDefinite(a *runtime.Array[T]) scaling {
	roots := o.diagonalRoots(a)
	if spread(roots) <= math.Sqrt(evenSpread) {
		return noScaling(len(roots))
	}
	factors := inversePowers(roots)
	rescale(a, factors, factors)
	return symmetricScaling(factors)
}

// diagonalRoots returns the square roots of the diagonal's magnitudes. Collective.
func (o *operation[T]) diagonalRoots(a *runtime.Array[T]) []float64 {
	return mapped(o.diagonalOf(a), func(_ int, x T) float64 { return math.Sqrt(abs(x)) })
}

// rescale multiplies the rows and columns of an array on the grid by powers of two. The
// columns may be nil. Not collective.
func rescale[T Float](a *runtime.Array[T], rows, columns []float64) {
	exponents := heldRows(a)
	for local, row := range exponents {
		exponents[local] = math.Ilogb(rows[row])
	}
	for c := range heldColumns(a, everything) {
		exponent := 0
		if columns != nil {
			exponent = math.Ilogb(columns[c.index])
		}
		for local, x := range c.elements {
			if x != 0 {
				c.elements[local] = fromComplex[T](ldexp(toComplex(x), exponent+exponents[local]))
			}
		}
	}
}

// permuted returns values in the given order.
func permuted(values []float64, order []int) []float64 {
	return mapped(values, func(i int, _ float64) float64 { return values[order[i]] })
}

// unscaled returns, for the user, a factor of the matrix as it was given. Collective.
func (o *operation[T]) unscaled(factor *runtime.Array[T], s scaling, rows, columns []float64) *runtime.Array[T] {
	if s.needed {
		rescale(factor, rows, columns)
		requireFinite(factor, "the matrix needs scaling: its factors have an element that is")
	}
	return o.keep(factor)
}
