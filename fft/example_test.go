package fft_test

import (
	"math"

	"github.com/trine-hpc/trine/fft"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/runtime"
)

func Example() {
	runtime.Main(func(t *runtime.Team) error {
		wave := runtime.Must(global.FromFunc(t, layout.Dist(layout.Block), []int{16}, func(i []int) float64 { return math.Cos(3 * 2 * math.Pi * float64(i[0]) / 16) }))
		spectrum := runtime.Must(fft.NewHalfSpectrum[complex128](wave, 0))
		runtime.Check(fft.ForwardReal(spectrum, wave))
		t.Printf("coefficient 3 is %.1f\n", real(runtime.Must(global.Get(spectrum, 3))))
		return nil
	})
	// Output: coefficient 3 is 8.0
}
