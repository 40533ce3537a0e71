// Package page presents a machine's profile as one HTML page.
package page

import (
	"bytes"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"image/color"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	shapes "gonum.org/v1/plot/vg/draw"

	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/costs/fit"
	"github.com/trine-hpc/trine/internal/costs/machine"
)

//go:embed page.html
var source string

type section struct {
	Title  string
	Curves []machine.NamedCurve
	Plots  []template.URL
}

// Render returns the page, which loads nothing else and has no script.
func Render(p *machine.Profile) ([]byte, error) {
	var sections []section
	for _, c := range p.Curves() {
		if len(sections) == 0 || sections[len(sections)-1].Title != c.Group {
			sections = append(sections, section{Title: c.Group})
		}
		last := &sections[len(sections)-1]
		last.Curves = append(last.Curves, c)
	}
	for i := range sections {
		for _, y := range []quantity{duration, rate} {
			svg, err := draw(sections[i].Curves, y)
			if err != nil {
				return nil, fmt.Errorf("plotting %q: %w", sections[i].Title, err)
			}
			sections[i].Plots = append(sections[i].Plots, template.URL("data:image/svg+xml;base64,"+base64.StdEncoding.EncodeToString(svg)))
		}
	}
	page, err := template.New("").Funcs(template.FuncMap{
		"bytes": size, "alpha": formatRange(human.Seconds),
		"beta":    formatRange(func(x float64) string { return fmt.Sprintf("%.3g", x*1e9) }),
		"percent": func(factor float64) string { return fmt.Sprintf("%+.0f%%", 100*(factor-1)) },
	}).Parse(source)
	if err != nil {
		return nil, err
	}
	var html bytes.Buffer
	err = page.Execute(&html, struct {
		*machine.Profile
		Sections []section
	}{p, sections})
	return html.Bytes(), err
}

func size(bytes float64) string { return human.Bytes(int(math.Round(bytes))) }

func formatRange(format func(float64) string) func(fit.Range) string {
	return func(r fit.Range) string {
		return fmt.Sprintf("%s (%s to %s)", format(r.Mid), format(r.Low), format(r.High))
	}
}

// The colours stay apart for colour-blind readers.
var colours = []color.NRGBA{{0, 114, 178, 255}, {213, 94, 0, 255}, {0, 158, 115, 255}, {204, 121, 167, 255}, {230, 159, 0, 255}, {90, 90, 90, 255}}

// A quantity is what a plot shows against size.
type quantity int

const (
	duration quantity = iota
	rate
)

// draw plots curves as SVG: medians as dots, each segment as a line, and its interval as a band.
func draw(curves []machine.NamedCurve, y quantity) ([]byte, error) {
	p := plot.New()
	p.X.Label.Text, p.X.Scale = "size", plot.LogScale{}
	p.X.Tick.Marker = powers(16, func(x float64) string { return strings.Replace(size(x), ".0", "", 1) })
	point := func(bytes, seconds float64) plotter.XY { return plotter.XY{X: max(bytes, 1), Y: bytes / seconds / 1e9} }
	p.Y.Label.Text = "GB/s"
	if y == duration {
		point = func(bytes, seconds float64) plotter.XY { return plotter.XY{X: max(bytes, 1), Y: seconds} }
		p.Y.Label.Text, p.Y.Scale, p.Y.Tick.Marker = "time", plot.LogScale{}, powers(10, human.Seconds)
	}
	p.Legend.Top, p.Legend.Left, p.Legend.XOffs = true, true, 6
	p.Legend.TextStyle.Font.Variant, p.Legend.TextStyle.Font.Size = "Sans", 10
	for _, axis := range []*plot.Axis{&p.X, &p.Y} {
		axis.Label.TextStyle.Font.Variant, axis.Tick.Label.Font.Variant = "Sans", "Sans"
	}
	grid := plotter.NewGrid()
	grid.Vertical.Color, grid.Horizontal.Color = color.Gray{230}, color.Gray{230}
	p.Add(grid)
	for i, c := range curves {
		colour := colours[i%len(colours)]
		for _, s := range c.Segments {
			var low, mid, high plotter.XYs
			for step := range 17 {
				x := min(max(s.From, 1)*math.Pow(s.To/max(s.From, 1), float64(step)/16), s.To)
				r := c.At(x)
				low, mid, high = append(low, point(x, r.Low)), append(mid, point(x, r.Mid)), append(high, point(x, r.High))
			}
			slices.Reverse(high)
			band, err := plotter.NewPolygon(slices.Concat(low, high))
			if err != nil {
				return nil, err
			}
			band.Color, band.Width = color.NRGBA{colour.R, colour.G, colour.B, 36}, 0
			p.Add(band, &plotter.Line{XYs: mid, LineStyle: shapes.LineStyle{Color: colour, Width: 1}})
		}
		dots := &plotter.Scatter{GlyphStyle: shapes.GlyphStyle{Color: colour, Radius: 2, Shape: shapes.CircleGlyph{}}}
		for k, x := range c.Bytes {
			dots.XYs = append(dots.XYs, point(x, c.Seconds[k]))
		}
		p.Add(dots)
		if y == duration {
			p.Legend.Add(c.Name, dots)
		}
	}
	// This also keeps an axis from having no length, which a logarithmic scale cannot handle.
	p.X.Max, p.Y.Max = p.X.Max*1.5, p.Y.Max*1.05
	if y == rate {
		p.Y.Min = 0
	}
	canvas, err := p.WriterTo(15*vg.Centimeter, 9*vg.Centimeter, "svg")
	if err != nil {
		return nil, err
	}
	var svg bytes.Buffer
	_, err = canvas.WriteTo(&svg)
	return svg.Bytes(), err
}

// powers puts a tick at each power of a base.
func powers(base float64, label func(float64) string) plot.Ticker {
	return plot.TickerFunc(func(lo, hi float64) (ticks []plot.Tick) {
		for n := math.Ceil(math.Log(lo) / math.Log(base)); math.Pow(base, n) <= hi; n++ {
			ticks = append(ticks, plot.Tick{Value: math.Pow(base, n), Label: label(math.Pow(base, n))})
		}
		return ticks
	})
}
