package global_test

import (
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/runtime"
)

func Example() {
	runtime.Main(func(t *runtime.Team) error {
		blocks, shape := layout.Dist(layout.Block), []int{6}
		a := runtime.Must(global.FromFunc(t, blocks, shape, func(i []int) int64 { return int64(i[0] + 1) }))
		odd := runtime.Must(runtime.NewArray[bool](t, layout.Dist(layout.Cyclic(1)), shape...)) // mappings may differ
		if err := global.Map(odd, a, func(x int64) bool { return x%2 == 1 }); err != nil {
			return err
		}
		t.Printf("the odd ones add up to %d\n", runtime.Must(global.Sum(a, global.Where(odd))))
		if err := global.Scan(a, a, global.Add); err != nil {
			return err
		}
		return global.Print(a)
	})
	// Output:
	// the odd ones add up to 9
	// [ 1  3  6 10 15 21]
}
