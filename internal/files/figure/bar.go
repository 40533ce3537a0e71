package figure

import (
	"image"
	"image/color"

	"gonum.org/v1/plot/palette/moreland"
)

// Shades is the number of a [Palette]'s colours.
const Shades = 256

// A Palette colours values.
type Palette struct {
	Colours   []color.Color // from the least value to the greatest
	NonFinite color.Color   // for NaN and infinities; unlike any of those
}

// Sequential returns a palette whose lightness rises evenly, through five colours of
// Smith and van der Walt's viridis.
func Sequential() (Palette, error) {
	m, err := moreland.NewLuminance([]color.Color{
		color.RGBA{0x44, 0x01, 0x54, 0xff}, color.RGBA{0x3b, 0x52, 0x8b, 0xff}, color.RGBA{0x21, 0x91, 0x8c, 0xff},
		color.RGBA{0x5e, 0xc9, 0x62, 0xff}, color.RGBA{0xfd, 0xe7, 0x25, 0xff},
	})
	if err != nil {
		return Palette{}, err
	}
	return Palette{m.Palette(Shades).Colors(), color.RGBA{0xff, 0x20, 0x20, 0xff}}, nil
}

// Diverging returns Moreland's palette from blue through light grey to red.
func Diverging() Palette {
	return Palette{moreland.SmoothBlueRed().Palette(Shades).Colors(), color.RGBA{0x00, 0xc0, 0x00, 0xff}}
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
