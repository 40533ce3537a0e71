package heatmap_test

import (
	"os"

	"github.com/trine-hpc/trine/heatmap"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/runtime"
)

func ExampleWrite() {
	runtime.Main(func(t *runtime.Team) error {
		saddle := runtime.Must(global.FromFunc(t, layout.Dist(layout.Block, layout.Whole), []int{101, 101},
			func(i []int) float64 { return float64((i[0] - 50) * (i[1] - 50)) }))
		const path = "saddle.png"
		err := heatmap.Write(path, saddle, heatmap.Title("A saddle"), heatmap.ValueRange(-2000, 2000))
		if err != nil || t.Rank() != 0 {
			return err
		}
		t.Printf("wrote %s\n", path)
		return os.Remove(path)
	})
	// Output: wrote saddle.png
}
