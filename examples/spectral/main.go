// Spectral follows the Taylor-Green vortex in a periodic cube, by a pseudo-spectral method and
// fourth-order Runge-Kutta. With -checkpoint it goes on from where its last run stopped.
//
//	trine run -n 4 ./examples/spectral -size 64 -steps 100 -png w.png
package main

import (
	"errors"
	"flag"
	"io/fs"
	"math"
	"slices"

	"github.com/trine-hpc/trine/arrayio"
	"github.com/trine-hpc/trine/fft"
	"github.com/trine-hpc/trine/heatmap"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/runtime"
)

const viscosity, dt = 0.000625, 0.01

func main() {
	size, steps := flag.Int("size", 32, "points along each edge"), flag.Int("steps", 10, "the step at which to stop")
	checkpoint, png := flag.String("checkpoint", "", "a `file` to restart from and to save"), flag.String("png", "", "a `file` for a picture")
	flag.Parse()
	runtime.Main(func(t *runtime.Team) error {
		w, energy := simulate(t, *size, *steps, *checkpoint)
		if t.Printf("energy %.15f\n", energy); *png == "" {
			return nil
		}
		plane := runtime.Must(w.Section(layout.All, layout.All, layout.At(*size/8)))
		return heatmap.Write(*png, plane, heatmap.Title("w at z = π/4"), heatmap.Coordinates(0, 2*math.Pi, 0, 2*math.Pi), heatmap.Diverging)
	})
}

// simulate returns the last vertical velocity, and the mean kinetic energy.
func simulate(t *runtime.Team, n, steps int, checkpoint string) (vertical *runtime.Array[float64], energy float64) {
	var u, w [3]*runtime.Array[float64]                     // velocity; vorticity, and then u × w
	var now, start, sum, work [3]*runtime.Array[complex128] // spectra
	k, h, step := fft.Wavenumbers(n), 2*math.Pi/float64(n), 0
	for c, sign := range []float64{1, -1, 0} {
		u[c] = runtime.Must(global.FromFunc(t, layout.Dist(layout.Whole, layout.Whole, layout.Block), []int{n, n, n}, func(i []int) float64 {
			return sign * math.Sin(h*float64(i[c%2])) * math.Cos(h*float64(i[1-c%2])) * math.Cos(h*float64(i[2]))
		}))
		w[c] = runtime.Must(runtime.NewArray[float64](t, u[c].Layout().Mapping(), n, n, n))
		spectrum := func() *runtime.Array[complex128] { return runtime.Must(fft.NewHalfSpectrum[complex128](u[c], 0)) }
		now[c], start[c], sum[c], work[c] = spectrum(), spectrum(), spectrum(), spectrum()
		runtime.Check(fft.ForwardReal(now[c], u[c], fft.ScaleForward))
	}
	state := []arrayio.Item{arrayio.Array("u", now[0]), arrayio.Array("v", now[1]), arrayio.Array("w", now[2]), arrayio.Scalar("step", &step)}
	if err := arrayio.Restore(t, checkpoint, state...); checkpoint != "" && !errors.Is(err, fs.ErrNotExist) {
		runtime.Check(err)
	}
	for ; step < steps; step++ {
		for stage := range 4 {
			each(func(v [4][3][]complex128, r *global.Run) { curl(v[0], v[1], k, r) }, work[:], now[:])
			for c := range 3 {
				runtime.Check(errors.Join(fft.InverseReal(w[c], work[c], fft.ScaleForward), fft.InverseReal(u[c], now[c], fft.ScaleForward)))
			}
			each(func(v [4][3][]float64, _ *global.Run) { cross(v[0], v[1]) }, w[:], u[:])
			for c := range 3 {
				runtime.Check(fft.ForwardReal(work[c], w[c], fft.ScaleForward))
			}
			each(func(v [4][3][]complex128, r *global.Run) { advance(stage, v[0], v[1], v[2], v[3], k, r) }, now[:], start[:], sum[:], work[:])
		}
	}
	if checkpoint != "" {
		runtime.Check(arrayio.Save(t, checkpoint, state...))
	}
	for c := range 3 {
		runtime.Check(fft.InverseReal(u[c], now[c], fft.ScaleForward))
		energy += runtime.Must(global.Dot(u[c], u[c], global.Exact)) / float64(2*n*n*n)
	}
	return u[2], energy
}

// each gives a body the runs of up to four vectors, in one pass.
func each[T runtime.Element](body func([4][3][]T, *global.Run), vectors ...[]*runtime.Array[T]) {
	all := slices.Concat(vectors...)
	runtime.Check(global.ForAll(all[0], func(_ []T, r *global.Run) {
		var runs [4][3][]T
		for i, a := range all {
			runs[i/3][i%3] = global.Write(r, a)
		}
		body(runs, r)
	}, global.Writing(all[1:]...)))
}

func times(a float64, z complex128) complex128 { return complex(a*real(z), a*imag(z)) }

func curl(w, u [3][]complex128, k []float64, r *global.Run) {
	x, y, z := r.Indices(0), r.Indices(1), r.Indices(2)
	for i := range x {
		kx, ky, kz, a, b, c := k[x[i]], k[y[i]], k[z[i]], 1i*u[0][i], 1i*u[1][i], 1i*u[2][i]
		w[0][i], w[1][i], w[2][i] = times(ky, c)-times(kz, b), times(kz, a)-times(kx, c), times(kx, b)-times(ky, a)
	}
}

func cross(w, u [3][]float64) {
	for i, a := range u[0] {
		w[0][i], w[1][i], w[2][i] = u[1][i]*w[2][i]-u[2][i]*w[1][i], u[2][i]*w[0][i]-a*w[2][i], a*w[1][i]-u[1][i]*w[0][i]
	}
}

// advance does a stage of Runge-Kutta. The pressure takes the divergence out of the force, whose aliased modes are dropped.
func advance(stage int, now, start, sum, force [3][]complex128, k []float64, r *global.Run) {
	x, y, z := r.Indices(0), r.Indices(1), r.Indices(2)
	weight, ahead, cutoff := dt/[]float64{6, 3, 3, 6}[stage], dt*[]float64{0.5, 0.5, 1, 0}[stage], float64(len(k))/3
	from := [][3][]complex128{start, start, start, sum}[stage]
	for i := range x {
		wave, kept, pressure := [3]float64{k[x[i]], k[y[i]], k[z[i]]}, 0.0, 0i
		k2 := wave[0]*wave[0] + wave[1]*wave[1] + wave[2]*wave[2]
		if k2 > 0 && math.Abs(wave[0]) < cutoff && math.Abs(wave[1]) < cutoff && math.Abs(wave[2]) < cutoff {
			kept, pressure = 1, times(1/k2, times(wave[0], force[0][i])+times(wave[1], force[1][i])+times(wave[2], force[2][i]))
		}
		for c := range 3 {
			if stage == 0 {
				start[c][i], sum[c][i] = now[c][i], now[c][i]
			}
			rate := times(kept, force[c][i]) - times(wave[c], pressure) - times(viscosity*k2, now[c][i])
			sum[c][i] += times(weight, rate)
			now[c][i] = from[c][i] + times(ahead, rate)
		}
	}
}
