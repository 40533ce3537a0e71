package lapack

import (
	"math"
	"slices"

	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/core/dist"
	"github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/internal/memory/shm"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/storage"
)

// This file makes and reshapes the arrays of a job. Everything in it is collective.

// zeros returns an array on the job's grid.
func (j *job[T]) zeros(shape ...int) *runtime.Array[T] { return j.array(true, shape) }

// array is zeros, but with arbitrary values unless it must be clean.
func (j *job[T]) array(clean bool, shape []int) *runtime.Array[T] {
	j.grid.requireRoom(shape, j.grid.square())
	l := collective.Must(layout.New(j.grid.mapping(len(shape), j.grid.square()), j.team.Size(), shape...))
	part := l.Part(j.team.Rank())
	memory, fresh, err := shm.BorrowPrivate(part.StoredSize() * raw.Size[T]())
	if collective.Check(j.team.Agree(err)); clean && !fresh {
		clear(memory)
	}
	return j.own((*runtime.Array[T])(dist.New((*team.Team)(j.team), l, collective.Must(storage.WrapPart(raw.Cast[T](memory), part)))))
}

func (j *job[T]) copyOf(a *runtime.Array[T]) *runtime.Array[T] {
	copied := j.array(false, a.Shape())
	collective.Check(global.Copy(copied, a))
	return copied
}

// working returns a's values on the job's grid, to be overwritten.
func (j *job[T]) working(a *runtime.Array[T]) *runtime.Array[T] {
	if j.has(inPlace) && j.grid.holds(a.Layout(), j.grid.square()) {
		j.grid.requireRoom(a.Shape(), j.grid.square())
		return a
	}
	return j.copyOf(a)
}

// readable returns a, or a copy if it is not stored as ScaLAPACK's on the job's grid.
func (j *job[T]) readable(a *runtime.Array[T]) *runtime.Array[T] {
	if j.grid.holds(a.Layout(), j.blocksFor(a)) {
		return a
	}
	return j.copyOf(a)
}

func (j *job[T]) identity(n int) *runtime.Array[T] {
	a := j.zeros(n, n)
	rows := heldRows(a)
	for c := range heldColumns(a, everything) {
		if local, held := slices.BinarySearch(rows, c.index); held {
			c.elements[local] = 1
		}
	}
	return a
}

// deliver returns values as a result that has model's mapping, if that suits its shape.
func (j *job[T]) deliver(values, model *runtime.Array[T]) *runtime.Array[T] {
	if j.has(inPlace) && slices.Equal(values.Shape(), model.Shape()) {
		if values != model {
			collective.Check(global.Copy(model, values))
		}
		return model
	}
	m := model.Layout().Mapping()
	if _, err := layout.New(m, j.team.Size(), values.Shape()...); err != nil {
		m = j.grid.mapping(values.Layout().Axes(), j.grid.square())
	}
	result := j.own(collective.Must(runtime.NewArray[T](j.team, m, values.Shape()...)))
	collective.Check(global.Copy(result, values))
	return j.result(result)
}

// rowSpan returns the rows lo to hi-1 of a matrix or a vector.
func rowSpan[T Float](a *runtime.Array[T], lo, hi int) *runtime.Array[T] {
	return collective.Must(a.Section([]layout.Range{layout.Span(lo, hi, 1), layout.All}[:a.Layout().Axes()]...))
}

// columnsOf returns a copy of the columns lo to hi-1.
func (j *job[T]) columnsOf(a *runtime.Array[T], lo, hi int) *runtime.Array[T] {
	return j.copyOf(columnSpan(a, lo, hi))
}

func columnSpan[T Float](a *runtime.Array[T], lo, hi int) *runtime.Array[T] {
	return collective.Must(a.Section(layout.All, layout.Span(lo, hi, 1)))
}

// reversedColumns returns the first columns, last first.
func reversedColumns[T Float](a *runtime.Array[T], count int) *runtime.Array[T] {
	return collective.Must(a.Section(layout.All, layout.Span(count-1, -1, -1)))
}

