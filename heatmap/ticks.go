package heatmap

import (
	"strconv"

	"gonum.org/v1/plot"
)

// roundStep returns the least of 1, 2, 5, 10, 20 and so on with which some ticks cover an extent.
func roundStep(extent, ticks int) int {
	for power := 1; ; power *= 10 {
		for _, digit := range []int{1, 2, 5} {
			if step := digit * power; step*ticks >= extent {
				return step
			}
		}
	}
}

// indexTicks marks round indices, at the middle of their elements, along an axis
// that runs from 0 to 1.
func indexTicks(extent, pixels int) (ticks plot.ConstantTicks) {
	room := pixels / (40 + 8*len(strconv.Itoa(extent)))
	step := roundStep(extent, max(room, 1))
	for i := 0; i < extent; i += step {
		ticks = append(ticks, plot.Tick{Value: (float64(i) + 0.5) / float64(extent), Label: strconv.Itoa(i)})
	}
	return ticks
}
