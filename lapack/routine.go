package lapack

import (
	"fmt"
	"slices"

	"github.com/trine-hpc/trine/extrinsic"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/lapack/internal/scalapack"
	"github.com/trine-hpc/trine/models/local"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/runtime"
)

// A ScaLAPACK routine is declared by calling it, with its arguments in its own order:
//
//	o.call("getrs", letters("N"), integer(n), integer(k), o.in(lu), slice(pivots...), o.inOut(b), info)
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

func (o *operation[T]) pass(a *runtime.Array[T], intent extrinsic.Intent, blocks [2]int) scalapack.Arg {
	o.grid.requireInt32(a.Shape(), blocks)
	p := &passed[T]{array: a, param: extrinsic.Array[T](fmt.Sprint("array ", len(o.passed)), intent, o.grid.mapping(a.Layout().Axes(), blocks))}
	p.Rows, p.Columns = size(a)
	p.RowBlock, p.ColumnBlock = blocks[0], blocks[1]
	// A rank with no column must still give its grid row's leading dimension.
	gridRow := max(slices.Index(o.grid.ranks, o.team.Rank()), 0) / o.grid.procs[1]
	p.LocalRows = localExtent(p.Rows, blocks[0], o.grid.procs[0], gridRow)
	o.passed = append(o.passed, p)
	return &p.Matrix
}

func (o *operation[T]) in(a *runtime.Array[T]) scalapack.Arg {
	return o.pass(a, extrinsic.In, o.grid.square())
}

func (o *operation[T]) inOut(a *runtime.Array[T]) scalapack.Arg {
	return o.pass(a, extrinsic.InOut, o.grid.square())
}

// passUnmoved passes an array to PBLAS in its own block sizes if that spares a move.
func (o *operation[T]) passUnmoved(a *runtime.Array[T], intent extrinsic.Intent) scalapack.Arg {
	return o.pass(a, intent, o.blocksFor(a))
}

func (o *operation[T]) blocksFor(a *runtime.Array[T]) [2]int {
	if own := blocksOf(a.Layout(), o.grid.block); !o.Has(blockSize) && o.grid.holds(a.Layout(), own) {
		return own
	}
	return o.grid.square()
}

// call runs a routine, given its real name, and returns INFO. It does nothing if an
// array is empty. Collective.
func (o *operation[T]) call(name string, args ...scalapack.Arg) (status int) {
	operands := o.passed
	o.passed = nil
	if slices.ContainsFunc(operands, func(p *passed[T]) bool { return p.array.Layout().Size() == 0 }) {
		return 0
	}
	var params []extrinsic.Param
	var arrays []extrinsic.Arg
	for _, p := range operands {
		params, arrays = append(params, p.param), append(arrays, p.param.Is(p.array))
	}
	routine, context := scalapack.Find[T](name), o.context()
	// Under the complex SVD, the libraries read beyond a matrix's last column, and use nothing of it.
	calls := o.Team.Calls()
	calls.Overreads = true
	defer func() { calls.Overreads = false }()
	collective.Check(extrinsic.Local(routine.Name, func(f *local.Frame) (err error) {
		for _, p := range operands {
			p.Data, p.Grid = p.param.Local(f).Data(), context
		}
		status, err = routine.Call(f.Comm(), context, panel, args...)
		return err
	}, params...).Call(o.team, arrays...))
	return status
}

// work returns a workspace for a routine on a. The extra covers the panels of those
// that it calls, which its own answer may forget.
func (o *operation[T]) work(of scalapack.WorkType, a *runtime.Array[T], parts int) scalapack.Work {
	rows, columns := size(a)
	height, width := o.grid.largestPart(rows, columns, o.grid.square())
	w := scalapack.Work{Of: of, Least: parts * height * width, Extra: 2 * (rows + columns + o.grid.block*len(o.grid.ranks))}
	if of != scalapack.Integers {
		w.Extra += o.grid.block * (height + width + 2*o.grid.block)
	}
	return w
}

// elements is the usual workspace.
func (o *operation[T]) elements(a *runtime.Array[T]) scalapack.Work {
	return o.work(scalapack.Elements, a, 0)
}

// broadcast gives all ranks the values that the grid's first has. Collective.
func (o *operation[T]) broadcast(values []float64) {
	o.Communicate(func(c *mpi.Comm) error { return mpi.Bcast(c, values, o.grid.ranks[0]) })
}