// addMultiple adds factor·x to sum. Both are stored alike, on the job's grid.
func addMultiple[T Float](sum *runtime.Array[T], factor T, x *runtime.Array[T]) {
	sums := sum.Local().Data()
	for i, value := range x.Local().Data() {
		sums[i] += factor * value
	}
}

func (j *job[T]) conjugate(a *runtime.Array[T]) {
	if isComplex[T]() {
		collective.Check(global.Map(a, a, conj))
	}
}

func (j *job[T]) adjointOf(a *runtime.Array[T]) *runtime.Array[T] {
	rows, columns := size(a)
	adjoint := j.zeros(columns, rows)
	collective.Check(global.Transpose(adjoint, a))
	j.conjugate(adjoint)
	return adjoint
}

// mirror makes a symmetric or Hermitian, from one of its triangles.
func (j *job[T]) mirror(a *runtime.Array[T], from letters) {
	adjoint := j.adjointOf(a)
	defer inner(adjoint).Recycle()
	collective.Check(global.ForAll(a, func(out []T, r *global.Run) {
		columns, mirrored := r.Indices(1), global.Read(r, adjoint)
		for i, row := range r.Indices(0) {
			if row == columns[i] {
				out[i] = fromReal[T](real(wide(out[i])))
			} else if row < columns[i] == (from == "L") {
				out[i] = mirrored[i]
			}
		}
	}, global.Using(adjoint)))
}

// triangleOf returns a copy of one triangle of a, with zeros in the other.
func (j *job[T]) triangleOf(a *runtime.Array[T], which letters, unit bool) *runtime.Array[T] {
	copied := j.copyOf(a)
	collective.Check(global.ForAll(copied, func(out []T, r *global.Run) {
		columns := r.Indices(1)
		for i, row := range r.Indices(0) {
			if row == columns[i] && unit {
				out[i] = 1
			} else if row != columns[i] && row < columns[i] == (which == "L") {
				out[i] = 0
			}
		}
	}))
	return copied
}

// diagonalOf returns a matrix's diagonal on all ranks.
func (j *job[T]) diagonalOf(a *runtime.Array[T]) []T {
	diagonal, part, view := make([]T, slices.Min(a.Shape())), a.Part(), a.Local()
	for column, k := range part.Indices(1).All() {
		if row, held := part.Indices(0).Local(k); held && part.Replica() == 0 {
			diagonal[k] = view.At(row, column)
		}
	}
	j.collectively(func(c *mpi.Comm) error { return mpi.Allreduce(c, diagonal, mpi.Sum) })
	return diagonal
}

// setWhole fills an array on the job's grid from all its elements, which every rank has.
func setWhole[T Float](a *runtime.Array[T], values []T) {
	height, _ := size(a)
	rows := heldRows(a)
	for c := range heldColumns(a, everything) {
		for local, row := range rows {
			c.elements[local] = values[c.index*height+row]
		}
	}
}

// whole is the reverse of setWhole.
func (j *job[T]) whole(a *runtime.Array[T]) []T {
	height, width := size(a)
	rows, values := heldRows(a), make([]T, height*width)
	for c := range heldColumns(a, everything) {
		for local, row := range rows {
			values[c.index*height+row] = c.elements[local]
		}
	}
	j.collectively(func(c *mpi.Comm) error { return mpi.Allreduce(c, values, mpi.Sum) })
	return values
}

// requireFinite returns the largest magnitude in a.
func requireFinite[T Float](a *runtime.Array[T], subject string) float64 {
	largest := collective.Must(global.Norm(a, math.Inf(1)))
	require(isFinite(largest), "%s %w", subject, ErrNotFinite)
	return largest
}

// What requireFinite says.
const (
	badMatrix   = "the matrix has an element that is"
	badSides    = "the right-hand side has an element that is"
	badSolution = "the matrix is nearly singular or badly scaled, and the result is"
)
