package timing

import (
	goruntime "runtime"

	"github.com/trine-hpc/trine/extrinsic"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/runtime"
)

var (
	blocks  = layout.Dist(layout.Block)
	vector  = extrinsic.Array[float64]("a", extrinsic.InOut, blocks)
	nothing = extrinsic.NativeLocal(kernels.Fortran("nothing"), vector)
)

// Call returns the seconds for one empty LOCAL call in each repeat, with one array in
// place, and how many allocations this rank makes in a call. Collective.
func Call(t *runtime.Team, calls, repeats int) (seconds []float64, allocations int) {
	a := runtime.Must(runtime.NewArray[float64](t, blocks, 1000))
	many := func() {
		for range calls {
			runtime.Check(nothing.Call(t, vector.Is(a)))
		}
	}
	seconds = repeat(t, repeats, calls, nil, many)
	var before, after goruntime.MemStats
	goruntime.ReadMemStats(&before)
	many()
	goruntime.ReadMemStats(&after)
	return seconds, int(after.Mallocs-before.Mallocs) / calls
}
