// Solve is the README's program: a dense system, from row blocks.
package main

import (
	"github.com/trine-hpc/trine/lapack"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/runtime"
)

func main() {
	runtime.Main(func(t *runtime.Team) error {
		const n = 2000
		element := func(i []int) float64 { return float64(1 + min(i[0], i[1])) }
		a := runtime.Must(global.FromFunc(t, layout.Dist(layout.Block, layout.Whole), []int{n, n}, element))
		b := runtime.Must(global.Full(t, layout.Dist(layout.Block), []int{n}, 1.0))
		x := runtime.Must(lapack.Solve(a, b)) // ScaLAPACK; an error would reach every rank
		return global.Print(x)
	})
}
