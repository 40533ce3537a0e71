package figure

import (
	"image"
	"image/color"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/palette/moreland"
)

// Shades is the number of [Colours].
const Shades = 256

// NonFiniteColour stands for NaN and infinities.
var NonFiniteColour = color.RGBA{0xff, 0x20, 0x20, 0xff}

// Colours returns a palette whose lightness rises evenly, through five colours of
// Smith and van der Walt's viridis.
func Colours() ([]color.Color, error) {
	m, err := moreland.NewLuminance([]color.Color{
		color.RGBA{0x44, 0x01, 0x54, 0xff}, color.RGBA{0x3b, 0x52, 0x8b, 0xff}, color.RGBA{0x21, 0x91, 0x8c, 0xff},
		color.RGBA{0x5e, 0xc9, 0x62, 0xff}, color.RGBA{0xfd, 0xe7, 0x25, 0xff},
	})
	if err != nil {
		return nil, err
	}
	return m.Palette(Shades).Colors(), nil
}

// paintBar returns the colour bar, with the greatest value on top.
func paintBar(lo, hi float64, height int, palette []color.Color) image.Image {
	const width = 20
	bar := image.NewRGBA(image.Rect(0, 0, width, height))
	for y := range height {
		shade := min((height-1-y)*Shades/(height-1), Shades-1)
		if lo == hi {
			shade = Shades/2 - 1
		}
		for x := range width {
			bar.Set(x, y, palette[shade])
		}
	}
	return bar
}

// valueTicks marks the ends and quarters of a scale, along an axis that runs from 0
// to 1, with enough digits to tell them apart.
func valueTicks(lo, hi float64) (ticks plot.ConstantTicks) {
	if lo == hi {
		return plot.ConstantTicks{{Value: 0.5, Label: strconv.FormatFloat(lo, 'g', 6, 64)}}
	}
	size := max(-lo, hi)
	digits := min(4+int(max(math.Log10(size/(hi-lo)), 0)), 17)
	for _, f := range []float64{0, 0.25, 0.5, 0.75, 1} {
		x := lo*(1-f) + hi*f
		if f > 0 && f < 1 && math.Abs(x) < size*1e-12 {
			x = 0 // only rounding is left
		}
		ticks = append(ticks, plot.Tick{Value: f, Label: strconv.FormatFloat(x, 'g', digits, 64)})
	}
	return slices.CompactFunc(ticks, func(a, b plot.Tick) bool { return a.Label == b.Label })
}
