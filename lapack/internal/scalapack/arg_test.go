package scalapack

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestWorkspacesSurviveRoundedAndOverflowedAnswers(t *testing.T) {
	assert.Equal(t, 100, Work{}.size(100, true))
	assert.Equal(t, 205, Work{Least: 200, Extra: 5}.size(100, false))
	for _, need := range []int{1<<24 + 1, 1<<25 + 2, 1<<30 + 63} {
		assert.GreaterOrEqual(t, Work{}.size(float64(float32(need)), true), need)
	}
	for _, answer := range []float64{1 << 31, 1e30, math.MinInt32, -1, math.NaN()} {
		assert.Greater(t, Work{Extra: 1}.size(answer, false), math.MaxInt32)
	}
}
