package timing

import (
	"embed"
	"fmt"
	"math"

	"github.com/trine-hpc/trine/extrinsic"
	"github.com/trine-hpc/trine/fortranbridge"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/runtime"
)

type grid = runtime.Array[float64]

var columns = layout.Dist(layout.Whole, layout.Block).Shadow(1, 1)

// A Sweep sets each element of v to the mean of its four neighbours in u. Collective.
type Sweep func(v, u *grid) error

// GoSweep is a [Sweep] in GLOBAL Go.
func GoSweep(v, u *grid) error { return averageVector(v, u) }

//go:embed kernels
var sources embed.FS

var (
	// The peers are built for this processor too.
	kernels = fortranbridge.Compile(sources, fortranbridge.FortranFlags("-march=native"))

	before = extrinsic.Array[float64]("old", extrinsic.In, columns)
	after  = extrinsic.Array[float64]("new", extrinsic.Out, columns)
	sweep  = extrinsic.NativeLocal(kernels.Fortran("sweep"), before.LocalExtent(0), before.LocalExtent(1), before, after)
)

// FortranSweep is a [Sweep] in LOCAL Fortran.
func FortranSweep(v, u *grid) error { return sweep.Call(u.Team(), before.Is(u), after.Is(v)) }

// Jacobi returns the seconds for one sweep of an n x n grid in each repeat, and checks
// the result. Collective.
func Jacobi(t *runtime.Team, n, sweeps, repeats int, sweep Sweep) []float64 {
	// An eigenvector of the sweep, so that the answer is known.
	h := math.Pi / float64(n+1)
	mode := runtime.Must(global.FromFunc(t, columns, []int{n, n}, func(i []int) float64 {
		return math.Sin(2*h*float64(i[0]+1)) * math.Sin(3*h*float64(i[1]+1))
	}))
	u, v := runtime.Must(runtime.NewArray[float64](t, columns, n, n)), runtime.Must(runtime.NewArray[float64](t, columns, n, n))
	seconds := repeat(t, repeats, sweeps, func() { runtime.Check(global.Copy(u, mode)) }, func() {
		for range sweeps {
			runtime.Check(sweep(v, u))
			u, v = v, u
		}
	})
	decay := math.Pow((math.Cos(2*h)+math.Cos(3*h))/2, float64(sweeps))
	runtime.Check(global.Zip(u, u, mode, func(x, start float64) float64 { return x - decay*start }))
	if worst := runtime.Must(global.Norm(u, math.Inf(1))); !(worst < 1e-11+1e-15*float64(sweeps)) {
		runtime.Check(fmt.Errorf("the sweeps are wrong by %g, which is a bug in Trine", worst))
	}
	return seconds
}
