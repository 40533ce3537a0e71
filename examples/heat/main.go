// Heat cools a square plate with cold edges until its peak temperature has halved.
// The time loop is GLOBAL Go, and each step is a Fortran+MPI stencil. The arrays are
// made as the stencil wants them, so only their shadows ever travel.
//
//	trine run -n 4 ./examples/heat -size 100
//
// With -checkpoint, it saves its state when the scheduler warns that its time is up, and goes on from there in the next job.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"math"

	"github.com/trine-hpc/trine/arrayio"
	"github.com/trine-hpc/trine/extrinsic"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/runtime"
)

//go:generate go run github.com/trine-hpc/trine/cmd/trine bind stencil.hpf --src fortran/stencil.f90

// rate is the time step over the square of the spacing. It is stable up to 1/4.
const rate = 0.2

var (
	size       = flag.Int("size", 100, "inner points along each edge of the plate")
	checkpoint = flag.String("checkpoint", "", "the `file` to save in when time is up, and to restart from")
)

func main() {
	flag.Parse()
	runtime.Main(func(t *runtime.Team) error {
		_, steps, err := cool(t, *size, *checkpoint)
		if err == nil {
			h := 1 / float64(*size+1)
			t.Printf("halved in %d steps, at time %.5f; the exact half-life is %.5f\n",
				steps, float64(steps)*rate*h*h, math.Ln2/(2*math.Pi*math.Pi))
		}
		return err
	})
}

func cool(t *runtime.Team, n int, checkpoint string) (u *runtime.Array[float64], steps int, err error) {
	if n < 1 {
		return nil, 0, fmt.Errorf("-size is %d; it must be at least 1", n)
	}
	runtime.Check(extrinsic.RequireInPlace(t, true))
	blocks := layout.Dist(layout.Block, layout.Block).Shadow(1, 1)
	arch := func(i int) float64 { return math.Sin(math.Pi * float64(i+1) / float64(n+1)) }
	u = runtime.Must(global.FromFunc(t, blocks, []int{n, n}, func(i []int) float64 { return arch(i[0]) * arch(i[1]) }))
	v := runtime.Must(runtime.NewArray[float64](t, blocks, n, n))

	start := runtime.Must(global.Max(u))
	state := []arrayio.Item{arrayio.Variable("u", &u), arrayio.Scalar("steps", &steps)}
	if checkpoint != "" {
		if err := arrayio.Restore(t, checkpoint, state...); err == nil {
			t.Printf("going on from step %d\n", steps)
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, 0, err
		}
	}
	for peak := runtime.Must(global.Max(u)); peak > start/2; {
		peak = runtime.Must(Diffuse(t, u, v, rate))
		u, v, steps = v, u, steps+1
		if checkpoint != "" && peak > start/2 && runtime.Must(t.TimeIsUp()) {
			runtime.Check(arrayio.Save(t, checkpoint, state...))
			return u, steps, fmt.Errorf("saved step %d in %s: %w", steps, checkpoint, runtime.ErrTimeUp)
		}
	}
	return u, steps, nil
}
