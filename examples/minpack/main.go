// Minpack fits a damped wave to distributed samples with the system's MINPACK
// (Debian: minpack-dev), as a SERIAL call whose residuals come from a Go callback.
//
//	trine run -n 4 ./examples/minpack
package main

import (
	"fmt"
	"math"

	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/runtime"
)

//go:generate go run github.com/trine-hpc/trine/cmd/trine bind minpack.hpf --lib minpack

// A curve gives sample i for the parameters p.
type curve func(p []float64, i int) float64

// wave's parameters are its amplitude, damping and frequency.
func wave(p []float64, i int) float64 {
	time := float64(i) / 50
	return p[0] * math.Exp(-p[1]*time) * math.Cos(p[2]*time)
}

func main() {
	runtime.Main(func(t *runtime.Team) error {
		samples := runtime.Must(global.FromFunc(t, layout.Dist(layout.Block), []int{200}, func(i []int) float64 {
			return wave([]float64{2.5, 0.7, 3}, i[0]) + 0.01*math.Sin(float64(i[0]*i[0])) // with noise
		}))
		p, misfit, err := fit(t, wave, samples, 1, 1, 2.5)
		if err == nil {
			t.Printf("amplitude %.3f, damping %.3f, frequency %.3f; residual %.3f\n", p[0], p[1], p[2], misfit)
		}
		return err
	})
}

// fit returns, on every rank, the best parameters and the norm of their residuals.
func fit(t *runtime.Team, f curve, samples *runtime.Array[float64], guess ...float64) (p []float64, misfit float64, err error) {
	// The callback runs on rank 0 alone, so the samples must be there.
	y := runtime.Must(runtime.NewArray[float64](t, layout.Serial, samples.Shape()...))
	runtime.Check(global.Copy(y, samples))
	fcn := func(m, _ int, x, fvec []float64, iflag int) int {
		for i := range m {
			fvec[i] = f(x, i) - y.Local().At(i)
		}
		return iflag
	}
	x := runtime.Must(global.FromFunc(t, layout.Replicated, []int{len(guess)}, func(i []int) float64 { return guess[i[0]] }))
	residuals := runtime.Must(runtime.NewArray[float64](t, layout.Dist(layout.Block), samples.Shape()...))
	if info := runtime.Must(Lmdif1(t, fcn, x, residuals, 1e-10)); info < 1 || info > 4 {
		return nil, 0, fmt.Errorf("MINPACK found no fit: lmdif1's info is %d", info)
	}
	return x.Local().Data(), runtime.Must(global.Norm(residuals, 2)), nil
}
