// Heat cools a square plate with cold edges until its peak temperature has halved.
// The time loop is GLOBAL Go, and each step is a Fortran+MPI stencil. The arrays are
// made as the stencil wants them, so only their shadows ever travel.
//
//	trine run -n 4 ./examples/heat -size 100
package main

import (
	"flag"
	"fmt"
	"math"

	"github.com/trine-hpc/trine/extrinsic"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/runtime"
)

//go:generate go run github.com/trine-hpc/trine/cmd/trine bind stencil.hpf --src fortran/stencil.f90

// rate is the time step over the square of the spacing. It is stable up to 1/4.
const rate = 0.2

var size = flag.Int("size", 100, "inner points along each edge of the plate")

func main() {
	flag.Parse()
	runtime.Main(func(t *runtime.Team) error {
		_, steps, err := cool(t, *size)
		if err == nil {
			h := 1 / float64(*size+1)
			t.Printf("halved in %d steps, at time %.5f; the exact half-life is %.5f\n",
				steps, float64(steps)*rate*h*h, math.Ln2/(2*math.Pi*math.Pi))
		}
		return err
	})
}

func cool(t *runtime.Team, n int) (u *runtime.Array[float64], steps int, err error) {
	if n < 1 {
		return nil, 0, fmt.Errorf("-size is %d; it must be at least 1", n)
	}
	runtime.Check(extrinsic.RequireInPlace(t, true))
	blocks := layout.Dist(layout.Block, layout.Block).Shadow(1, 1)
	arch := func(i int) float64 { return math.Sin(math.Pi * float64(i+1) / float64(n+1)) }
	u = runtime.Must(global.FromFunc(t, blocks, []int{n, n}, func(i []int) float64 { return arch(i[0]) * arch(i[1]) }))
	v := runtime.Must(runtime.NewArray[float64](t, blocks, n, n))

	start := runtime.Must(global.Max(u))
	for peak := start; peak > start/2; steps++ {
		peak = runtime.Must(Diffuse(t, u, v, rate))
		u, v = v, u
	}
	return u, steps, nil
}
