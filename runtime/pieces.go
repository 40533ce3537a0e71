package runtime

import (
	"errors"
	"fmt"
	"slices"

	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/internal/comm/agree"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/core/dist"
	"github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/storage"
)

// Wrap returns an array of the given mapping and shape over memory that the ranks
// already hold, without a copy. Data is this rank's part, with any shadows, in the
// mapping's order. The copies of a replicated array must be equal.
//
// Collective: all ranks pass the same type, mapping and shape.
func Wrap[T Element](t *Team, data []T, m layout.Mapping, shape ...int) (*Array[T], error) {
	return wrap("runtime.Wrap", t, data, m, shape)
}

func wrap[T Element](op string, t *Team, data []T, m layout.Mapping, shape []int) (*Array[T], error) {
	made, err := dist.Create(op, t.inner(), m, shape, dist.Over, func(_ *team.Team, p layout.Part) (storage.View[T], error) { return storage.WrapPart(data, p) })
	a := (*Array[T])(made)
	if err != nil || a.Layout().Replicas() == 1 {
		return a, err
	}
	o := collective.Begin(op, nil).Reads("", a.inner())
	if err := o.Run(func() { collective.Check(a.inner().RequireSameCopies()) }); err != nil {
		return nil, err
	}
	return a, nil
}

// FromPieces is [Wrap] for ranks that know only their own piece's shape. The pieces
// are laid side by side on a grid with one extent for each axis, which the ranks
// fill in row-major order; the result is GEN_BLOCK.
//
//	// Each rank has some rows of a matrix with two columns.
//	a, err := runtime.FromPieces(t, data, layout.RowMajor, []int{rows, 2}, []int{t.Size(), 1})
//
// Collective: all ranks pass the same type, order and grid.
func FromPieces[T Element](t *Team, data []T, order layout.Order, piece, grid []int) (*Array[T], error) {
	const op = "runtime.FromPieces"
	if t == nil {
		return nil, errors.New(op + ": the team is nil")
	}
	_, err := storage.Wrap(data, order, piece...)
	cells := 1
	for _, n := range grid {
		cells = min(cells*min(max(n, 0), t.Size()+1), t.Size()+1)
	}
	if err == nil && (len(grid) != len(piece) || cells != t.Size()) {
		err = fmt.Errorf("the grid is %v; it needs one extent for each axis of a piece of shape %s, and their product must be the %s",
			grid, human.Shape(piece), human.Count(t.Size(), "rank", "ranks"))
	}
	var m layout.Mapping
	var shape []int
	details := fmt.Sprintf("of %s, %v, on a grid of %s", raw.Name[T](), order, human.Shape(grid))
	err = t.inner().Do(op, agree.Of(details), err, func() string { return details }, func() (err error) {
		pieces := make([]int, t.Size()*len(piece))
		if err = mpi.Allgather(t.inner().Comm(), piece, pieces); err == nil {
			m, shape, err = tile(pieces, grid)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return wrap(op, t, data, m.Ordered(order), shape)
}

// tile returns the mapping and shape of pieces, whose extents are listed by rank.
func tile(pieces, grid []int) (layout.Mapping, []int, error) {
	axes, stride := len(grid), 1
	formats, shape := make([]layout.Format, axes), make([]int, axes)
	for k, procs := range slices.Backward(grid) {
		sizes := make([]int, procs)
		for rank := range len(pieces) / axes {
			c, extent := rank/stride%procs, pieces[rank*axes+k]
			if first := c * stride; rank == first {
				sizes[c], shape[k] = extent, shape[k]+extent
			} else if extent != sizes[c] {
				return layout.Mapping{}, nil, fmt.Errorf("the pieces of ranks %d and %d lie side by side, so they need the same extent on axis %d, "+
					"but their shapes are %s and %s", first, rank, k, human.Shape(pieces[first*axes:][:axes]), human.Shape(pieces[rank*axes:][:axes]))
			}
		}
		if stride *= procs; procs > 1 {
			formats[k] = layout.GenBlock(sizes...)
		}
	}
	return layout.Dist(formats...), shape, nil
}
