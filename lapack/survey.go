package lapack

import (
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"

	"github.com/trine-hpc/trine/internal/kernel"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/runtime"
)

// survey returns the 1-norm of a square matrix on the job's grid, and requires it to
// be finite: ScaLAPACK's ranks can disagree on a pivot that is NaN. If asked, it also
// requires symmetry, by comparing uᵀ·a·v with its mirror image for two fixed random
// vectors. All that takes one pass over the elements. Collective.
func (j *job[T]) survey(a *runtime.Array[T], symmetric bool) (norm float64) {
	n, _ := size(a)
	sums, skew := make([]float64, n), []complex128{0}
	if part := a.Part(); part.Size() > 0 {
		var u, v, uHeld, vHeld []float64
		if symmetric {
			u, v = probe(1, n), probe(2, n)
			for _, row := range part.Indices(0).All() {
				uHeld, vHeld = append(uHeld, u[row]), append(vHeld, v[row])
			}
		}
		height := part.Indices(0).Len()
		for local, column := range part.Indices(1).All() {
			var byU, byV complex128
			if sums[column], byU, byV = surveyColumn(a.Local().Data()[local*height:][:height], uHeld, vHeld); symmetric {
				skew[0] += byU*complex(v[column], 0) - cmplx.Conj(byV)*complex(u[column], 0)
			}
		}
	}
	j.collectively(func(c *mpi.Comm) error {
		if err := mpi.Allreduce(c, sums, mpi.Sum); err != nil {
			return err
		}
		return mpi.Allreduce(c, skew, mpi.Sum)
	})
	if n > 0 {
		norm = slices.Max(sums)
	}
	if !isFinite(fromReal[T](norm)) {
		requireFinite(a, badMatrix)
		require(false, "the matrix needs scaling: its norm is %w", ErrNotFinite)
	}
	// The probes are small enough that their products cannot overflow.
	allowed := (64*roundoff[T]() + math.Sqrt(float64(n))*0x1p-53) * math.Sqrt(float64(n)) * norm * probeSize * probeSize
	hint := ""
	if isComplex[T]() {
		hint = " (Hermitian, as it is complex)"
	}
	underflow := float64(n) * float64(n) * 0x1p-1072
	require(cmplx.Abs(skew[0]) <= allowed+underflow, "the matrix is %w%s; if it is stored in one triangle, say which by Lower or Upper", ErrNotSymmetric, hint)
	return norm
}

const probeSize = 0x1p-16

// probe returns the same random numbers on every rank.
func probe(seed uint64, n int) []float64 {
	r, values := rand.New(rand.NewPCG(seed, 0)), make([]float64, n)
	for i := range values {
		values[i] = r.NormFloat64() * probeSize
	}
	return values
}

// surveyColumn returns the sum of the magnitudes, and the products with u and v
// unless they are nil.
func surveyColumn[T Float](column []T, u, v []float64) (sum float64, byU, byV complex128) {
	switch column := any(column).(type) {
	case []float32:
		return surveyReal(column, u, v)
	case []float64:
		return surveyReal(column, u, v)
	}
	for i, x := range column {
		z := wide(x)
		if sum += max(cmplx.Abs(z), real(z), imag(z)); u != nil { // Abs lets an infinity hide a NaN
			byU, byV = byU+z*complex(u[i], 0), byV+z*complex(v[i], 0)
		}
	}
	return sum, byU, byV
}

func surveyReal[T float32 | float64](column []T, u, v []float64) (float64, complex128, complex128) {
	sum, byU, byV := kernel.Sums(column, u, v)
	return sum, complex(byU, 0), complex(byV, 0)
}

// symmetric returns a working copy of a symmetric or Hermitian matrix, with both
// triangles, and its 1-norm. Collective.
func (j *job[T]) symmetric(a *runtime.Array[T]) (*runtime.Array[T], float64) {
	if a = j.working(a); j.has(triangle) {
		j.mirror(a, j.triangle)
	}
	return a, j.survey(a, !j.has(triangle))
}
