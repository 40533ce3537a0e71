package sparse

import (
	"fmt"
	"math"
	"slices"

	"github.com/trine-hpc/trine/internal/comm/exchange"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/core/dist"
	"github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/internal/solver/csr"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/storage"
)

// A CSR is a copy of a matrix in which each rank's part of the three GEN_BLOCK arrays is
// its own rows, compressed. A LOCAL procedure gets them in place if it declares them
// layout.Inherit, or INHERIT in an interface file.
type CSR struct {
	Starts  *runtime.Array[int32] // where each row starts in the rank's parts of the others, and then the end
	Columns *runtime.Array[int32] // ascending within a row
	Values  *runtime.Array[float64]
}

// A Numbering says what the Columns of a [CSR] hold.
type Numbering string

// The numberings.
const (
	// GlobalColumns are the matrix's own indices.
	GlobalColumns Numbering = "GlobalColumns"
	// ColumnsByRank renumbers the unknowns so that those of each rank follow those of the
	// rank before, as hypre and PETSc need. For BLOCK rows that changes nothing.
	ColumnsByRank Numbering = "ColumnsByRank"
	// LocalColumns keeps only the columns that the rank holds too, by their local indices.
	// Of a square matrix that leaves the diagonal block.
	LocalColumns Numbering = "LocalColumns"
)

// CSR returns the rows in compressed form. The base, from which its Starts and Columns
// count, is 0 or 1. Collective.
func (a *Matrix) CSR(numbering Numbering, base int) (c CSR, err error) {
	o := a.begin("sparse.Matrix.CSR").With("%s from %d", numbering, base)
	if base != 0 && base != 1 {
		o.Refuse(fmt.Errorf("the base is %d; it must be 0 or 1", base))
	} else if !slices.Contains([]Numbering{GlobalColumns, ColumnsByRank, LocalColumns}, numbering) {
		o.Refuse(fmt.Errorf("the numbering is %q; it must be GlobalColumns, ColumnsByRank or LocalColumns", numbering))
	}
	err = o.Run(func() {
		b := a.compress(numbering, base)
		c = CSR{join(a.team, b.Starts), join(a.team, b.Columns), join(a.team, b.Values)}
	})
	return c, err
}

// compress returns this rank's rows. Collective.
func (a *Matrix) compress(numbering Numbering, base int) csr.Block {
	collective.Require(numbering == LocalColumns || a.columns.Size() <= math.MaxInt32,
		"the matrix has %d columns, and 32-bit indices can number %d", a.columns.Size(), math.MaxInt32)
	own, shadow := a.columnNumbers(numbering)
	size := len(a.own.Values)
	if numbering != LocalColumns {
		size += len(a.remote.Values)
	}
	b := csr.NewBlock(a.own.Rows(), size)
	for _, entries := range a.localRows(own, shadow) {
		slices.SortFunc(entries, byColumn)
		for _, e := range entries {
			b.Add(e.column+base, e.value)
		}
		b.EndRow()
	}
	for i := range b.Starts {
		b.Starts[i] += int32(base)
	}
	return b
}

// columnNumbers returns the numbers of this rank's own columns, and of its shadow's. Collective.
func (a *Matrix) columnNumbers(numbering Numbering) (own func(int) int, shadow []int) {
	held := heldBy(a.columns, a.team.Comm().Rank())
	switch numbering {
	case GlobalColumns:
		return held.global, a.shadow.columns
	case LocalColumns:
		return func(j int) int { return j }, nil
	}
	first, mine := a.firstByRank(), make([]int, held.Len())
	for j := range mine {
		mine[j] = first + j
	}
	shadow = make([]int, len(a.shadow.columns))
	exchange.Fetch(a.shadow.plan, shadow, mine)
	return func(j int) int { return first + j }, shadow
}

// firstByRank counts the columns of the ranks before this one.
func (a *Matrix) firstByRank() (first int) {
	for rank := range a.team.Comm().Rank() {
		first += a.columns.Part(rank).Size()
	}
	return first
}

// join returns the ranks' pieces as one array, without a copy. Collective.
func join[T runtime.Element](t *team.Team, piece []T) *runtime.Array[T] {
	c := t.Comm()
	sizes, total := make([]int, c.Size()), 0
	collective.Check(mpi.Allgather(c, []int{len(piece)}, sizes))
	for _, n := range sizes {
		total += n
	}
	l := collective.Must(layout.New(layout.Dist(layout.GenBlock(sizes...)), c.Size(), total))
	return (*runtime.Array[T])(dist.Over(t, l, collective.Must(storage.WrapPart(piece, l.Part(c.Rank())))))
}
