package lapack

import (
	"cmp"
	"math"
	"slices"

	"github.com/trine-hpc/trine/internal/scalapack"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/runtime"
)

// SingularValues returns those of a matrix, in descending order. It takes [InPlace].
//
// Collective; all ranks get the result.
func SingularValues[T Float](a *runtime.Array[T], options ...Option) ([]float64, error) {
	return get(ask("SingularValues", placement|inPlace, options, named("a", a)), func(j *job[T]) []float64 {
		_, values, _ := j.svd(a, false)
		return values
	})
}

// SVD returns the thin decomposition a = u·diag(values)·vh. There are as many values,
// in descending order, as a has rows or columns, whichever is fewer; the columns of u
// and the rows of vh are orthonormal. It takes [InPlace].
//
// Collective; all ranks get the values.
func SVD[T Float](a *runtime.Array[T], options ...Option) (u *runtime.Array[T], values []float64, vh *runtime.Array[T], err error) {
	err = run(ask("SVD", placement|inPlace, options, named("a", a)), func(j *job[T]) {
		u, values, vh = j.svd(a, true)
		j.keep(u)
		j.keep(vh)
	})
	return u, values, vh, err
}

func (j *job[T]) svd(a *runtime.Array[T], wanted bool) (u *runtime.Array[T], values []float64, vh *runtime.Array[T]) {
	rows, columns := requireMatrix(a)
	if j.placeFactors(forSpectrum, a); rows == 1 {
		// In a matrix of one row, p?nrm2 gives the norm of one element only to its owner,
		// and the ranks then disagree on a reflector, and hang.
		j.grid.procs, j.grid.ranks = [2]int{1, 1}, j.grid.ranks[:1]
	}
	a = j.working(a)
	restore, k, task := j.normalise(a), min(rows, columns), letters("NN")
	values, u, vh = make([]float64, k), j.zeros(1, 1), j.zeros(1, 1)
	work, w := j.elements(a), witness[T]{}
	if wanted {
		task, u, vh, w = "VV", j.zeros(rows, k), j.zeros(k, columns), j.witness(a)
		work.Least = k * (blocksIn(rows, len(j.grid.ranks)) + blocksIn(columns, len(j.grid.ranks)))
	}
	status := j.call("gesvd", task, integer(rows), integer(columns), j.inOut(a), scalapack.Reals(values...), j.inOut(u), j.inOut(vh),
		work, scalapack.IfComplex(scalapack.Reals(make([]float64, 4*max(rows, columns)+8)...)), info)
	j.announce(values)
	if wanted && status == k+1 {
		// The ranks' values differ: one that holds no part of a vector uses another algorithm.
		status = 0
	}
	descending := slices.IsSortedFunc(values, func(a, b float64) int { return cmp.Compare(b, a) })
	require(status == 0 && descending && (!wanted || w.acceptsProduct(u, values, "N", vh)), "the singular values or their vectors %w", ErrNotConverged)
	restore(values)
	return u, values, vh
}

// normalise scales a finite matrix, by a power of two, so that squares of its elements
// are far from overflow and underflow. It returns what undoes that for its spectrum.
func (j *job[T]) normalise(a *runtime.Array[T]) (restore func(values []float64)) {
	_, exponent := math.Frexp(requireFinite(a, badMatrix))
	if max(exponent, -exponent) < 16 {
		return func([]float64) {}
	}
	check(global.Map(a, a, func(x T) T { return narrow[T](ldexp(wide(x), -exponent)) }))
	return func(values []float64) {
		for i, x := range values {
			values[i] = math.Ldexp(x, exponent)
			require(isFinite(values[i]), "the matrix needs scaling: a result is %w", ErrNotFinite)
		}
	}
}
