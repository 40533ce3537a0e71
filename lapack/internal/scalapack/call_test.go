package scalapack_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/trine-hpc/trine/lapack/internal/scalapack"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/runtime/runtest"
)

// The matrix has no storage, so computing would crash. The second rank is outside the grid.
func TestAWorkspaceThatOverflowsIsRefusedOnAllRanks(t *testing.T) {
	runtest.Run(t, []int{2}, func(t *testing.T, team *runtime.Team) {
		grid := scalapack.NewGrid(team.Comm(), 1, 1)
		defer grid.Free()
		const n = 30000 // p?geqrf needs 3n² for one block
		a := &scalapack.Matrix[float32]{Grid: grid, Rows: n, Columns: n, RowBlock: n, ColumnBlock: n, LocalRows: n}
		_, err := scalapack.Find[float32]("geqrf").Call(team.Comm(), grid, 0,
			scalapack.Int(n), scalapack.Int(n), a, scalapack.Slice[float32](), scalapack.Work{}, scalapack.Info)
		assert.ErrorIs(t, err, scalapack.ErrTooLarge)
	})
}
