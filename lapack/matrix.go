package lapack

import (
	"math"
	"slices"

	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/core/dist"
	"github.com/trine-hpc/trine/internal/memory/shm"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/storage"
)

// This file makes and reshapes the arrays of an operation. Everything in it is collective.

// zeros returns an array on the operation's grid.
func (o *operation[T]) zeros(shape ...int) *runtime.Array[T] {
	a, zeroed := o.allocate(shape)
	if !zeroed {
		clear(a.Local().Data())
	}
	return a
}

// allocate returns an array on the operation's grid, whose values are arbitrary unless it is zeroed.
func (o *operation[T]) allocate(shape []int) (a *runtime.Array[T], zeroed bool) {
	o.grid.requireInt32(shape, o.grid.square())
	l := collective.Must(layout.New(o.grid.mapping(len(shape), o.grid.square()), o.team.Size(), shape...))
	part := l.Part(o.team.Rank())
	memory, zeroed, err := shm.BorrowPrivate(part.StoredSize() * raw.Size[T]())
	o.Share(err)
	view := collective.Must(storage.WrapPart(raw.Cast[T](memory), part))
	return o.own((*runtime.Array[T])(dist.New(o.Team, l, view))), zeroed
}

func (o *operation[T]) copyOf(a *runtime.Array[T]) *runtime.Array[T] {
	copied, _ := o.allocate(a.Shape())
	collective.Check(global.Copy(copied, a))
	return copied
}

// workingCopy returns a's values on the operation's grid, to be overwritten.
func (o *operation[T]) workingCopy(a *runtime.Array[T]) *runtime.Array[T] {
	if o.Has(inPlace) && o.grid.holds(a.Layout(), o.grid.square()) {
		o.grid.requireInt32(a.Shape(), o.grid.square())
		return a
	}
	return o.copyOf(a)
}

// readable returns a, or a copy if it is not stored as ScaLAPACK's on the operation's grid.
func (o *operation[T]) readable(a *runtime.Array[T]) *runtime.Array[T] {
	if o.grid.holds(a.Layout(), o.blocksFor(a)) {
		return a
	}
	return o.copyOf(a)
}

func (o *operation[T]) identity(n int) *runtime.Array[T] { return setDiagonal(o.zeros(n, n), 1) }

// setDiagonal returns a, which is on the operation's grid.
func setDiagonal[T Float](a *runtime.Array[T], value T) *runtime.Array[T] {
	rows := heldRows(a)
	for c := range heldColumns(a, everything) {
		if local, held := slices.BinarySearch(rows, c.index); held {
			c.elements[local] = value
		}
	}
	return a
}

// resultLike returns values as a result that has model's mapping, if that suits its shape.
func (o *operation[T]) resultLike(values, model *runtime.Array[T]) *runtime.Array[T] {
	if o.Has(inPlace) && slices.Equal(values.Shape(), model.Shape()) {
		if values != model {
			collective.Check(global.Copy(model, values))
		}
		return model
	}
	m := model.Layout().Mapping()
	if _, err := layout.New(m, o.team.Size(), values.Shape()...); err != nil {
		m = o.grid.mapping(values.Layout().Axes(), o.grid.square())
	}
	result := o.own(collective.Must(runtime.NewArray[T](o.team, m, values.Shape()...)))
	collective.Check(global.Copy(result, values))
	return o.keep(result)
}

// rowSpan returns the rows lo to hi-1 of a matrix or a vector.
func rowSpan[T Float](a *runtime.Array[T], lo, hi int) *runtime.Array[T] {
	ranges := []layout.Range{layout.Span(lo, hi, 1), layout.All}
	return collective.Must(a.Section(ranges[:a.Layout().Axes()]...))
}

// columnsOf returns a copy of the columns lo to hi-1.
func (o *operation[T]) columnsOf(a *runtime.Array[T], lo, hi int) *runtime.Array[T] {
	return o.copyOf(columnSpan(a, lo, hi))
}

func columnSpan[T Float](a *runtime.Array[T], lo, hi int) *runtime.Array[T] {
	return collective.Must(a.Section(layout.All, layout.Span(lo, hi, 1)))
}

