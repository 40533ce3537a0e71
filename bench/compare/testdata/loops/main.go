// This times the distributed forms of the kernels, which bench/compare generates. Usage: loops KERNEL N STEPS REPEATS
package main

import (
	"os"
	"strconv"

	"github.com/trine-hpc/trine/internal/timing"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/runtime"
)

func main() {
	runtime.Main(func(t *runtime.Team) error {
		number := func(k int) int { return runtime.Must(strconv.Atoi(os.Args[k])) }
		name, n, steps, repeats := os.Args[1], number(2), number(3), number(4)
		rows, shape := layout.Dist(layout.Block, layout.Whole), []int{n, n}
		if name == "Heat" {
			rows, shape = layout.Dist(layout.Block, layout.Whole, layout.Whole), []int{n, n, n}
		}
		a := make([]*runtime.Array[float64], map[string]int{"Jacobi": 2, "Heat": 2, "Wave": 3, "FDTD": 3, "Shallow": 3, "GrayScott": 4}[name])
		for k := range a {
			a[k] = runtime.Must(global.FromFunc(t, rows.Ordered(layout.RowMajor), shape, func(index []int) float64 {
				sum := 5 * k
				for axis, i := range index {
					sum += (2*axis + 3) * i
				}
				return 0.25 + float64(sum%17)/64
			}))
		}
		run := map[string]func() error{
			"Jacobi":    func() error { return JacobiDistributed(t, steps, n, a[0], a[1]) },
			"Heat":      func() error { return HeatDistributed(t, steps, n, a[0], a[1]) },
			"Wave":      func() error { return WaveDistributed(t, steps, n, a[0], a[1], a[2]) },
			"FDTD":      func() error { return FDTDDistributed(t, steps, n, a[0], a[1], a[2]) },
			"Shallow":   func() error { return ShallowDistributed(t, steps, n, a[0], a[1], a[2]) },
			"GrayScott": func() error { return GrayScottDistributed(t, steps, n, a[0], a[1], a[2], a[3]) },
		}[name]
		runtime.Check(run())
		sum, seconds := runtime.Must(global.Dot(a[0], a[0])), make([]float64, repeats)
		for i := range seconds {
			seconds[i] = runtime.Must(timing.Slowest(t, run)) / float64(steps)
		}
		t.Printf(`{"seconds":%g,"sum":%g}`+"\n", timing.Median(seconds), sum)
		return nil
	})
}
