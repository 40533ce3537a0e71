// Endless moves an array to and fro until something stops it.
package main

import (
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/runtime"
)

func main() {
	runtime.Main(func(t *runtime.Team) error {
		mappings := []layout.Mapping{layout.Dist(layout.Block, layout.Whole), layout.Dist(layout.Whole, layout.Block)}
		a := runtime.Must(runtime.NewArray[float64](t, mappings[0], 500, 500))
		for step := 1; ; step++ {
			if err := a.Redistribute(mappings[step%2]); err != nil {
				return err
			}
			if step == 3 {
				t.Printf("running\n")
			}
		}
	})
}
