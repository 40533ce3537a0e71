// Package figure frames an image of values with axes, a title and a colour bar.
package figure

import (
	"bytes"
	"image"
	"image/color"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
)

// Lengths are in pixels.
const (
	dpi    = 72 // so that a point is a pixel
	margin = 16
	swatch = 14
)

// A panel is an image with axes, which run from 0 to 1, to its left and below it.
type panel struct {
	*plot.Plot
	image       image.Image
	size        vg.Point
	left, below vg.Length // the room that the axes take
}

func newPanel(img image.Image, label func(*plot.Plot)) panel {
	p := panel{Plot: plot.New(), image: img, size: vg.Point{X: vg.Length(img.Bounds().Dx()), Y: vg.Length(img.Bounds().Dy())}}
	p.BackgroundColor = nil
	for _, axis := range []*plot.Axis{&p.X, &p.Y} {
		axis.Min, axis.Max, axis.Padding = 0, 1, 2
		axis.Label.TextStyle.Font.Size, axis.Tick.Label.Font.Size = 15, 13
		axis.Label.TextStyle.Font.Variant, axis.Tick.Label.Font.Variant = "Sans", "Sans"
	}
	label(p.Plot)
	// A name that is longer than its axis would make the plot stretch the axis beyond the image.
	p.X.Label.Text = strings.Join(wrap(p.X.Label.Text, p.X.Label.TextStyle, p.size.X), "\n")
	p.Y.Label.Text = strings.Join(wrap(p.Y.Label.Text, p.Y.Label.TextStyle, p.size.Y), "\n")
	data := p.DataCanvas(draw.Canvas{Rectangle: vg.Rectangle{Max: vg.Point{X: 2000, Y: 2000}}})
	p.left, p.below = ceil(data.Min.X), ceil(data.Min.Y)
	return p
}

// drawAt puts the image's lower left corner at a whole pixel, where it is copied
// without resampling.
func (p panel) drawAt(c draw.Canvas, corner vg.Point) {
	want := vg.Rectangle{Min: corner, Max: corner.Add(p.size)}
	c.Rectangle = vg.Rectangle{Min: corner.Sub(vg.Point{X: p.left, Y: p.below}), Max: want.Max}
	// The plot insets its data by amounts that depend a little on its own size.
	for range 3 {
		got := p.DataCanvas(c)
		c.Min, c.Max = c.Min.Add(want.Min.Sub(got.Min)), c.Max.Add(want.Max.Sub(got.Max))
	}
	p.Draw(c)
	c.DrawImage(want, p.image)
}

func ceil(x vg.Length) vg.Length { return vg.Length(math.Ceil(float64(x))) }

// Plain is a style in which no character is markup.
func Plain(size vg.Length, x text.XAlignment, y text.YAlignment) text.Style {
	return text.Style{
		Color: color.Black, Font: font.Font{Typeface: "Liberation", Variant: "Sans", Size: size},
		XAlign: x, YAlign: y, Handler: text.Plain{Fonts: font.DefaultCache},
	}
}

// wrap breaks text into lines that fit, between words where it can.
func wrap(s string, style text.Style, width vg.Length) (lines []string) {
	for paragraph := range strings.Lines(s) {
		for rest := []rune(strings.Join(strings.Fields(paragraph), " ")); len(rest) > 0; {
			n := 1
			for n < len(rest) && style.Width(string(rest[:n+1])) <= width {
				n++
			}
			if n < len(rest) && slices.Contains(rest[1:n+1], ' ') {
				for rest[n] != ' ' {
					n--
				}
			}
			lines, rest = append(lines, strings.TrimSpace(string(rest[:n]))), rest[n:]
		}
	}
	return lines
}

// A Figure is an image of values, and what is drawn round it.
type Figure struct {
	Image     image.Image
	Palette   Palette
	Title     string
	Axes      func(*plot.Plot)  // labels the axes, which run from 0 to 1
	Low, High float64           // the ends of the colour bar; there is none if Low is above High
	NonFinite bool              // adds a key for the colour of such values
	Overlay   func(draw.Canvas) // if not nil, draws on top of the image
}

// PNG returns the whole picture.
func (f Figure) PNG() ([]byte, error) {
	field := newPanel(f.Image, f.Axes)
	corner := vg.Point{X: margin + field.left, Y: margin + field.below}
	width := corner.X + field.size.X + 2*margin
	var bar panel
	if f.Low <= f.High {
		bar = newPanel(paintBar(f.Low, f.High, f.Image.Bounds().Dy(), f.Palette.Colours), func(p *plot.Plot) {
			p.HideX()
			p.Y.Tick.Marker = Ticks(f.Low, f.High, f.Image.Bounds().Dy()/LabelHeight)
		})
		width += bar.left + bar.size.X + margin
	}
	heading := Plain(18, text.XCenter, text.YTop)
	const leading = 22
	lines := wrap(f.Title, heading, width-2*margin)
	height := corner.Y + field.size.Y + margin
	if lines != nil {
		height += vg.Length(len(lines))*leading + margin
	}
	if f.NonFinite {
		corner.Y, height = corner.Y+2*swatch, height+2*swatch
	}

	canvas := vgimg.NewWith(vgimg.UseWH(width, height), vgimg.UseDPI(dpi))
	c := draw.New(canvas)
	field.drawAt(c, corner)
	if bar.Plot != nil {
		bar.drawAt(c, vg.Point{X: width - margin - bar.size.X, Y: corner.Y})
	}
	for k, line := range lines {
		c.FillText(heading, vg.Point{X: width / 2, Y: height - margin - vg.Length(k)*leading}, line)
	}
	if f.Overlay != nil {
		f.Overlay(draw.Canvas{Canvas: c.Canvas, Rectangle: vg.Rectangle{Min: corner, Max: corner.Add(field.size)}})
	}
	if f.NonFinite {
		at := vg.Point{X: corner.X, Y: margin}
		c.SetColor(f.Palette.NonFinite)
		c.Fill(vg.Rectangle{Min: at, Max: at.Add(vg.Point{X: swatch, Y: swatch})}.Path())
		c.FillText(Plain(13, text.XLeft, text.YCenter), at.Add(vg.Point{X: 1.5 * swatch, Y: swatch / 2}), "NaN or infinite")
	}
	var out bytes.Buffer
	_, err := vgimg.PngCanvas{Canvas: canvas}.WriteTo(&out)
	return out.Bytes(), err
}
