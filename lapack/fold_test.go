package lapack_test

import (
	"testing"

	"github.com/trine-hpc/trine/lapack"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/runtime"
)

func TestFoldedMatricesAreSolved(t *testing.T) {
	quietly(t, []int{3}, func(t *testing.T, team *runtime.Team) {
		const n = 23
		x := newTrial[float64](t, team, 0, 0)
		m, sides := x.definite(n), x.random(n, 1)
		for _, format := range []layout.Format{layout.Block, layout.Cyclic(2)} {
			for _, procs := range []int{4, 6} { // folded unevenly and evenly
				folded := layout.Dist(format, format).Onto(procs, procs)
				f := runtime.Must(lapack.FactorLU(spread[float64](team, folded, m), lapack.InPlace))
				x.solves(m, x.fetch(f.Solve(spread[float64](team, folded, sides))), sides)
			}
		}
	})
}
