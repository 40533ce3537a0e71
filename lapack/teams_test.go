package lapack_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/lapack"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/runtime"
)

// communicators counts the live ones, give or take a constant. Open MPI and MPICH both
// reuse handles, so making many fills the gaps, and the last tells how many are taken.
func communicators(t *testing.T, team *runtime.Team) int {
	var made []*mpi.Comm
	var handles []int
	alone := runtime.Must(team.Comm().Split(team.Rank(), 0))
	for range 100 {
		made = append(made, runtime.Must(alone.Dup()))
		handles = append(handles, int(made[len(made)-1].Fortran()&0xffff))
	}
	for _, c := range append(made, alone) {
		require.NoError(t, c.Free())
	}
	return slices.Max(handles)
}

// solveOn solves a 4x4 system, which differs with the team's size, on the grid of a mapping.
func solveOn(t *testing.T, team *runtime.Team, mapping layout.Mapping) {
	m := build(4, 4, func(i, j int) complex128 { return when(i+j == 3, number(float64(team.Size()))) })
	b := spread[float64](team, layout.Replicated, matrix{4, 1, []complex128{6, 12, 18, 24}}.scaled(number(float64(team.Size()*team.Size()))))
	s := float64(team.Size())
	require.InDeltaSlice(t, []float64{24 * s, 18 * s, 12 * s, 6 * s}, runtime.Must(lapack.Solve(spread[float64](team, mapping, m), b, lapack.InPlace)).Local().Data(), 1e-13)
}

var dealt = layout.Dist(layout.Cyclic(1), layout.Cyclic(1))

// TRINE_TEST_ROUNDS=20000 is enough to exhaust either MPI, if a round leaks.
func TestClosingATeamReleasesItsGrids(t *testing.T) {
	quietly(t, []int{2}, func(t *testing.T, team *runtime.Team) {
		before := communicators(t, team)
		for range setting("TRINE_TEST_ROUNDS", 200) {
			inner := runtime.Must(team.Split(0))
			solveOn(t, inner, dealt.Onto(1, 2))
			require.NoError(t, inner.Close())
		}
		assert.Equal(t, before, communicators(t, team))
	})
}

func TestTeamsAndGridsSideBySide(t *testing.T) {
	quietly(t, []int{5}, func(t *testing.T, team *runtime.Team) {
		half, x := runtime.Must(team.Split(team.Rank()%2)), newTrial[float64](t, team, 0, 0)
		solveOn(t, half, dealt.Onto(1, half.Size()))
		m := x.random(7, 5)
		if a := spread[float64](half, dealt, m.scaled(number(float64(team.Rank()%2)))); half.Size() == 2 {
			require.NoError(t, runtime.Transfer(team, nil, a))
		} else {
			assert.Equal(t, m, x.fetch(a, runtime.Transfer(team, a, nil)))
		}
		require.NoError(t, half.Close())

		// A team keeps few grids, and factors outlive theirs.
		m = x.random(4, 4)
		f := runtime.Must(lapack.FactorLU(spread[float64](team, rows, m), lapack.Onto(2, 2), small))
		before := communicators(t, team)
		for range setting("TRINE_TEST_ROUNDS", 100) {
			solveOn(t, team, dealt.Onto(2, 2).On(x.Perm(5)[:4]...))
		}
		// Eight grids have four each, and MPICH spends up to three handles on one.
		assert.LessOrEqual(t, communicators(t, team)-before, 8*4*3)
		x.inverts(m, x.fetch(f.Inverse()))
	})
}
