package heatmap

import (
	"math"
	"slices"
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

// valueTicks marks the ends and quarters of a scale, along an axis that runs from 0
// to 1, with enough digits to tell them apart.
func valueTicks(s scale) (ticks plot.ConstantTicks) {
	if s.lo == s.hi {
		return plot.ConstantTicks{{Value: 0.5, Label: strconv.FormatFloat(s.lo, 'g', 6, 64)}}
	}
	size := max(-s.lo, s.hi)
	digits := min(4+int(max(math.Log10(size/(s.hi-s.lo)), 0)), 17)
	for _, f := range []float64{0, 0.25, 0.5, 0.75, 1} {
		x := s.lo*(1-f) + s.hi*f
		if f > 0 && f < 1 && math.Abs(x) < size*1e-12 {
			x = 0 // only rounding is left
		}
		ticks = append(ticks, plot.Tick{Value: f, Label: strconv.FormatFloat(x, 'g', digits, 64)})
	}
	return slices.CompactFunc(ticks, func(a, b plot.Tick) bool { return a.Label == b.Label })
}
