// Package residual checks solutions, eigenvectors and singular vectors against the
// original matrix, with no rank holding a whole operand. A solution is checked with
// none of the code that found it.
package residual

import (
	"github.com/trine-hpc/trine/extrinsic"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/local"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/runtime"
)

// Number is an element type of a system.
type Number interface{ float64 | complex128 }

// Rows returns the mapping in which a vector or a matrix is used in place.
func Rows(axes int) layout.Mapping {
	if axes == 1 {
		return layout.Dist(layout.Block)
	}
	return layout.Dist(layout.Block, layout.Whole)
}

// Product returns a·x, for a vector or matrix x with a row for each column of a.
// Collective.
func Product[T Number](a, x *runtime.Array[T]) (*runtime.Array[T], error) {
	return product(a, x, addMultiple[T])
}

// An accumulator adds a term for each element of a column, and a factor, to sum.
type accumulator[T Number] func(sum, column []T, factor T)

func addMultiple[T Number](sum, column []T, factor T) {
	for i, v := range column {
		sum[i] += v * factor
	}
}

func addMagnitudes[T Number](sum, column []T, factor T) {
	size := abs(factor)
	for i, v := range column {
		sum[i] += fromReal[T](abs(v) * size)
	}
}

func product[T Number](a, x *runtime.Array[T], add accumulator[T]) (*runtime.Array[T], error) {
	shape := append(a.Shape()[:1], x.Shape()[1:]...)
	y, err := runtime.NewArray[T](a.Team(), Rows(len(shape)), shape...)
	if err != nil {
		return nil, err
	}
	matrix := extrinsic.Array[T]("a", extrinsic.In, Rows(2))
	operand := extrinsic.Array[T]("x", extrinsic.In, Rows(len(shape)))
	result := extrinsic.Array[T]("y", extrinsic.Out, Rows(len(shape)))
	err = extrinsic.Local("product", func(f *local.Frame) error {
		return multiply(f, result.Local(f), matrix.Local(f), operand.Local(f), add)
	}, matrix, operand, result).Call(a.Team(), matrix.Is(a), operand.Is(x), result.Is(y))
	return y, err
}

// multiply has each rank in turn show its rows of x to the others.
func multiply[T Number](f *local.Frame, y, a, x local.Array[T], add accumulator[T]) error {
	y.Fill(0)
	buffer := make([]T, x.Part.Layout().Part(0).Size()) // no block is larger than the first
	for root := range f.Size() {
		part := x.Part.Layout().Part(root)
		block := buffer[:part.Size()]
		if root == f.Rank() {
			copy(block, x.Data())
		}
		if err := mpi.Bcast(f.Comm(), block, root); err != nil {
			return err
		}
		lo, hi, _ := part.Indices(0).Bounds()
		for k := range columns(x) {
			sum := column(y, k)
			for j, factor := range block[k*(hi-lo) : (k+1)*(hi-lo)] {
				add(sum, column(a, lo+j), factor)
			}
		}
	}
	return nil
}

func columns[T Number](a local.Array[T]) int {
	if a.Axes() == 1 {
		return 1
	}
	return a.Extent(1)
}

// column relies on the dense, column-major storage that Rows declares.
func column[T Number](a local.Array[T], j int) []T {
	return a.Data()[j*a.Extent(0) : (j+1)*a.Extent(0)]
}
