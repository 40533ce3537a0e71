package timing

import (
	"fmt"
	"math"
	"slices"

	"github.com/trine-hpc/trine/fft"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/runtime"
)

// FFT times the transform of a real array in slabs to its cheapest spectrum, and back. Collective.
func FFT(t *runtime.Team, shape []int, repeats int, options ...fft.Option) []float64 {
	slabs := layout.Dist(append(slices.Repeat([]layout.Format{layout.Whole}, len(shape)-1), layout.Block)...)
	value := func(index []int) float64 {
		n := 0
		for _, i := range index {
			n = 5*n + i
		}
		return float64(n % 17)
	}
	x := runtime.Must(global.FromFunc(t, slabs, shape, value))
	spectrum := runtime.Must(fft.NewHalfSpectrum[complex128](x, 0))
	seconds := repeat(t, repeats, 1, nil, func() {
		runtime.Check(fft.ForwardReal(spectrum, x, options...))
		runtime.Check(fft.InverseReal(x, spectrum, options...))
	})
	errors := runtime.Must(global.FromFunc(t, slabs, shape, value))
	runtime.Check(global.Zip(errors, errors, x, func(a, b float64) float64 { return a - b }))
	if squares := runtime.Must(global.Dot(errors, errors)); !(squares < 1e-12) {
		runtime.Check(fmt.Errorf("the round trips changed the array by %g", math.Sqrt(squares)))
	}
	return seconds
}
