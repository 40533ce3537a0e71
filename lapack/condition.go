package lapack

import (
	"math"
	"math/cmplx"
	"slices"

	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/runtime"
)

// estimate returns a lower bound on the condition number of a matrix of order n, given
// its 1-norm and a way to solve with it (form N) and its adjoint (form C). It is Hager's
// climb to the largest column of the inverse, from two starts at once. ScaLAPACK's
// p?lacon forgets its estimate between steps, and is often 40 times too low. Collective.
func (j *job[T]) estimate(n int, norm float64, solve func(form letters, x *runtime.Array[T])) float64 {
	if n == 0 {
		return 1
	}
	// With this scale, neither the solutions nor their products with the matrix overflow early.
	x, scale := j.zeros(n, 2), math.Sqrt(norm)
	apply := func(form letters, values []T) [][]T {
		check(global.CopyFromSlice(x, values, global.AllRanks))
		solve(form, x)
		return slices.Collect(slices.Chunk(must(global.ToSlice(x, global.AllRanks)), n))
	}
	trial := make([]T, 2*n)
	for i := range n {
		trial[i], trial[n+i] = fromReal[T](scale), fromReal[T](scale*float64(1-i%2*2)*(1+float64(i)/float64(n)))
	}
	var best [2]float64
	for step := 1; ; step++ {
		grew := false
		for k, column := range apply("N", trial) {
			cond := magnitude(column) * (norm / magnitude(trial[k*n:][:n]))
			if !isFinite(cond) {
				return math.Inf(1)
			}
			grew, best[k] = grew || cond > best[k], max(best[k], cond)
			for i, y := range column {
				trial[k*n+i] = narrow[T](cmplx.Rect(scale, cmplx.Phase(wide(y))))
			}
		}
		if !grew || step == 5 {
			return max(best[0], best[1], 1)
		}
		slopes := apply("C", trial)
		clear(trial)
		for k, column := range slopes {
			trial[k*n+steepest(column)] = fromReal[T](scale)
		}
	}
}

func steepest[T Float](slopes []T) (at int) {
	for i, x := range slopes {
		if abs(x) > abs(slopes[at]) {
			at = i
		}
	}
	return at
}
