package local_test

import (
	"fmt"

	"github.com/trine-hpc/trine/extrinsic"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/models/local"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/runtime"
)

// Each rank fills its own part from the global indices, and then all count what they hold.
func Example() {
	x := extrinsic.Array[float64]("x", extrinsic.Out, layout.Dist(layout.Cyclic(2)))
	squares := extrinsic.Local("squares", func(f *local.Frame) error {
		part := x.Local(f)
		for i, index := range part.Indices(0).All() {
			part.Set(float64(index*index), i)
		}
		held := []int{part.Size()}
		err := mpi.Allreduce(f.Comm(), held, mpi.Sum)
		if f.Rank() == 0 {
			fmt.Println(held[0], "of", part.GlobalExtent(0))
		}
		return err
	}, x)
	runtime.Main(func(t *runtime.Team) error {
		a := runtime.Must(runtime.NewArray[float64](t, layout.Dist(layout.Block), 4))
		if err := squares.Call(t, x.Is(a)); err != nil {
			return err
		}
		return global.Print(a)
	})
	// Output:
	// 4 of 4
	// [0 1 4 9]
}
