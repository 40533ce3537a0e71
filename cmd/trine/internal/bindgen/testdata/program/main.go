// The tests of trine bind put this beside what they generate.
package main

import (
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/runtime"
)

func main() {
	runtime.Main(func(t *runtime.Team) error {
		matrix := func(values ...float64) *runtime.Array[float64] {
			return runtime.Must(global.FromFunc(t, layout.Dist(layout.Block, layout.Whole), []int{3, 3},
				func(i []int) float64 { return values[3*i[0]+i[1]] }))
		}
		v := runtime.Must(runtime.NewArray[float64](t, layout.Replicated, 3))

		u := matrix(1, 2, 3, 4, 0, 6, 7, 8, 9)
		t.Printf("change %v\n", runtime.Must(Relax(t, u)))
		if err := Rowsums(t, u, v); err != nil {
			return err
		}
		t.Printf("sums %v\n", v.Local().Data())

		if err := Dsyev(t, "N", matrix(2, 1, 0, 1, 2, 0, 0, 0, 7), v); err != nil {
			return err
		}
		t.Printf("eigenvalues %.6f\n", v.Local().Data())

		a := matrix(4, 0, 0, 2, 10, 0, 0, 0, 25)
		if err := Pdpotrf(t, "L", a); err != nil {
			return err
		}
		t.Printf("the factor adds up to %.6f\n", runtime.Must(global.Sum(a)))
		return nil
	})
}
