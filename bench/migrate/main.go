// Migrate times List.Migrate as bench/peers/migrate.c times the same by hand, and takes the same arguments.
package main

import (
	"errors"
	"math"
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/particles"
	"github.com/trine-hpc/trine/runtime"
)

const side = 256

type particle struct{ X, Y, VX, VY float64 }

func main() { runtime.Main(run) }

func run(t *runtime.Team) error {
	var args []int
	for _, text := range os.Args[1:] {
		args = append(args, runtime.Must(strconv.Atoi(text)))
	}
	if len(args) != 3 || slices.Min(args) < 1 || side%t.Size() != 0 {
		return errors.New("usage: migrate PARTICLES_A_RANK PERCENT_LEAVING REPS, on ranks that divide 256")
	}
	each, percent, reps, width := args[0], args[1], args[2], float64(side/t.Size())
	grid := runtime.Must(layout.New(layout.Dist(layout.Block, layout.Whole).Periodic(0, 1), t.Size(), side, side))
	lo := float64(t.Rank()) * width
	list := runtime.Must(particles.FromFunc(t, each*t.Size(), func(i int) particle {
		_, spread := math.Modf(float64(i%each) * 0.6180339887498949)
		return particle{lo + width*spread, float64(i % each % side), 1, 0}
	}))
	times := make([]float64, 1+reps) // the first warms up
	for r := range times {
		for i, ps := 0, list.Local(); i < len(ps); i++ {
			if ps[i].X += width * float64(percent) / 100; ps[i].X >= side {
				ps[i].X -= side
			}
		}
		runtime.Check(t.Comm().Barrier())
		start := time.Now()
		runtime.Check(list.Migrate(grid, func(p *particle, at []float64) { at[0], at[1] = p.X, p.Y }))
		times[r] = time.Since(start).Seconds()
		runtime.Check(mpi.Allreduce(t.Comm(), times[r:r+1], mpi.Max))
	}
	if runtime.Must(list.Count()) != each*t.Size() || slices.ContainsFunc(list.Local(), func(p particle) bool { return p.X < lo || p.X >= lo+width }) {
		return errors.New("a particle is lost, or on the wrong rank")
	}
	slices.Sort(times[1:])
	t.Printf(`{"name":"migrate","particles":%d,"percent":%d,"ranks":%d,"reps":%d,"seconds":%.6g}`+"\n", each, percent, t.Size(), reps, times[1+reps/2])
	return nil
}
