// Multigrid solves Poisson's equation on a cube, by CG with a geometric V-cycle, in GLOBAL code alone.
package main

import (
	"context"
	"flag"
	"math"
	"time"

	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/sparse"
)

var depth = flag.Int("depth", 6, "the grid has 2^depth - 1 points along each axis")

func main() { flag.Parse(); runtime.Main(run) }

func run(t *runtime.Team) error {
	m, n := layout.Dist(layout.Whole, layout.Block, layout.Block).Shadow(1, 1, 1), 1<<*depth-1
	cube := func(n int) array { return runtime.Must(runtime.NewArray[float64](t, m, n, n, n)) }
	var levels []level
	for n := n; n > 0; n /= 2 {
		levels = append(levels, level{cube(n), cube(n), cube(n)})
	}
	g := func(i int) float64 { x := float64(i+1) / float64(n+1); return x * (1 - x) * math.Exp(x) }
	exact := runtime.Must(global.FromFunc(t, m, []int{n, n, n}, func(i []int) float64 { return g(i[0]) * g(i[1]) * g(i[2]) }))
	x, b, u := cube(n), cube(n), levels[0].u
	combineVector(b, exact, exact, 6, -1, 0)
	laplace := sparse.OperatorFunc(func(y, x array) error { runtime.Check(global.Copy(u, x)); combineVector(y, u, u, 6, -1, 0); return nil })
	vCycle := sparse.OperatorFunc(func(z, r array) error { levels[0].f = r; cycleVector(levels); return global.Copy(z, u) })
	start := time.Now()
	result, seconds := runtime.Must(sparse.CG(context.Background(), x, laplace, b, sparse.Precondition(vCycle))), time.Since(start).Seconds()
	runtime.Check(global.Zip(x, x, exact, func(a, b float64) float64 { return a - b }))
	t.Printf("%d^3: %v; error %.3e; %.3f s\n", n, result, runtime.Must(global.Norm(x, math.Inf(1))), seconds)
	return nil
}
