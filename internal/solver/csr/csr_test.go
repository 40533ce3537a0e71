package csr_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/trine-hpc/trine/internal/solver/csr"
)

func TestNarrowingChangesNoResult(t *testing.T) {
	const n = 40_000
	x := make([]float64, n)
	for i := range x {
		x[i] = float64(i)
	}
	for reach, narrows := range map[int]bool{1: true, math.MaxInt16: true, math.MaxInt16 + 1: false, math.MinInt16: true, math.MinInt16 - 1: false} {
		b, want, dot := csr.NewBlock(n, 2*n), make([]float64, n), 0.0
		for i := range n {
			if j := i + reach; j >= 0 && j < n {
				b.Add(j, 3)
				want[i] = 3 * x[j]
			}
			b.Add(i, 2)
			b.EndRow()
			want[i] += 2 * x[i]
			dot += want[i] * x[i]
		}
		row := max(0, -reach)
		b.Narrow()
		assert.Equal(t, narrows, b.Columns == nil, reach)
		y := make([]float64, n)
		assert.InDelta(t, dot, b.Multiply(y, x, x, 0, 7)+b.Multiply(y, x, x, 7, n), 0)
		assert.Equal(t, want, y)
		columns, _ := b.Row(row)
		assert.Equal(t, []int32{int32(row + reach), int32(row)}, columns)
		assert.InDelta(t, 2, b.Diagonal(row), 0)
	}
}
