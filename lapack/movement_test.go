package lapack_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/internal/base/mpibuild"
	inside "github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/lapack"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/runtime"
)

// copied returns how many float64s work moves or copies, in the whole team.
func copied(team *runtime.Team, work func()) int {
	total := func() int {
		traffic := (*inside.Team)(team).Mover().Traffic()
		return traffic.Local + traffic.Shared + traffic.Messages
	}
	bytes := []int{-total()}
	work()
	bytes[0] += total()
	return runtime.Must(bytes, mpi.Allreduce(team.Comm(), bytes, mpi.Sum))[0] / 8
}

func TestOnlyWhatMustMoveMoves(t *testing.T) {
	ranks := []int{2, 4}
	if mpibuild.MPICH {
		ranks = ranks[:1]
	}
	quietly(t, ranks, func(t *testing.T, team *runtime.Team) {
		const n = 40
		x := newTrial[float64](t, team, 0, 0)
		m, sides := x.definite(n), x.random(n, 1)
		cyclic := func(rows, columns int) layout.Mapping {
			return layout.Dist(layout.Cyclic(rows), layout.Cyclic(columns)).Onto(team.Size()/2, 2)
		}
		order := map[int][]int{2: {1, 0}, 4: {2, 0, 3, 1}}[team.Size()]

		type solver interface {
			Solve(*runtime.Array[float64], ...lapack.Option) (*runtime.Array[float64], error)
			Free()
		}
		for _, factor := range []func(*runtime.Array[float64], lapack.Option) (solver, error){
			func(a *runtime.Array[float64], o lapack.Option) (solver, error) { return lapack.FactorLU(a, o) },
			func(a *runtime.Array[float64], o lapack.Option) (solver, error) { return lapack.FactorCholesky(a, o) },
			func(a *runtime.Array[float64], o lapack.Option) (solver, error) { return lapack.FactorQR(a, o) },
		} {
			solve := func(f solver) {
				var solution *runtime.Array[float64]
				b := spread[float64](team, rows, sides)
				assert.Equal(t, 2*n, copied(team, func() { solution = runtime.Must(f.Solve(b)) }), "%T moves b in and x out", f)
				x.solves(m, x.fetch(solution, nil), sides)
			}
			solve(runtime.Must(factor(spread[float64](team, rows, m), small)))
			for _, mapping := range []layout.Mapping{
				runtime.Must(lapack.Mapping(team, n, n)), runtime.Must(lapack.Mapping(team, n, n, small)), cyclic(3, 3).On(order...),
			} {
				var f solver
				a := spread[float64](team, mapping, m)
				assert.Less(t, copied(team, func() { f = runtime.Must(factor(a, lapack.InPlace)) }), n*n/2, "%T of %v", f, a)
				solve(f)
				f.Free()
				assert.NotEqual(t, m, x.fetch(a, nil), "the array outlives the factors, and holds them")
			}
		}

		for _, mapping := range []layout.Mapping{runtime.Must(lapack.Mapping(team, n, n, small)), cyclic(3, 3).On(order...)} {
			a, b := spread[float64](team, mapping, m), spread[float64](team, mapping, m)
			assert.Zero(t, copied(team, func() {
				runtime.Must(lapack.Solve(a, b, lapack.InPlace))
				runtime.Must(lapack.Inverse(b, lapack.InPlace))
				runtime.Must(lapack.SolveTriangular(a, b, lapack.Upper, lapack.InPlace))
				runtime.Must(lapack.SingularValues(a, lapack.InPlace))
			}), "%v", a)
			fill(a, m)
			assert.Zero(t, copied(team, func() { runtime.Must(lapack.Eigenvalues(a, lapack.InPlace)) }), "%v", a)
		}

		// PBLAS takes each operand in its own block sizes.
		a, b, c := spread[float64](team, cyclic(3, 5).On(order...), m), spread[float64](team, cyclic(7, 2).On(order...), m), spread[float64](team, cyclic(4, 1).On(order...), m)
		assert.Zero(t, copied(team, func() {
			require.NoError(t, lapack.RankUpdate(c, 1, a, 0, lapack.Lower))
			require.NoError(t, lapack.Mul(c, a, b, lapack.TransposeB))
		}))
		x.near("the product", x.fetch(c, nil), m.times(m), m.norm()*m.norm(), 1)
	})
}
