package arrayio_test

import (
	"github.com/trine-hpc/trine/arrayio"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/runtime"
)

// Convert a compressed Matrix Market file to NumPy's format, on any number of ranks.
func Example() {
	runtime.Main(func(t *runtime.Team) error {
		rows := layout.Dist(layout.Block, layout.Whole)
		a, err := arrayio.Read[float64](t, rows, "stiffness.mtx.gz")
		if err != nil {
			return err
		}
		t.Printf("read %v\n", a)
		return arrayio.Write("stiffness.npy", a)
	})
}
