package serial_test

import (
	"slices"

	"github.com/trine-hpc/trine/extrinsic"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/models/serial"
	"github.com/trine-hpc/trine/runtime"
)

// Sequential code gets the whole array, here as a slice.
func Example() {
	x := extrinsic.Array[float64]("x", extrinsic.InOut, layout.Serial)
	reverse := extrinsic.Serial("reverse", func(f *serial.Frame) error {
		slices.Reverse(x.Serial(f).Data())
		return nil
	}, x)
	runtime.Main(func(t *runtime.Team) error {
		a := runtime.Must(global.FromFunc(t, layout.Dist(layout.Block), []int{4}, func(i []int) float64 { return float64(i[0]) }))
		if err := reverse.Call(t, x.Is(a)); err != nil {
			return err
		}
		return global.Print(a)
	})
	// Output: [3 2 1 0]
}
