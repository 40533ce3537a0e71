package storage_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/trine-hpc/trine/internal/testing/oracle"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/storage"
)

func view[T storage.Element](t *testing.T, m layout.Mapping, shape ...int) storage.View[T] {
	t.Helper()
	l, err := layout.New(m, 1, shape...)
	require.NoError(t, err)
	v, err := storage.New[T](l.Part(0))
	require.NoError(t, err)
	return v
}

func TestElementsAndShadowsLieWhereFortranAndCExpect(t *testing.T) {
	m := layout.Serial.UnevenShadow(layout.Shadow{Low: 1}, layout.Shadow{Low: 2, High: 1})
	columns, rows := view[int32](t, m, 2, 3), view[int32](t, m.Ordered(layout.RowMajor), 2, 3)
	assert.Len(t, columns.Data(), 3*6)
	for index := range oracle.Indices([]int{3, 6}) {
		i, j := index[0], index[1]
		assert.Equal(t, i+3*j, columns.Offset(i-1, j-2))
		assert.Equal(t, 6*i+j, rows.Offset(i-1, j-2))
	}
	assert.PanicsWithValue(t, "storage: no element [2 0] in a view of shape 2x3", func() { columns.At(2, 0) })
	assert.Panics(t, func() { columns.At(0, -3) })
	assert.Panics(t, func() { columns.At(0) })
	assert.Panics(t, func() { columns.Slice(0, 0, 3, 1) })
	assert.Zero(t, testing.AllocsPerRun(10, func() { rows.Set(columns.At(1, 2), 0, 0) }))
}

// randomView returns a view of that shape with any order, shadows, steps and directions.
func randomView[T storage.Element](t *testing.T, r *rand.Rand, shape []int) storage.View[T] {
	steps, whole, widths := make([]int, len(shape)), slices.Clone(shape), make([]int, len(shape))
	for k := range shape {
		steps[k] = []int{1, 1, 1, 1, 1, -1, 2, -2}[r.IntN(8)]
		whole[k] *= max(steps[k], -steps[k])
		widths[k] = r.IntN(3) / 2
	}
	v := view[T](t, layout.Serial.Ordered(layout.Order(r.IntN(2))).Shadow(widths...), whole...)
	for k, step := range steps {
		if step < 0 {
			v = v.Slice(k, whole[k]-1, -1, step)
		} else if step > 1 {
			v = v.Slice(k, 0, whole[k], step)
		} else if order := r.Perm(shape[k]); r.IntN(8) == 0 {
			v = v.Select(k, shape[k], func(i int) int { return order[i] })
		}
	}
	require.Equal(t, shape, v.Shape())
	return v
}

func checkCopy[T storage.Element](t *testing.T) {
	r := rand.New(rand.NewPCG(7, 8))
	for range 150 {
		shape := oracle.Shape(r, 3000)
		src, dst := randomView[T](t, r, shape), randomView[T](t, r, shape)
		want := make([]T, len(dst.Data()))
		for index := range oracle.Indices(shape) {
			src.Set(oracle.Label[T](index), index...)
			want[dst.Offset(index...)] = oracle.Label[T](index)
		}
		require.NoError(t, storage.Copy(dst, src))
		require.True(t, slices.Equal(want, dst.Data()), "shape %v", shape)

		seen := 0
		for index, run := range dst.Runs() {
			require.True(t, run[0] == oracle.Label[T](index))
			seen += len(run)
		}
		require.Equal(t, dst.Size(), seen)
	}
}

func TestCopyBetweenAnyViews(t *testing.T) {
	t.Run("uint8", checkCopy[uint8])
	t.Run("float32", checkCopy[float32])
	t.Run("int64", checkCopy[int64])
	t.Run("complex128", checkCopy[complex128])
}

func TestSelectAndFixPickTheRightElements(t *testing.T) {
	v, err := storage.Wrap([]int32{0, 1, 2, 3, 10, 11, 12, 13}, layout.RowMajor, 2, 4)
	require.NoError(t, err)
	picked := v.Select(1, 3, func(i int) int { return []int{3, 0, 1}[i] })
	assert.False(t, picked.Strided())
	assert.Panics(t, func() { picked.Stride(1) })
	assert.EqualValues(t, 13, picked.At(1, 0))
	assert.EqualValues(t, 11, picked.Slice(1, 2, -1, -1).Fix(0, 1).At(0))
	assert.True(t, picked.Fix(1, 0).Strided())
	assert.EqualValues(t, 3, picked.Fix(1, 0).At(0))
}

func TestCopyWithinOneSlice(t *testing.T) {
	data := []int32{0, 1, 2, 3, 4, 5, 6, 7, 8}
	square, err := storage.Wrap(data, layout.RowMajor, 3, 3)
	require.NoError(t, err)
	require.NoError(t, storage.Copy(square, square.Transpose()))
	assert.Equal(t, []int32{0, 3, 6, 1, 4, 7, 2, 5, 8}, data)

	assert.ErrorContains(t, storage.Copy(square, square.Slice(1, 0, 2, 1)), "3x3 but the source has 3x2")
	_, err = storage.Wrap(data, layout.RowMajor, 2, 4)
	assert.ErrorContains(t, err, "needs 8 elements")
}

func TestGonumSharesTheMemory(t *testing.T) {
	for _, order := range []layout.Order{layout.ColumnMajor, layout.RowMajor} {
		v := view[float64](t, layout.Serial.Ordered(order).Shadow(1, 2), 2, 3)
		m, err := storage.Matrix(v)
		require.NoError(t, err)
		for index := range oracle.Indices(v.Shape()) {
			v.Set(float64(10*index[0]+index[1]), index...)
		}
		assert.True(t, mat.Equal(mat.NewDense(2, 3, []float64{0, 1, 2, 10, 11, 12}), m))

		d, err := storage.Dense(v)
		if order == layout.ColumnMajor {
			require.ErrorContains(t, err, "Transpose")
			d, err = storage.Dense(v.Transpose())
		}
		require.NoError(t, err)
		d.Scale(2, d)
		assert.Equal(t, 24.0, v.At(1, 2))
		assert.Equal(t, 24.0, storage.FromDense(d).At(d.RawMatrix().Rows-1, d.RawMatrix().Cols-1))
	}

	line := view[float64](t, layout.Serial, 6)
	x, err := storage.VecDense(line.Slice(0, 1, 6, 2))
	require.NoError(t, err)
	x.SetVec(2, 9)
	assert.Equal(t, []float64{0, 0, 0, 0, 0, 9}, line.Data())

	z := view[complex128](t, layout.Serial.Ordered(layout.RowMajor), 2, 2)
	c, err := storage.CDense(z)
	require.NoError(t, err)
	c.Set(0, 1, 3i)
	assert.Equal(t, 3i, z.At(0, 1))

	empty, err := storage.Dense(view[float64](t, layout.Serial, 0, 4))
	require.NoError(t, err)
	assert.True(t, empty.IsEmpty())
}

func ExampleWrap() {
	v, err := storage.Wrap([]float64{11, 21, 12, 22, 13, 23}, layout.ColumnMajor, 2, 3)
	if err != nil {
		panic(err)
	}
	fmt.Println(v.At(0, 2), v.Transpose().At(0, 1), v.Stride(1))
	// Output: 13 21 2
}
