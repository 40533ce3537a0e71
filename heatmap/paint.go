package heatmap

import (
	"cmp"
	"image"
	"image/color"
	"slices"
	"strconv"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg/draw"

	"github.com/trine-hpc/trine/internal/files/figure"
)

// encode returns the whole picture as a PNG.
func encode(r *raster, s settings) ([]byte, error) {
	palette, err := figure.Sequential()
	if err != nil {
		return nil, err
	} else if s.diverging {
		palette = figure.Diverging()
	}
	cells := paint(r, palette, s.box != nil)
	f := figure.Figure{Image: cells, Palette: palette, Title: s.title, Low: r.lo, High: r.hi, NonFinite: slices.Contains(r.nonFinite, true)}
	f.Axes = func(p *plot.Plot) {
		if s.box != nil {
			names := cmp.Or(s.names, &[2]string{"x", "y"})
			p.X.Label.Text, p.X.Tick.Marker = names[0], figure.Ticks(s.box[0][0], s.box[0][1], cells.Bounds().Dx()/figure.LabelWidth)
			p.Y.Label.Text, p.Y.Tick.Marker = names[1], figure.Ticks(s.box[1][0], s.box[1][1], cells.Bounds().Dy()/figure.LabelHeight)
			return
		}
		names := cmp.Or(s.names, &[2]string{"row", "column"})
		p.X.Label.Text, p.X.Tick.Marker = names[1], indexTicks(r.shape[1], cells.Bounds().Dx())
		p.Y.Label.Text, p.Y.Tick.Marker = names[0], indexTicks(r.shape[0], cells.Bounds().Dy())
		p.Y.Scale = plot.InvertedScale{Normalizer: plot.LinearScale{}}
	}
	if len(r.sums) == 0 {
		f.Overlay = func(c draw.Canvas) {
			c.FillText(figure.Plain(15, text.XCenter, text.YCenter), c.Center(), "no elements")
		}
	}
	return f.PNG()
}

func shade(level int) int { return level * figure.Shades / (maxLevel + 1) }

// paint returns the cells at a whole number of pixels each, so that edges are sharp.
// A field has its first axis to the right and its second upwards, and a matrix its first downwards.
func paint(r *raster, palette figure.Palette, field bool) image.Image {
	const usualSide = 600
	if len(r.sums) == 0 {
		return fill(usualSide, minSide, func(int, int) color.Color { return color.White })
	}
	var zoom [2]int
	for k, n := range r.cells {
		zoom[k] = max(usualSide/max(r.cells[0], r.cells[1]), (minSide+n-1)/n)
	}
	at := func(i, j int) color.Color {
		if level, ok := r.mean(i/zoom[0], j/zoom[1]); ok {
			return palette.Colours[shade(level)]
		}
		return palette.NonFinite
	}
	m, n := r.cells[0]*zoom[0], r.cells[1]*zoom[1]
	if field {
		return fill(m, n, func(x, y int) color.Color { return at(x, n-1-y) })
	}
	return fill(n, m, func(x, y int) color.Color { return at(y, x) })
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
