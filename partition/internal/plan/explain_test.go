package plan

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"gonum.org/v1/gonum/mat"

	"github.com/trine-hpc/trine/internal/base/index"
)

func TestCompletedMatricesAreUnimodular(t *testing.T) {
	for code := range 9 * 9 * 9 {
		row := []int{code%9 - 4, code/9%9 - 4, code/81 - 4}
		if index.GCD(index.GCD(row[0], row[1]), row[2]) != 1 {
			continue
		}
		matrix, dense := completeUnimodular(row), mat.NewDense(3, 3, nil)
		for i := range 9 {
			dense.Set(i/3, i%3, float64(matrix[i/3][i%3]))
		}
		assert.Equal(t, row, matrix[0])
		assert.InDelta(t, 1, math.Abs(mat.Det(dense)), 1e-9, "%v", matrix)
	}
}
