package lapack

import (
	"fmt"
	"math"
	"math/cmplx"

	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/lapack/internal/onepass"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/runtime"
)

// matrixSums are what one pass over a square matrix finds, given a real vector u.
type matrixSums struct {
	columnSums []float64    // Σ|a| down each column
	rowSums    []float64    // Σ|a| along each row, if there is no u
	weights    []float64    // Σ|a·u| down each column
	asymmetry  float64      // the most by which skew shows the triangles to differ, in roundoffs
	skew       []complex128 // a·u - aᴴ·u
}

// equationNorms returns the 1-norm of each equation, when the matrix is used in that form.
func (s matrixSums) equationNorms(form letters) []float64 {
	if form == "N" {
		return s.rowSums
	}
	return s.columnSums
}

// sumMatrix reads a matrix on the operation's grid once. If u is nil, it finds only the sums of the rows and columns. Collective.
func (o *operation[T]) sumMatrix(a *runtime.Array[T], u []float64) matrixSums {
	n, _ := size(a)
	sums, rows := make([]float64, 2*n+2*len(u)), heldRows(a)
	s, product := matrixSums{columnSums: sums[:n:n]}, make([]float64, 2*len(rows))
	if u == nil {
		s.rowSums = sums[n:]
		data, height, local := a.Local().Data(), len(rows), 0
		for c := range heldColumns(a, everything) {
			if local%columnsAtOnce == 0 { // which leaves them in the cache
				addColumns(product[:height], data[local*height:min((local+columnsAtOnce)*height, a.Part().Size())])
			}
			s.columnSums[c.index] = magnitude(c.elements)
			local++
		}
		for local, row := range rows {
			s.rowSums[row] = product[local]
		}
	} else {
		s.weights, s.skew = sums[n:2*n], raw.Cast[complex128](sums[2*n:])
		held := make([]float64, len(rows))
		for local, row := range rows {
			held[local] = u[row]
		}
		for c := range heldColumns(a, everything) {
			k := c.index
			s.columnSums[k], s.skew[k], s.weights[k] = sumColumn(c.elements, held, product, u[k])
			s.skew[k] = -cmplx.Conj(s.skew[k])
		}
		for local, row := range rows {
			s.skew[row] += complex(product[local], product[len(rows)+local])
		}
	}
	allreduce(o, sums, mpi.Sum)
	return s
}

// oneNorm returns the 1-norm of a matrix from its sums, and requires it to be finite: ScaLAPACK's
// ranks can disagree on a pivot that is NaN. Collective.
func oneNorm[T Float](a *runtime.Array[T], s matrixSums) (norm float64) {
	norm = largestOf(s.columnSums)
	if !isFinite(fromReal[T](norm)) || !isFinite(largestOf(s.rowSums)) {
		requireFinite(a, badMatrix)
		collective.Check(fmt.Errorf("the matrix needs scaling: its norm is %w", ErrNotFinite))
	}
	return norm
}

// sumColumn is [onepass.Sums] for any type. Imaginary parts go to the second half of y.
func sumColumn[T Float](column []T, u, y []float64, factor float64) (size float64, dot complex128, weight float64) {
	switch column := any(column).(type) {
	case []float32:
		return sumRealColumn(column, u, y, factor)
	case []float64:
		return sumRealColumn(column, u, y, factor)
	}
	for i, x := range column {
		z := toComplex(x)
		modulus := max(cmplx.Abs(z), real(z), imag(z)) // Abs lets an infinity hide a NaN
		size += modulus
		if u != nil {
			dot, weight = dot+complex(real(z)*u[i], imag(z)*u[i]), weight+modulus*math.Abs(u[i])
			y[i] += real(z) * factor
			y[len(column)+i] += imag(z) * factor
		}
	}
	return size, dot, weight
}

func sumRealColumn[T float32 | float64](column []T, u, y []float64, factor float64) (float64, complex128, float64) {
	size, dot, weight := onepass.Sums(column, u, y, factor)
	return size, complex(dot, 0), weight
}

// magnitude is a vector's 1-norm.
func magnitude[T Float](values []T) float64 {
	size, _, _ := sumColumn(values, nil, nil, 0)
	return size
}
