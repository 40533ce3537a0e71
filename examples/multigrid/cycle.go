package main

import (
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/runtime"
)

//go:generate go run github.com/trine-hpc/trine/cmd/trine vectorize cycle.go --func cycle -o cycle_vector.go
//go:generate go run github.com/trine-hpc/trine/cmd/trine vectorize cycle.go --func combine -o combine_vector.go

type array = *runtime.Array[float64]
type level struct{ u, f, r array }

// combine sets dst to a·u + b·(the sum of u's six neighbours) + c·f.
func combine(dst, u, f array, a, b, c float64) {
	runtime.Check(global.ForAll(dst, func(out []float64, r *global.Run) {
		o, g, x0, x1 := global.Read(r, u), global.Read(r, f), global.Read(r, u, -1, 0, 0), global.Read(r, u, 1, 0, 0)
		y0, y1, z0, z1 := global.Read(r, u, 0, -1, 0), global.Read(r, u, 0, 1, 0), global.Read(r, u, 0, 0, -1), global.Read(r, u, 0, 0, 1)
		for i := range out {
			out[i] = a*o[i] + b*(x0[i]+x1[i]+y0[i]+y1[i]+z0[i]+z1[i]) + c*g[i]
		}
	}, global.Stencil(u), global.Using(f)))
}

// transfer adds another grid's neighbours to dst, with some weights along each axis from the first offset on.
func transfer(dst, src array, grid global.Option, scale float64, first int, weights ...float64) {
	runtime.Check(global.ForAll(dst, func(out []float64, r *global.Run) {
		for n, m := 0, len(weights); n < m*m*m; n++ {
			w, x := scale*weights[n%m]*weights[n/m%m]*weights[n/m/m], global.Read(r, src, first+n%m, first+n/m%m, first+n/m/m)
			for i := range out {
				out[i] += w * x[i]
			}
		}
	}, grid))
}

// cycle is a V-cycle from zero, with two sweeps of damped Jacobi on the way down and two on the way up.
func cycle(levels []level) {
	l := levels[0]
	smooth := func() { combine(l.r, l.u, l.f, 1./7, 1./7, 1./7); combine(l.u, l.r, l.f, 1./7, 1./7, 1./7) }
	runtime.Check(global.Fill(l.u, 0))
	if smooth(); len(levels) > 1 {
		combine(l.r, l.u, l.f, -6, 1, 1)
		runtime.Check(global.Fill(levels[1].f, 0))
		transfer(levels[1].f, l.r, global.Finer(2, l.r), 0.5, 0, 0.5, 1, 0.5)
		cycle(levels[1:])
		transfer(l.u, levels[1].u, global.Coarser(2, levels[1].u), 1, -1, 0.5, 0.5)
	}
	smooth()
}
