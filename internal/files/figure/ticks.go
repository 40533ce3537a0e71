package figure

import (
	"math"
	"strconv"

	"gonum.org/v1/plot"
)

// The pixels that a label needs along a horizontal axis and along a vertical one.
const LabelWidth, LabelHeight = 80, 40

// Ticks marks round values along an axis that runs from 0 to 1, and stands for the values
// between two finite ends, in either order. The minor ticks get labels too, if there is room for that many.
func Ticks(from, to float64, room int) plot.ConstantTicks {
	lo, hi := min(from, to), max(from, to)
	if lo == hi {
		return plot.ConstantTicks{{Value: 0.5, Label: strconv.FormatFloat(lo, 'g', 6, 64)}}
	}
	// The library's search needs digits to spare, and squares the length.
	if length := hi - lo; length < 1e-10*max(-lo, hi) || length < 1e-150 || length > 1e150 {
		return plot.ConstantTicks{{Value: 0, Label: fewDigits(from, to)}, {Value: 1, Label: fewDigits(to, from)}}
	}
	ticks := plot.DefaultTicks{}.Ticks(lo, hi)
	for i, tick := range ticks {
		if math.Abs(tick.Value) < (hi-lo)*1e-9 {
			tick.Value = 0 // only rounding is left
		}
		if !tick.IsMinor() || len(ticks) <= room { // the library's own labels can be too short to tell apart
			ticks[i].Label = strconv.FormatFloat(tick.Value, 'g', 13, 64)
		}
		ticks[i].Value = min(max((tick.Value-from)/(to-from), 0), 1)
	}
	return ticks
}

// fewDigits writes x with enough digits to tell it from another value.
func fewDigits(x, other float64) (text string) {
	for digits := 4; digits <= 17; digits++ {
		if text = strconv.FormatFloat(x, 'g', digits, 64); text != strconv.FormatFloat(other, 'g', digits, 64) {
			break
		}
	}
	return text
}
