package lapack

import (
	"fmt"
	"slices"

	"github.com/trine-hpc/trine/extrinsic"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/lapack/internal/scalapack"
	"github.com/trine-hpc/trine/models/local"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/runtime"
)

// A ScaLAPACK routine is declared by calling it, with its arguments in its own order:
//
//	j.call("getrs", letters("N"), integer(n), integer(k), j.in(lu), slice(pivots...), j.inOut(b), info)
//
// That makes a LOCAL procedure, so package extrinsic moves the arrays that need it.

type (
	letters = scalapack.Letters
	integer = scalapack.Int
)

var info = scalapack.Info

func slice[E Float | int32](values ...E) scalapack.Arg { return scalapack.Slice(values...) }

// A passed array is a parameter, its argument, and what ScaLAPACK is told of it.
type passed[T Float] struct {
	scalapack.Matrix[T]
	param *extrinsic.ArrayParam[T]
	array *runtime.Array[T]
}

func (j *job[T]) pass(a *runtime.Array[T], intent extrinsic.Intent, blocks [2]int) scalapack.Arg {
	j.grid.requireRoom(a.Shape(), blocks)
	p := &passed[T]{array: a, param: extrinsic.Array[T](fmt.Sprint("array ", len(j.operands)), intent, j.grid.mapping(a.Layout().Axes(), blocks))}
	p.Rows, p.Columns = size(a)
	p.RowBlock, p.ColumnBlock = blocks[0], blocks[1]
	// A rank with no column must still give its grid row's leading dimension.
	p.LocalRows = share(p.Rows, blocks[0], j.grid.procs[0], max(slices.Index(j.grid.ranks, j.team.Rank()), 0)/j.grid.procs[1])
	j.operands = append(j.operands, p)
	return &p.Matrix
}

func (j *job[T]) in(a *runtime.Array[T]) scalapack.Arg {
	return j.pass(a, extrinsic.In, j.grid.square())
}

func (j *job[T]) inOut(a *runtime.Array[T]) scalapack.Arg {
	return j.pass(a, extrinsic.InOut, j.grid.square())
}

// asItLies passes an array to PBLAS, in its own block sizes if that spares a move.
func (j *job[T]) asItLies(a *runtime.Array[T], intent extrinsic.Intent) scalapack.Arg {
	return j.pass(a, intent, j.blocksFor(a))
}

func (j *job[T]) blocksFor(a *runtime.Array[T]) [2]int {
	if own := blocksOf(a.Layout(), j.grid.block); !j.has(blockSize) && j.grid.holds(a.Layout(), own) {
		return own
	}
	return j.grid.square()
}

// call runs a routine, given its real name, and returns INFO. It does nothing if an
// array is empty. Collective.
func (j *job[T]) call(name string, args ...scalapack.Arg) (status int) {
	operands := j.operands
	if j.operands = nil; slices.ContainsFunc(operands, func(p *passed[T]) bool { return p.array.Layout().Size() == 0 }) {
		return 0
	}
	var params []extrinsic.Param
	var arrays []extrinsic.Arg
	for _, p := range operands {
		params, arrays = append(params, p.param), append(arrays, p.param.Is(p.array))
	}
	routine, context := scalapack.Find[T](name), j.context()
	// Under the complex SVD, the libraries read beyond a matrix's last column, and use nothing of it.
	calls := (*team.Team)(j.team).Calls()
	calls.Overreads = true
	defer func() { calls.Overreads = false }()
	collective.Check(extrinsic.Local(routine.Name, func(f *local.Frame) (err error) {
		for _, p := range operands {
			p.Data, p.Grid = p.param.Local(f).Data(), context
		}
		status, err = routine.Call(f.Comm(), context, panel, args...)
		return err
	}, params...).Call(j.team, arrays...))
	return status
}

// work returns a workspace for a routine on a. The extra covers the panels of those
// that it calls, which its own answer may forget.
func (j *job[T]) work(of scalapack.WorkType, a *runtime.Array[T], parts int) scalapack.Work {
	rows, columns := size(a)
	height, width := j.grid.largestPart(rows, columns, j.grid.square())
	w := scalapack.Work{Of: of, Least: parts * height * width, Extra: 2 * (rows + columns + j.grid.block*len(j.grid.ranks))}
	if of != scalapack.Integers {
		w.Extra += j.grid.block * (height + width + 2*j.grid.block)
	}
	return w
}

// elements is the usual workspace.
func (j *job[T]) elements(a *runtime.Array[T]) scalapack.Work {
	return j.work(scalapack.Elements, a, 0)
}

// announce gives all ranks the values that the grid's first has. Collective.
func (j *job[T]) announce(values []float64) {
	j.collectively(func(c *mpi.Comm) error { return mpi.Bcast(c, values, j.grid.ranks[0]) })
}
