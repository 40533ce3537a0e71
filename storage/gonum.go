package storage

import (
	"fmt"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/blas/cblas128"
	"gonum.org/v1/gonum/mat"

	"github.com/trine-hpc/trine/internal/base/human"
)

// rows returns a matrix's memory as gonum keeps it.
func rows[T Element](op string, v View[T]) (data []T, stride int, err error) {
	if len(v.axes) != 2 || !v.Strided() {
		return nil, 0, fmt.Errorf("storage: %s: the view has shape %s; it needs two axes, each with a stride", op, human.Shape(v.Shape()))
	}
	if v.Size() == 0 {
		return nil, 0, nil
	}
	down, across := v.axes[0], v.axes[1]
	if down.extent == 1 {
		down.stride = across.extent
	}
	if across.stride != 1 && across.extent > 1 || down.stride < across.extent {
		return nil, 0, fmt.Errorf("storage: %s: gonum needs consecutive rows, but the strides are %d and %d; "+
			"use the Transpose of a column-major view", op, down.stride, across.stride)
	}
	return v.data[v.origin:][:(down.extent-1)*down.stride+across.extent], down.stride, nil
}

// Dense returns a row-major view as a gonum matrix that shares its memory. For
// a column-major view, pass its [View.Transpose] or use [Matrix]. A view with
// no elements gives gonum's empty matrix.
func Dense(v View[float64]) (*mat.Dense, error) {
	data, stride, err := rows("Dense", v)
	if err != nil {
		return nil, err
	}
	m := new(mat.Dense)
	if data != nil {
		m.SetRawMatrix(blas64.General{Rows: v.Extent(0), Cols: v.Extent(1), Stride: stride, Data: data})
	}
	return m, nil
}

// CDense is [Dense] for complex numbers.
func CDense(v View[complex128]) (*mat.CDense, error) {
	data, stride, err := rows("CDense", v)
	if err != nil {
		return nil, err
	}
	m := new(mat.CDense)
	if data != nil {
		m.SetRawCMatrix(cblas128.General{Rows: v.Extent(0), Cols: v.Extent(1), Stride: stride, Data: data})
	}
	return m, nil
}

// Matrix returns a view of either order as a gonum operand that shares its memory.
func Matrix(v View[float64]) (mat.Matrix, error) {
	m, err := Dense(v)
	if err == nil {
		return m, nil
	}
	if m, failed := Dense(v.Transpose()); failed == nil {
		return m.T(), nil
	}
	return nil, err
}

// VecDense returns a view of one axis as a gonum vector that shares its memory.
func VecDense(v View[float64]) (*mat.VecDense, error) {
	if len(v.axes) != 1 || !v.Strided() || v.axes[0].stride < 1 {
		return nil, fmt.Errorf("storage: VecDense: the view has shape %s; it needs one axis, with a positive stride", human.Shape(v.Shape()))
	}
	m := new(mat.VecDense)
	if a := v.axes[0]; a.extent > 0 {
		m.SetRawVector(blas64.Vector{N: a.extent, Inc: a.stride, Data: v.data[v.origin:][:(a.extent-1)*a.stride+1]})
	}
	return m, nil
}

// FromDense views the memory of a gonum matrix.
func FromDense(m *mat.Dense) View[float64] {
	g := m.RawMatrix()
	return View[float64]{data: g.Data, axes: []axis{{extent: g.Rows, stride: g.Stride}, {extent: g.Cols, stride: 1}}}
}
