// Package global is what GLOBAL code can do: operate on whole distributed
// arrays, as one logical thread that all ranks of a team run in step.
//
// Operands may have any mappings, equal or not; none changes its own. No
// operation gathers a whole array. Functions passed to them run on the ranks
// that hold the elements, in no stated order, and must give the same value on
// every rank and call no collective operation.
package global

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/trine-hpc/trine/internal/dist"
	"github.com/trine-hpc/trine/internal/frame"
	"github.com/trine-hpc/trine/internal/human"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/redistribute"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/storage"
)

// A Frame is a GLOBAL procedure's view of its call. It is valid until the
// procedure returns.
type Frame frame.Frame

// Procedure returns the name of the running procedure.
//
// Not collective.
func (f *Frame) Procedure() string { return (*frame.Frame)(f).Call().Procedure() }

// Team returns the team that runs the procedure.
//
// Not collective.
func (f *Frame) Team() *runtime.Team { return (*runtime.Team)((*frame.Frame)(f).Call().Team()) }

func inner[T runtime.Element](a *runtime.Array[T]) *dist.Array[T] { return (*dist.Array[T])(a) }

// FromFunc returns an array whose element at each global index is f(index). The
// index slice is reused, and f must not change it.
//
// Collective.
func FromFunc[T runtime.Element](t *runtime.Team, m layout.Mapping, shape []int, f func(index []int) T) (*runtime.Array[T], error) {
	a, err := runtime.NewArray[T](t, m, shape...)
	if err != nil {
		return nil, err
	}
	if err := inner(a).Do("global.FromFunc", "", nil, func() error { tabulate(a.Local(), a.Part(), f); return nil }); err != nil {
		return nil, err
	}
	return a, nil
}

func tabulate[T runtime.Element](v storage.View[T], part layout.Part, f func([]int) T) {
	index, axes := make([]int, v.Axes()), make([]int, v.Axes())
	for k := range axes {
		axes[k] = k
	}
	if part.Layout().Order() == layout.ColumnMajor {
		slices.Reverse(axes)
	}
	data := v.Data()
	var fill func(axes []int, offset int)
	fill = func(axes []int, offset int) {
		k, stride := axes[0], v.Stride(axes[0])
		for lo, hi := range part.Indices(k).Runs() {
			for i := lo; i < hi; i, offset = i+1, offset+stride {
				if index[k] = i; len(axes) == 1 {
					data[offset] = f(index)
				} else {
					fill(axes[1:], offset)
				}
			}
		}
	}
	switch {
	case v.Size() == 0:
	case len(axes) == 0:
		v.Set(f(index))
	default:
		fill(axes, v.Origin())
	}
}

// Full returns an array with value in every element.
//
// Collective.
func Full[T runtime.Element](t *runtime.Team, m layout.Mapping, shape []int, value T) (*runtime.Array[T], error) {
	a, err := runtime.NewArray[T](t, m, shape...)
	if err != nil {
		return nil, err
	}
	if err := inner(a).Do("global.Full", fmt.Sprint(value), nil, func() error { a.Local().Fill(value); return nil }); err != nil {
		return nil, err
	}
	return a, nil
}

// binary runs an operation on two arrays of one shape.
func binary[T, S runtime.Element](op string, dst *runtime.Array[T], src *runtime.Array[S], err error, work func() error) error {
	return inner(dst).Do(op, inner(src).Name(), cmp.Or(conform(dst, src), err), work)
}

func conform[T, S runtime.Element](dst *runtime.Array[T], src *runtime.Array[S]) error {
	if inner(dst).Team() == nil {
		return errors.New("the target is nil")
	}
	if err := inner(src).Usable(inner(dst).Team()); err != nil {
		return fmt.Errorf("the source: %w", err)
	}
	if !slices.Equal(dst.Shape(), src.Shape()) {
		return fmt.Errorf("the target has shape %s but the source has %s", human.Shape(dst.Shape()), human.Shape(src.Shape()))
	}
	return nil
}

// Copy sets dst to src, which has the same shape. This is how an array gets into
// another mapping or storage order. The two may be overlapping sections.
//
// Collective.
func Copy[T runtime.Element](dst, src *runtime.Array[T]) error {
	if conform(dst, src) == nil && inner(dst).Region().Array == inner(src).Region().Array {
		return through(dst, src, "global.Copy", storage.Copy[T])
	}
	return binary("global.Copy", dst, src, nil, func() error {
		return redistribute.Copy(inner(dst).Team().Mover(), dst.Local(), dst.Layout(), src.Local(), src.Layout())
	})
}

// through brings src into a temporary with dst's layout, and lets finish set dst
// from that. So all of src is read before any of dst is written.
func through[T, S runtime.Element](dst *runtime.Array[T], src *runtime.Array[S], op string, finish func(storage.View[T], storage.View[S]) error) error {
	var moved storage.View[S]
	err := conform(dst, src)
	if err == nil {
		moved, err = dist.Borrow[S](dst.Part(), false)
		defer dist.Return(moved)
	}
	return binary(op, dst, src, err, func() error {
		if err := redistribute.Copy(inner(dst).Team().Mover(), moved, dst.Layout(), src.Local(), src.Layout()); err != nil {
			return err
		}
		return finish(dst.Local(), moved)
	})
}

// Map sets each element of dst to f of the same element of src. They have the
// same shape, and may be the same array or overlapping sections.
//
// Collective.
func Map[T, S runtime.Element](dst *runtime.Array[T], src *runtime.Array[S], f func(S) T) error {
	const op = "global.Map"
	apply := func(to storage.View[T], from storage.View[S]) error {
		for offset, run := range stretches(from) {
			out := to.Data()[offset:][:len(run)]
			for i, x := range run {
				out[i] = f(x)
			}
		}
		return nil
	}
	switch {
	case conform(dst, src) == nil && dst.Layout().Equivalent(src.Layout()):
		return binary(op, dst, src, nil, func() error { return apply(dst.Local(), src.Local()) })
	case conform(dst, src) != nil || !dst.Layout().IsSection():
		return through(dst, src, op, apply)
	}
	return through(dst, src, op, func(to storage.View[T], from storage.View[S]) error {
		dense, err := storage.WrapPart(make([]T, from.Size()), dst.Part())
		return cmp.Or(err, apply(dense, from), storage.Copy(to, dense))
	})
}

// stretches yields the elements of an array's part in runs that are as long as
// possible, each with its offset in the storage.
func stretches[T runtime.Element](v storage.View[T]) iter.Seq2[int, []T] {
	return func(yield func(int, []T) bool) {
		if v.Size() == len(v.Data()) {
			yield(0, v.Data())
			return
		}
		for index, run := range v.Runs() {
			if !yield(v.Offset(index...), run) {
				return
			}
		}
	}
}
