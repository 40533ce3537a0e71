package heatmap

import (
	"image"
	"image/color"

	"gonum.org/v1/plot/palette/moreland"
)

const shades = 256

var nonFiniteColour = color.RGBA{0xff, 0x20, 0x20, 0xff}

// colours returns a palette whose lightness rises evenly, through five colours of
// Smith and van der Walt's viridis.
func colours() ([]color.Color, error) {
	m, err := moreland.NewLuminance([]color.Color{
		color.RGBA{0x44, 0x01, 0x54, 0xff}, color.RGBA{0x3b, 0x52, 0x8b, 0xff}, color.RGBA{0x21, 0x91, 0x8c, 0xff},
		color.RGBA{0x5e, 0xc9, 0x62, 0xff}, color.RGBA{0xfd, 0xe7, 0x25, 0xff},
	})
	if err != nil {
		return nil, err
	}
	return m.Palette(shades).Colors(), nil
}

func shade(level int) int { return level * shades / (top + 1) }

// paint returns the cells at a whole number of pixels each, so that edges are sharp.
func paint(r *raster, palette []color.Color) image.Image {
	const usualSide = 600
	if len(r.sums) == 0 {
		return fill(usualSide, minSide, func(int, int) color.Color { return color.White })
	}
	var zoom [2]int
	for k, n := range r.cells {
		zoom[k] = max(usualSide/max(r.cells[0], r.cells[1]), (minSide+n-1)/n)
	}
	return fill(r.cells[1]*zoom[1], r.cells[0]*zoom[0], func(x, y int) color.Color {
		if level, ok := r.mean(y/zoom[0], x/zoom[1]); ok {
			return palette[shade(level)]
		}
		return nonFiniteColour
	})
}

// paintBar returns the colour bar, with the greatest value on top.
func paintBar(s scale, height int, palette []color.Color) image.Image {
	const width = 20
	return fill(width, height, func(_, y int) color.Color {
		if s.lo == s.hi {
			return palette[shade(top/2)]
		}
		return palette[shade((height-1-y)*top/(height-1))]
	})
}

func fill(width, height int, at func(x, y int) color.Color) image.Image {
	img := image.NewRGBA(image.Rect(0, 0, width, height))
	for y := range height {
		for x := range width {
			img.Set(x, y, at(x, y))
		}
	}
	return img
}
