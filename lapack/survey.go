package lapack

import (
	"math"
	"math/cmplx"
	"slices"

	"github.com/trine-hpc/trine/internal/kernel"
	"github.com/trine-hpc/trine/internal/raw"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/runtime"
)

// A survey is what one pass over a square matrix finds, given a real vector u.
type survey struct {
	sizes   []float64    // Σ|a| down each column
	weights []float64    // Σ|a·u| down each column
	skew    []complex128 // a·u - aᴴ·u
}

// survey reads a matrix on the job's grid; if u is nil, only for its sizes. Collective.
func (j *job[T]) survey(a *runtime.Array[T], u []float64) survey {
	n, _ := size(a)
	sums := make([]float64, n+3*len(u))
	s := survey{sums[:n], sums[n:][:len(u)], raw.Cast[complex128](sums[n+len(u):])}
	if part := a.Part(); part.Size() > 0 {
		rows, data := part.Indices(0), a.Local().Data()
		height := rows.Len()
		var held, product []float64
		if u != nil {
			product = make([]float64, 2*height)
			for _, row := range rows.All() {
				held = append(held, u[row])
			}
		}
		for local, k := range part.Indices(1).All() {
			if column := data[local*height:][:height]; u == nil {
				s.sizes[k] = magnitude(column)
			} else {
				s.sizes[k], s.skew[k], s.weights[k] = surveyColumn(column, held, product, u[k])
				s.skew[k] = -cmplx.Conj(s.skew[k])
			}
		}
		for local := range held {
			s.skew[rows.Global(local)] += complex(product[local], product[height+local])
		}
	}
	j.collectively(func(c *mpi.Comm) error { return mpi.Allreduce(c, sums, mpi.Sum) })
	return s
}

// oneNorm returns that of a surveyed matrix, and requires it to be finite: ScaLAPACK's
// ranks can disagree on a pivot that is NaN. Collective.
func oneNorm[T Float](a *runtime.Array[T], s survey) (norm float64) {
	if len(s.sizes) > 0 {
		norm = slices.Max(s.sizes)
	}
	if !isFinite(fromReal[T](norm)) {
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
