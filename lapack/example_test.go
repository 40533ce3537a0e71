package lapack_test

import (
	"github.com/trine-hpc/trine/lapack"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/runtime"
)

func ExampleSolve() {
	runtime.Main(func(t *runtime.Team) error {
		const n = 4
		a := runtime.Must(global.FromFunc(t, layout.Dist(layout.Block, layout.Whole), []int{n, n},
			func(i []int) float64 { return float64(1 + min(i[0], i[1])) }))
		b := runtime.Must(global.Full(t, layout.Dist(layout.Block), []int{n}, 1.0))
		x, err := lapack.Solve(a, b)
		if err != nil {
			return err
		}
		return global.Print(x)
	})
	// Output: [1 0 0 0]
}
