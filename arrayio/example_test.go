package arrayio_test

import (
	"errors"
	"io/fs"

	"github.com/trine-hpc/trine/arrayio"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/runtime"
)

// Convert a compressed Matrix Market file to NumPy's format, on any number of ranks.
func Example() {
	runtime.Main(func(t *runtime.Team) error {
		rows := layout.Dist(layout.Block, layout.Whole)
		a, err := arrayio.Read[float64](t, rows, "testdata/stiffness.mtx")
		if err != nil {
			return err
		}
		t.Printf("read %v\n", a)
		return global.Print(a) // arrayio.Write("stiffness.npy", a) would convert it
	})
	// Output:
	// read float64 2x2 (BLOCK,*)
	// [[ 2 -1]
	//  [-1  2]]
}

// Carry on from the last checkpoint, if there is one, on any number of ranks.
func ExampleRestore() {
	runtime.Main(func(t *runtime.Team) error {
		u, step := runtime.Must(runtime.NewArray[float64](t, layout.Dist(layout.Block), 1000)), 0
		state := []arrayio.Item{arrayio.Variable("u", &u), arrayio.Scalar("step", &step)}
		if err := arrayio.Restore(t, "run.ckpt", state...); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		for step < 10 {
			step++
			u.Local().Fill(float64(step))
			if err := arrayio.Save(t, "run.ckpt", state...); err != nil {
				return err
			}
		}
		return nil
	})
}
