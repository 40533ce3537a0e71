package lapack

import (
	"math"
	"math/cmplx"

	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/internal/memory/kernel"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/runtime"
)

// A survey is what one pass over a square matrix finds, given a real vector u.
type survey struct {
	sizes     []float64    // Σ|a| down each column
	rowSizes  []float64    // Σ|a| along each row, if there is no u
	weights   []float64    // Σ|a·u| down each column
	asymmetry float64      // the most by which skew shows the triangles to differ, in roundoffs
	skew      []complex128 // a·u - aᴴ·u
}

// sizesFor returns the sizes of the equations, as the matrix is used.
func (s survey) sizesFor(form letters) []float64 {
	if form == "N" {
		return s.rowSizes
	}
	return s.sizes
}

// survey reads a matrix on the job's grid; if u is nil, only for its sizes. Collective.
func (j *job[T]) survey(a *runtime.Array[T], u []float64) survey {
	n, _ := size(a)
	sums, rows := make([]float64, 2*n+2*len(u)), heldRows(a)
	s, product := survey{sizes: sums[:n:n]}, make([]float64, 2*len(rows))
	if u == nil {
		s.rowSizes = sums[n:]
		data, height, local := a.Local().Data(), len(rows), 0
		for c := range heldColumns(a, everything) {
			if local%columnsAtOnce == 0 { // which leaves them in the cache
				addColumns(product[:height], data[local*height:min((local+columnsAtOnce)*height, a.Part().Size())])
			}
			s.sizes[c.index] = magnitude(c.elements)
			local++
		}
		for local, row := range rows {
			s.rowSizes[row] = product[local]
		}
	} else {
		s.weights, s.skew = sums[n:2*n], raw.Cast[complex128](sums[2*n:])
		held := make([]float64, len(rows))
		for local, row := range rows {
			held[local] = u[row]
		}
		for c := range heldColumns(a, everything) {
			k := c.index
			s.sizes[k], s.skew[k], s.weights[k] = surveyColumn(c.elements, held, product, u[k])
			s.skew[k] = -cmplx.Conj(s.skew[k])
		}
		for local, row := range rows {
			s.skew[row] += complex(product[local], product[len(rows)+local])
		}
	}
	j.collectively(func(c *mpi.Comm) error { return mpi.Allreduce(c, sums, mpi.Sum) })
	return s
}

// oneNorm returns that of a surveyed matrix, and requires it to be finite: ScaLAPACK's
// ranks can disagree on a pivot that is NaN. Collective.
func oneNorm[T Float](a *runtime.Array[T], s survey) (norm float64) {
	norm = largestOf(s.sizes)
	if !isFinite(fromReal[T](norm)) || !isFinite(largestOf(s.rowSizes)) {
		requireFinite(a, badMatrix)
		require(false, "the matrix needs scaling: its norm is %w", ErrNotFinite)
	}
	return norm
}

// surveyColumn is [kernel.Sums] for any type. Imaginary parts go to the second half of y.
func surveyColumn[T Float](column []T, u, y []float64, factor float64) (size float64, dot complex128, weight float64) {
	switch column := any(column).(type) {
	case []float32:
		return surveyReal(column, u, y, factor)
	case []float64:
		return surveyReal(column, u, y, factor)
	}
	for i, x := range column {
		z := wide(x)
		modulus := max(cmplx.Abs(z), real(z), imag(z)) // Abs lets an infinity hide a NaN
		if size += modulus; u != nil {
			dot, weight = dot+complex(real(z)*u[i], imag(z)*u[i]), weight+modulus*math.Abs(u[i])
			y[i] += real(z) * factor
			y[len(column)+i] += imag(z) * factor
		}
	}
	return size, dot, weight
}

func surveyReal[T float32 | float64](column []T, u, y []float64, factor float64) (float64, complex128, float64) {
	size, dot, weight := kernel.Sums(column, u, y, factor)
	return size, complex(dot, 0), weight
}

// magnitude is a vector's 1-norm.
func magnitude[T Float](values []T) float64 {
	size, _, _ := surveyColumn(values, nil, nil, 0)
	return size
}