// reversedColumns returns the first columns, last first.
func reversedColumns[T Float](a *runtime.Array[T], count int) *runtime.Array[T] {
	return collective.Must(a.Section(layout.All, layout.Span(count-1, -1, -1)))
}

// addMultiple adds factor·x to sum. Both are stored alike, on the operation's grid.
func addMultiple[T Float](sum *runtime.Array[T], factor T, x *runtime.Array[T]) {
	sums := sum.Local().Data()
	for i, value := range x.Local().Data() {
		sums[i] += factor * value
	}
}

func (o *operation[T]) conjugate(a *runtime.Array[T]) {
	if isComplex[T]() {
		collective.Check(global.Map(a, a, conj))
	}
}

func (o *operation[T]) adjointOf(a *runtime.Array[T]) *runtime.Array[T] {
	rows, columns := size(a)
	adjoint := o.zeros(columns, rows)
	collective.Check(global.Transpose(adjoint, a))
	o.conjugate(adjoint)
	return adjoint
}

// mirror makes a symmetric or Hermitian, from one of its triangles.
func (o *operation[T]) mirror(a *runtime.Array[T], from letters) {
	adjoint := o.adjointOf(a)
	defer inner(adjoint).Recycle()
	collective.Check(global.ForAll(a, func(out []T, r *global.Run) {
		columns, mirrored := r.Indices(1), global.Read(r, adjoint)
		for i, row := range r.Indices(0) {
			if row == columns[i] {
				out[i] = fromReal[T](real(toComplex(out[i])))
			} else if above := row < columns[i]; above == (from == "L") {
				out[i] = mirrored[i]
			}
		}
	}, global.Using(adjoint)))
}

// triangleOf returns a copy of one triangle of a, with zeros in the other.
func (o *operation[T]) triangleOf(a *runtime.Array[T], which region) *runtime.Array[T] {
	copied, other := o.copyOf(a), unitLower
	if which.triangle == "L" {
		other = unitUpper
	}
	for c := range heldColumns(copied, other) {
		clear(c.elements)
	}
	if which.unit {
		setDiagonal(copied, 1)
	}
	return copied
}

// diagonalOf returns a matrix's diagonal on all ranks.
func (o *operation[T]) diagonalOf(a *runtime.Array[T]) []T {
	diagonal, part, view := make([]T, slices.Min(a.Shape())), a.Part(), a.Local()
	for column, k := range part.Indices(1).All() {
		if row, held := part.Indices(0).Local(k); held && part.Replica() == 0 {
			diagonal[k] = view.At(row, column)
		}
	}
	allreduce(o, diagonal, mpi.Sum)
	return diagonal
}

// setAll fills an array on the operation's grid from all its elements, which every rank has.
func setAll[T Float](a *runtime.Array[T], values []T) {
	height, _ := size(a)
	rows := heldRows(a)
	for c := range heldColumns(a, everything) {
		for local, row := range rows {
			c.elements[local] = values[c.index*height+row]
		}
	}
}

// gatherAll returns all the elements on every rank, in column-major order.
func (o *operation[T]) gatherAll(a *runtime.Array[T]) []T {
	height, width := size(a)
	rows, values := heldRows(a), make([]T, height*width)
	for c := range heldColumns(a, everything) {
		for local, row := range rows {
			values[c.index*height+row] = c.elements[local]
		}
	}
	allreduce(o, values, mpi.Sum)
	return values
}

// requireFinite returns the largest magnitude in a.
func requireFinite[T Float](a *runtime.Array[T], subject string) float64 {
	largest := collective.Must(global.Norm(a, math.Inf(1)))
	collective.Require(isFinite(largest), "%s %w", subject, ErrNotFinite)
	return largest
}

// Subjects for requireFinite, which ends the sentence with "NaN or infinite".
const (
	badMatrix    = "the matrix has an element that is"
	badRightSide = "the right-hand side has an element that is"
	badSolution  = "the matrix is nearly singular or badly scaled, and the result is"
)
