package heatmap

import (
	"strconv"

	"gonum.org/v1/plot"
)

// indexTicks marks round indices, at the middle of their elements, along an axis
// that runs from 0 to 1.
func indexTicks(extent, pixels int) (ticks plot.ConstantTicks) {
	room := pixels / (40 + 8*len(strconv.Itoa(extent)))
	step := 1
	for k := 0; step*max(room, 1) < extent; k++ {
		step = step * []int{4, 5, 4}[k%3] / 2 // 1, 2, 5, 10, ...
	}
	for i := 0; i < extent; i += step {
		ticks = append(ticks, plot.Tick{Value: (float64(i) + 0.5) / float64(extent), Label: strconv.Itoa(i)})
	}
	return ticks
}
