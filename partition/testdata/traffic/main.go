// This runs one kernel for some steps, so that a profile can count what each step sends.
package main

import (
	"os"
	"strconv"

	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/runtime"
)

func main() {
	runtime.Main(func(t *runtime.Team) error {
		const n = 100
		rows := layout.Dist(layout.Block, layout.Whole).Ordered(layout.RowMajor)
		if os.Args[1] == "grid" {
			rows = layout.Dist(layout.Block, layout.Block).Ordered(layout.RowMajor)
		}
		a, b := runtime.Must(runtime.NewArray[float64](t, rows, n, n)), runtime.Must(runtime.NewArray[float64](t, rows, n, n))
		steps := runtime.Must(strconv.Atoi(os.Args[2]))
		if os.Args[1] == "skew" {
			return SkewDistributed(t, steps, n, a, b)
		}
		return JacobiDistributed(t, steps, n, a, b)
	})
}
