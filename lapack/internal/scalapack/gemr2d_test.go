package scalapack_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/internal/memory/shm"
	"github.com/trine-hpc/trine/internal/testing/oracle"
	"github.com/trine-hpc/trine/lapack/internal/scalapack"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/runtime/runtest"
)

// blockCyclic returns an array on a random grid with random blocks, and ScaLAPACK's view of it.
func blockCyclic(team *runtime.Team, random *rand.Rand, m, n int) (*runtime.Array[float64], scalapack.Matrix[float64]) {
	rows, mb, nb := 1+random.IntN(team.Size()), 1+random.IntN(9), 1+random.IntN(9)
	columns := team.Size() / rows
	a := runtime.Must(runtime.NewArray[float64](team, layout.Dist(layout.Cyclic(mb), layout.Cyclic(nb)).Onto(rows, columns), m, n))
	return a, scalapack.Matrix[float64]{
		Data: a.Local().Data(), Grid: scalapack.NewGrid(team.Comm(), rows, columns),
		Rows: m, Columns: n, RowBlock: mb, ColumnBlock: nb, LocalRows: a.Local().Extent(0),
	}
}

func TestCopyAgreesWithGemr2d(t *testing.T) {
	runtest.Run(t, oracle.Ranks, func(t *testing.T, team *runtime.Team) {
		all := scalapack.NewGrid(team.Comm(), 1, team.Size())
		defer all.Free()
		random := rand.New(rand.NewPCG(uint64(team.Size()), 0))
		shm.MinBytes = 1
		for round := range 100 {
			shm.Enabled = round < 50
			m, n := 1+random.IntN(60), 1+random.IntN(60)
			src, source := blockCyclic(team, random, m, n)
			dst, target := blockCyclic(team, random, m, n)
			for i := range source.Data {
				source.Data[i] = float64(i*team.Size() + team.Rank())
			}
			target.Data = slices.Clone(target.Data)
			_, err := scalapack.Find[float64]("gemr2d").Call(team.Comm(), all, 0,
				scalapack.Int(m), scalapack.Int(n), &source, &target, scalapack.Int(all))
			require.NoError(t, err)
			require.NoError(t, global.Copy(dst, src))
			require.Equal(t, target.Data, dst.Local().Data(), "from %v to %v", src.Layout(), dst.Layout())
			source.Grid.Free()
			target.Grid.Free()
		}
	})
}
