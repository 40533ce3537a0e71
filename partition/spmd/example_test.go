package spmd_test

import (
	"github.com/trine-hpc/trine/partition/spmd"
	"github.com/trine-hpc/trine/runtime"
)

// This is what trine parallelize makes of
//
//	for i := 1; i < n-1; i++ { b[i] = (a[i-1] + a[i+1]) / 2 }
func Example() {
	runtime.Main(func(t *runtime.Team) error {
		const n = 5
		a, b := []float64{0, 1, 4, 9, 16}, make([]float64, n)
		err := spmd.Run(t, "Smooth", func(rank *spmd.Rank) {
			aArray := spmd.Slices[float64](rank, "a", a, spmd.In)
			bArray := spmd.Slices[float64](rank, "b", b, spmd.InOut)
			rank.MustStart()
			template := rank.Block()
			elements := template.Axis(0)
			aArray.Align(elements)
			bArray.Align(elements)

			a, b := aArray.Read(elements, spmd.Halo(1, 1, spmd.Box{spmd.All})), bArray.Write(elements)
			for part := rank.Parts(template, 1, n-1); part.Next(); {
				for i := part.Lo; i < part.Hi; i++ {
					b[i] = (a[i-1] + a[i+1]) / 2
				}
			}
		})
		t.Printf("%v\n", b)
		return err
	})
	// Output: [0 2 5 10 0]
}
