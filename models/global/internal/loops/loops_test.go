package loops

import (
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestFunctionsMatchTheirPlainLoops(t *testing.T) {
	x := []float64{0, math.Copysign(0, -1), 1, -2.5, 1e-310, 710, -746, 1e9, math.Inf(1), math.Inf(-1), math.NaN(), 0.3, 7}
	results := func(f Others) (all []string) {
		for _, loop := range []func(out, x []float64){f.Exp, f.Log, f.Sin, f.Cos, f.Sqrt, f.Abs} {
			out := make([]float64, len(x))
			loop(out, x)
			all = append(all, fmt.Sprint(out))
		}
		return append(all, fmt.Sprint(f.Count([]uint8{1, 0, 0, 1, 1, 1, 0, 1, 1, 0, 1})))
	}
	assert.Equal(t, results(functions()), results(Other))
}
