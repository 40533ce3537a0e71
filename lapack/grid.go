package lapack

import (
	"github.com/trine-hpc/trine/internal/scalapack"
	"github.com/trine-hpc/trine/internal/team"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/local"
	"github.com/trine-hpc/trine/runtime"
)

// blockSize is large enough for BLAS to run near its peak, and small enough to
// keep the ranks evenly loaded as the factorisation shrinks.
const blockSize = 64

// A grid is a BLACS process grid over a whole team.
type grid struct {
	context       scalapack.Grid
	rows, columns int
}

// gridShape is as square as can be, and otherwise wide: a pivot search runs down
// a column of the grid, so short columns communicate less.
func gridShape(ranks int) (rows, columns int) {
	for n := 1; n*n <= ranks; n++ {
		if ranks%n == 0 {
			rows = n
		}
	}
	return rows, ranks / rows
}

// share returns the most indices, of n, that one of procs processors holds.
func share(n, procs int) int {
	cycle := blockSize * procs
	return n/cycle*blockSize + min(n%cycle, blockSize)
}

// gridOf returns the team's grid, which lasts until the team closes: each holds
// four communicators, and MPI has few to give. Collective, inside an operation.
func gridOf(t *runtime.Team) (grid, error) {
	const key = "BLACS grid"
	inner := (*team.Team)(t)
	rows, columns := gridShape(t.Size())
	if context, ok := inner.Kept(key); ok {
		return grid{scalapack.Grid(context), rows, columns}, nil
	}
	comm, err := inner.NativeComm()
	if err != nil {
		return grid{}, err
	}
	context := scalapack.NewGrid(comm, rows, columns)
	inner.Keep(key, int(context), context.Free)
	return grid{context, rows, columns}, nil
}

// mapping returns ScaLAPACK's layout for a matrix, or for a vector, which it takes
// as a matrix of one column.
func (g grid) mapping(axes int) layout.Mapping {
	blocks := layout.Cyclic(blockSize)
	if axes == 2 {
		return layout.Dist(blocks, blocks).Onto(g.rows, g.columns)
	}
	firstColumn := make([]int, g.rows)
	for row := range firstColumn {
		firstColumn[row] = row * g.columns
	}
	return layout.Dist(blocks).On(firstColumn...)
}

// operand describes an argument that has g.mapping.
func operand[T Float](g grid, a local.Array[T], rank int) scalapack.Matrix[T] {
	shape := append(a.GlobalShape(), 1)
	// A rank with no column of a vector must still give its grid row's leading dimension.
	rows := a.Part.Layout().Part(rank - rank%g.columns).Indices(0).Len()
	return scalapack.Matrix[T]{
		Data: a.Data(), Grid: g.context, Rows: shape[0], Columns: shape[1],
		RowBlock: blockSize, ColumnBlock: blockSize, LocalRows: rows,
	}
}
