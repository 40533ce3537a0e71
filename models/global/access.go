package global

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/trine-hpc/trine/internal/base/hidden"
	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/comm/agree"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/core/dist"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/storage"
)

// localIndex sets local to an element's local index, and reports whether this rank holds it.
func localIndex[T runtime.Element](a *runtime.Array[T], local *perAxis, index []int) (held bool) {
	l := a.Layout()
	own := hidden.Of(l).Own(a.Team().Rank())
	if len(index) != l.Axes() {
		collective.Check(fmt.Errorf("the index is %v, but an array of shape %s needs one number for each axis", slices.Clone(index), shapeOf(inner(a))))
	}
	held = own.Size > 0
	for k, i := range index {
		if i < 0 || i >= l.Extent(k) {
			collective.Check(fmt.Errorf("an array of shape %s has no element %v; indices count from 0", shapeOf(inner(a)), slices.Clone(index)))
		}
		if held {
			local[k], held = layout.Indices(own.Sets[k]).Local(i)
		}
	}
	return held
}

// Get returns one element. Each call communicates, so use [Gather] for many.
//
// Collective; all ranks get the result.
func Get[T runtime.Element](a *runtime.Array[T], index ...int) (value T, err error) {
	o := begin("Get", 0, nil).reads(subject, inner(a)).withNumbers("index %v", index...)
	err = o.run(func() {
		var local perAxis
		if localIndex(a, &local, index) {
			value = inner(a).Peek().At(local[:len(index)]...)
		}
		all, owner := scratch[T](o, o.Comm().Size()), a.Layout().Owner(index...)
		if all[owner] = value; !agree.Gather(o.Team.Voter(), value, all) {
			collective.Check(mpi.Bcast(o.Comm(), all[owner:][:1], owner))
		}
		value = all[owner]
	})
	return value, err
}

// Set stores one element.
//
// Collective: all ranks pass the same value.
func Set[T runtime.Element](a *runtime.Array[T], value T, index ...int) error {
	o := begin("Set", 0, nil).writes(subject, inner(a))
	collective.WithValue(o, "%v", value)
	return o.withNumbers("at %v", index...).run(func() {
		var local perAxis
		if localIndex(a, &local, index) {
			inner(a).Peek().Set(value, local[:len(index)]...)
		}
	})
}

// AllRanks, in place of a rank, says that every rank has the whole array.
const AllRanks = -1

// wholeLayout returns the layout that has all of l's elements on a rank.
func (o *operation) wholeLayout(l *layout.Layout, rank int, order layout.Order) *layout.Layout {
	collective.Require(rank >= AllRanks && rank < o.Comm().Size(), "there is no rank %d; give one from 0 to %d, or AllRanks", rank, o.Comm().Size()-1)
	m := layout.Replicated
	if rank != AllRanks {
		m = layout.Serial.On(rank)
	}
	return o.layout(m.Ordered(order), l.Shape()...)
}

func gatherWhole[T runtime.Element](o *operation, a *dist.Array[T], rank int, order layout.Order) storage.View[T] {
	l := o.wholeLayout(a.Layout(), rank, order)
	view, err := dist.Alloc[T](o.Team, o.Part(l))
	o.Share(err)
	collective.Assign(o, dist.Temporary(o.Team, l, view), a)
	return view
}

// ToSlice returns a copy of all the elements, in element order, on one rank or on
// [AllRanks]. The other ranks get nil.
//
// Collective.
func ToSlice[T runtime.Element](a *runtime.Array[T], rank int) (values []T, err error) {
	o := begin("ToSlice", 0, nil).reads(subject, inner(a)).with("rank %d", rank)
	err = o.run(func() { values = gatherWhole(o, inner(a), rank, layout.ColumnMajor).Data() })
	return values, err
}

// distribute sets dst to the whole array that view returns on a rank.
func distribute[T runtime.Element](o *operation, dst *dist.Array[T], rank int, order layout.Order, view func(shape []int) (storage.View[T], error)) error {
	return o.writes(target, dst).with("rank %d", rank).run(func() {
		l := o.wholeLayout(dst.Layout(), rank, order)
		v, err := storage.WrapPart[T](nil, o.Part(l))
		if rank == AllRanks || rank == o.Comm().Rank() {
			v, err = view(l.Shape())
		}
		o.Share(err)
		collective.Assign(o, dst, dist.Temporary(o.Team, l, v))
	})
}

// CopyFromSlice sets dst to the values, in element order, that one rank has; those of the
// others are not used. With [AllRanks], all pass the same values, and nothing is sent.
//
// Collective.
func CopyFromSlice[T runtime.Element](dst *runtime.Array[T], values []T, rank int) error {
	return distribute(begin("CopyFromSlice", 0, nil), inner(dst), rank, layout.ColumnMajor, func(shape []int) (v storage.View[T], err error) {
		if size := dst.Layout().Size(); len(values) != size {
			return v, fmt.Errorf("the target has shape %s, with %d elements, but the slice has %d", human.Shape(shape), size, len(values))
		}
		return storage.Wrap(values, layout.ColumnMajor, shape...)
	})
}

// asMatrix gives the shape of a vector one column.
func asMatrix(shape []int) []int {
	if len(shape) == 1 {
		return []int{shape[0], 1}
	}
	return shape
}

// ToDense is [ToSlice] for gonum. An array of one axis becomes a column, and one with
// no elements gonum's empty matrix.
//
// Collective.
func ToDense(a *runtime.Array[float64], rank int) (m *mat.Dense, err error) {
	o := begin("ToDense", 0, nil).reads(subject, inner(a)).with("rank %d", rank)
	err = o.run(func() {
		axes := a.Layout().Axes()
		collective.Require(axes == 1 || axes == 2, "the array has shape %s; a matrix needs one or two axes", shapeOf(inner(a)))
		shape := asMatrix(a.Shape())
		switch values := gatherWhole(o, inner(a), rank, layout.RowMajor).Data(); {
		case len(values) > 0:
			m = mat.NewDense(shape[0], shape[1], values)
		case rank == AllRanks || rank == o.Comm().Rank():
			m = new(mat.Dense)
		}
	})
	return m, err
}

// CopyFromMatrix is [CopyFromSlice] for any gonum matrix. A column also serves for an array
// of one axis.
//
// Collective.
func CopyFromMatrix(dst *runtime.Array[float64], m mat.Matrix, rank int) error {
	return distribute(begin("CopyFromMatrix", 0, nil), inner(dst), rank, layout.RowMajor, func(shape []int) (v storage.View[float64], err error) {
		if held := reflect.ValueOf(m); m == nil || held.Kind() == reflect.Pointer && held.IsNil() {
			return v, errors.New("the matrix is nil")
		}
		dense, isDense := m.(*mat.Dense)
		rows, columns := m.Dims()
		switch {
		case rows*columns == 0 && slices.Contains(shape, 0):
			return storage.Wrap[float64](nil, layout.RowMajor, shape...)
		case !slices.Equal(asMatrix(shape), []int{rows, columns}):
			return v, fmt.Errorf("the target has shape %s but the matrix has %dx%d", human.Shape(shape), rows, columns)
		case !isDense:
			dense = mat.DenseCopyOf(m)
		}
		v = storage.FromDense(dense)
		if len(shape) == 1 {
			v = v.Fix(1, 0)
		}
		return v, nil
	})
}
